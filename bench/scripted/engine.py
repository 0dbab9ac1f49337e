"""What the worker needs from such a peer."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench.compare.case import Arrays

CONVERSION_SECONDS = 120


@dataclass(frozen=True)
class Job:
    model: Path
    threads: int
    inputs: Arrays
    output_names: list[str]
    folder: Path  # keeps the converted model from one process to the next


class Engine(Protocol):
    version: str
    run: Callable[[], object]

    def outputs(self) -> Arrays: ...


def convert(command: list[str], result: Path) -> None:
    """Runs a converter in a process of its own, since they abort on what they do not know."""
    if result.exists():
        return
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
