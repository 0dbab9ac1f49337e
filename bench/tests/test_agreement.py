import numpy as np
import pytest

from bench.compare.agreement import disagreement

EXPECTED = np.array([100, 1, -np.inf], np.float32)


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (np.array([100, 1.09, -np.inf], np.float32), EXPECTED),
        (np.array(7), np.array(7)),
        (np.array(0.5), np.array(0.5)),
        (np.zeros((0, 4)), np.zeros((0, 4))),
    ],
)
def test_outputs_within_the_tolerance_agree(got, expected):
    assert disagreement({"y": got}, {"y": expected}, 1e-3) is None


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"y": np.array([100, 1.11, -np.inf], np.float32)}, "off by 0.11"),
        ({"y": np.array([100, np.nan, -np.inf], np.float32)}, "off by nan"),
        ({"y": np.array([100, 1, 0], np.float32)}, "infinity"),
        ({"y": EXPECTED[None]}, "float32[1, 3]"),
        ({"y": EXPECTED.astype(np.float64)}, "float64[3]"),
        ({"z": EXPECTED}, "missing"),
    ],
)
def test_a_difference_is_named(outputs, message):
    assert message in disagreement(outputs, {"y": EXPECTED}, 1e-3)


def test_integers_must_be_equal():
    assert "1 of 2" in disagreement({"y": np.array([10_001, 2])}, {"y": np.array([10_000, 2])}, 0.5)


def test_detections_may_come_in_any_order_and_weak_ones_do_not_count():
    first, second, weak, end = ([0, 1, confidence, 0, 0, 1, 1] for confidence in (0.9, 0.8, 0.1, 0.7))
    end[0] = -1
    expected = {"y": np.float32([first, second, end])}
    assert disagreement({"y": np.float32([second, first, weak])}, expected, 1e-3, 0.5) is None
    assert "other detections" in disagreement({"y": np.float32([first, first, weak])}, expected, 1e-3, 0.5)
