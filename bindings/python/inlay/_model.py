"""Models."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from . import _native

NO_OPTIMIZE, BFLOAT16 = 1, 2


@dataclass(frozen=True)
class Value:
    """An input or an output. A free dimension is its label, such as "batch", or None; so is an unknown shape."""

    name: str
    dtype: str
    shape: tuple[int | str | None, ...] | None


def described(name: str, dtype: str, sizes: tuple[int, ...] | None, labels: list[str]) -> Value:
    if sizes is None:
        return Value(name, dtype, None)
    return Value(
        name, dtype, tuple(size if size >= 0 else label or None for size, label in zip(sizes, labels, strict=True))
    )


def absolute(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(os.path.join(os.getcwd(), path))
    if b"\0" in encoded:
        raise ValueError("a path cannot hold a null character")
    return encoded


class Model:
    """A network, ready to run on any number of threads at once. It pickles as the arguments that it was made from."""

    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes | bytearray | memoryview,
        *,
        inputs: Mapping[str, Sequence[int | None] | None] | None = None,
        outputs: Iterable[str] = (),
        threads: int = 0,
        memory_limit: int = 0,
        bfloat16: bool = False,
        optimize: bool = True,
        companions: Mapping[str, bytes] | None = None,
        weights: str | os.PathLike[str] | None = None,
        signature: str = "",
        tags: str = "",
    ) -> None:
        """`source` is a path, or a file's bytes. The options are those of inlay.h, where 0 means the default.

        `inputs` maps values to feed, inner ones too, to their shapes; None keeps the file's, or leaves a size free."""
        if memory_limit < 0:
            raise ValueError(f"memory_limit is a number of bytes, not {memory_limit}")
        if isinstance(source, bytearray | memoryview):
            source = bytes(source)
        companions = companions or {}
        weights_name = b"" if weights is None else os.fsencode(weights) if weights in companions else absolute(weights)
        self.__setstate__(
            (
                source if isinstance(source, bytes) else absolute(source),
                not isinstance(source, bytes),
                threads,
                memory_limit,
                (0 if optimize else NO_OPTIMIZE) | (BFLOAT16 if bfloat16 else 0),
                list((inputs or {}).items()),
                [outputs] if isinstance(outputs, str) else list(outputs),
                list(companions.items()),
                weights_name,
                signature,
                tags,
            )
        )

    def run(self, inputs: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        """Computes every output. Dense arrays are read where they lie, while other Python threads go on."""
        arrays = _native.run(self._handle, dict(inputs), self._output_names)
        return dict(zip(self._output_names, arrays, strict=False))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._arguments

    def __setstate__(self, arguments: tuple[Any, ...]) -> None:
        self._arguments = arguments
        self._handle = _native.load(*arguments)
        self.inputs, self.outputs = (
            tuple(described(*value) for value in side) for side in _native.describe(self._handle)
        )
        self._output_names = [value.name for value in self.outputs]
