import json
import re
from xml.etree import ElementTree

import pytest

from bench.compare import chart, report
from bench.compare.case import Format
from bench.compare.results import Result, Timing, mean_ratio


def result(model, ours, theirs, **fields):
    turns = {"inlay": ours, "onnxruntime": theirs}
    timings = {engine: Timing("1.0", 0.25, 2**24, seconds) for engine, seconds in turns.items() if seconds}
    return Result(model, 1, timings=timings, reference="expected.npz", **fields)


def cells(text, first):
    return next(row for line in text.splitlines() if (row := re.split(r" *\| *", line)[1:-1])[:1] == [first])


def test_a_ratio_pairs_the_rounds():
    # The machine slowed tenfold between the two engines' turns in the second round.
    assert result("a", [1, 1, 10], [2, 20, 20]).ratio("onnxruntime") == 2


def test_the_mean_is_geometric_and_leaves_out_what_failed():
    results = [
        result("a", [1, 1], [2, 2]),
        result("b", [1, 1], [8, 8]),
        result("c", None, [5, 5], errors={"inlay": "no"}),
        result("d", [1, 1], [50, 50], disagreements={"inlay": "off"}),
    ]
    assert mean_ratio(results, "onnxruntime") == pytest.approx(4)
    assert [each.failed for each in results] == [False, False, False, True]


def test_only_inlays_crash_fails_the_run():
    assert result("a", None, [1, 1], crashed=["inlay"]).failed
    assert not result("a", [1, 1], None, crashed=["onnxruntime"]).failed


def test_markdown_shows_figures_and_failures():
    results = [
        result("fast", [0.0008, 0.001, 0.0012], [0.0024, 0.003, 0.0036]),
        result("odd", None, [0.2, 0.2], errors={"inlay": "it needs QuantizeLinear"}),
        result("wrong", [1, 1], [1, 1], disagreements={"inlay": "output 'y' is off"}),
    ]
    text = report.markdown(results)
    assert cells(text, "fast") == ["fast", "1.00 ms ±10%", "3.00 ms ±10%", "3.00"]
    assert cells(text, "odd") == ["odd", "cannot run", "200 ms ± 0%", "-"]
    assert cells(text, "wrong")[1] == "disagrees"
    assert cells(text, "geometric mean")[-1] == "3.00"
    assert "250 ms,  16 MiB" in text
    assert "it needs QuantizeLinear" in text
    assert "Inlay DISAGREES with expected.npz: output 'y' is off" in text


def test_each_format_has_tables_of_its_own_engines():
    timings = {
        "inlay": Timing("1", 0.01, turn_seconds=[1, 1]),
        "tensorflow-drop-in": Timing("1", 0.02, turn_seconds=[2, 2]),
        "tensorflow": Timing("2", 0.5, turn_seconds=[8, 8], variant="oneDNN off"),
    }
    text = report.markdown([result("a", [1, 1], [2, 2]), Result("b", 1, format=Format.FROZEN_GRAPH, timings=timings)])
    _, first, second, summary = text.split("### ")
    assert cells(first, "model")[1:] == ["Inlay", "ONNX Runtime", "ONNX Runtime / Inlay"]
    assert cells(second, "model")[-2:] == ["TensorFlow / Inlay", "TensorFlow / Inlay's libtensorflow"]
    assert cells(second, "b")[-2:] == ["8.00", "4.00"]
    assert cells(second[second.index("| load") :], "b")[-2:] == ["50.00", "25.00"]
    assert "TensorFlow was fastest with oneDNN off" in summary


def test_json_has_the_statistics():
    data = json.loads(report.as_json([result("a", [1, 1], [2, 2])]))
    assert data["results"][0]["timings"]["onnxruntime"]["seconds"] == 2
    assert data["results"][0]["ratios"] == {"onnxruntime": 2}
    assert data["mean_ratios_by_threads"]["1"]["onnxruntime"] == pytest.approx(2)


def test_the_summary_and_the_chart_take_the_fastest_peer_that_was_right():
    measured = result("<a>", [1, 1], [3, 3], disagreements={"mnn": "off"})
    measured.timings["openvino"] = Timing("1", 1, turn_seconds=[2, 2], run_count=5000, tail_seconds=7)
    measured.timings["mnn"] = Timing("1", 0, turn_seconds=[1, 1])
    summary = report.markdown([measured]).split("### ")[-1]
    assert cells(summary, "<a>")[2:] == ["OpenVINO, 2000 ms ± 0%", "2.00", "-", "7000 ms"]
    assert {"<a>", "2.00"} <= {element.text for element in ElementTree.fromstring(chart.svg([measured]))}
