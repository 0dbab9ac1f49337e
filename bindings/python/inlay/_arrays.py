"""For values that the extension cannot borrow as they are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def dense(value: Any, dtype: str | None) -> NDArray[Any]:
    """`dtype` applies only to values that have no type of their own, such as lists."""
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
    elif hasattr(value, "__dlpack__"):
        array = np.from_dlpack(value)
    else:
        array = np.asarray(value, None if hasattr(value, "__array__") else dtype)
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")
