"""Convolution and transposed convolution, in one and two dimensions."""

import numpy as np
from cases import Op, each, table
from compare import check
from graphs import N, w, x
from oracles import reference

SAME = ["SAME_UPPER", "SAME_LOWER"]
ONES = [1, 1, 1, 1]


def conv(shape, filters, kernel, bias=True, **attributes):
    operands = [x(*shape), w(filters, shape[1] // attributes.get("group", 1), *kernel)] + [w(filters)] * bias
    return Op("Conv", *operands, **attributes)


def transposed(shape, filters, kernel, bias=True, **attributes):
    operands = [x(*shape), w(shape[1], filters // attributes.get("group", 1), *kernel)] + [w(filters)] * bias
    return Op("ConvTranspose", *operands, **attributes)


@table(
    conv((N, 3, (7, 9), 8), 5, (3, 3)).versions(),
    conv((1, 3, 7, 8), 5, (3, 2), bias=False, kernel_shape=[3, 2]),
    (conv((N, c, 5, (7, 3)), f, (1, 1)) for c, f in [(1, 1), (3, 7), (8, 16), (17, 15), (33, 65), (64, 129)]),
    (conv((1, c, 5, (7, 13)), f, (3, 3), pads=ONES) for c, f in [(1, 1), (1, 9), (4, 17), (15, 63), (17, 65)]),
    conv((N, 5, 7, 8), 9, (1, 1), strides=[2, 2]),
    conv((N, 5, 4, 3), 9, (1, 1), pads=[1, 0, 2, 1]),
    conv((1, 3, 19, 21), 17, (7, 7), strides=[2, 2], pads=[3, 3, 3, 3]),
    conv((N, 3, 8, 12), 17, (4, 4), strides=[4, 4]),
    conv((N, 3, 5, 4), 9, (5, 4)),
    conv((1, 3, 1, 2), 9, (5, 5), pads=[2, 2, 2, 2]),
    conv((1, 3, 3, 3), 9, (2, 2), pads=[3, 4, 5, 3]),
    conv((1, 5, 11, 13), 9, (3, 3), dilations=[2, 3], strides=[1, 2], pads=[0, 1, 2, 3]),
    (conv((1, 5, 7, 8), 9, kernel, pads=[0, 2, 1, 2]) for kernel in [(1, 5), (5, 1)]),
    conv(((0, 1), 3, 5, 5), 4, (3, 3)),
    conv((1, 40, 29, 31), 72, (1, 1)),
    (conv((1, 32, (14, 17), (15, 30)), 48, (3, 3), pads=pads, tolerance=3e-5) for pads in [ONES, [0, 2, 1, 0]]),
    conv((1, 300, 4, 5), 70, (3, 3), pads=ONES),
)
def test_dense_convolutions_match(case):
    case.check()


@table(
    (conv((N, c, 6, 7), f, (3, 3), group=g, pads=ONES) for c, f, g in [(4, 6, 2), (9, 3, 3), (34, 66, 2), (32, 32, 8)]),
    conv((N, 12, 5, 5), 18, (1, 1), group=3),
    (
        conv((1, channels, (6, 3), (9, 14)), channels, (3, 3), group=channels, pads=ONES, strides=[stride] * 2)
        for channels in (2, 4, 7, 8, 15, 16, 17, 33, 65)
        for stride in (1, 2)
    ),
    (conv((N, 19, 9, 8), 19, (k, k), group=19, pads=[k // 2] * 4, bias=False) for k in (1, 2, 5, 7)),
    conv((1, 19, 9, 12), 19, (3, 3), group=19, dilations=[2, 3], pads=[0, 3, 2, 1]),
    conv((1, 19, 8, 8), 19, (3, 3), group=19, strides=[2, 2], pads=[0, 0, 1, 1]),
    (conv((N, c, 6, 7), c * multiplier, (3, 3), group=c) for c, multiplier in [(3, 2), (17, 3), (2, 16)]),
    conv((1, 48, 45, 47), 48, (3, 3), group=48, pads=ONES),
)
def test_grouped_and_depthwise_convolutions_match(case):
    case.check()


@table(
    (conv((N, 5, (19, 40)), 17, (k,), pads=[k // 2, k // 3]) for k in (1, 2, 3, 11)),
    conv((1, 1, 700), 18, (256,), strides=[128], bias=False),
    conv((N, 5, 33), 7, (3,), dilations=[8], pads=[16, 0]),
    conv((N, 19, 33), 19, (5,), group=19, dilations=[3], strides=[2], pads=[6, 6]),
    conv((N, 6, 9), 4, (3,), group=2),
    conv((1, 24, 1001), 40, (5,)),
    conv((N, 19, 1001), 19, (5,), group=19, pads=[2, 2]),
)
def test_one_dimensional_convolutions_match(case):
    case.check()


@table(
    (
        conv((1, 3, (7, 8), (10, 9)), 4, kernel, auto_pad=mode, strides=strides)
        for mode in [*SAME, "VALID"]
        for kernel, strides in [((3, 2), [1, 1]), ((3, 4), [2, 3]), ((1, 1), [2, 3])]
    ),
    (conv((1, 3, (7, 8)), 3, (4,), auto_pad=mode, group=3) for mode in SAME),
    # ONNX Runtime refuses to dilate with auto_pad.
    (conv((1, 2, 7, 8), 3, (3, 2), auto_pad=mode, dilations=[2, 3], oracle=reference) for mode in SAME),
    conv((1, 3, 5, 5), 4, (3, 3), auto_pad="NOTSET", pads=ONES),
)
def test_auto_pad_follows_the_input_size(case):
    case.check()


@table(
    transposed((N, 3, (4, 6), 5), 5, (3, 3)).versions(),
    (transposed((N, c, 4, 5), f, (2, 2), strides=[2, 2]) for c, f in [(1, 1), (8, 16), (17, 19), (5, 65)]),
    transposed((1, 5, 4, 5), 7, (4, 4), strides=[2, 2], pads=ONES, bias=False),
    transposed((1, 5, 4, 5), 7, (3, 3), strides=[2, 3], pads=[1, 0, 2, 1], output_padding=[1, 2]),
    transposed((1, 5, 4, 5), 7, (1, 2), strides=[3, 3], output_padding=[2, 1]),
    transposed((1, 5, 4, 5), 7, (3, 2), strides=[2, 1], dilations=[2, 3]),
    transposed((N, 5, 1, 1), 7, (4, 4)),
    transposed((N, 5, 2, 310), 7, (2, 3), strides=[2, 3]),
    (transposed((N, 6, 500), 6, (5,), strides=[2], group=g) for g in (1, 2, 6)),
    (transposed((N, c, 4, 5), f, (3, 3), strides=[2, 2], group=g) for c, f, g in [(4, 6, 2), (19, 19, 19), (3, 6, 3)]),
    (transposed((N, 5, (9, 20)), 7, (k,), strides=[s], pads=[p, p]) for k, s, p in [(3, 1, 1), (4, 2, 1), (16, 8, 4)]),
    transposed((1, 18, 7), 1, (64,), strides=[16]),
    transposed((1, 24, 21, 23), 20, (4, 4), strides=[2, 2], pads=ONES),
    (transposed((1, 3, (4, 5), 5), 2, (3, 4), strides=[2, 2], auto_pad=mode) for mode in [*SAME, "VALID"]),
    (transposed((1, 3, 4, 5), 2, (3, 3), strides=[2, 2], output_shape=size) for size in [[9, 11], [8, 10], [7, 8]]),
    transposed((1, 3, 3, 3), 2, (3, 3), strides=[3, 2], output_shape=[10, 8]),
    transposed((1, 3, 3, 3), 2, (3, 3), strides=[3, 2], output_shape=[10, 8], output_padding=[1, 1]),
    (transposed((1, 3, 4), 2, (3,), strides=[2], output_shape=[8], auto_pad=mode) for mode in SAME),
)
def test_transposed_convolutions_match(case):
    case.check()


@table(
    (
        conv((N, channels, (height, 3), (width, 9)), filters, (3, 3), pads=pads)
        for channels, filters in [(16, 32), (33, 17), (24, 70)]
        for height, width, pads in [(16, 16, ONES), (17, 21, [0, 0, 0, 0]), (13, 30, [2, 0, 1, 3])]
    ),
    conv((1, 16, 29, 55), 33, (3, 3), pads=ONES, bias=False),
    conv((1, 32, 14, 14), 130, (3, 3), auto_pad="SAME_UPPER"),
    (conv((1, 65, (9, 4), side), 70, (3, 3), pads=pads) for side, pads in [(9, ONES), (8, [0, 2, 1, 0])]),
)
def test_convolutions_that_take_winograds_method_match(case):
    case.check()


@each("activation", ["Relu", "LeakyRelu"])
@each("residual", {"whole": (N, 70, 15, 16), "broadcast": (N, 70, 1, 16)})
def test_winograds_method_keeps_the_fused_scale_residual_and_activation(g, residual, activation):
    y = g.Conv(x(N, 24, 15, 16), w(70, 24, 3, 3), w(70), pads=ONES)
    check(g, getattr(g, activation)(g.Add(g.Mul(y, w(70, 1, 1)), g.Tanh(x(*residual)))))


def random_layer(seed, make):
    rng = np.random.default_rng(seed)
    rank = 1 if seed % 4 == 0 else 2

    def pick(*choices):
        return rng.choice(choices, rank).tolist()

    kernel, strides, dilations = pick(1, 2, 3, 3, 5), pick(1, 1, 2, 3), pick(1, 1, 1, 2)
    group, inputs, outputs = [(1, 20, 70), (3, 6, 20), (int(rng.integers(2, 40)), 1, 2)][seed % 3]
    channels, filters = (group * int(rng.integers(1, limit + 1)) for limit in (inputs, outputs))
    reach = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    sizes = [tuple((r + rng.integers(0, 9, 2)).tolist()) for r in reach]
    attributes = {"pads": [int(rng.integers(0, r // 2 + 1 + (make is conv))) for r in reach * 2]}
    if make is transposed:
        attributes["output_padding"] = [int(rng.integers(0, s)) for s in strides]
    shape, bias = ((1, 2), channels, *sizes), bool(rng.integers(2))
    return make(shape, filters, kernel, bias, group=group, strides=strides, dilations=dilations, **attributes)


@each("seed", range(60))
def test_random_convolutions_match(seed):
    random_layer(seed, conv).check()


@each("seed", range(36))
def test_random_transposed_convolutions_match(seed):
    random_layer(seed, transposed).check()
