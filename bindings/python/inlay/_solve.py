"""Sparse systems."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import ConvergenceError, Error, Status

# In the order of their codes in sparse.h.
Method = Literal["auto", "cg", "bicgstab", "gmres"]
Preconditioner = Literal["auto", "none", "jacobi", "ic0", "ilu0", "amg"]


def solve(
    A: Any,
    b: ArrayLike,
    *,
    x0: ArrayLike | None = None,
    method: Method = "auto",
    preconditioner: Preconditioner = "auto",
    tolerance: float = 0,
    max_iterations: int = 0,
    restart: int = 0,
    threads: int = 0,
) -> NDArray[Any]:
    """Returns the x for which A x = b, where A is a square matrix of scipy.sparse.

    It computes in float32 if A and b both are, and else in float64. The options are those of sparse.h, where 0 means
    the default. If |b - A x| stays above tolerance |b|, it raises ConvergenceError."""
    if not hasattr(A, "tocsr"):
        raise TypeError(f"A must be a matrix of scipy.sparse, not {type(A).__name__}")
    matrix, right = A.tocsr(), np.asarray(b)
    rows = matrix.shape[0]
    if matrix.shape != (rows, rows) or right.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"A must be square and b as long as its side, but they are {matrix.shape} and {right.shape}")
    if "c" in (matrix.dtype.kind, right.dtype.kind):
        raise TypeError("Inlay does not solve complex systems")
    if min(max_iterations, restart) < 0:
        raise ValueError("max_iterations and restart cannot be negative")
    dtype = np.float32 if matrix.dtype == right.dtype == np.float32 else np.float64
    x = np.zeros(right.shape, dtype) if x0 is None else np.array(x0, dtype, order="C").reshape(right.shape)
    starts = np.ascontiguousarray(matrix.indptr)
    columns = np.ascontiguousarray(matrix.indices[: matrix.nnz], starts.dtype)
    values = np.ascontiguousarray(matrix.data[: matrix.nnz], dtype)
    if len(starts) != rows + 1 or len(columns) != len(values):
        raise ValueError("the arrays within A do not suit each other")
    codes = code_of(method, Method), code_of(preconditioner, Preconditioner)
    try:
        _native.solve(
            starts,
            columns,
            values,
            np.ascontiguousarray(right, dtype),
            x,
            threads,
            *codes,
            restart,
            int(x0 is not None),
            tolerance,
            max_iterations,
        )
    except Error as error:
        if error.status not in (Status.NOT_CONVERGED, Status.BREAKDOWN):
            raise
        stopped = ConvergenceError(str(error), error.status)
        stopped.x = x
        raise stopped from None
    return x


def code_of(choice: str, kind: object) -> int:
    choices = get_args(kind)
    if choice not in choices:
        raise ValueError(f"expected one of {', '.join(choices)}, not {choice!r}")
    return choices.index(choice)
