"""Each layer of IR 2 to 7 gives what the matching operator of today's OpenVINO gives.

A layer is declared with the first round's shapes. If the second round's differ, it is loaded again for those.
"""

import re
from pathlib import Path

import numpy as np
import openvino as ov
import pytest
from harness import Fed, N, Op, build, form, given, rounds_of, run_in_openvino, x
from harness import w as random_array
from old_ir import OldNet, half
from test_detection import DETECTRON
from variants import check_forms

from tools import operator_page

ROOT = Path(__file__).resolve().parents[2]
H, W = (8, 11), (10, 7)
IMAGE = x(N, 4, H, W)
FIXED = x(N, 4, 6, 8)
POSITIVE = x(N, 5, span=(0.2, 2))


def w(*shape, **options):
    return half(random_array(*shape, **options))


def i32(*values):
    return np.array(values, np.int32)


def f32(*values):
    return np.array(values, np.float32)


def o(name, *operands, opset=16, **attributes):
    return Op(name, opset=opset, **attributes)(*operands)[0].get_node()


def real(a):
    return o("Convert", a, destination_type="f32")


def channels(vector):
    return vector.reshape(1, -1, 1, 1)


class Layer:
    """`oracle` takes the operands that are fed. The others become Const layers."""

    def __init__(self, kind, attributes, operands, oracle, versions=(4, 7), tolerance=None, **details):
        self.kind, self.attributes, self.oracle, self.versions, self.details = (
            kind,
            attributes,
            oracle,
            versions,
            details,
        )
        self.operands = operands if isinstance(operands, list) else [operands]
        self.fed = [operand for operand in self.operands if isinstance(operand, Fed)]
        self.tolerance = tolerance

    def __str__(self):
        return f"{self.kind} {self.attributes}"[:90].strip()

    def files(self, version, precision, results):
        net = OldNet(version, precision)
        names = (f"x{index}" for index in range(len(self.fed)))
        inputs = [
            net.input(next(names), one.arrays[0].shape, one.arrays[0].dtype) if isinstance(one, Fed) else one
            for one in self.operands
        ]
        kind = self.kind.lower() if precision == "float16" else self.kind
        shapes, dtypes = [result.shape for result in results], [result.dtype for result in results]
        net.add(kind, inputs, shapes, self.attributes, dtypes=dtypes, **self.details)
        return net.files()

    def check(self):
        rounds = rounds_of(self.fed)
        expected = run_in_openvino(build(self.oracle, *self.fed), rounds)
        forms = []
        for turn, (version, precision) in enumerate(zip(self.versions, ["float32", "float16"], strict=True)):
            files = self.files(version, precision, expected[0])
            forms.append(form(f"IR {version}, {precision}", *files, {0: rounds[0]}, everywhere=turn == 0))
        forms.append(form("other shapes", *files, {1: rounds[1]}, everywhere=False))
        forms[-1].options["inputs"] = {name: array.shape for name, array in rounds[1].items()}
        check_forms(forms, expected, self.tolerance)


def window(strides=(1, 1), begin=(0, 0), end=None, **more):
    return {"strides": list(strides), "pads_begin": list(begin), "pads_end": list(end or begin), **more}


def convolution(
    kind, attributes, weights, *place, operand=IMAGE, dilations=(1, 1), auto_pad="explicit", extra=None, **details
):
    """Grouped if the weights have five axes."""
    name = "Group" * (weights.ndim == 5) + ("Convolution" if kind == "Convolution" else "ConvolutionBackpropData")
    count = int(re.search(r"output=(\d+)", attributes)[1])
    more = {"dilations": list(dilations), "auto_pad": auto_pad} | ({"output_padding": extra} if extra else {})

    def oracle(a):
        return o("Add", o(name, a, weights, **window(*place, **more)), channels(w(count)))

    return Layer(kind, attributes, operand, oracle, weights=weights, biases=w(count), **details)


def pooling(attributes, kernel, *place, rounding="ceil", exclude=None, auto_pad="explicit", operand=IMAGE, **details):
    more = window(*place, kernel=list(kernel), rounding_type=rounding, auto_pad=auto_pad)
    more |= {} if exclude is None else {"exclude-pad": exclude}
    name = "MaxPool" if exclude is None else "AvgPool"
    return Layer("Pooling", attributes, operand, lambda a: o(name, a, opset=1, **more), **details)


OLDEST = {"versions": (2, 2)}
WINDOWS = [
    convolution(
        "Convolution",
        "kernel=3,2 strides=2,1 pads_begin=1,0 pads_end=0,2 output=6",
        w(6, 4, 3, 2),
        (2, 1),
        (1, 0),
        (0, 2),
    ),
    convolution(
        "Convolution",
        "kernel=3,3 pads_begin=2,1 dilations=2,1 group=2 output=6",
        w(2, 3, 2, 3, 3),
        (1, 1),
        (2, 1),
        dilations=(2, 1),
    ),
    convolution(
        "Convolution",
        "kernel=3,3 strides=2,2 pads_begin=0,0 auto_pad=same_upper group=4 output=4",
        w(4, 1, 1, 3, 3),
        (2, 2),
        auto_pad="same_upper",
    ),
    convolution("Convolution", "kernel=2,4 auto_pad=same_lower output=3", w(3, 4, 2, 4), auto_pad="same_lower"),
    convolution("Convolution", "kernel=3,3 pads_begin=1,1 auto_pad=valid output=3", w(3, 4, 3, 3)),
    convolution(
        "Convolution",
        "kernel-x=2 kernel-y=3 stride-y=2 stride=1,1,2,1 pad-x=0 pad-y=1 pad-r=2 pad-b=0 dilation-x=2 output=6",
        w(6, 4, 3, 2),
        (2, 1),
        (1, 0),
        (0, 2),
        dilations=(1, 2),
        tag="convolution_data",
        **OLDEST,
    ),
    # Only its ports tell that this one has end pads.
    convolution(
        "Convolution",
        "kernel-x=3 kernel-y=3 stride-x=2 stride-y=2 output=2",
        w(2, 4, 3, 3),
        (2, 2),
        (0, 0),
        (1, 1),
        tag="convolution",
        **OLDEST,
    ),
    Layer(
        "Convolution",
        "kernel=1,1 output=3",
        [IMAGE, w(3, 4, 1, 1), w(3)],
        lambda a: o("Add", o("Convolution", a, w(3, 4, 1, 1), **window(dilations=[1, 1])), channels(w(3))),
        (6, 7),
    ),
    Layer(
        "Convolution",
        "kernel=3 strides=2 pads_begin=1 output=3",
        x(N, 4, W),
        lambda a: o("Convolution", a, w(3, 4, 3), **window([2], [1], dilations=[1])),
        weights=w(3, 4, 3),
    ),
    convolution(
        "Deconvolution",
        "kernel=4,3 strides=2,1 pads_begin=1,0 pads_end=1,1 output=3",
        w(4, 3, 4, 3),
        (2, 1),
        (1, 0),
        (1, 1),
    ),
    convolution(
        "Deconvolution",
        "kernel=3,3 strides=2,2 pads_begin=1,0 pads_end=0,-1 group=2 output=6",
        w(2, 2, 3, 3, 3),
        (2, 2),
        (1, 0),
        extra=[1, 1],
    ),
    convolution(
        "Deconvolution", "kernel=3,4 strides=2,2 auto_pad=same_upper output=3", w(4, 3, 3, 4), (2, 2), (0, 1), (1, 1)
    ),
    convolution(
        "Deconvolution",
        "kernel-x=4 kernel-y=4 stride-x=2 stride-y=2 pad-x=1 pad-y=1 group=4 output=4",
        w(4, 1, 1, 4, 4),
        (2, 2),
        (1, 1),
        **OLDEST,
    ),
    pooling("kernel=3,3 strides=2,2", (3, 3), (2, 2)),
    pooling(
        "kernel=3,2 strides=2,3 pads_begin=1,0 pool-method=max rounding_type=floor",
        (3, 2),
        (2, 3),
        (1, 0),
        rounding="floor",
    ),
    pooling("kernel=2,2 strides=2,2 pads_begin=1,1", (2, 2), (2, 2), (1, 1), (0, 0), operand=x(N, 3, 5, 7)),
    pooling("kernel=3,3 strides=2,2 auto_pad=valid", (3, 3), (2, 2), rounding="floor"),
    pooling(
        "kernel=3,3 strides=2,2 auto_pad=same_upper pool-method=avg exclude-pad=true",
        (3, 3),
        (2, 2),
        exclude=True,
        auto_pad="same_upper",
        rounding="floor",
    ),
    pooling(
        "kernel=3,3 strides=2,2 pads_begin=1,1 pool-method=avg rounding_type=floor",
        (3, 3),
        (2, 2),
        (1, 1),
        exclude=False,
        rounding="floor",
    ),
    pooling(
        "kernel=3,3 strides=2,2 pads_begin=1,1 pool-method=avg exclude-pad=true", (3, 3), (2, 2), (1, 1), exclude=True
    ),
    pooling(
        "kernel-x=3 kernel-y=3 stride-x=2 stride-y=2 pool-method=avg rounding-type=ceil",
        (3, 3),
        (2, 2),
        exclude=True,
        tag="pooling_data",
        **OLDEST,
    ),
    pooling("kernel-x=3 kernel-y=3 stride-x=2 stride-y=2", (3, 3), (2, 2), rounding="floor", **OLDEST),
    pooling(
        "kernel_size=3 stride=2 pad=1 pool=caffe.PoolingParameter.MAX",
        (3, 3),
        (2, 2),
        (1, 1),
        operand=x(N, 2, 7, 9),
        **OLDEST,
    ),
]


def product(a, b, left=False, right=False):
    return o("MatMul", a, b, transpose_a=left, transpose_b=right)


def reshaped(a, *shape):
    return o("Reshape", a, list(shape), special_zero=True)


PRODUCTS = [
    Layer(
        "FullyConnected",
        "out-size=5",
        FIXED,
        lambda a: o("Add", product(reshaped(a, 0, -1), w(5, 192), right=True), w(5)),
        weights=w(5, 192),
        biases=w(5),
    ),
    Layer(
        "InnerProduct",
        "out-size=5",
        x(N, 7),
        lambda a: product(a, w(5, 7), right=True),
        weights=w(5, 7),
        tag="fc",
        **OLDEST,
    ),
    Layer("FullyConnected", "out-size=4", [x(N, 3, 7), w(4, 7)], lambda a: product(a, w(4, 7), right=True), (6, 7)),
    Layer("GEMM", "", [x(N, 3, 4), x(N, 4, 5)], product),
    Layer(
        "GEMM",
        "transpose_a=True transpose_b=True alpha=0.5 beta=3",
        [x(2, 4, 3), x(2, 5, 4), x(1, 3, 5)],
        lambda a, b, c: o("Add", o("Multiply", product(a, b, True, True), 0.5), o("Multiply", c, 3.0)),
    ),
]


def unary(kind, name=None, *more, attributes="", operand=x(N, 5), **settings):  # noqa: B008
    return Layer(kind, attributes, operand, lambda a: o(name or kind, a, *more, **settings))


def steps(*shape, seed=0):
    """Few values, so that some are equal and some are 0."""
    return Fed([np.round(array) for array in x(*shape, seed=seed).arrays])


def eltwise(operation, name, operands=None):
    return Layer("Eltwise", f"operation={operation}", operands or [FIXED, x(4, 1, 8)], lambda a, b: real(o(name, a, b)))


def logical(name, *operands, **attributes):
    return real(o(name, *[o("NotEqual", a, 0.0) if isinstance(a, ov.Node) else a for a in operands], **attributes))


LIMITS = [w(1, 4, 1, 1, span=(-2, -1)), w(1, 4, 1, 1, span=(1, 2)), f32(-3), f32(5)]
STEPS = [steps(N, 4, 5), steps(4, 1)]
ELEMENTS = [
    *[
        unary(kind)
        for kind in [
            "Abs",
            "Asinh",
            "Atan",
            "Ceiling",
            "Cos",
            "Cosh",
            "Erf",
            "Exp",
            "Floor",
            "Negative",
            "Sigmoid",
            "Sign",
            "Sin",
            "Sinh",
        ]
    ],
    *[unary(kind, operand=x(N, 5, span=(-0.9, 0.9))) for kind in ["Acos", "Asin", "Atanh", "Tan"]],
    *[unary(kind, operand=x(N, 5, span=(1.1, 4))) for kind in ["Acosh", "Log", "Sqrt"]],
    *[
        unary(*names)
        for names in [
            ("Ceil", "Ceiling"),
            ("Neg", "Negative"),
            ("Logistic", "Sigmoid"),
            ("TanH", "Tanh"),
            ("ReLU", "Relu"),
            ("Softplus", "SoftPlus"),
            ("Softsign", "SoftSign"),
            ("Copy", "Multiply", 1.0),
            ("HardSigmoid", None, 0.2, 0.5),
        ]
    ],
    unary("Reciprocal", "Power", -1.0, operand=POSITIVE),
    unary("Selu", None, [1.5], [0.5], attributes="alpha=1.5 gamma=0.5"),
    unary("ReLU", "PRelu", [0.25], attributes="negative_slope=0.25"),
    unary("ReLU6", "Clamp", min=0.0, max=6.0, operand=x(N, 9, span=(-9, 9))),
    unary("ReLU6", "Clamp", attributes="n=1", min=0.0, max=1.0),
    unary("Clamp", attributes="min=-1 max=0.5", min=-1.0, max=0.5),
    unary("ELU", "Elu", attributes="alpha=0.5", alpha=0.5),
    unary("Activation", "Tanh", attributes="type=tanh"),
    unary("Activation", "Elu", attributes="type=elu alpha=2", alpha=2.0),
    Layer("Activation", "type=not", STEPS[0], lambda a: logical("LogicalNot", a)),
    Layer("Not", "", STEPS[0], lambda a: logical("LogicalNot", a)),
    unary("Convert", attributes="precision=I32", destination_type="i32", operand=STEPS[0]),
    unary("Convert", attributes="precision=FP32", destination_type="f32", operand=x(N, 3, dtype="uint8")),
    Layer("PReLU", "channel_shared=0", IMAGE, lambda a: o("PRelu", a, w(4)), weights=w(4)),
    Layer("PReLU", "channel_shared=1", IMAGE, lambda a: o("PRelu", a, w(1)), weights=w(1)),
    Layer("ScaleShift", "", IMAGE, lambda a: o("Multiply", a, channels(w(4))), weights=w(4)),
    Layer("ScaleShift", "", x(N, 4), lambda a: o("Add", o("Multiply", a, w(1)), w(4)), weights=w(1), biases=w(4)),
    Layer(
        "BatchNormalization",
        "epsilon=0.01",
        IMAGE,
        lambda a: o("BatchNormInference", a, [1.0] * 4, [0.0] * 4, w(4), w(4, span=(0, 1)), epsilon=0.01),
        (2, 5),
        weights=w(4, span=(0, 1)),
        biases=w(4),
        tag="batch_norm_data",
    ),
    Layer(
        "Power",
        "power=1.5 scale=2 shift=0.5",
        POSITIVE,
        lambda a: o("Power", o("Add", o("Multiply", a, 2.0), 0.5), 1.5),
    ),
    unary("Power", "Negative", attributes="power=1 scale=-1 shift=0"),
    *[
        eltwise(*names)
        for names in [
            ("sum", "Add"),
            ("mul", "Multiply"),
            ("prod", "Multiply"),
            ("sub", "Subtract"),
            ("div", "Divide"),
            ("max", "Maximum"),
            ("min", "Minimum"),
            ("squared_diff", "SquaredDifference"),
            ("floor_mod", "FloorMod"),
        ]
    ],
    eltwise("pow", "Power", [POSITIVE, x(5)]),
    *[
        eltwise(name, name.title().replace("_", ""), STEPS)
        for name in ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
    ],
    *[
        Layer(
            "Eltwise",
            f"operation=logical_{name}",
            STEPS,
            lambda a, b, name=name: logical(f"Logical{name.title()}", a, b),
        )
        for name in ["and", "or", "xor"]
    ],
    Layer("Eltwise", "operation=logical_not", STEPS[0], lambda a: logical("LogicalNot", a)),
    Layer("Eltwise", "operation=mean", [x(N, 3), x(1, 3)], lambda a, b: o("Divide", o("Add", a, b), 2.0)),
    Layer(
        "Eltwise",
        "coeff=1,-1,0.5",
        [x(N, 3), x(1, 3), w(3)],
        lambda a, b: o("Add", o("Subtract", a, b), w(3) / 2),
        tag="elementwise_data",
        **OLDEST,
    ),
    Layer(
        "Select",
        "",
        [steps(4, 5), x(N, 4, 5), x(N, 4, 5, seed=1)],
        lambda c, a, b: o("Select", o("NotEqual", c, 0.0), a, b),
    ),
    *[
        Layer(kind, "levels=16", [FIXED, *LIMITS], lambda a: o("FakeQuantize", a, *LIMITS, levels=16))
        for kind in ["Quantize", "FakeQuantize"]
    ],
]


def unit(a, axes, eps):
    return o("NormalizeL2", a, axes, eps=eps, eps_mode="add")


def reduction(kind, oracle=None, operand=x(N, 4, 5, span=(0.2, 2)), axes=(1,), keep=True):  # noqa: B008
    oracle = oracle or (lambda reduce, a: reduce(kind, a))
    return Layer(
        kind,
        "" if keep else "keep_dims=False",
        [operand, i32(*axes)],
        lambda a: oracle(lambda name, b: o(name, b, list(axes), keep_dims=keep), a),
    )


def best(a, k, axis, mode="max", sort="value"):
    return o("TopK", a, k, axis=axis, mode=mode, sort=sort, index_element_type="i32", opset=3)


def as_floats(output):
    return ov.opset13.convert(output, "f32")


def places_and_values(a):
    found = best(reshaped(a, 0, 1, -1), 3, 2)
    return ov.opset13.unsqueeze(ov.opset13.concat([as_floats(found.output(1)), found.output(0)], 1), 3)


def suppression(attributes, **settings):
    limits = [i32(4), f32(0.25), f32(0.5)]
    operands = [x(2, 9, 4, span=(0, 1)), x(2, 3, 9, span=(0, 1)), *limits]

    def oracle(boxes, scores):
        rows = o(
            "NonMaxSuppression", boxes, scores, *[limit[0] for limit in limits], opset=9, output_type="i32", **settings
        )
        return o("Slice", ov.opset13.concat([rows.output(0), np.full((24, 3), -1, np.int32)], 0), [0], [24], [1])

    return Layer("NonMaxSuppression", attributes, operands, oracle, (6, 7))


REDUCTIONS = [
    Layer(
        "Norm",
        "local-size=3 alpha=0.5 beta=0.75 region=across",
        IMAGE,
        lambda a: o("LRN", a, [1], alpha=0.5, beta=0.75, bias=1.0, size=3),
        tag="norm_data",
    ),
    Layer(
        "LRN",
        "local_size=3 alpha=0.5 beta=0.6 k=2 region=same",
        IMAGE,
        lambda a: o("LRN", a, [2, 3], alpha=0.5, beta=0.6, bias=2.0, size=3),
        tag="lrn",
    ),
    Layer("Normalize", "eps=0.1", IMAGE, lambda a: o("Multiply", unit(a, [1], 0.1), channels(w(4))), weights=w(4)),
    Layer(
        "Normalize",
        "eps=9 across_spatial=1 channel_shared=1",
        IMAGE,
        lambda a: o("Multiply", unit(a, [1, 2, 3], 9.0), w(1)),
        weights=w(1),
    ),
    unary("GRN", attributes="bias=0.5", bias=0.5, operand=IMAGE, opset=1),
    unary(
        "MVN",
        None,
        [2, 3],
        attributes="eps=0.1",
        operand=IMAGE,
        eps=0.1,
        eps_mode="inside_sqrt",
        normalize_variance=False,
    ),
    unary(
        "MVN",
        None,
        [2, 3],
        attributes="eps=0.1 normalize_variance=1",
        operand=IMAGE,
        eps=0.1,
        eps_mode="inside_sqrt",
        normalize_variance=True,
    ),
    unary(
        "MVN",
        None,
        [1, 2, 3],
        attributes="eps=0.1 across_channels=1 normalize_variance=1",
        operand=IMAGE,
        eps=0.1,
        eps_mode="inside_sqrt",
        normalize_variance=True,
    ),
    unary("SoftMax", "Softmax", operand=IMAGE, axis=1),
    unary("SoftMax", "Softmax", attributes="axis=2", operand=IMAGE, axis=2),
    unary("LogSoftmax", operand=IMAGE, axis=-1),
    *[reduction(f"Reduce{name}") for name in ["L1", "L2", "Max", "Min", "Prod", "Sum"]],
    reduction("ReduceMean", axes=(1, -1), keep=False),
    reduction("ReduceLogSum", lambda reduce, a: o("Log", reduce("ReduceSum", a))),
    reduction("ReduceLogSumExp", lambda reduce, a: o("Log", reduce("ReduceSum", o("Exp", a)))),
    reduction("ReduceSumSquare", lambda reduce, a: reduce("ReduceSum", o("Multiply", a, a))),
    *[
        reduction(
            f"Reduce{name}",
            lambda reduce, a, name=name: real(reduce(f"ReduceLogical{name}", o("NotEqual", a, 0.0))),
            steps(N, 2, 20),
        )
        for name in ["And", "Or"]
    ],
    Layer("ArgMax", "top_k=1 out_max_val=0 axis=1", IMAGE, lambda a: as_floats(best(a, 1, 1).output(1))),
    Layer("ArgMax", "top_k=2 out_max_val=0 axis=-1", IMAGE, lambda a: as_floats(best(a, 2, 3).output(1))),
    Layer("ArgMax", "top_k=2 out_max_val=1 axis=2", IMAGE, lambda a: best(a, 2, 2).output(0)),
    Layer("ArgMax", "top_k=3 out_max_val=1", IMAGE, places_and_values),
    Layer("TopK", "axis=1 mode=min sort=value", [IMAGE, i32(2)], lambda a: best(a, 2, 1, "min"), (7, 7)),
    Layer("TopK", "", [IMAGE, i32(3)], lambda a: best(a, 3, 3, sort="index").output(0)),
    Layer("TopK", "sort=value", [IMAGE, i32(3)], lambda a: best(a, 3, 3).output(1)),
    suppression("center_point_box=0", box_encoding="corner", sort_result_descending=True),
    suppression("center_point_box=1 sort_result_descending=0", box_encoding="center", sort_result_descending=False),
]


def cut(a, starts, ends, axes):
    return o("Slice", a, starts, ends, [1] * len(axes), axes)


def strided(attributes, begin, end, stride, /, **masks):
    masks = {
        f"{name}_mask": masks.get(name, [0] * len(begin))
        for name in ["begin", "end", "new_axis", "shrink_axis", "ellipsis"]
    }
    lists = [i32(*numbers) for numbers in (begin, end, stride) if numbers]
    return Layer(
        "StridedSlice",
        attributes,
        [FIXED, *lists],
        lambda a: o("StridedSlice", a, begin, end, stride or [1] * len(begin), **masks),
    )


CROPS = '<crop-data><crop axis="2" offset="1" dim="3"/><crop axis="3" offset="2" dim="4"/></crop-data>'
SHAPES = [
    Layer("Reshape", "dim=0,-1,4", IMAGE, lambda a: reshaped(a, 0, -1, 4)),
    Layer("Reshape", "", [IMAGE, f32(0, 2, -1)], lambda a: reshaped(a, 0, 2, -1)),
    Layer("Reshape", "", [IMAGE, i32(2, -1, 2)], lambda a: reshaped(a, 0, -1, 2)),
    Layer("Reshape", "axis=1 num_axes=1 dim=2,2", FIXED, lambda a: reshaped(a, 0, 2, 2, 6, 8), **OLDEST),
    Layer("Reshape", "", [x(2, 6), given([3, 4], [-1, 2])], lambda a, shape: o("Reshape", a, shape, special_zero=True)),
    Layer("Flatten", "", IMAGE, lambda a: reshaped(a, 0, -1), **OLDEST),
    Layer("Flatten", "axis=1 end_axis=2", x(N, 4, H, 3), lambda a: reshaped(a, 0, -1, 3)),
    Layer("Flatten", "axis=2", IMAGE, lambda a: reshaped(a, 0, 0, -1)),
    Layer("Squeeze", "", [x(N, 1, W, 1), f32(1, -1)], lambda a: o("Squeeze", a, [1, 3])),
    Layer("Unsqueeze", "", [x(N, W), i32(0, 2)], lambda a: o("Unsqueeze", a, [0, 2])),
    unary("Shape", "ShapeOf", operand=IMAGE, output_type="i32"),
    unary("Permute", "Transpose", [0, 2, 3, 1], attributes="order=0,2,3,1", operand=IMAGE),
    Layer("Concat", "", [x(N, 2, 3), x(N, 4, 3)], lambda a, b: o("Concat", a, b, axis=1)),
    Layer(
        "Concat",
        "axis=2",
        [x(N, 2, 3), x(N, 2, 1)],
        lambda a, b: o("Concat", a, b, axis=2),
        tag="concat_data",
        **OLDEST,
    ),
    Layer("Split", "", IMAGE, lambda a: o("Split", a, 1, num_splits=2)),
    Layer("Slice", "axis=3", FIXED, lambda a: o("VariadicSplit", a, 3, [1, 5, 2])),
    Layer("Crop", "axis=2,3 offset=1,2 dim=3,4", IMAGE, lambda a: cut(a, [1, 2], [4, 6], [2, 3])),
    Layer("Crop", "", IMAGE, lambda a: cut(a, [1, 2], [4, 6], [2, 3]), more=CROPS, **OLDEST),
    Layer("Crop", "axis=1,3 crop_begin=1,0 crop_end=1,2", IMAGE, lambda a: cut(a, [1, 0], [-1, -2], [1, 3])),
    Layer(
        "Crop",
        "axis=2,3 offset=1,1",
        [IMAGE, x(1, 1, (3, 5), 4)],
        lambda a, b: cut(a, [1, 1], o("Add", cut(ov.opset13.shape_of(b), [2], [4], [0]), 1), [2, 3]),
    ),
    unary("Tile", None, [1, 1, 3, 1], attributes="axis=2 tiles=3", operand=IMAGE),
    unary(
        "Pad",
        None,
        [0, 1, 2, 0],
        [0, 0, 1, 3],
        1.5,
        attributes="pads_begin=0,1,2,0 pads_end=0,0,1,3 pad_value=1.5",
        operand=IMAGE,
        pad_mode="constant",
    ),
    *[
        unary(
            "Pad",
            None,
            [0, 0, 2, 0],
            [0, 0, 1, 3],
            attributes=f"pad_mode={mode} pads_begin=0,0,2,0 pads_end=0,0,1,3",
            operand=IMAGE,
            pad_mode=mode,
        )
        for mode in ["edge", "reflect", "symmetric"]
    ],
    strided("begin_mask=0,1,0 end_mask=0,0,1", [1, 1, 2], [1, 2, -1], [1, 2, 1], begin=[1, 0, 1], end=[1, 1, 0]),
    strided(
        "ellipsis_mask=1,0,0 new_axis_mask=0,1,0",
        [0, 0, 6],
        [0, 0, 1],
        [1, 1, -2],
        ellipsis=[1, 0, 0],
        new_axis=[0, 1, 0],
    ),
    strided("shrink_axis_mask=0,1", [0, 2], [2, 3], None, shrink_axis=[0, 1]),
    Layer("Gather", "axis=2", [IMAGE, f32([3, 0], [1, 1])], lambda a: o("Gather", a, [[3, 0], [1, 1]], 2)),
    Layer("Gather", "", [w(9, 4), x(N, 3, dtype="int32", span=(0, 8))], lambda i: o("Gather", w(9, 4), i, 0)),
    Layer("Gather", "axis=1", [FIXED, i32(2)], lambda a: o("Gather", a, 2, 1)),
    Layer(
        "ScatterUpdate",
        "axis=1",
        [x(2, 5), i32([4, 0], [1, 2]), x(2, 2)],
        lambda a, b: o("ScatterElementsUpdate", a, [[4, 0], [1, 2]], b, 1, opset=3),
    ),
    unary("ShuffleChannels", attributes="group=2", operand=x(N, 6, 2, 3), axis=1, group=2),
    unary("DepthToSpace", attributes="block_size=2", operand=x(N, 8, 2, 3), block_size=2, mode="blocks_first"),
    unary("SpaceToDepth", attributes="block_size=2", operand=FIXED, block_size=2, mode="blocks_first"),
    Layer(
        "ReverseSequence",
        "",
        [x(2, 5, 3), f32(3, 5)],
        lambda a: o("ReverseSequence", a, [3, 5], batch_axis=0, seq_axis=1),
    ),
    Layer(
        "ReverseSequence",
        "seq_axis=0 batch_axis=2",
        [x(5, 3, 2), i32(4, 2)],
        lambda a: o("ReverseSequence", a, [4, 2], batch_axis=2, seq_axis=0),
    ),
    Layer(
        "OneHot",
        "depth=4 axis=1 on_value=2 off_value=-1",
        x(N, 3, dtype="int32", span=(0, 3)),
        lambda a: o("OneHot", a, 4, 2.0, -1.0, axis=1, opset=1),
    ),
    *[
        Layer(kind, "", [x(3, 1), i32(2, 3, 4)], lambda a: o("Broadcast", a, [2, 3, 4], mode="numpy"))
        for kind in ["Broadcast", "Expand"]
    ],
    Layer("Fill", "", [i32(2, 3), x(1)], lambda a: o("Broadcast", a, [2, 3], mode="numpy")),
    Layer(
        "Range",
        "",
        [given([1.0], [2.0]), f32(7), f32(1.5)],
        lambda a: o("Range", o("Squeeze", a, [0]), 7.0, 1.5, output_type="f32"),
    ),
]


def resized(a, scales=None, sizes=None, mode="linear_onnx", mapping="align_corners", **more):
    settings = {"mode": mode, "coordinate_transformation_mode": mapping, "shape_calculation_mode": "sizes", **more}
    if scales:
        lengths = real(cut(ov.opset13.shape_of(a), [2], [4], [0]))
        sizes = o("Convert", o("Floor", scales(lengths)), destination_type="i64")
    return o("Interpolate", a, sizes, [2, 3], **settings)


def by(factor, fence=0.0):
    return lambda lengths: o("Add", o("Multiply", o("Subtract", lengths, fence), float(factor)), fence)


def resample(attributes, mode, operand=IMAGE, **settings):
    kind = f"type=caffe.ResampleParameter.{'NEAREST' if mode == 'nearest' else 'LINEAR'}"
    return Layer(
        "Resample",
        f"{attributes} {kind}",
        operand,
        lambda a: resized(a, mode=mode, mapping="half_pixel", nearest_mode="round_prefer_ceil", **settings),
    )


RESAMPLING = [
    Layer("Interp", "height=5 width=13 pad_beg=0 pad_end=0", IMAGE, lambda a: resized(a, sizes=[5, 13])),
    Layer("Interp", "factor=2 align_corners=0", IMAGE, lambda a: resized(a, by(2), mapping="asymmetric")),
    Layer("Interp", "zoom_factor=3 shrink_factor=1 height=0 width=0", IMAGE, lambda a: resized(a, by(3, 1.0))),
    Layer("Interp", "zoom_factor=1 shrink_factor=2", x(N, 2, (9, 13), (7, 5)), lambda a: resized(a, by(0.5, 1.0))),
    Layer(
        "Interp",
        "height=9 width=9 pad_beg=-1 pad_end=-2",
        IMAGE,
        lambda a: resized(cut(a, [1, 1], [-2, -2], [2, 3]), sizes=[9, 9]),
    ),
    Layer(
        "Interp",
        "",
        [IMAGE, x(1, 1, (3, 5), 4)],
        lambda a, b: resized(a, sizes=cut(ov.opset13.shape_of(b), [2], [4], [0])),
    ),
    resample("factor=2", "nearest", scales=by(2)),
    resample("factor=0.5", "nearest", x(N, 2, (8, 12), 6), scales=by(0.5)),
    resample("", "nearest", FIXED, sizes=[11, 13]),
    resample("factor=4 antialias=0", "linear", scales=by(4)),
    resample("antialias=0", "linear", FIXED, sizes=[4, 3]),
    resample("antialias=1", "bilinear_pillow", FIXED, sizes=[4, 3]),  # the plugin ignores "antialias" for images
]


def recurrent(kind, attributes="", direction=None, time_first=False, **settings):
    gates, states = {"LST": (4, 2), "GRU": (3, 1), "RNN": (1, 1)}[kind[:3]]
    weights, biases = w(gates * 3, 7, span=(-1, 1)), w((gates + settings.get("linear_before_reset", 0)) * 3)
    parts = [weights[:, :4].copy(), weights[:, 4:].copy(), biases]
    data = x(N, 4) if direction is None else x(5, N, 4) if time_first else x(N, 5, 4)
    settings = {"hidden_size": 3, "clip": 0.0, "activations_alpha": [], "activations_beta": []} | settings
    settings.setdefault("activations", ["sigmoid", "tanh", "tanh"][: gates - 1] or ["tanh"])

    def oracle(a, *first):
        if direction is None:
            return o(kind, a, *first, *parts, **settings)
        a = o("Transpose", a, [1, 0, 2]) if time_first else a
        lengths = o("Broadcast", 5, cut(ov.opset13.shape_of(a), [0], [1], [0]), mode="numpy")
        first = [o("Unsqueeze", state, [1]) for state in first]
        node = o(kind, a, *first, lengths, *[part[None] for part in parts], direction=direction, **settings)
        every, *last = [ov.opset13.squeeze(output, [1]) for output in node.outputs()]
        return [o("Transpose", every, [1, 0, 2]) if time_first else every, *last]

    operands = [data, *[x(N, 3, seed=seed) for seed in range(states)]]
    return Layer(kind, f"hidden_size=3 {attributes}", operands, oracle, weights=weights, biases=biases)


RECURRENT = [
    *[recurrent(f"{cell}Cell") for cell in ["LSTM", "GRU", "RNN"]],
    recurrent("GRUCell", "linear_before_reset=1", linear_before_reset=True),
    recurrent("RNNCell", "activations=relu", activations=["relu"]),
    recurrent("LSTMSequence", "direction=Forward axis=1", "forward"),
    recurrent("LSTMSequence", "direction=Backward axis=0", "reverse", time_first=True),
    recurrent("GRUSequence", "linear_before_reset=1", "forward", linear_before_reset=True),
    recurrent("RNNSequence", "direction=Backward", "reverse"),
]


def priors(kind, attributes, **settings):
    def oracle(*images):
        sizes = [cut(ov.opset13.shape_of(image), [2], [4], [0]) for image in images]
        if "image" in settings:
            sizes[1] = settings["image"]
        return o("Unsqueeze", o(kind, *sizes, **{key: value for key, value in settings.items() if key != "image"}), [0])

    return Layer(kind, attributes, [x(N, 1, (3, 4), 5), x(N, 1, (32, 64), 48)], oracle)


def same(kind, attributes, operands, **settings):
    return Layer(kind, attributes, operands, lambda *fed: o(kind, *fed, **settings))


def proposals(scores, offsets, info):
    return o("Proposal", scores, offsets, reshaped(info, 3), **RPN_SETTINGS)


REGIONS = given([[0, 1, 0, 5, 4], [1, 2.2, 1.6, 7, 5]])
RPN = [x(1, 12, 4, 5, span=(0, 1)), x(1, 24, 4, 5, span=(-0.3, 0.3)), given([[64.0, 80, 1]])]
RPN_SETTINGS = {
    "base_size": 16,
    "feat_stride": 16,
    "min_size": 2,
    "pre_nms_topn": 80,
    "post_nms_topn": 8,
    "nms_thresh": 0.6,
    "ratio": [0.5, 1.0, 2.0],
    "scale": [1.0, 2.0],
    "opset": 1,
}
RPN_ATTRIBUTES = "feat_stride=16 pre_nms_topn=80 post_nms_topn=8 scale=1,2"
PRIORS = half(np.concatenate([w(1, 2, 9, 2, span=(0.1, 0.4)), w(1, 2, 9, 2, span=(0.5, 0.9))], 3).reshape(1, 2, 36))
DETECTORS = [
    priors(
        "PriorBox",
        "min_size=8 max_size=20 aspect_ratio=2 flip=1 clip=0 step=0 offset=0.2",
        min_size=[8.0],
        max_size=[20.0],
        aspect_ratio=[2.0],
        flip=True,
        step=0.0,
        offset=0.2,
    ),
    priors(
        "PriorBoxClustered",
        "width=9,20 height=12,7 clip=0 offset=0.5 img_h=50 img_w=70 variance=0.1,0.1,0.2,0.2",
        width=[9.0, 20.0],
        height=[12.0, 7.0],
        clip=False,
        offset=0.5,
        variance=[0.1, 0.1, 0.2, 0.2],
        image=[50, 70],
    ),
    Layer(
        "DetectionOutput",
        "num_classes=3 keep_top_k=8 nms_threshold=0.5 clip=1",
        [x(N, 36, span=(-0.5, 0.5)), x(N, 27, span=(0, 1)), PRIORS],
        lambda a, b: o(
            "DetectionOutput",
            a,
            b,
            PRIORS,
            keep_top_k=[8],
            nms_threshold=0.5,
            clip_before_nms=True,
            normalized=True,
            background_label_id=0,
        ),
    ),
    Layer("Proposal", f"{RPN_ATTRIBUTES} base_size=16 min_size=2 nms_thresh=0.6 ratio=0.5,1,2", RPN, proposals),
    Layer(
        "SimplerNMS",
        f"{RPN_ATTRIBUTES} min_bbox_size=2 iou_threshold=0.6",
        [RPN[1], RPN[0], RPN[2]],
        lambda offsets, scores, info: proposals(scores, offsets, info),
    ),
    same(
        "ROIPooling",
        "pooled_h=2 pooled_w=3 spatial_scale=1",
        [FIXED, REGIONS],
        output_size=[2, 3],
        pooled_h=2,
        pooled_w=3,
        spatial_scale=1.0,
        method="max",
    ),
    same(
        "PSROIPooling",
        "output_dim=1 group_size=2 spatial_scale=0.5",
        [FIXED, REGIONS],
        output_dim=1,
        group_size=2,
        spatial_scale=0.5,
        mode="average",
        spatial_bins_x=1,
        spatial_bins_y=1,
    ),
    same(
        "RegionYolo",
        "coords=4 classes=2 num=2 axis=1 end_axis=3",
        [x(N, 14, 2, 3)],
        coords=4,
        classes=2,
        num=2,
        axis=1,
        end_axis=3,
        do_softmax=True,
        mask=[],
        anchors=[],
    ),
    same("ReorgYolo", "stride=2", [FIXED], stride=[2, 2]),
    Layer(
        "CTCGreedyDecoder",
        "",
        [x(6, 2, 3), f32([0, 0], [1, 1], [1, 1], [1, 1], [1, 0], [1, 0])],
        lambda a: o("CTCGreedyDecoder", a, f32(*[[1, 1]] * 4, [1, 0], [1, 0]), ctc_merge_repeated=True),
    ),
    Layer(
        "GatherTree",
        "",
        [x(4, 2, 3, dtype="int32", span=(0, 5)), x(4, 2, 3, dtype="int32", span=(0, 2)), i32(4, 3), i32(5)],
        lambda a, b: o("GatherTree", a, b, i32(4, 3), np.int32(5)),
    ),
]


def unchanged(case):
    attributes = [f"{key}={','.join(map(str, np.ravel(value)))}" for key, value in case.attributes.items()]
    return Layer(case.name, " ".join(attributes), list(case.operands), case, (5, 7))


DETECTORS += map(unchanged, {case.name: case for case in DETECTRON}.values())
LAYERS = WINDOWS + PRODUCTS + ELEMENTS + REDUCTIONS + SHAPES + RESAMPLING + RECURRENT + DETECTORS


@pytest.mark.parametrize("layer", LAYERS, ids=str)
def test_layer_matches_its_successor(layer):
    layer.check()


def test_every_layer_is_tested():
    supported = {name.lower() for name in operator_page.operators("OpenVINO IR 2 to 7")} | {"activation"}
    in_other_files = {"tensoriterator"}
    assert {layer.kind.lower() for layer in LAYERS} | in_other_files == supported
