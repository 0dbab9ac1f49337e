"""ONNX Runtime's usual calls, so that trying Inlay is one changed import."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._model import Model, Value

ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass
class SessionOptions:
    """Other attributes and entries may be set, and are ignored."""

    intra_op_num_threads: int = 0

    def add_session_config_entry(self, key: str, value: str) -> None:
        pass


class RunOptions:
    """Attributes may be set, and are ignored."""


def get_available_providers() -> list[str]:
    return ["CPUExecutionProvider"]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Inlay never prints."""


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


def node_arg(value: Value) -> NodeArg:
    return NodeArg(value.name, f"tensor({ONNX_TYPE_NAMES.get(value.dtype, value.dtype)})", list(value.shape or ()))


class InferenceSession:
    """It always runs on the CPU, whatever the providers."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: object = None,
        provider_options: object = None,
    ) -> None:
        self._model = Model(path_or_bytes, threads=sess_options.intra_op_num_threads if sess_options else 0)

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: object = None
    ) -> list[NDArray[Any]]:
        return _native.run(self._model._handle, dict(input_feed), output_names or self._model._output_names)

    def get_inputs(self) -> list[NodeArg]:
        return [node_arg(value) for value in self._model.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [node_arg(value) for value in self._model.outputs]

    def get_providers(self) -> list[str]:
        return get_available_providers()
