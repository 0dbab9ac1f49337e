"""The operators of IR 10 and 11, one layer at a time."""

import numpy as np
import openvino.opset16 as ops
import pytest
from harness import N, Op, check, given, w, x

IMAGE = x(N, 4, (7, 8), (9, 6))
SIGNAL = x(N, 4, (9, 12))
ROWS = x(N, 5)
OTHER = x(N, 5, seed=1)
INTS = x(N, 5, dtype="int32")
DIVISORS = np.int32([2, -3, 4, -5, 7])
FLAGS = x(N, 5, dtype="bool")
POSITIVE = x(N, 5, span=(0.1, 3))
HALVES = given([-2.5, -1.5, -0.5, 0.4, 0.5, 1.5, 2.5])

ELEMENTWISE = [
    *[Op(name, ROWS) for name in ("Abs", "Asinh", "Atan", "Ceiling", "Cos", "Cosh", "Erf", "Exp", "Floor", "HSigmoid")],
    *[Op(name, ROWS) for name in ("HSwish", "Identity", "Mish", "Negative", "Relu", "Sigmoid", "Sign", "Sin", "Sinh")],
    *[Op(name, ROWS) for name in ("SoftPlus", "SoftSign", "Swish", "Tanh")],
    *[Op(name, x(N, 5, span=(-0.9, 0.9))) for name in ("Acos", "Asin", "Atanh", "Tan")],
    *[Op(name, x(N, 5, span=(1.1, 9))) for name in ("Acosh", "Log", "Sqrt")],
    *[Op(name, given([1.0, np.inf, -np.inf, np.nan])) for name in ("IsFinite", "IsInf", "IsNaN")],
    *[Op(name, ROWS, OTHER) for name in ("Add", "Subtract", "Multiply", "Maximum", "Minimum", "SquaredDifference")],
    *[Op(name, INTS, DIVISORS) for name in ("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual")],
    *[Op(name, INTS, DIVISORS) for name in ("Divide", "Mod", "FloorMod", "BitwiseAnd", "BitwiseOr", "BitwiseXor")],
    *[Op(name, INTS, np.int32([0, 1, 2, 3, 4])) for name in ("BitwiseLeftShift", "BitwiseRightShift")],
    *[Op(name, ROWS, POSITIVE) for name in ("Divide", "Mod", "FloorMod")],
    *[Op(name, FLAGS, w(5, dtype="bool")) for name in ("LogicalAnd", "LogicalOr", "LogicalXor")],
    *[Op("Power", POSITIVE, exponent) for exponent in (2.0, -0.5, -1.0, ROWS)],
    *[Op("Gelu", ROWS, approximation_mode=mode) for mode in ("erf", "tanh")],
    *[Op("Round", HALVES, mode=mode) for mode in ("half_to_even", "half_away_from_zero")],
    *[Op("Convert", POSITIVE, destination_type=name) for name in ("i32", "u8", "i64", "boolean")],
    *[Op("PRelu", x(N, 4, 3, 5), w(*shape)) for shape in [(1,), (4,), (1, 4, 1, 1), (3, 5)]],
    Op("PRelu", x(N, 4, 3, 5), w(5)).but(all_free=False),
    Op("Gelu", ROWS, opset=2),
    Op("BitwiseNot", INTS),
    Op("LogicalNot", FLAGS),
    Op("Divide", INTS, DIVISORS, m_pythondiv=False),
    Op("Add", ROWS, OTHER, auto_broadcast="none"),
    Op("ConvertLike", INTS, ROWS),
    Op("Clamp", ROWS, min=-0.5, max=1.0),
    Op("Clamp", INTS, min=-2.5, max=3.5),
    Op("Elu", ROWS, alpha=0.7),
    Op("Selu", ROWS, [1.6], [1.1]),
    Op("Swish", ROWS, 1.7),
    Op("HardSigmoid", ROWS, 0.3, 0.4),
    Op("Select", FLAGS, ROWS, w(5)),
    Op("FakeQuantize", IMAGE, -1.0, 1.5, 0.0, 3.0, levels=256),
    Op("FakeQuantize", IMAGE, w(4, 1, 1, span=(-2, -1)), w(4, 1, 1, span=(1, 2)), 1.0, -1.0, levels=15),
    # A signed grid whose bounds were rounded to 16 bits. Its levels are put back on multiples of the step.
    Op("FakeQuantize", IMAGE, -2.21875, 2.201171875, -2.21875, 2.201171875, levels=256).but(
        oracle=lambda a, *_: ops.fake_quantize(
            a, *np.float32([-2.21875, 2.201171875]), *np.float32([-128, 127]) * np.float32(4.419921875 / 255), 256
        )
    ),
    Op("FakeQuantize", IMAGE, 0.25, 0.25, -1.0, 1.0, levels=2).but(
        oracle=lambda a, *_: ops.select(ops.greater(a, np.float32(0.25)), np.float32(1), np.float32(-1))
    ),
]


def window(dimensions=2, **attributes):
    zeros, ones = [0] * dimensions, [1] * dimensions
    return {"strides": ones, "dilations": ones, "pads_begin": zeros, "pads_end": zeros} | attributes


def pool(name, opset, data=IMAGE, **attributes):
    attributes = window(len(attributes["kernel"]), **attributes)
    if name == "AvgPool" or opset < 8:
        del attributes["dilations"]
    return Op(name, data, opset=opset, **attributes).but(slice(1))


def recurrent(kind, direction=None, lengths=(5, 5, 5), **attributes):
    gates = {"LSTM": 4, "GRU": 3, "RNN": 1}[kind]
    ways = [] if direction is None else [2 if direction == "bidirectional" else 1]
    batch = N if direction is None else 3
    states = [x(batch, *ways, 4, seed=seed) for seed in range(1 + (kind == "LSTM"))]
    biases = w(*ways, 4 * (gates + attributes.get("linear_before_reset", 0)))
    weights = [w(*ways, 4 * gates, size, span=(-1, 1)) for size in (3, 4)] + [biases]
    if direction is None:
        return Op(f"{kind}Cell", x(N, 3), *states, *weights, hidden_size=4, **attributes).but(all_free=False)
    attributes.setdefault(
        "activations", {"LSTM": ["sigmoid", "tanh", "tanh"], "GRU": ["sigmoid", "tanh"], "RNN": ["tanh"]}[kind]
    )
    operands = [x(3, 5, 3), *states, np.int32(lengths), *weights]
    return Op(f"{kind}Sequence", *operands, hidden_size=4, direction=direction, **attributes).but(all_free=False)


UNEVEN = {"strides": [2, 3], "pads_begin": [1, 0], "pads_end": [0, 2]}
HEADS = [x(N, 2, (5, 3), 4, seed=seed) for seed in range(3)]
LAYERS = [
    Op("Convolution", IMAGE, w(6, 4, 3, 2), **window(**UNEVEN, dilations=[1, 2])),
    *[
        Op("Convolution", IMAGE, w(6, 4, 2, 4), **window(**UNEVEN, auto_pad=mode))
        for mode in ("same_upper", "same_lower", "valid")
    ],
    Op("Convolution", SIGNAL, w(6, 4, 3), **window(1, strides=[2], pads_begin=[2])),
    Op("GroupConvolution", IMAGE, w(2, 3, 2, 3, 3), **window(**UNEVEN)),
    Op("GroupConvolution", IMAGE, x(4, 1, 1, 3, 3), **window()).but(all_free=False),
    Op("ConvolutionBackpropData", IMAGE, w(4, 3, 3, 4), **window(**UNEVEN), output_padding=[1, 0]),
    Op("ConvolutionBackpropData", SIGNAL, w(4, 3, 3), **window(1, strides=[2], auto_pad="same_upper")),
    *[
        Op("ConvolutionBackpropData", x(N, 4, 5, 4), w(4, 3, 3, 4), [10, 12], **window(**UNEVEN, auto_pad=mode))
        for mode in ("same_upper", "same_lower")
    ],
    Op("GroupConvolutionBackpropData", IMAGE, w(2, 2, 3, 4, 4), **window(**UNEVEN)),
    *[pool("MaxPool", opset, kernel=[3, 3], **UNEVEN, rounding_type="floor") for opset in (1, 8)],
    *[pool("MaxPool", 14, kernel=[3, 3], strides=[2, 2], rounding_type=mode) for mode in ("ceil", "ceil_torch")],
    pool("MaxPool", 14, kernel=[2, 2], strides=[2, 2], pads_begin=[1, 1], pads_end=[1, 1], rounding_type="ceil_torch"),
    pool("MaxPool", 8, kernel=[2, 3], dilations=[2, 1], auto_pad="valid"),
    pool("MaxPool", 8, SIGNAL, kernel=[4], strides=[2], auto_pad="same_lower"),
    *[
        pool("AvgPool", 14, kernel=[3, 5], **UNEVEN, rounding_type=rounding, **{"exclude-pad": excluded})
        for rounding in ("floor", "ceil", "ceil_torch")
        for excluded in (False, True)
    ],
    pool("AvgPool", 1, kernel=[3, 4], **UNEVEN, rounding_type="ceil", **{"exclude-pad": False}),
    pool("AvgPool", 1, kernel=[2, 2], auto_pad="same_upper", **{"exclude-pad": False}),
    *[Op("AdaptiveAvgPool", IMAGE, sizes) for sizes in ([1, 1], [3, 4])],
    Op("AdaptiveMaxPool", SIGNAL, [5], index_element_type="i32").but(slice(1)),
    *[
        Op("MatMul", x(N, 4, 4), right, transpose_a=a, transpose_b=b)
        for right in (w(4, 4), x(N, 4, 4, seed=1))
        for a, b in [(False, True), (True, False)]
    ],
    Op("MatMul", ROWS, w(5), transpose_a=False, transpose_b=True),
    Op("Einsum", x(N, 3, 4), w(4, 5), equation="abc,cd->adb"),
    Op("Einsum", x(N, 3, 4), w(4, 5), w(5, 2), equation="...bc,cd,da"),
    Op("ScaledDotProductAttention", *HEADS, causal=False),
    Op("ScaledDotProductAttention", *HEADS, causal=True),
    Op("ScaledDotProductAttention", *HEADS, x(N, 1, 1, (5, 3)), 0.3, causal=False),
    Op("ScaledDotProductAttention", *HEADS, given(np.tri(5, dtype=bool), np.tri(3, dtype=bool)), causal=False),
    *[recurrent(kind, way) for kind in ("LSTM", "GRU", "RNN") for way in (None, "reverse", "bidirectional")],
    recurrent("LSTM", "forward", [1, 5, 2]),
    recurrent("LSTM", "bidirectional", [1, 5, 2]),
    recurrent("LSTM", clip=0.7, activations=["tanh", "relu", "sigmoid"]),
    recurrent("GRU", linear_before_reset=True),
    recurrent("GRU", "bidirectional", linear_before_reset=True),
    recurrent("RNN", "forward", activations=["relu"]),
]

CHANNELS = [w(4, seed=seed) for seed in range(3)]
BOXES = np.concatenate([w(2, 12, 2, span=(0, 1)), w(2, 12, 2, span=(1, 2))], axis=2)
REDUCTIONS = [
    *[Op(f"Reduce{name}", IMAGE, [1, -1], keep_dims=False) for name in ("L1", "L2", "Max", "Mean", "Min", "Sum")],
    *[Op(f"ReduceLogical{name}", x(N, 6, 2, dtype="bool"), 2, keep_dims=True) for name in ("And", "Or")],
    Op("ReduceProd", INTS, [0], keep_dims=True),
    Op("ReduceSum", ROWS, [], keep_dims=False),
    Op("Softmax", IMAGE, opset=1, axis=1),
    Op("Softmax", IMAGE, axis=-2),
    Op("LogSoftmax", IMAGE, axis=-1),
    *[
        Op("MVN", IMAGE, opset=2, across_channels=across, normalize_variance=scaled, eps=0.1)
        for across, scaled in [(False, True), (True, True), (False, False)]
    ],
    *[
        Op("MVN", IMAGE, axes, normalize_variance=True, eps=0.1, eps_mode=mode)
        for axes in ([-1], [1], [3, 2])
        for mode in ("inside_sqrt", "outside_sqrt")
    ],
    *[Op("NormalizeL2", IMAGE, axes, eps=4.0, eps_mode=mode) for axes, mode in [([1], "max"), ([1, 2, 3], "add")]],
    *[Op("LRN", IMAGE, axes, alpha=0.5, beta=0.75, bias=2.0, size=3) for axes in ([1], [2, 3])],
    Op("GRN", IMAGE, bias=0.5),
    Op("BatchNormInference", IMAGE, *CHANNELS, w(4, span=(1, 2)), epsilon=0.01),
    Op("GroupNormalization", IMAGE, *CHANNELS[:2], num_groups=2, epsilon=0.01),
    Op("CumSum", ROWS, 0, exclusive=False, reverse=False),
    Op("CumSum", ROWS, -1, exclusive=True, reverse=True),
    Op("TopK", IMAGE, 3, opset=1, axis=1, mode="max", sort="value"),
    Op("TopK", ROWS, 3, axis=-1, mode="min", sort="index", index_element_type="i64"),
    Op("NonZero", FLAGS, output_type="i32"),
    *[
        Op("Bucketize", INTS, np.int32([-3, 0, 4]), with_right_bound=right, output_type="i32")
        for right in (False, True)
    ],
    *[
        Op(
            "NonMaxSuppression",
            given(BOXES),
            x(2, 3, 12),
            [4],
            [0.4],
            [0.1],
            box_encoding=how,
            sort_result_descending=by,
        )
        for how, by in [("corner", True), ("center", False)]
    ],
]


def resize(opset, mode, sizes, mapping="half_pixel", **attributes):
    by_scales = isinstance(sizes[0], float)
    operands = [sizes] if opset == 11 else [[1, 1], sizes] if by_scales else [sizes, [1.0, 1.0]]
    attributes |= {"coordinate_transformation_mode": mapping, "shape_calculation_mode": ["sizes", "scales"][by_scales]}
    return Op("Interpolate", IMAGE, *operands, [2, 3], opset=opset, mode=mode, **attributes)


def masks(**given_masks):
    names = ("begin", "end", "new_axis", "shrink_axis", "ellipsis")
    return {f"{name}_mask": [*given_masks.get(name, []), 0, 0, 0][:3] for name in names}


PLACES = np.int32([[2, 0, 2], [1, 4, 1]])
TENSORS = [
    Op("ShapeOf", IMAGE, opset=1),
    Op("ShapeOf", IMAGE, output_type="i32"),
    Op("Reshape", IMAGE, [0, -1, 2], special_zero=True),
    Op("Reshape", x(2, 0), [0, 7], special_zero=False),
    Op("Squeeze", x(2, 1, 3, 1), [1, -1]),
    Op("Squeeze", x(2, 1, 3, 1)).but(all_free=False),
    Op("Unsqueeze", ROWS, [0, -1]),
    Op("Broadcast", x(5), [2, 3, 5], mode="numpy"),
    Op("Broadcast", x(N, 1), [2, 1, 4], mode="bidirectional"),
    Op("Broadcast", x(3, 4), [2, 3, 5, 4], [1, 3], mode="explicit"),
    Op("Range", given(2, 5), 11, 3, output_type="i64"),
    Op("Range", given(0.5), 3.2, 0.5, opset=1),
    Op("OneHot", INTS, 6, 2.0, -1.0, opset=1, axis=1),
    Op("OneHot", x(N, dtype="int32", span=(-5, 5)), 6, 2.0, -1.0, axis=-1, negative_indices_mode="normalize"),
    Op("Eye", given(3, 2), 4, 1, [2], output_type="f32"),
    *[Op("Transpose", IMAGE, order) for order in ([0, 2, 3, 1], [])],
    Op("Concat", ROWS, OTHER, axis=-1),
    Op("Split", IMAGE, 1, num_splits=2),
    Op("VariadicSplit", IMAGE, -1, [2, -1, 1]),
    Op("Slice", IMAGE, [1, -1], [99, 0], [2, -2], [2, 3]),
    Op("StridedSlice", IMAGE, [1, 1, 2], [1, 3, -1], [1, 1, 2], **masks(begin=[1, 0, 0], end=[1])),
    Op(
        "StridedSlice",
        IMAGE,
        [0, 0, -2],
        [0, 0, 0],
        [1, 1, 1],
        **masks(ellipsis=[1], new_axis=[0, 1], shrink_axis=[0, 0, 1]),
    ),
    Op("StridedSlice", ROWS, [0, 3], [0, 0], [-1, -2], **masks(begin=[1, 0], end=[1, 1])),
    *[Op("Pad", IMAGE, [0, 1, 2, 0], [0, 0, 1, 3], pad_mode=mode) for mode in ("edge", "reflect", "symmetric")],
    Op("Pad", ROWS, [1, -2], [0, 3], 1.5, pad_mode="constant"),
    *[Op("Tile", ROWS, repeats) for repeats in ([2], [2, 1, 3])],
    Op("Reverse", IMAGE, [1, 3], opset=1, mode="index"),
    Op("Reverse", ROWS, [False, True], opset=1, mode="mask"),
    Op("ReverseSequence", SIGNAL, given([3, 9], [1, 12, 5]), batch_axis=0, seq_axis=-1),
    Op("Roll", IMAGE, [2, -11], [1, -1]),
    Op("ShuffleChannels", x(N, 6, 2, 2), axis=1, group=3),
    *[
        Op(name, x(N, 8, 4, 6), block_size=2, mode=mode)
        for name in ("DepthToSpace", "SpaceToDepth")
        for mode in ("blocks_first", "depth_first")
    ],
    Op("SpaceToBatch", x(2, 3, 5, 4), [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 0, 2]),
    Op("BatchToSpace", x(12, 3, 5, 4), [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 0, 2]),
    Op("Gather", IMAGE, [[-1, 2], [0, 0]], 2, batch_dims=0),
    Op("Gather", x(2, 3, 5), PLACES, [2], opset=7, batch_dims=1),
    Op("GatherElements", x(2, 5), PLACES, axis=1),
    *[Op("GatherND", x(2, 3, 5), PLACES[..., None], opset=opset, batch_dims=2) for opset in (5, 8)],
    Op("ScatterUpdate", x(2, 5, 3), [[4], [1]], x(2, 2, 1, 3), 1),
    Op("ScatterNDUpdate", x(3, 5), [[2, 1], [0, 4]], x(2), opset=4),
    Op("ScatterNDUpdate", x(3, 5), [[2], [2]], x(2, 5), reduction="sub"),
    Op("ScatterElementsUpdate", x(2, 5), PLACES[:, :2], x(2, 2), 1, opset=3),
    *[
        Op("ScatterElementsUpdate", x(2, 5), PLACES, x(2, 3), 1, reduction=how, use_init_val=first)
        for how, first in [
            ("sum", True),
            ("prod", False),
            ("min", False),
            ("max", True),
            ("mean", True),
            ("mean", False),
        ]
    ],
    *[
        Op("Interpolate", IMAGE, [11, 4], opset=1, axes=[2, 3], mode=mode, align_corners=corners)
        for mode, corners in [("nearest", False), ("linear", False), ("linear", True), ("cubic", True)]
    ],
    *[
        resize(4, "nearest", [2.0, 0.5], mapping, nearest_mode=rounding)
        for mapping, rounding in [
            ("half_pixel", "round_prefer_floor"),
            ("pytorch_half_pixel", "round_prefer_ceil"),
            ("asymmetric", "simple"),
            ("tf_half_pixel_for_nn", "floor"),
            ("align_corners", "ceil"),
        ]
    ],
    *[resize(11, mode, [11, 4]) for mode in ("linear", "linear_onnx", "cubic")],
    *[resize(11, mode, [11, 4], cube_coeff=-0.5) for mode in ("bilinear_pillow", "bicubic_pillow")],
    resize(11, "linear", [3, 4], antialias=True).but(oracle=resize(11, "bilinear_pillow", [3, 4])),
    resize(11, "linear_onnx", [1.5, 2.0], pads_begin=[0, 0, 1, 0], pads_end=[0, 0, 0, 2]),
]


@pytest.mark.parametrize("case", ELEMENTWISE + LAYERS + REDUCTIONS + TENSORS, ids=str)
def test_layer_matches_openvino(case):
    case.check()


def test_weights_are_quantised_too():
    def quantised(a):
        bounds = w(6, 1, span=(1, 2))
        return ops.matmul(a, ops.fake_quantize(w(6, 5), -bounds, bounds, bounds, -bounds, 255), False, True)

    check(quantised, ROWS)
