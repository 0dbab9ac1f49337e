import functools

import pytest
from binding import Isa, Runtime
from sparse_binding import OpenCL

from tests.sparse import opencl


@functools.cache
def make_place(name):
    runtime = Runtime(2, Isa.SSE2 if name == "sse2" else Isa.AUTO)
    if name == "opencl":
        return OpenCL(runtime)
    return OpenCL(runtime, library=opencl.disguise("GPU")) if name == "opencl as a gpu" else runtime


@pytest.fixture(params=["cpu", "sse2", "opencl", "opencl as a gpu"])
def place(request):
    """Where a matrix is made. In disguise, PoCL runs the kernels that are meant for GPUs."""
    return make_place(request.param)


@pytest.fixture(params=["cpu", "opencl"])
def device(request):
    return make_place(request.param)


@pytest.fixture
def cpu():
    return make_place("cpu")
