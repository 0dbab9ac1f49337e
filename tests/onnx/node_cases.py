"""The ONNX standard's node tests, run on Inlay and on ONNX Runtime."""

import ctypes
import functools
import warnings

import numpy as np
import onnxruntime
from binding import InlayError, Model, Runner, Status
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case import node

EIGHT_BIT_FLOATS = {number for name, number in TensorProto.DataType.items() if name.startswith("FLOAT8")}
TRAINING = ("training", "test_adagrad", "test_adam", "test_momentum", "test_nesterov", "test_gradient")


@functools.cache
def all_cases():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return {case.name: case for case in node.collect_testcases(None)}


def is_of_a_refused_kind(case):
    """Strings, training and 8-bit floats."""
    graph = case.model.graph
    types = {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}
    types |= {value.type.sequence_type.elem_type.tensor_type.elem_type for value in graph.output}
    return bool(types & {TensorProto.STRING, *EIGHT_BIT_FLOATS}) or any(word in case.name for word in TRAINING)


def plain(value):
    if isinstance(value, TensorProto):
        return numpy_helper.to_array(value)
    return [plain(item) for item in value] if isinstance(value, list) else None if value is None else np.asarray(value)


def mismatch(case, got, expected):
    """As the standard's own runner compares them."""
    if isinstance(expected, list):
        if len(got) != len(expected):
            return "the wrong count"
        return next(filter(None, (mismatch(case, *pair) for pair in zip(got, expected, strict=True))), None)
    if expected is None or got is None:
        return None if got is expected else "nothing"
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"{got.dtype}{got.shape} for {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "biuO":
        return None if np.array_equal(got, expected) else f"{got.ravel()[:8]} for {expected.ravel()[:8]}"
    relative = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    got, expected = got.astype(float), expected.astype(float)
    wrong = ~np.isclose(got, expected, relative, case.atol, equal_nan=True)
    return f"{got[wrong][:4]} for {expected[wrong][:4]}" if wrong.any() else None


def data_sets(case):
    names = [value.name for value in case.model.graph.input]
    for inputs, outputs in case.data_sets:
        yield dict(zip(names, plain(list(inputs)), strict=False)), plain(list(outputs))


def on_inlay(case, runtime, optimize=True):
    """None if it passes, "refused: ...", or "wrong: ..."."""
    try:
        runner = Runner(Model(runtime, case.model.SerializeToString(), optimize=optimize))
        for feeds, expected in data_sets(case):
            got = runner.run({name: np.array(array, order="C") for name, array in feeds.items()})
            if fault := mismatch(case, got, expected):
                return f"wrong: {fault}"
    except InlayError as error:
        # What only the inputs' values reveal, such as training mode, counts as their fault.
        by_name = error.status == Status.UNSUPPORTED or "is not supported" in error.message
        return f"{'refused' if by_name else 'wrong'}: {error.message}"
    return None


def passes_on_onnx_runtime(case):
    def as_value(array):
        if not isinstance(array, np.ndarray) or array.dtype.kind != "V":
            return array
        # Types that numpy lacks go in and out as the bytes that a file would hold.
        tensor = numpy_helper.from_array(array)
        value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(array.shape, tensor.data_type)
        ctypes.memmove(value.data_ptr(), tensor.raw_data, len(tensor.raw_data))
        return value

    def as_array(value):
        content = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
        return numpy_helper.to_array(helper.make_tensor("", value.element_type(), value.shape(), content, raw=True))

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(case.model.SerializeToString(), options)
        for arrays, expected in data_sets(case):
            feeds = {name: as_value(array) for name, array in arrays.items()}
            if any(isinstance(array, np.ndarray) and array.dtype.kind == "V" for array in expected):
                wrap = onnxruntime.OrtValue.ortvalue_from_numpy
                feeds = {name: wrap(value) if isinstance(value, np.ndarray) else value for name, value in feeds.items()}
                got = [as_array(value) for value in session.run_with_ort_values(None, feeds)]
            else:
                got = session.run(None, feeds)
            if mismatch(case, got, expected):
                return False
    except Exception:
        return False
    return True
