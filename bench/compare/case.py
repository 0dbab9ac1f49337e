"""A model with its inputs, read from a folder that holds case.json, inputs.npz and perhaps expected.npz.

Where shapes change from call to call, inputs-2.npz, expected-2.npz and so on hold the further calls. The outputs are an
ONNX model's own, or those that case.json lists as "outputs", or the expected ones. Beside an MXNet
symbol NAME-symbol.json lies NAME-0000.params.
"""

import itertools
import json
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Format(StrEnum):
    ONNX = "ONNX"
    FROZEN_GRAPH = "frozen TensorFlow"
    SAVED_MODEL = "SavedModel"
    MXNET = "MXNet"
    OPENVINO = "OpenVINO IR"


FORMATS_BY_SUFFIX = {".pb": Format.FROZEN_GRAPH, ".json": Format.MXNET, ".xml": Format.OPENVINO}


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    format: Format
    calls: list[Arrays]  # the inputs of each; one timed run makes them all
    output_names: list[str]
    dimensions: dict[str, int]
    expected: list[Arrays] | None  # for each call
    tolerance: float  # of the largest error, as a fraction of the largest expected magnitude
    weights: str | None  # where they came from, for models that the benchmark made
    min_confidence: float | None = None  # set where the outputs are detections, in any order


def read_case(folder: Path) -> Case:
    about = json.loads((folder / "case.json").read_text())
    model = folder / about["model"]
    file_format = Format.SAVED_MODEL if model.is_dir() else FORMATS_BY_SUFFIX.get(model.suffix.lower(), Format.ONNX)
    calls, expected = read_series(folder, "inputs"), read_series(folder, "expected")
    if not calls or len(expected) not in (0, len(calls)):
        raise SystemExit(f"{folder} needs an inputs.npz, and expected outputs for all of its calls or for none")
    if file_format == Format.ONNX:
        graph = onnx.load(model, load_external_data=False).graph
        output_names, dimensions = [value.name for value in graph.output], named_dimensions(graph, calls)
    else:
        output_names, dimensions = about.get("outputs", list(expected[0]) if expected else []), {}
    if not output_names:
        raise SystemExit(f'{folder} needs an expected.npz, or a list of "outputs" in its case.json')
    return Case(
        name=folder.name,
        model=model,
        format=file_format,
        calls=calls,
        output_names=output_names,
        dimensions=dimensions,
        expected=expected or None,
        tolerance=about["tolerance"],
        weights=about.get("weights"),
        min_confidence=about.get("min_confidence"),
    )


def read_series(folder: Path, stem: str) -> list[Arrays]:
    files = (folder / (f"{stem}-{call}.npz" if call > 1 else f"{stem}.npz") for call in itertools.count(1))
    return [dict(np.load(file)) for file in itertools.takewhile(Path.exists, files)]


def named_dimensions(graph: onnx.GraphProto, calls: list[Arrays]) -> dict[str, int]:
    sizes: dict[str, set[int]] = defaultdict(set)
    for value, inputs in itertools.product(graph.input, calls):
        if value.name in inputs:
            for dimension, size in zip(value.type.tensor_type.shape.dim, inputs[value.name].shape, strict=False):
                sizes[dimension.dim_param].add(size)
    # Some exporters give one label, such as "?", to unrelated dimensions.
    return {name: found.pop() for name, found in sizes.items() if name and len(found) == 1}
