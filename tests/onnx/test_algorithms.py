"""What takes the place of plain operators to gain speed: thin, separable and bfloat16 layers, and shortcuts."""

from pathlib import Path

import ml_dtypes
import numpy as np
from binding import Runner
from cases import each
from compare import check, load
from graphs import N, w, weights, x
from layers import ACTIVATIONS, batch_norm, conv
from oracles import onnx_runtime
from variants import assert_outputs


def profile(g, y, **options):
    runner = Runner(load(g.model([y], "fixed"), **options))
    feeds = g.rounds()[0]
    return runner.run(feeds)[0], runner.steps(feeds)


@each("planar", [True, False])
@each("filters", [1, 2, 3, 8, 12, 24, 33])
@each("stride", [1, 2])
def test_thin_convolutions_match_on_whole_and_overhanging_lines(g, filters, stride, planar):
    image = x(N, 3, (21, 5), (64, 37)) if planar else g.Transpose(x(N, (21, 5), (64, 37), 3), perm=[0, 3, 1, 2])
    y = batch_norm(g, conv(g, image, 3, filters, kernel=5, strides=[stride] * 2), filters)
    y = g.Tanh(g.Add(y, conv(g, image, 3, filters, kernel=2, strides=[stride] * 2, auto_pad="SAME_LOWER")))
    check(g, y)


@each("shape", [(1, 2, 3, 2500), (1, 20, 70, 200), (1, 1, 1500, 1), (1, 40, 9, 9), (2, 2, 5000)])
def test_thin_convolutions_match_in_many_blocks(g, shape):
    y = conv(g, x(*shape), shape[1], 2, rank=len(shape) - 2)
    check(g, y)
    assert any("thin" in step.detail for step in profile(g, y)[1])


def separable(g, image, kernel=3, expands=True, projects=True, activation="relu6", **attributes):
    then = ACTIVATIONS[activation]
    y = then(g, batch_norm(g, conv(g, image, 10, 70, kernel=1), 70)) if expands else image
    y = then(g, conv(g, y, 70, 70, kernel=kernel, group=70, **attributes))
    return conv(g, y, 70, 10, kernel=1) if projects else y


# The second size is too small for bands.
SIZES = ((37, 5), (29, 6))
BLOCKS = {
    "residual": lambda g: g.Add(image := g.Relu(x((1, 3), 10, *SIZES)), separable(g, image)),
    "other-residual": lambda g: g.Add(g.Relu(x(1, 10, *SIZES)), separable(g, x(1, 10, *SIZES))),
    "broadcast-residual": lambda g: g.Add(x(1, 10, 1, SIZES[1]), separable(g, x(1, 10, *SIZES))),
    "strided": lambda g: separable(g, x(N, 10, *SIZES), strides=[2, 2], auto_pad="SAME_UPPER", activation="silu"),
    "skips-rows": lambda g: separable(g, x(1, 10, *SIZES), kernel=2, strides=[3, 1]),
    "wide-kernel": lambda g: separable(g, x(1, 10, *SIZES), kernel=7),
    "rows-of-padding": lambda g: separable(g, x(1, 10, *SIZES), pads=[6, 0, 7, 2]),
    "dilated-across": lambda g: separable(g, x(1, 10, *SIZES), dilations=[1, 2]),
    "two-rows": lambda g: separable(g, x(1, 10, 2, 500), kernel=5),
    "no-expansion": lambda g: separable(g, x(N, 70, *SIZES), expands=False),
    "no-projection": lambda g: separable(g, x(N, 10, *SIZES), projects=False),
}


@each("block", BLOCKS)
def test_separable_blocks_match_in_bands_and_in_turn(g, block):
    y = block(g)
    check(g, y)
    assert [step.op_type for step in profile(g, y)[1] if "Conv" in step.op_type] == ["SeparableConv"]


def rounded(values):
    return values.astype(ml_dtypes.bfloat16).astype(np.float32)


# Each is given its weights, then scaled by powers of two, which rounding leaves alone.
LAYERS = {
    "row": lambda g: g.MatMul(x(1, 66), weights(66, 65)),
    "rows": lambda g: g.Relu(g.Add(g.MatMul(x(2, 9, 1100), weights(1100, 70, fan_in=1100)), w(70))),
    "transposed": lambda g: g.Gemm(x(9, 66), weights(65, 66), w(65), transB=1, alpha=0.5),
    "strided": lambda g: g.Mul(conv(g, x(1, 64, 9, 8), 64, 65, strides=[2, 2]), 4.0),
}


@each("layer", LAYERS)
def test_bfloat16_rounds_both_sides_where_the_cpu_has_it_and_changes_nothing_elsewhere(g, layer):
    y = layer(g)
    output, steps = profile(g, y, bfloat16=True)
    feeds = g.rounds()[0]
    available = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    assert any("bfloat16" in step.detail for step in steps) == available
    assert not any("bfloat16" in step.detail for step in profile(g, y)[1])
    if available:
        feeds = {name: rounded(value) for name, value in feeds.items()}
        g.initializers = {name: rounded(value) if value.ndim > 1 else value for name, value in g.initializers.items()}
    assert_outputs([output], onnx_runtime(g.model([y], "fixed"), [feeds])[0])


def joined(g, *channels):
    image = x(N, 3, (24, 3), 25)
    return g.Concat(*(conv(g, image, 3, count) for count in channels), axis=1)


def prelu(g, v, flipped):
    sloped = g.Mul(w(5), v)
    return g.Where(g.Greater(v, 0.0), v, sloped) if flipped else g.Where(g.Less(v, 0.0), sloped, v)


# A graph, and a step that must be gone from it.
SHORTCUTS = {
    "concat": (lambda g: g.Tanh(batch_norm(g, conv(g, joined(g, 16, 33, 17), 66, 70, kernel=1), 70)), "Concat"),
    "concat-residual": (lambda g: g.Add(conv(g, joined(g, 16, 16), 32, 9, kernel=1), joined(g, 9)), None),
    "prelu": (lambda g: prelu(g, g.value(x(N, 5)), False), "Select"),
    "prelu-flipped": (lambda g: prelu(g, g.value(x(N, 5)), True), "Select"),
    "not-prelu": (lambda g: g.Where(g.Less(v := g.value(x(N, 5)), 0.0), v, g.Mul(w(5), v)), None),
    "pixel-list": (lambda g: g.Transpose(g.Reshape(joined(g, 4), [0, 4, -1]), perm=[0, 2, 1]), "Transpose"),
    "instance-norm": (lambda g: g.GlobalMaxPool(g.InstanceNormalization(joined(g, 19), w(19), w(19))), "Normalize"),
    "concat-read-twice": (lambda g: g.Mul(conv(g, v := joined(g, 16, 16), 32, 9, 1), conv(g, v, 32, 9, 1)), "Concat"),
    "slices": (lambda g: g.Slice(g.Slice(x(N, 9, 41), [7], [0], [-2], [-3]), [1], [99], [2], [2]), None),
    "slices-of-one-axis": (lambda g: g.Slice(g.Slice(x(N, 41), [1], [30], [-1]), [2], [-1], [1], [2]), None),
    "long-comparison": (lambda g: g.Cast(g.Less(x(N, 1), x(37)), to=1), None),
}


@each("shortcut", SHORTCUTS)
def test_shortcuts_keep_the_results(g, shortcut):
    build, gone = shortcut
    y = build(g)
    check(g, y)
    assert gone not in [step.op_type for step in profile(g, y)[1]]
