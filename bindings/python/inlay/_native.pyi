from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

version: str

# A name, a type's name, a shape with -1 for free dimensions, and their labels.
_Value = tuple[str, str, tuple[int, ...] | None, list[str]]

def load(
    source: bytes,
    is_path: bool,
    threads: int,
    memory_limit: int,
    flags: int,
    inputs: list[tuple[str, Sequence[int | None] | None]],
    outputs: list[str],
    companions: list[tuple[str, bytes]],
    weights: bytes,
    signature: str,
    tags: str,
    /,
) -> object: ...
def describe(model: object, /) -> tuple[list[_Value], list[_Value]]: ...
def run(model: object, feeds: dict[str, Any], output_names: Iterable[str], /) -> list[NDArray[Any]]: ...
def solve(
    row_starts: NDArray[Any],
    columns: NDArray[Any],
    values: NDArray[Any],
    b: NDArray[Any],
    x: NDArray[Any],
    threads: int,
    method: int,
    preconditioner: int,
    restart: int,
    flags: int,
    tolerance: float,
    max_iterations: int,
    /,
) -> None: ...
