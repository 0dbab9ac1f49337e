"""The caller's own context, queue and buffers. tests/hosts has the rounds of creation and unloading."""

import numpy as np
import pytest
from sparse_binding import Matrix, OpenCL, Solver, refusal

from tests.sparse import opencl
from tests.sparse.systems import poisson, residual, vector

A = poisson(40, 40)
B = vector(1600)


def adopt(cpu, theirs, flags=opencl.READ_ONLY, a=A):
    buffers = [theirs.buffer(array, flags) for array in (a.indptr.astype(np.int32), a.indices.astype(np.int32), a.data)]
    return Matrix(OpenCL(cpu, queue=theirs.queue), a, buffers=buffers), buffers


@pytest.mark.parametrize("properties", [0, opencl.OUT_OF_ORDER])
@pytest.mark.parametrize("preconditioner", ["jacobi", "amg"])
def test_solves_in_the_callers_buffers_after_its_pending_work(cpu, properties, preconditioner):
    theirs = opencl.Context(properties)
    matrix, buffers = adopt(cpu, theirs)
    solver = Solver(matrix, preconditioner=preconditioner)
    b, x, y = (theirs.buffer(0 * B) for _ in range(3))
    theirs.write_later(b, B)
    solver.solve(b, x)
    assert residual(A, theirs.read(x, B), B) <= 1e-8
    matrix.on_device("multiply", x, y)
    np.testing.assert_allclose(theirs.read(y, B), A @ theirs.read(x, B), atol=1e-12)

    doubled = 2 * A.data
    theirs.write_later(buffers[2], doubled)
    matrix.on_device("update", None)
    solver.solve(b, x)
    assert residual(2 * A, theirs.read(x, B), B) <= 1e-8
    matrix.on_device("update", theirs.buffer(3 * A.data))
    solver.solve(b, x)
    assert residual(3 * A, theirs.read(x, B), B) <= 1e-8


def test_buffers_that_the_host_may_not_touch(cpu):
    matrix, _ = adopt(cpu, opencl.Context(), opencl.READ_WRITE | opencl.HOST_NO_ACCESS)
    assert residual(A, Solver(matrix).solve(B), B) <= 1e-8


def test_what_is_given_is_what_is_used(cpu):
    theirs = opencl.Context()
    on_queue, on_context, own = OpenCL(cpu, queue=theirs.queue), OpenCL(cpu, context=theirs.context), OpenCL(cpu)
    assert [on_queue.get(what) for what in ("context", "queue", "device")] == [
        theirs.context,
        theirs.queue,
        theirs.device,
    ]
    assert on_context.get("context") == theirs.context != own.get("context")
    assert on_context.get("queue") not in (None, theirs.queue)
    assert own.get("device_name")


def test_faulty_buffers_are_refused(cpu):
    theirs, other = opencl.Context(), opencl.Context()
    matrix, buffers = adopt(cpu, theirs)
    solver, b, x = Solver(matrix), theirs.buffer(B), theirs.buffer(B)
    assert "'b' belongs to another OpenCL context" in refusal(solver.solve, other.buffer(B), x)
    assert "'x' is too small: it has 12792 bytes, but needs 12800" in refusal(solver.solve, b, theirs.buffer(B[1:]))
    assert "'x' is read-only" in refusal(solver.solve, b, theirs.buffer(B, opencl.READ_ONLY))
    assert "'b' is write-only" in refusal(solver.solve, theirs.buffer(B, opencl.WRITE_ONLY), x)
    assert "overlap" in refusal(solver.solve, b, b)
    whole = theirs.buffer(np.tile(B, 2))
    assert "overlap" in refusal(solver.solve, whole, theirs.part(whole, 4096, B.nbytes))
    assert "on the CPU" in refusal(Solver(Matrix(cpu, A)).solve, b, x)
    solver.solve(b, x)

    before = opencl.references("MemObject", buffers[0])
    place = OpenCL(cpu, queue=theirs.queue)
    foreign = [*buffers[:2], other.buffer(A.data)]
    assert "'values' belongs to another" in refusal(Matrix, place, A, buffers=foreign)
    outside = [buffers[0], theirs.buffer(A.indices.astype(np.int32) + 1), buffers[2]]
    assert "but there are 1600 columns" in refusal(Matrix, place, A, buffers=outside)
    assert opencl.references("MemObject", buffers[0]) == before


def test_what_a_device_cannot_do_is_refused_by_name(cpu):
    place = OpenCL(cpu)
    assert "UNSUPPORTED: the preconditioner IC(0)" in refusal(Solver, Matrix(place, A), "cg", "ic0")
    assert "UNSUPPORTED: the preconditioner ILU(0)" in refusal(Solver, Matrix(place, A), "cg", "ilu0")
    assert "32-bit indices" in refusal(Matrix, place, A, np.int64)
    limited = OpenCL(cpu, library=opencl.disguise("NO_DOUBLES"))
    assert "has no double precision" in refusal(Matrix, limited, A)
    Solver(Matrix(limited, A.astype(np.float32))).solve(B.astype(np.float32))


def test_faulty_choices_are_refused(cpu):
    one, other = opencl.Context(), opencl.Context()
    assert "another context" in refusal(OpenCL, cpu, queue=one.queue, context=other.context)
    assert "DEVICE: there is no OpenCL device 99" in refusal(OpenCL, cpu, device_index=99)
    assert "DEVICE: missing.so: no such file" in refusal(OpenCL, cpu, library=b"missing.so")
