"""`inlay bench`. Times vary, so these check how the figures relate, not their size."""

import re
import time

import numpy as np
import pytest
from harness import DIGITS, assert_refused, echo_model, floats, inlay, inlay_json, value, write_model
from onnx import helper

MODEL = DIGITS / "digits.onnx"


def test_json_has_the_released_fields():
    report = inlay_json("bench", MODEL, "--runs", 7, "--threads", 2)
    assert set(report) == {
        *("model", "inlay_version", "threads", "isa", "inputs", "peak_memory_bytes", "load_ms", "first_run_ms"),
        *("runs", "median_ms", "min_ms", "p10_ms", "p90_ms", "p999_ms", "max_ms"),
    }
    assert (report["model"], report["runs"], report["threads"]) == (str(MODEL), 7, 2)
    assert report["inputs"] == [{"name": "image", "dtype": "float32", "shape": [1, 1, 8, 8]}]
    assert 0 < report["min_ms"] <= report["p10_ms"] <= report["median_ms"] <= report["p90_ms"] <= report["max_ms"]
    assert min(report["load_ms"], report["first_run_ms"], report["peak_memory_bytes"]) > 0


def test_quantiles_interpolate_like_numpy():
    report = inlay_json("bench", MODEL, "--runs", 2)
    expected = np.quantile([report["min_ms"], report["max_ms"]], [0.1, 0.5, 0.9])
    np.testing.assert_allclose([report["p10_ms"], report["median_ms"], report["p90_ms"]], expected, rtol=1e-7)


def test_seconds_sets_how_long_it_runs():
    start = time.monotonic()
    report = inlay_json("bench", MODEL, "--seconds", 0.3, "--threads", 1)
    elapsed_ms = 1000 * (time.monotonic() - start)
    assert elapsed_ms >= 300
    assert report["runs"] > 3
    assert report["runs"] * report["min_ms"] <= elapsed_ms


def test_the_profile_adds_up():
    profile = inlay_json("bench", MODEL, "--runs", 5, "--profile", "--shape", "image=4x1x8x8")["profile"]
    costs = {"op_type", "calls", "median_ms", "share", "flops", "bytes", "gflops_per_second"}
    costs |= {"of_peak_flops", "of_peak_bytes"}
    assert profile["runs"] == 5
    assert sum(step["share"] for step in profile["steps"]) == pytest.approx(1)
    for step in profile["steps"]:
        assert set(step) == costs | {"name", "detail"}
        counted = step["flops"] and step["median_ms"]
        assert step["gflops_per_second"] == (
            pytest.approx(step["flops"] / step["median_ms"] / 1e6) if counted else None
        )

    totals = {total["op_type"]: total for total in profile["operators"]}
    assert set(totals) == {step["op_type"] for step in profile["steps"]}
    for op_type, total in totals.items():
        assert set(total) == costs
        steps = [step for step in profile["steps"] if step["op_type"] == op_type]
        assert total["median_ms"] == pytest.approx(sum(step["median_ms"] for step in steps))
    times = [total["median_ms"] for total in profile["operators"]]
    assert times == sorted(times, reverse=True)
    assert totals["Conv"]["flops"] == 2 * 4 * 8 * 8 * 3 * 3 * (1 * 16 + 16 * 32)


def test_steps_are_set_against_the_measured_peaks():
    profile = inlay_json("bench", MODEL, "--runs", 3, "--threads", 1, "--profile", "--memory-limit", "8M")["profile"]
    assert profile["peak_flops_per_second"] > 0 < profile["peak_bytes_per_second"]
    step = max(profile["steps"], key=lambda step: step["flops"])
    for unit in ("flops", "bytes"):
        rate = step[unit] / (step["median_ms"] / 1000)
        assert step[f"of_peak_{unit}"] == pytest.approx(rate / profile[f"peak_{unit}_per_second"], rel=1e-4)


def test_text_shows_the_figures_and_the_steps():
    printed = inlay("bench", MODEL, "--runs", 3, "--threads", 1, "--profile")
    for pattern in (
        r"input +image: float32\[1,1,8,8\]",
        r"runtime +1 thread, \w+",
        r"load +[\d.]+ ms",
        r"first run +[\d.]+ ms",
        r"median +[\d.]+ ms over 3 runs",
        r"spread +min [\d.]+ ms, p10 [\d.]+ ms, p90 [\d.]+ ms, p99.9 [\d.]+ ms, max [\d.]+ ms",
        r"[\d.]+ +[\d.]+% +[\d.]+ +\d+% +\d+% +1 +Conv +conv2 +3x3.*",
        r"[\d.]+ +[\d.]+% +[\d.]+ +\d+% +\d+% +2 +Conv",
    ):
        assert re.search(f"^ +{pattern}$", printed, re.MULTILINE), pattern


@pytest.mark.parametrize(
    ("flags", "name", "shape"),
    [
        (["--shape", "3x1x8x8"], "image", [3, 1, 8, 8]),
        (["--shape", "image=2,1,8,8"], "image", [2, 1, 8, 8]),
        (["--shape", "features=6x512"], "features", [6, 512]),
        (["--inputs", "in.npz"], "image", [5, 1, 8, 8]),
        (["--input", DIGITS / "seven.png"], "image", [1, 1, 8, 8]),
    ],
)
def test_inputs_can_be_chosen(flags, name, shape):
    np.savez("in.npz", image=floats(5, 1, 8, 8))
    report = inlay_json("bench", MODEL, "--runs", 1, *flags)
    assert report["inputs"] == [{"name": name, "dtype": "float32", "shape": shape}]


def test_made_up_integers_are_ones():
    """The reshape fails for any other number."""
    reshape = helper.make_node("Reshape", ["x", "shape"], ["y"])
    add = helper.make_node("Add", ["integers", "offset"], ["shape"])
    inputs = [value("x", [6]), value("integers", [2], np.int64)]
    model = write_model([add, reshape], inputs, [value("y")], {"offset": np.array([1, 2], np.int64)})
    assert [given["dtype"] for given in inlay_json("bench", model, "--runs", 1)["inputs"]] == ["float32", "int64"]


@pytest.mark.parametrize(
    ("shape", "flags", "phrase"),
    [
        (["batch", 3, "height", "width"], [], "--shape x=1x3xNxN"),
        (None, [], "--shape x="),
        ([1, 3], ["--shape", "z=1x3"], "no value named 'z'"),
        ([1, 3], ["--shape", "x=1x4"], "--shape: "),
        ([1 << 15, 1 << 15], [], "takes more than 1.0 GiB"),
        (["a", "b"], ["--shape", f"{2**62}x{2**62}"], "takes more than 1.0 GiB"),
    ],
)
def test_an_input_that_cannot_be_made_up_is_refused(shape, flags, phrase):
    assert_refused(["bench", echo_model(shape), *flags], phrase)
