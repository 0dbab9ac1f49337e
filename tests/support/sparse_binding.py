"""sparse.h and opencl.h through ctypes."""

import ctypes as c

import numpy as np
from binding import CODES, InlayError, _call, _Handle, _library, _struct

METHODS = ["auto", "cg", "bicgstab", "gmres"]
PRECONDITIONERS = ["auto", "none", "jacobi", "ic0", "ilu0", "amg"]
NO_REPACK = 1

_i32, _u32, _u64, _ptr = c.c_int32, c.c_uint32, c.c_uint64, c.c_void_p
_Progress = c.CFUNCTYPE(_i32, _ptr, _u64, c.c_double)
# fmt: off
Csr = _struct("inlay_csr", struct_size=_u32, flags=_u32, value_dtype=_i32, index_dtype=_i32, rows=_u64, columns=_u64,
              entries=_u64, row_starts=_ptr, column_indices=_ptr, values=_ptr, reserved=_ptr)
_SolverOptions = _struct("inlay_solver_options", struct_size=_u32, method=_i32, preconditioner=_i32, restart=_u32)
_SolveOptions = _struct("inlay_solve_options", struct_size=_u32, flags=_u32, tolerance=c.c_double, max_iterations=_u64,
                        progress=_Progress, user=_ptr)
_Report = _struct("inlay_solve_report", struct_size=_u32, converged=_i32, method=_i32, preconditioner=_i32,
                  iterations=_u64, residual=c.c_double, tolerance=c.c_double)
_OpenCLOptions = _struct("inlay_opencl_options", struct_size=_u32, device_index=_u32, context=_ptr, device=_ptr,
                         queue=_ptr, library=c.c_char_p)
# fmt: on


def address(array):
    """Of a numpy array; a cl_mem is passed as it is."""
    return _ptr(array.ctypes.data if isinstance(array, np.ndarray) else array)


class OpenCL(_Handle):
    def __init__(self, runtime, **options):
        given = _OpenCLOptions(c.sizeof(_OpenCLOptions), **options)
        self._create("inlay_opencl_release", "inlay_opencl_create", runtime.handle, c.byref(given))

    def get(self, what):
        function = getattr(_library(), f"inlay_opencl_{what}")
        function.restype = c.c_char_p if what == "device_name" else _ptr
        return function(self.handle)


class Matrix(_Handle):
    """From a scipy CSR matrix, on a Runtime or an OpenCL. Keywords replace fields of the inlay_csr."""

    def __init__(self, place, a, index=np.int32, buffers=None, **fields):
        self.shape, self.dtype = a.shape, a.dtype
        self.arrays = [a.indptr.astype(index), a.indices.astype(index), a.data]
        csr = Csr(c.sizeof(Csr), 0, CODES[a.dtype], CODES[np.dtype(index)], *a.shape, len(a.data))
        csr.row_starts, csr.column_indices, csr.values = map(address, buffers or self.arrays)
        for name, value in fields.items():
            setattr(csr, name, value)
        on_device = "inlay_opencl_matrix_adopt" if buffers else "inlay_opencl_matrix_upload"
        function = on_device if isinstance(place, OpenCL) else "inlay_matrix_create"
        self._create("inlay_matrix_release", function, place.handle, c.byref(csr))

    def update(self, values):
        _call("inlay_matrix_update", self.handle, address(values))
        self.arrays.append(values)

    def __matmul__(self, x):
        y = np.full(self.shape[0], np.nan, self.dtype)
        _call("inlay_matrix_multiply", self.handle, address(x), address(y))
        return y

    def on_device(self, function, *buffers):
        _call(f"inlay_opencl_matrix_{function}", self.handle, *map(address, buffers))


class Solver(_Handle):
    def __init__(self, matrix, method="auto", preconditioner="auto", restart=0):
        self.arrays = matrix.arrays
        options = _SolverOptions(16, METHODS.index(method), PRECONDITIONERS.index(preconditioner), restart)
        self._create("inlay_solver_release", "inlay_solver_create", matrix.handle, c.byref(options))

    def solve(self, b, x=None, *, guess=False, tolerance=0, most=0, progress=None):
        """Gives x, which is also left in self.x when this raises."""
        self.x = np.full_like(b, np.nan) if x is None else x
        self.history = []

        def record(_, iteration, residual):
            self.history.append((iteration, residual))
            return bool(progress and progress(iteration))

        options = _SolveOptions(c.sizeof(_SolveOptions), guess, tolerance, most, _Progress(record))
        self.report = _Report(c.sizeof(_Report))
        function = "inlay_solver_solve" if isinstance(b, np.ndarray) else "inlay_opencl_solver_solve"
        _call(function, self.handle, address(b), address(self.x), c.byref(options), c.byref(self.report))
        return self.x


def refusal(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except InlayError as error:
        return f"{error.status.name}: {error.message}"
    return "no error"
