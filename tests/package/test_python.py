"""The wheel. `./dev test package` puts it on this interpreter's path too, beside the oracles."""

import multiprocessing
import pickle
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import inlay
import numpy as np
import onnxruntime
import pytest
import scipy.sparse
import scipy.sparse.linalg
from onnx import parser

from tests.package.places import DIGITS
from tests.support.manual import ROOT, run, snippets

MODEL = DIGITS / "digits.onnx"
IMAGES = np.random.default_rng(0).uniform(0, 255, (600, 1, 8, 8)).astype(np.float32)
(EXPECTED,) = onnxruntime.InferenceSession(MODEL).run(None, {"image": IMAGES})


def model_of(graph):
    return parser.parse_model(f'<ir_version: 8, opset_import: ["": 16]> {graph}').SerializeToString()


def counting_model():
    return model_of("""count (int64 rounds, float start) => (float end) {
        end = Loop<body = step (int64 i, bool on, float x) => (bool go, float y) { go = Identity(on) y = Neg(x) }>(
            rounds, , start) }""")


def assert_scores(scores, rows=slice(None)):
    np.testing.assert_allclose(scores, EXPECTED[rows], atol=2e-5)


def poisson(size, dtype=np.float64):
    return scipy.sparse.diags([-1, 2, -1], [-1, 0, 1], (size, size), dtype=dtype)


def test_a_clean_environment_runs_a_model_and_the_command(clean_environment):
    shutil.copy(MODEL, ".")
    assert "(1, 10)" in run(clean_environment / "python", "-c", snippets("docs/python.md", "python")[0], env={})
    printed = run(clean_environment / "inlay", "run", MODEL, "--input", DIGITS / "seven.png", "--top", "1", env={})
    assert "7" in printed.split()


def test_every_snippet_of_the_manual_runs_there(clean_environment):
    shutil.copy(MODEL, ".")
    run(clean_environment / "python", "-I", "-m", "pip", "install", f"scipy=={scipy.__version__}")
    assert "True" in run(clean_environment / "python", "-c", "\n".join(snippets("docs/python.md", "python")), env={})


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize(
    "disguise", [np.copy, np.asfortranarray, OnlyDlpack, np.ndarray.tolist, memoryview, lambda a: a.astype(">f4")]
)
def test_any_kind_of_array_is_taken(disguise):
    assert_scores(inlay.Model(MODEL).run({"image": disguise(IMAGES)})["probabilities"])


@pytest.mark.parametrize("disguise", ["x", "types.SimpleNamespace(__dlpack__=x.__dlpack__)"])
def test_an_input_is_not_copied(disguise):
    Path("size.onnx").write_bytes(model_of("size (float[n] x) => (float y) { y = ReduceMax<keepdims = 0>(x) }"))
    script = f"""import inlay, numpy, resource, types
x = numpy.ones(2**26, "float32")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
y = inlay.Model("size.onnx").run({{"x": {disguise}}})["y"]
print(y, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 < x.nbytes / 4)"""
    assert run(sys.executable, "-c", script) == "1.0 True\n"


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint16", "int32", "int64", "uint64", "bool"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_types_and_shapes_come_back_as_they_went(dtype, shape):
    kind = {"float64": "double"}.get(dtype, dtype)
    model = inlay.Model(model_of(f"echo ({kind}[] x) => ({kind}[] y) {{ y = Identity(x) }}"))
    x = np.asarray(np.random.default_rng(0).integers(0, 9, shape), dtype)
    y = model.run({"x": x})["y"]
    model.run({"x": np.zeros_like(x)})
    np.testing.assert_array_equal(y, x, strict=True)
    assert y.flags.writeable


def test_errors_are_exceptions_and_leave_the_model_usable():
    with pytest.raises(inlay.Error, match=r"absent\.onnx") as caught:
        inlay.Model("absent.onnx")
    assert pickle.loads(pickle.dumps(caught.value)).status == inlay.Status.FILE
    with pytest.raises(inlay.Error, match="limit"):
        inlay.Model(MODEL, memory_limit=1000)
    model = inlay.Model(MODEL)
    for feeds, kind, phrase in [
        ({}, inlay.Error, "'image' is missing"),
        ({"picture": IMAGES}, inlay.Error, "picture"),
        ({"image": IMAGES.astype(np.float64)}, inlay.Error, "float64"),
        ({"image": IMAGES.astype(np.complex64)}, TypeError, "complex64"),
    ]:
        assert_scores(model.run({"image": IMAGES})["probabilities"])
        with pytest.raises(kind, match=phrase):
            model.run(feeds)


def test_options_reach_the_library():
    data = model_of("two (float[2] x) => (float[2] z) { y = Neg(x) z = Abs(y) }")
    model = inlay.Model(data, inputs={"x": [None, 3]}, outputs=["y"], optimize=False, threads=1)
    assert model.outputs == (inlay.Value("y", "float32", (None, 3)),)
    assert model.run({"x": [[1, 2, 3]]})["y"].tolist() == [[-1, -2, -3]]


def test_bfloat16_comes_back_as_float32():
    data = model_of("narrow (float[3] x) => (bfloat16[3] y) { y = Cast<to = 16>(x) }")
    y = inlay.Model(bytearray(data)).run({"x": [1.5, -2, 257]})["y"]
    np.testing.assert_array_equal(y, np.float32([1.5, -2, 256]), strict=True)


def usual_session(ort):
    ort.set_default_logger_severity(3)
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    assert ort.get_device() == "CPU"
    return ort.InferenceSession(str(MODEL), sess_options=options, providers=ort.get_available_providers()[-1:])


@pytest.mark.parametrize("name", ["ExecutionMode", "GraphOptimizationLevel"])
def test_the_enumerations_are_onnx_runtimes(name):
    theirs = getattr(onnxruntime, name).__members__
    assert dict(getattr(inlay, name).__members__) == {key: int(value) for key, value in theirs.items()}


def test_a_session_answers_as_onnx_runtimes_does():
    ours, theirs = usual_session(inlay), usual_session(onnxruntime)
    assert ours.get_providers() == theirs.get_providers()
    for side in ("get_inputs", "get_outputs"):
        described = [[(v.name, v.type, v.shape) for v in getattr(session, side)()] for session in (ours, theirs)]
        assert described[0] == described[1]
    for names in (None, ["probabilities"]):
        assert_scores(*ours.run(names, {"image": IMAGES}, inlay.RunOptions()))


def test_threads_share_a_model():
    model = inlay.Model(MODEL)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda rows: model.run({"image": rows})["probabilities"], np.array_split(IMAGES, 40))
    assert_scores(np.concatenate(list(parts)))


def score(model):
    return (model or INHERITED).run({"image": IMAGES})["probabilities"]


INHERITED = inlay.Model(MODEL, threads=2)


def test_models_survive_fork_and_pickling():
    assert_scores(score(None))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for scores in pool.map_async(score, [None, INHERITED, inlay.Model(MODEL.read_bytes())]).get(60):
            assert_scores(scores)


ENDLESS = {
    "run": lambda: inlay.Model(counting_model()).run({"rounds": 2**60, "start": 1}),
    "solve": lambda: inlay.solve(poisson(2_000_000), np.ones(2_000_000), method="gmres", max_iterations=10**9),
}


@pytest.mark.parametrize("work", ENDLESS)
def test_other_threads_go_on_and_ctrl_c_cancels(work):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[work]()
    signal.signal(signal.SIGINT, before)


def test_a_run_finishes_if_the_signals_handler_raises_nothing():
    seen = []
    before = signal.signal(signal.SIGINT, lambda *_: seen.append("signal"))
    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    timer.start()
    outputs = inlay.Model(counting_model()).run({"rounds": 5_000_001, "start": 1})
    timer.join()
    signal.signal(signal.SIGINT, before)
    assert (outputs["end"], seen) == (-1, ["signal"])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia"])
@pytest.mark.parametrize(("dtype", "result", "error"), [("float32",) * 2 + (1e-3,), ("int64", "float64", 1e-6)])
def test_solutions_are_scipys(form, dtype, result, error):
    matrix = (poisson(50) + scipy.sparse.eye(50, k=1) + scipy.sparse.eye(50)).astype(dtype).asformat(form)
    b = np.arange(50, dtype=dtype)
    x = inlay.solve(matrix, b)
    assert x.dtype == result
    np.testing.assert_allclose(x, scipy.sparse.linalg.spsolve(matrix.tocsc().astype(float), b), atol=error * x.max())


def test_a_solve_that_stops_short_keeps_its_x_to_go_on_from():
    matrix, b = poisson(40), np.sin(np.arange(40.0))
    with pytest.raises(inlay.ConvergenceError) as caught:
        inlay.solve(matrix, b, max_iterations=5, preconditioner="none")
    assert np.linalg.norm(b - matrix @ caught.value.x) < np.linalg.norm(b)
    exact = scipy.sparse.linalg.spsolve(matrix.tocsc(), b)
    np.testing.assert_allclose(inlay.solve(matrix, b, x0=exact, max_iterations=1), exact)


@pytest.mark.parametrize(
    ("arguments", "options", "kind"),
    [
        ((np.eye(3), np.ones(3)), {}, TypeError),
        ((poisson(3), np.ones(4)), {}, ValueError),
        ((poisson(3), np.ones(3, complex)), {}, TypeError),
        ((poisson(3), np.ones(3)), {"method": "lu"}, ValueError),
        ((poisson(3), np.full(3, np.nan)), {}, inlay.Error),
    ],
)
def test_a_bad_system_is_refused(arguments, options, kind):
    with pytest.raises(kind):
        inlay.solve(*arguments, **options)


def test_the_dask_example_scores_every_row():
    np.save("rows.npy", IMAGES)
    run(sys.executable, ROOT / "examples/dask_scoring/score.py", MODEL, "rows.npy", "scores.npy", "--block", "70")
    assert_scores(np.load("scores.npy"))
