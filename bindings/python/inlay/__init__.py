"""Runs ONNX, TensorFlow, MXNet and OpenVINO models, and solves sparse systems, on the CPU."""

from ._errors import ConvergenceError, Error, Status
from ._model import Model, Value
from ._native import version as __version__
from ._session import (
    ExecutionMode,
    GraphOptimizationLevel,
    InferenceSession,
    NodeArg,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from ._solve import solve

__all__ = [
    "ConvergenceError",
    "Error",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Model",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "Status",
    "Value",
    "__version__",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
    "solve",
]
