"""A model's own functions."""

import onnx.parser
import pytest
from binding import Runner, Status
from compare import load
from graphs import array
from oracles import onnx_runtime
from variants import assert_outputs, refused

HEAD = '<ir_version: 10, opset_import: ["": 18, "local": 1]>\n'
LOCAL = '\n<domain: "local", opset_import: ["": 18, "local": 1]>\n'


def model_of(main, *functions):
    return onnx.parser.parse_model(HEAD + LOCAL.join([f"main (float[N] x) => (float[N] y) {{ {main} }}", *functions]))


MODELS = {
    "nested calls that reuse names": model_of(
        "t = local.Twice(x)  y = local.Both(t, x)",
        "Twice (x) => (y) { t = Add(x, x)  y = Neg(t) }",
        "Both (a, b) => (c) { t = local.Twice(a)  x = local.Twice(b)  c = Mul(t, x) }",
    ),
    "attributes passed on, by default and left out": model_of(
        "a = local.Outer<slope = 0.5>(x)  b = local.Outer(x)  c = local.Leak(x)  y = Sum(a, b, c)",
        "Outer <slope: float = 3.0> (x) => (y) { y = local.Leak<rate: float = @slope>(x) }",
        "Leak <rate> (x) => (y) { y = LeakyRelu<alpha: float = @rate>(x) }",
    ),
    "an input left out": model_of(
        "top = Constant<value_float = 1.0>()  a, b = local.Limit(x, top)  c, d = local.Limit(x)  y = Sum(a, b, c, d)",
        'Limit (x, high) => (y, z) { y = Clip(x, "", high)  z = Neg(y) }',
    ),
    "calls within a branch within a function": model_of(
        "a = local.Choose(x)  n = Neg(x)  b = local.Choose(n)  y = Add(a, b)",
        """Choose (v) => (w) {
            s = ReduceSum<keepdims = 0>(v)  zero = Constant<value_float = 0.0>()  c = Greater(s, zero)
            w = If(c) <then_branch = yes () => (float[N] r) { r = local.Twice(v) },
                       else_branch = no () => (float[N] r) <float k = {5.0}> { r = Mul(v, k) }> }""",
        "Twice (x) => (y) { y = Add(x, x) }",
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_functions_match(name):
    feeds = {"x": array([-2.0, 0.5, 3.0])}
    assert_outputs(Runner(load(MODELS[name])).run(feeds), onnx_runtime(MODELS[name], [feeds])[0])


def test_a_function_that_calls_itself_is_refused():
    with refused(Status.INVALID_MODEL, "local.Again", "calls itself"):
        load(model_of("y = local.Again(x)", "Again (x) => (y) { y = local.Again(x) }"))


def test_calls_that_multiply_without_end_are_refused():
    levels = [f"F{i} (x) => (y) {{ t = local.F{i + 1}(x)  y = local.F{i + 1}(t) }}" for i in range(60)]
    with refused(Status.UNSUPPORTED, "functions expand", "limit"):
        load(model_of("y = local.F0(x)", *levels, "F60 (x) => (y) { y = Neg(x) }"))
