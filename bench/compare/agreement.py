"""Decides whether an engine's outputs match a reference."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.compare.case import Arrays


def disagreement(
    outputs: Arrays, reference: Arrays, tolerance: float, min_confidence: float | None = None
) -> str | None:
    """Describes the first difference, if there is one."""
    for name, expected in reference.items():
        if name not in outputs:
            return f"output '{name}' is missing"
        if min_confidence is not None:
            if not detections_match(outputs[name], expected, tolerance, min_confidence):
                return f"output '{name}' has other detections"
        elif difference := array_difference(outputs[name], expected, tolerance):
            return f"output '{name}' {difference}"
    return None


def detections_match(got: NDArray[Any], expected: NDArray[Any], tolerance: float, min_confidence: float) -> bool:
    def confident(table: NDArray[Any]) -> NDArray[Any]:
        real = itertools.takewhile(lambda row: row[0] >= 0, table.reshape(-1, 7))  # image, label, confidence, box
        return np.array([row for row in real if row[2] > min_confidence])

    ours, theirs = confident(got), confident(expected)
    return len(ours) == len(theirs) and all((np.abs(ours - row) <= tolerance).all(axis=1).any() for row in theirs)


def array_difference(got: NDArray[Any], expected: NDArray[Any], tolerance: float) -> str | None:
    if got.shape != expected.shape or got.dtype != expected.dtype:
        return f"is {got.dtype}{list(got.shape)}, not {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind != "f":
        wrong = np.count_nonzero(got != expected)
        return f"differs in {wrong} of {expected.size} values" if wrong else None
    finite = np.isfinite(expected)
    if not np.array_equal(got[~finite], expected[~finite], equal_nan=True):
        return "lacks an expected infinity or NaN"
    error = np.abs(got[finite].astype(np.float64) - expected[finite]).max(initial=0)
    allowed = tolerance * np.abs(expected[finite]).max(initial=0)
    return None if error <= allowed else f"is off by {error:.3g}, where {allowed:.3g} is allowed"


def largest_deviation(outputs: Arrays, reference: Arrays) -> float:
    """Of any output of reals, as a fraction of that output's largest expected magnitude."""
    reals = {name: expected for name, expected in reference.items() if expected.dtype.kind == "f" and expected.any()}
    errors = (np.abs(outputs[name] - expected).max() / np.abs(expected).max() for name, expected in reals.items())
    return float(max(errors, default=0))


def shaped_like(outputs: Arrays, reference: Arrays) -> Arrays:
    """For engines that drop the batch axis or narrow integers."""
    fitting = {name: like for name, like in reference.items() if name in outputs and outputs[name].size == like.size}
    return outputs | {name: outputs[name].reshape(like.shape).astype(like.dtype) for name, like in fitting.items()}
