"""Products against scipy's, and matrices that are refused."""

import numpy as np
import pytest
from scipy import sparse
from sparse_binding import NO_REPACK, Matrix, refusal

from tests.sparse.systems import poisson, scattered, typed, untidy, vector

MATRICES = {
    "stencil": poisson(17, 13, 11),
    "untidy stencil": untidy(poisson(40, 31)),
    "short rows": scattered(2501, 700, 4),
    "long rows": scattered(300, 900, 150),
    "far columns": scattered(777, 200_000, 20),
    "one dense row": sparse.csr_array(sparse.vstack([sparse.eye_array(3000), np.ones((1, 3000))])),
    "one element": sparse.csr_array([[3.0]]),
    "no entries": sparse.csr_array((5, 4)),
    "no rows": sparse.csr_array((0, 4)),
}


def assert_product(matrix, a):
    x = vector(a.shape[1], a.dtype)
    sizes = sparse.csr_array((abs(a.data), a.indices.copy(), a.indptr.copy()), a.shape) @ abs(x)
    assert np.all(abs(matrix @ x - typed(a, float) @ x) <= 16 * np.finfo(a.dtype).eps * sizes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", MATRICES)
def test_product(place, name, dtype):
    a = typed(MATRICES[name], dtype)
    assert_product(Matrix(place, a), a)


@pytest.mark.parametrize("flags", [0, NO_REPACK])
@pytest.mark.parametrize("index", [np.int32, np.uint32, np.int64, np.uint64])
def test_every_index_type(cpu, index, flags):
    for a in MATRICES.values():
        assert_product(Matrix(cpu, a, index, flags=flags), a)


@pytest.mark.parametrize("name", ["stencil", "long rows"])
def test_new_values(device, name):
    a = typed(MATRICES[name], float)
    matrix = Matrix(device, a)
    changed = sparse.csr_array((vector(len(a.data)), a.indices, a.indptr), a.shape)
    matrix.update(changed.data)
    assert_product(matrix, changed)
    assert "is NaN" in refusal(matrix.update, np.full_like(a.data, np.nan))
    assert_product(matrix, changed)


def test_values_changed_in_place(cpu):
    a = poisson(30, 30)
    matrix = Matrix(cpu, a)
    a.data[7] = np.inf
    assert "values[7], in row" in refusal(matrix.update, None)
    assert "values were refused" in refusal(matrix.__matmul__, vector(900))
    a.data[7] = 5
    matrix.update(None)
    assert_product(matrix, a)


@pytest.mark.parametrize(
    ("array", "position", "value", "message"),
    [
        ("indices", 4, 6, "column_indices[4], in row 1, is 6, but there are 6 columns"),
        ("indices", 0, -1, "is -1, but"),
        ("indptr", 0, 1, "row_starts[0] is 1"),
        ("indptr", 3, 4, "row_starts falls from 5 to 4 at index 3"),
        ("indptr", 2, -9, "row_starts[2] is -9, outside"),
        ("indptr", 6, 15, "row_starts ends at 15, but `entries` is 16"),
        ("data", 5, np.nan, "values[5], in row 2 and column 1, is NaN"),
    ],
)
def test_a_faulty_matrix_is_refused(device, array, position, value, message):
    a = poisson(6)
    getattr(a, array)[position] = value
    found = refusal(Matrix, device, a)
    assert found.startswith("INVALID_INPUT")
    assert message in found


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"value_dtype": 6}, "must be float32 or float64"),
        ({"index_dtype": 5}, "32 or 64 bits"),
        ({"rows": 2**31}, "the limit is 2147483647"),
        ({"entries": 2**31}, "too many for indices of type int32"),
        ({"values": None}, "'values' is NULL"),
        ({"values": 4}, "'values' is not aligned"),
        ({"flags": 2}, "a flag that this version"),
        ({"struct_size": 0}, "struct_size is 0"),
    ],
)
def test_a_faulty_description_is_refused(device, fields, message):
    assert message in refusal(Matrix, device, poisson(6), **fields)
