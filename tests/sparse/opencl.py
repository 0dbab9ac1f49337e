"""As much of OpenCL as a caller needs to lend Inlay a context and buffers."""

import ctypes as c
import functools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

READ_WRITE, WRITE_ONLY, READ_ONLY, COPY_HOST_PTR, HOST_NO_ACCESS = 1, 2, 4, 32, 512
OUT_OF_ORDER = 1
COUNTS = {"Context": 0x1080, "CommandQueue": 0x1092, "MemObject": 0x1105}
CL = c.CDLL("libOpenCL.so.1")
ptr, size = c.c_void_p, c.c_size_t


def create(what, *arguments):
    function, code = getattr(CL, f"clCreate{what}"), c.c_int32()
    function.restype = ptr
    handle = function(*arguments, c.byref(code))
    assert code.value == 0
    return handle


def references(kind, handle):
    count = c.c_uint32()
    assert getattr(CL, f"clGet{kind}Info")(ptr(handle), COUNTS[kind], size(4), c.byref(count), None) == 0
    return count.value


class Context:
    def __init__(self, properties=0):
        platform, device = ptr(), ptr()
        assert CL.clGetPlatformIDs(1, c.byref(platform), None) == 0
        assert CL.clGetDeviceIDs(platform, c.c_uint64(0xFFFFFFFF), 1, c.byref(device), None) == 0
        self.device = device.value
        self.context = create("Context", None, 1, c.byref(device), None, None)
        self.queue = create("CommandQueue", ptr(self.context), device, c.c_uint64(properties))

    def buffer(self, array, flags=READ_WRITE):
        flags = c.c_uint64(flags | COPY_HOST_PTR)
        return create("Buffer", ptr(self.context), flags, size(array.nbytes), ptr(array.ctypes.data))

    def part(self, buffer, offset, length):
        return create("SubBuffer", ptr(buffer), c.c_uint64(0), 0x1220, (size * 2)(offset, length))

    def _move(self, function, buffer, array, blocks):
        data = ptr(array.ctypes.data)
        assert function(ptr(self.queue), ptr(buffer), blocks, size(0), size(array.nbytes), data, 0, None, None) == 0
        return array

    def read(self, buffer, like):
        return self._move(CL.clEnqueueReadBuffer, buffer, np.empty_like(like), 1)

    def write_later(self, buffer, array):
        self._move(CL.clEnqueueWriteBuffer, buffer, array, 0)


@functools.cache
def scratch():
    return tempfile.TemporaryDirectory()


def disguise(kind):
    """The path of a library in which the device is a GPU, or has NO_DOUBLES."""
    library = Path(scratch().name, f"{kind}.so")
    source = Path(__file__).with_name("disguise.c")
    command = [
        "cc",
        "-shared",
        "-fPIC",
        f"-DAS_{kind}",
        source,
        "-Wl,--no-as-needed",
        "-l:libOpenCL.so.1",
        "-o",
        library,
    ]
    subprocess.run(command, check=True, env=os.environ | {"LD_PRELOAD": ""})
    return bytes(library)
