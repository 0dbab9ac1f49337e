"""Runs ONNX, TensorFlow, MXNet and OpenVINO models, and solves sparse systems, on the CPU."""

from ._errors import ConvergenceError, Error, Status
from ._model import Model, Value
from ._native import version as __version__
from ._session import InferenceSession, NodeArg, SessionOptions
from ._solve import solve

__all__ = [
    "ConvergenceError",
    "Error",
    "InferenceSession",
    "Model",
    "NodeArg",
    "SessionOptions",
    "Status",
    "Value",
    "__version__",
    "solve",
]
