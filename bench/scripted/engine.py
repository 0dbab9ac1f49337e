"""What the worker needs from such a peer."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bench.compare.case import Arrays

CONVERSION_SECONDS = 120


@dataclass(frozen=True)
class Job:
    model: Path
    threads: int
    inputs: Arrays
    output_names: list[str]
    folder: Path  # for the converted model


class Engine(Protocol):
    version: str

    def run(self) -> None: ...

    def outputs(self) -> Arrays: ...


def narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """A copy in one of the two types that these engines take."""
    return array.astype(np.float32 if array.dtype.kind == "f" else np.int32)


def convert(command: list[str], result: Path) -> None:
    """Runs a converter in a process of its own, since they abort on what they do not know."""
    done = subprocess.run(
        command,
        cwd=result.parent,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=CONVERSION_SECONDS,
        check=False,
    )
    if not result.exists():
        raise RuntimeError(f"its converter failed: {(done.stdout + done.stderr)[-200:]}")
