"""The part of inlay.h that the Python tests use, through ctypes."""

import contextlib
import ctypes as c
import enum
import functools
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from seeds import keep_model, keep_run


class Status(enum.IntEnum):
    OK = 0
    INVALID_ARGUMENT = 1
    FILE = 2
    INVALID_MODEL = 3
    UNSUPPORTED = 4
    INVALID_INPUT = 5
    OUT_OF_MEMORY = 6
    MEMORY_LIMIT = 7
    CANCELLED = 8
    INTERNAL = 9
    NOT_CONVERGED = 10
    BREAKDOWN = 11
    DEVICE = 12


class Isa(enum.IntEnum):
    AUTO = 0
    SSE2 = 1
    AVX2 = 2
    AVX512 = 3


class InlayError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status.name}: {message}")
        self.status = status
        self.message = message


MODEL_NO_OPTIMIZE = 1
MODEL_BFLOAT16 = 2
VALUE_UNUSED = 1
VALUE_GUESSED = 2
NODE_UNSUPPORTED = 1
DTYPES = {
    code: np.dtype(name)
    for code, name in {
        1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 9: "bool",
        10: "float16", 11: "float64", 12: "uint32", 13: "uint64",
    }.items()
}  # fmt: skip
with contextlib.suppress(ImportError):  # it comes with onnx
    import ml_dtypes

    DTYPES[16] = np.dtype(ml_dtypes.bfloat16)
CODES = {dtype: code for code, dtype in DTYPES.items()}


def _struct(name, /, **fields):
    return type(name, (c.Structure,), {"_fields_": list(fields.items())})


_i32, _u32, _u64, _ptr, _text = c.c_int32, c.c_uint32, c.c_uint64, c.c_void_p, c.c_char_p
_dims = c.POINTER(c.c_int64)

# fmt: off
Tensor = _struct("inlay_tensor", byte_size=_u64, data=_ptr, shape=_dims, rank=_i32, dtype=_i32)
_ValueInfo = _struct("inlay_value_info", struct_size=_u32, dtype=_i32, rank=_i32, flags=_u32, name=_text, shape=_dims,
                     dim_names=c.POINTER(_text))
_RuntimeOptions = _struct("inlay_runtime_options", struct_size=_u32, threads=_i32, memory_limit=_u64, max_isa=_i32,
                          log_level=_i32, callbacks=_ptr * 8)
_InputSpec = _struct("inlay_input_spec", name=_text, shape=_dims, rank=_i32, dtype=_i32)
_Companion = _struct("inlay_companion", byte_size=_u64, data=_ptr, name=_text)
_ModelOptions = _struct("inlay_model_options", struct_size=_u32, flags=_u32, input_count=_u32, output_count=_u32,
                        companion_count=_u32, reserved=_u32, inputs=c.POINTER(_InputSpec), outputs=c.POINTER(_text),
                        companions=c.POINTER(_Companion), name=_text, weights=_text, signature=_text, tags=_text)
_NodeInfo = _struct("inlay_node_info", struct_size=_u32, flags=_u32, input_count=_u32, output_count=_u32, parent=_i32,
                    reserved=_u32, name=_text, op_type=_text, inputs=c.POINTER(_text), outputs=c.POINTER(_text))
_StepInfo = _struct("inlay_step_info", struct_size=_u32, calls=_u32, nanoseconds=_u64, flops=_u64, bytes=_u64,
                    name=_text, op_type=_text, detail=_text, reserved=_ptr)
# fmt: on

_SIGNATURES = {
    "inlay_error_message": (_text, _ptr),
    "inlay_error_release": (None, _ptr),
    "inlay_runtime_create": (_i32, _ptr, _ptr, _ptr),
    "inlay_runtime_release": (None, _ptr),
    "inlay_runtime_isa": (_i32, _ptr),
    "inlay_runtime_add_extension": (_i32, _ptr, _ptr, _ptr),
    "inlay_model_load_file": (_i32, _ptr, _text, _ptr, _ptr, _ptr),
    "inlay_model_load_memory": (_i32, _ptr, _ptr, _u64, _ptr, _ptr, _ptr),
    "inlay_model_release": (None, _ptr),
    "inlay_model_input_count": (_u32, _ptr),
    "inlay_model_output_count": (_u32, _ptr),
    "inlay_model_get_input": (_i32, _ptr, _u32, _ptr, _ptr),
    "inlay_model_get_output": (_i32, _ptr, _u32, _ptr, _ptr),
    "inlay_graph_load_file": (_i32, _ptr, _text, _ptr, _ptr, _ptr),
    "inlay_graph_load_memory": (_i32, _ptr, _ptr, _u64, _ptr, _ptr, _ptr),
    "inlay_graph_release": (None, _ptr),
    **{f"inlay_graph_{item}_count": (_u32, _ptr) for item in ("input", "output", "weight", "node", "signature")},
    **{f"inlay_graph_get_{item}": (_i32, _ptr, _u32, _ptr, _ptr) for item in ("input", "output", "weight", "node")},
    "inlay_graph_find_value": (_i32, _ptr, _text, _ptr, _ptr),
    "inlay_graph_signature_name": (_text, _ptr, _u32),
    "inlay_graph_signature": (_text, _ptr),
    "inlay_runner_create": (_i32, _ptr, _ptr, _ptr),
    "inlay_runner_release": (None, _ptr),
    "inlay_runner_set_input": (_i32, _ptr, _text, _ptr, _ptr),
    "inlay_runner_run": (_i32, _ptr, _ptr),
    "inlay_runner_get_output": (_i32, _ptr, _text, _ptr, _ptr),
    "inlay_runner_cancel": (None, _ptr),
    "inlay_runner_set_profiling": (_i32, _ptr, _i32, _ptr),
    "inlay_runner_step_count": (_u32, _ptr),
    "inlay_runner_get_step": (_i32, _ptr, _u32, _ptr, _ptr),
}


@functools.cache
def _library():
    build = os.environ.get("INLAY_BUILD") or Path(__file__).resolve().parents[2] / "build/release"
    library = c.CDLL(str(Path(build).resolve() / "lib/libinlay.so"))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _call(name, *arguments):
    error = _ptr()
    status = getattr(_library(), name)(*arguments, c.byref(error))
    if status != Status.OK:
        message = _library().inlay_error_message(error).decode()  # strict, as the header promises valid UTF-8
        _library().inlay_error_release(error)
        raise InlayError(Status(status), message)


def _array(element, values):
    return (element * len(values))(*values)


def _encode(name):
    return name.encode(errors="surrogateescape")  # a damaged file's names need not be UTF-8


def _decode(name):
    return name.decode(errors="surrogateescape")


class _Handle:
    handle = None

    def _create(self, release, function, *arguments):
        handle = _ptr()
        _call(function, *arguments, c.byref(handle))
        self.handle, self._release = handle, getattr(_library(), release)

    def __del__(self):
        if self.handle:
            self._release(self.handle)


class Runtime(_Handle):
    def __init__(self, threads=1, max_isa=Isa.AUTO, memory_limit=0):
        options = _RuntimeOptions(c.sizeof(_RuntimeOptions), threads, memory_limit, max_isa)
        self._create("inlay_runtime_release", "inlay_runtime_create", c.byref(options))
        self.isa = Isa(_library().inlay_runtime_isa(self.handle))
        self.threads = threads

    def add_extension(self, extension):
        _call("inlay_runtime_add_extension", self.handle, c.byref(extension))


class Value:
    """An input or output of a model. Its shape is None if the rank is unknown, and -1 marks a free dimension."""

    def __init__(self, info):
        self.name = _decode(info.name)
        self.dtype = DTYPES.get(info.dtype)
        self.shape = None if info.rank < 0 else tuple(info.shape[: info.rank])
        self.unused = bool(info.flags & VALUE_UNUSED)
        self.guessed = bool(info.flags & VALUE_GUESSED)


class Node:
    def __init__(self, info):
        self.name, self.op_type, self.parent = _decode(info.name), _decode(info.op_type), info.parent
        self.inputs = [_decode(name) for name in info.inputs[: info.input_count]]
        self.outputs = [_decode(name) for name in info.outputs[: info.output_count]]
        self.supported = not info.flags & NODE_UNSUPPORTED


class _Loaded(_Handle):
    """`source` is a file's bytes or its path. `inputs` maps names to shapes, or to None to keep the file's.

    `types` maps some of them to element types. The other options are texts: name, weights, signature and tags."""

    _prefix = None  # of its C functions

    def __init__(
        self, runtime, source, *, optimize=True, inputs=None, types=None, outputs=None, companions=None, **texts
    ):
        options = _ModelOptions(c.sizeof(_ModelOptions), 0 if optimize else MODEL_NO_OPTIMIZE)
        options.flags |= MODEL_BFLOAT16 if texts.pop("bfloat16", False) else 0
        for field in ("name", "weights", "signature", "tags"):
            if (text := texts.pop(field, None)) is not None:
                setattr(options, field, _encode(os.fspath(text)))
        assert not texts, f"unknown options: {texts}"
        if inputs:
            specs = [
                _InputSpec(_encode(key), None if shape is None else _array(c.c_int64, shape), len(shape or ()))
                for key, shape in inputs.items()
            ]
            for spec, key in zip(specs, inputs, strict=True):
                spec.dtype = CODES[np.dtype(types[key])] if key in (types or {}) else 0
            options.inputs, options.input_count = _array(_InputSpec, specs), len(specs)
        if outputs:
            options.outputs, options.output_count = _array(_text, [_encode(key) for key in outputs]), len(outputs)
        lent = []
        self.seed = keep_model(source, companions)

        def lend(data):
            lent.append(np.frombuffer(data, np.uint8).copy())
            return lent[-1].ctypes.data

        if companions:
            files = [_Companion(len(data), lend(data), _encode(key)) for key, data in companions.items()]
            options.companions, options.companion_count = _array(_Companion, files), len(files)
        if isinstance(source, bytes):
            function, where = f"{self._prefix}_load_memory", (lend(source), len(source))
        else:
            function, where = f"{self._prefix}_load_file", (os.fsencode(source),)
        self._create(f"{self._prefix}_release", function, runtime.handle, *where, c.byref(options))
        for buffer in lent:
            buffer.fill(0xAB)  # the caller may free them now, so a model that still points there must fail a test

    @functools.cached_property
    def inputs(self):
        return self._list("input")

    @functools.cached_property
    def outputs(self):
        return self._list("output")

    def _list(self, item, struct=_ValueInfo, convert=Value):
        items = []
        for index in range(getattr(_library(), f"{self._prefix}_{item}_count")(self.handle)):
            info = struct(c.sizeof(struct))
            _call(f"{self._prefix}_get_{item}", self.handle, index, c.byref(info))
            items.append(convert(info))
        return items


class Model(_Loaded):
    _prefix = "inlay_model"


class Listing(_Loaded):
    """An inlay_graph."""

    _prefix = "inlay_graph"

    @functools.cached_property
    def weights(self):
        return self._list("weight")

    @functools.cached_property
    def nodes(self):
        return self._list("node", _NodeInfo, Node)

    @property
    def signature(self):
        return _decode(_library().inlay_graph_signature(self.handle))

    @property
    def signatures(self):
        count = _library().inlay_graph_signature_count(self.handle)
        return [_decode(_library().inlay_graph_signature_name(self.handle, index)) for index in range(count)]

    def find(self, name):
        info = _ValueInfo(c.sizeof(_ValueInfo))
        _call("inlay_graph_find_value", self.handle, _encode(name), c.byref(info))
        return Value(info)


class Step(NamedTuple):
    op_type: str
    detail: str
    name: str
    calls: int


class Runner(_Handle):
    def __init__(self, model):
        self._create("inlay_runner_release", "inlay_runner_create", model.handle)
        self._outputs = [value.name for value in model.outputs]
        self._borrowed = {}
        self._seed = model.seed

    def set_input(self, name, array, byte_size=None):
        assert array.flags.c_contiguous
        size = array.nbytes if byte_size is None else byte_size
        tensor = Tensor(size, array.ctypes.data, _array(c.c_int64, array.shape), array.ndim, CODES[array.dtype])
        _call("inlay_runner_set_input", self.handle, _encode(name), c.byref(tensor))
        self._borrowed[name] = array

    def compute(self):
        if self._seed:
            keep_run(self._seed, self._borrowed)
            self._seed = None
        _call("inlay_runner_run", self.handle)

    def raw_output(self, name):
        """An output's type code, shape and bytes."""
        tensor = Tensor()
        _call("inlay_runner_get_output", self.handle, _encode(name), c.byref(tensor))
        data = c.string_at(tensor.data, tensor.byte_size) if tensor.byte_size else b""
        return tensor.dtype, tuple(tensor.shape[: tensor.rank]), data

    def run_raw(self, feeds):
        for name, array in feeds.items():
            self.set_input(name, array)
        self.compute()
        return tuple(self.raw_output(name) for name in self._outputs)

    def run(self, feeds):
        return [to_array(output) for output in self.run_raw(feeds)]

    def steps(self, feeds):
        """What a run executes, after fusion."""
        _call("inlay_runner_set_profiling", self.handle, 1)
        self.run_raw(feeds)
        steps = []
        for index in range(_library().inlay_runner_step_count(self.handle)):
            info = _StepInfo(c.sizeof(_StepInfo))
            _call("inlay_runner_get_step", self.handle, index, c.byref(info))
            steps.append(Step(info.op_type.decode(), info.detail.decode(), info.name.decode(), info.calls))
        _call("inlay_runner_set_profiling", self.handle, 0)
        return steps

    def cancel(self):
        _library().inlay_runner_cancel(self.handle)


def to_array(raw_output):
    code, shape, data = raw_output
    return np.frombuffer(data, DTYPES[code]).reshape(shape)
