"""The whole benchmark, on the real engines."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import pytest

from bench.compare.case import read_case
from bench.compare.engines import ENGINES
from bench.compare.worker import EngineCrashError, Setup, Worker
from tests.support.mxnet_files import node, params_bytes, symbol_bytes, variable

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("INLAY_BUILD", ROOT / "build/release")) / "bench"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
ONNX_ENGINES = ["inlay", "onnxruntime", "openvino"]
pytestmark = pytest.mark.peers


def write_case(folder, operator="Mul", expected=None):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 13, "nobody": 1]>
        scale (float[batch, 3] x, float factor) => (float[batch, 3] y) {{ y = {operator}(x, factor) }}""")
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "inputs.npz", x=X, factor=np.float32(2))
    if expected is not None:
        np.savez(folder / "expected.npz", y=expected)
    (folder / "case.json").write_text(json.dumps({"model": "model.onnx", "tolerance": 1e-6}))
    return folder


def add_call(folder, expected):
    np.savez(folder / "inputs-2.npz", x=X[:1], factor=np.float32(5))
    np.savez(folder / "expected-2.npz", y=expected)
    return folder


def write_frozen_graph(folder):
    import tensorflow as tf  # here, as the other suites do not install it

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 3], "x")
        factor = tf.compat.v1.placeholder(tf.float32, [], "factor")
        tf.multiply(x, factor, "y")
    write_case(folder, expected=2 * X)
    (folder / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    (folder / "case.json").write_text(json.dumps({"model": "model.pb", "tolerance": 1e-6}))
    return folder


def run_bench(case, *arguments):
    saved = case / "results.json"
    command = [sys.executable, "-m", "bench.compare", "--programs", PROGRAMS, "--models", case, "--json", saved]
    command += ["--engines", *(name for name, engine in ENGINES.items() if not engine.scripted)]
    done = subprocess.run([*command, "--seconds", "0", "--threads", "2", *arguments], cwd=ROOT, check=False)
    return done.returncode, json.loads(saved.read_text())["results"][0]


def test_every_engine_is_timed_and_checked(tmp_path):
    status, result = run_bench(write_case(tmp_path))
    assert (status, result["errors"], result["reference"]) == (0, {}, "ONNX Runtime")
    assert list(result["timings"]) == ONNX_ENGINES
    for timing in result["timings"].values():
        assert 0 < timing["seconds"] < timing["load_seconds"]
        assert timing["peak_bytes"] > 2**20


def test_a_frozen_graph_runs_on_tensorflow_and_on_both_of_our_libraries(tmp_path):
    status, result = run_bench(add_call(write_frozen_graph(tmp_path), 5 * X[:1]), "--threads", "1")
    assert (status, result["errors"], result["reference"]) == (0, {}, "expected.npz")
    assert list(result["timings"]) == ["inlay", "tensorflow-drop-in", "openvino", "tensorflow"]
    _, drop_in, _, real = result["timings"].values()
    assert "operations on" in real["variant"]
    assert drop_in["peak_bytes"] < real["peak_bytes"] / 4, "the one module must have been given two libraries"


def test_a_symbol_runs_on_mxnet_and_on_both_of_our_libraries(tmp_path):
    nodes = [variable("x"), variable("factor", __shape__=(1, 3)), node("broadcast_mul", "y", 0, 1)]
    (tmp_path / "net-symbol.json").write_bytes(symbol_bytes(nodes))
    (tmp_path / "net-0000.params").write_bytes(params_bytes({"arg:factor": X[:1]}))
    (tmp_path / "case.json").write_text(json.dumps({"model": "net-symbol.json", "tolerance": 1e-6}))
    for ending, x in {"": X, "-2": X[1:]}.items():
        np.savez(tmp_path / f"inputs{ending}.npz", x=x)
        np.savez(tmp_path / f"expected{ending}.npz", y_output=x * X[:1])
    status, result = run_bench(tmp_path, "--threads", "1")
    assert (status, result["errors"], result["reference"]) == (0, {}, "expected.npz")
    assert list(result["timings"]) == ["inlay", "mxnet-drop-in", "mxnet"]
    _, drop_in, real = result["timings"].values()
    assert drop_in["peak_bytes"] < real["peak_bytes"] / 4, "the one module must have been given two libraries"


@pytest.mark.parametrize(("factor", "disagreeing"), [(5, []), (2, ONNX_ENGINES)])
def test_every_call_is_checked_where_shapes_change(tmp_path, factor, disagreeing):
    _, result = run_bench(add_call(write_case(tmp_path, expected=2 * X), factor * X[:1]))
    assert (result["errors"], list(result["disagreements"])) == ({}, disagreeing)


def test_converted_models_are_timed_only_if_their_outputs_are_right(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]> rectify (float[1, 2, 3] x) => (float[1, 2, 3] y) { y = Relu(x) }""")
    onnx.save(model, write_case(tmp_path) / "model.onnx")
    np.savez(tmp_path / "inputs.npz", x=X[None] - 2)
    np.savez(tmp_path / "expected.npz", y=np.maximum(X[None] - 2, 0))
    status, result = run_bench(tmp_path, "--engines", "inlay", "ncnn", "mnn")
    assert (status, result["errors"], list(result["timings"])) == (0, {}, ["inlay", "ncnn", "mnn"])
    assert result["ratio_to_fastest_peer"] == min(result["ratios"].values())

    np.savez(tmp_path / "expected.npz", y=X[None])
    _, result = run_bench(tmp_path, "--engines", "ncnn", "mnn")
    assert [engine for engine, error in result["errors"].items() if "is off by" in error] == ["ncnn", "mnn"]


def test_in_bfloat16_errors_are_reported_and_do_not_fail_the_run(tmp_path):
    status, result = run_bench(write_case(tmp_path, expected=4 * X), "--bfloat16")
    assert (status, result["deviations"]) == (0, dict.fromkeys(ONNX_ENGINES, pytest.approx(0.5)))


def test_wrong_outputs_fail_the_run(tmp_path):
    status, result = run_bench(write_case(tmp_path, expected=3 * X))
    assert status == 1
    assert list(result["disagreements"]) == ONNX_ENGINES


def test_each_engine_says_why_it_cannot_run_a_model(tmp_path):
    status, result = run_bench(write_case(tmp_path, operator="nobody.Unheard"))
    assert (status, result["crashed"]) == (1, [])
    assert [engine for engine, error in result["errors"].items() if "Unheard" in error] == ONNX_ENGINES


def test_the_cap_on_the_instruction_set_reaches_inlay(tmp_path):
    _, result = run_bench(write_case(tmp_path), "--engines", "inlay", "--isa", "sse2")
    assert result["timings"]["inlay"]["version"].endswith("(sse2)")


@pytest.mark.parametrize("engine", ONNX_ENGINES)
def test_no_thread_runs_between_turns(tmp_path, engine):
    with closing(Worker(engine, Setup(PROGRAMS, read_case(write_case(tmp_path)), 2, None))) as worker:
        assert sum(worker.time(0, 0.01)) >= 0.0099
        np.testing.assert_array_equal(worker.outputs()[0]["y"], 2 * X)
        worker.time(0, 0)
        threads = Path(f"/proc/{worker.pid}/task").glob("*/stat")
        assert {stat.read_text().rpartition(") ")[2][0] for stat in threads} == {"T"}


def test_a_dead_worker_is_reported_as_a_crash(tmp_path):
    with closing(Worker("onnxruntime", Setup(PROGRAMS, read_case(write_case(tmp_path)), 1, None))) as worker:
        os.kill(worker.pid, signal.SIGKILL)
        with pytest.raises(EngineCrashError, match="Killed"):
            worker.time(0, 0)


@pytest.mark.parametrize("name", ["resnet50", "mobilenetv2", "minilm"])
def test_without_the_hub_models_are_seeded_and_healthy(tmp_path, monkeypatch, name):
    from bench import models  # here, as the other suites do not install what it imports

    monkeypatch.setattr(models.hub, "download", lambda *_: None)
    models.save(models.STANDARD_MODELS[name](), tmp_path)
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    case = read_case(tmp_path)
    assert case.weights == "seeded"
    with closing(Worker("onnxruntime", Setup(PROGRAMS, case, 1, None))) as worker:
        (output,) = worker.outputs()[0].values()
    assert 0.1 < output.std() < 10
