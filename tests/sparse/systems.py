"""Matrices to solve, and scipy's verdict on a solution."""

import numpy as np
from scipy import sparse


def poisson(*sizes, weights=None):
    total = sparse.csr_array((1, 1))
    for n, weight in zip(sizes, weights or [1] * len(sizes), strict=True):
        total = sparse.kronsum(total, weight * sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)))
    return sparse.csr_array(total)


def convection(n):
    return sparse.csr_array(poisson(n, n) + sparse.diags_array([-0.6, 0.6], offsets=[-1, 0], shape=(n * n, n * n)))


def scattered(rows, columns, per_row, seed=0):
    """With rows of any length, unsorted and with repeats."""
    random = np.random.default_rng(seed)
    starts = np.r_[0, np.cumsum(random.integers(per_row // 2, per_row + 1, rows) * (random.random(rows) > 0.05))]
    entries = starts[-1]
    return sparse.csr_array(
        (random.standard_normal(entries), random.integers(0, columns, entries), starts), (rows, columns)
    )


def untidy(a):
    """The same matrix, with each entry in two parts and each row shuffled."""
    a = a.tocoo()
    rows, columns, values = np.tile(a.row, 2), np.tile(a.col, 2), np.r_[0.25 * a.data, 0.75 * a.data]
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), rows))
    return sparse.csr_array(
        (values[order], columns[order], np.searchsorted(rows[order], np.arange(a.shape[0] + 1))), a.shape
    )


def typed(a, dtype):
    """Unlike astype, this keeps repeats and their order."""
    return sparse.csr_array((a.data.astype(dtype), a.indices, a.indptr), a.shape)


def vector(n, dtype=np.float64, seed=1):
    return np.random.default_rng(seed).standard_normal(n).astype(dtype)


def residual(a, x, b):
    b = b.astype(float)
    return np.linalg.norm(b - typed(a, float) @ x.astype(float)) / np.linalg.norm(b)
