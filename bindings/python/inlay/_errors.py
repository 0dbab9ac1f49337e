"""What Inlay raises."""

from enum import IntEnum
from typing import Any

from numpy.typing import NDArray


class Status(IntEnum):
    """The INLAY_ERROR_* codes of inlay.h."""

    INVALID_ARGUMENT = 1
    FILE = 2
    INVALID_MODEL = 3
    UNSUPPORTED = 4
    INVALID_INPUT = 5
    OUT_OF_MEMORY = 6
    MEMORY_LIMIT = 7
    CANCELLED = 8
    INTERNAL = 9
    NOT_CONVERGED = 10
    BREAKDOWN = 11
    DEVICE = 12


class Error(Exception):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = Status(status)

    def __str__(self) -> str:
        return str(self.args[0])


class ConvergenceError(Error):
    """A solver stopped short of its tolerance. `x` is the best that it found."""

    x: NDArray[Any]
