"""What TensorFlow and Keras spell in many nodes runs as few steps, and what only looks alike keeps its meaning."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from harness import N, check, check_traced, freeze, steps, trace, v1, w, x
from operator_cases import each

IMAGE = x(N, 9, 8, 4)
PLANES = x(N, 4, 9, 8)
TOKENS = x(N, 5, 8)
GAIN, SHIFT = w(8, span=(0.5, 2)), w(8)


def conv(a, padding="SAME", **options):
    return tf.nn.conv2d(a, w(3, 3, 4, 4), 1, padding, **options)


def batch_norm(a, **options):
    statistics = w(4), w(4, seed=1), w(4, seed=2), w(4, span=(0.5, 2))
    return v1.nn.fused_batch_norm(a, *statistics, is_training=False, **options)[0]


def dilated(a, padding, rate=2):
    return tf.nn.with_space_to_batch(a, [rate, rate], padding, lambda b, _, padding: conv(b, padding), [3, 3, 4, 4])


def causal(a):
    padded = tf.pad(a, [[0, 0], [4, 0], [0, 0]])
    return tf.nn.relu(tf.nn.convolution(padded, w(3, 8, 8), dilations=2) + SHIFT)


def keras2_layer_norm(a):
    dims = tf.shape(a)
    rows = dims[0] * dims[1]
    ones, zeros = tf.fill([rows], 1.0), tf.fill([rows], 0.0)
    y = v1.nn.fused_batch_norm(tf.reshape(a, [1, rows, dims[2], 1]), ones, zeros, data_format="NCHW")[0]
    return tf.reshape(y, dims) * GAIN + SHIFT


def moments_norm(a, shift=SHIFT, axis=-1):
    return tf.nn.batch_normalization(a, *tf.nn.moments(a, [axis], keepdims=True), shift, GAIN, 1e-3)


def raw_moments_norm(a, averaged=tf.identity):
    mean = tf.reduce_mean(a, -1, keepdims=True)
    squared_mean = tf.square(tf.reduce_mean(averaged(a), -1, keepdims=True))
    factor = tf.math.rsqrt(tf.reduce_mean(tf.square(a), -1, keepdims=True) - squared_mean + 0.5) * GAIN
    return a * factor + (-mean * factor + SHIFT)


def heads(a, seed):
    return tf.einsum("abc,cde->abde", a, w(8, 2, 4, span=(-0.5, 0.5), seed=seed)) + w(2, 4, seed=seed)


def attention(a, masked=tf.identity):
    scores = tf.einsum("aecd,abcd->acbe", heads(a, 0), heads(a, 1) * 0.5)
    return tf.einsum("acbe,aecd->abcd", tf.nn.softmax(masked(scores)), heads(a, 2))


def matmul_attention(a):
    q, k, v = (tf.transpose(heads(a, seed), [0, 2, 1, 3]) for seed in range(3))
    return tf.transpose(tf.matmul(tf.nn.softmax(tf.matmul(q, k, transpose_b=True) / 2), v), [0, 2, 1, 3])


def strictly_causal(filler):
    return lambda scores: tf.where(np.tri(5, k=-1, dtype=bool), scores, filler)  # its first row is wholly masked


PROJECTED = ["MatMul"] * 3
FUSED = {
    "bias-norm-relu6": (lambda a: tf.nn.relu6(batch_norm(tf.nn.bias_add(conv(a), w(4)))), IMAGE, ["Conv"]),
    "residual": (lambda a: tf.nn.relu(conv(a) * w(4) + w(4) + a), IMAGE, ["Conv"]),
    "zero-padding": (lambda a: conv(tf.pad(a, [[0, 0], [0, 1], [2, 1], [0, 0]]), "VALID"), IMAGE, ["Conv"]),
    "depthwise": (lambda a: batch_norm(tf.nn.depthwise_conv2d(a, w(3, 3, 4, 1), [1] * 4, "SAME")), IMAGE, ["Conv"]),
    "transposed": (
        lambda a: tf.nn.relu(tf.nn.conv2d_transpose(a, w(3, 3, 4, 4), [tf.shape(a)[0], 18, 16, 4], 2) + w(4)),
        IMAGE,
        ["ConvTranspose"],
    ),
    "atrous-same": (lambda a: tf.nn.relu(batch_norm(dilated(a, "SAME"))), IMAGE, ["Conv"]),
    "atrous-valid": (lambda a: dilated(a, "VALID", 3), IMAGE, ["Conv"]),
    "signal": (lambda a: tf.nn.relu(tf.nn.conv1d(a, w(3, 8, 8), 2, "SAME") + SHIFT), TOKENS, ["Conv"]),
    "causal-signal": (causal, TOKENS, ["Conv"]),
    "dense-by-einsum": (lambda a: tf.nn.gelu(heads(a, 0)), TOKENS, ["MatMul"]),
    "dense-by-tensordot": (lambda a: tf.nn.relu(tf.tensordot(a, w(8, 8), 1) + SHIFT), TOKENS, ["MatMul"]),
    "gelu": (tf.nn.gelu, TOKENS, ["Gelu"]),
    "tanh-gelu": (lambda a: tf.nn.gelu(a, approximate=True), TOKENS, ["GeluTanh"]),
    "hard-swish": (keras.activations.hard_silu, TOKENS, ["HardSwish"]),
    "prelu": (lambda a: tf.nn.relu(a) + -SHIFT * tf.nn.relu(-a), TOKENS, ["Prelu"]),
    "prelu-by-abs": (lambda a: tf.nn.relu(a) + SHIFT * (a - abs(a)) * 0.5, TOKENS, ["Prelu"]),
    "keras2-layer-norm": (keras2_layer_norm, TOKENS, ["Normalize"]),
    "moments-norm": (moments_norm, TOKENS, ["Normalize"]),
    "moments-norm-without-shift": (lambda a: moments_norm(a, None), TOKENS, ["Normalize"]),
    "raw-moments-norm": (raw_moments_norm, TOKENS, ["Normalize"]),
    "einsum-attention": (attention, TOKENS, [*PROJECTED, "Attention"]),
    "matmul-attention": (matmul_attention, TOKENS, [*PROJECTED, "Attention"]),
    "selecting-attention": (lambda a: attention(a, strictly_causal(-1e9)), TOKENS, [*PROJECTED, "Attention"]),
}
NEAR_MISSES = {
    "erfc-other-sign": (lambda a: 0.5 * a * tf.math.erfc(a * 0.5**0.5), TOKENS),
    "prelu-of-another-value": (lambda a: tf.nn.relu(a) + SHIFT * tf.nn.relu(-(a + 1)), TOKENS),
    "prelu-capped": (lambda a: tf.nn.relu(a) + SHIFT * tf.nn.relu6(-a), x(N, 8, span=(-9, 9))),
    "norm-other-axis": (lambda a: moments_norm(a, axis=1), TOKENS),
    "norm-other-mean": (lambda a: raw_moments_norm(a, lambda v: v * 0.5), TOKENS),
    "attention-mild-filler": (lambda a: attention(a, strictly_causal(-2.0)), TOKENS),
    "bias-of-some-channels": (lambda a: tf.reshape(tf.matmul(a, w(8, 8)), [-1, 5, 2, 4]) + w(4), TOKENS),
    "bias-across-rows": (lambda a: tf.reshape(tf.matmul(a, w(8, 8)), [-1, 8, 5]) + w(8, 1), TOKENS),
    "signal-with-a-tall-kernel": (lambda a: tf.squeeze(conv(tf.expand_dims(a, 1)), [1]), x(N, 7, 4)),
    "signal-upright": (lambda a: tf.squeeze(tf.nn.conv2d(a[:, :, None], w(3, 1, 8, 2), 2, "SAME"), [2]), TOKENS),
    "blocks-padded-inside": (
        lambda a: tf.batch_to_space(conv(tf.space_to_batch(a, [3, 2], [[0, 0], [0, 0]])), [3, 2], [[0, 0], [0, 0]]),
        IMAGE,
    ),
    "cropped-beyond-the-padding": (
        lambda a: tf.batch_to_space(
            conv(tf.space_to_batch(a, [2, 2], [[1, 0], [0, 0]]), "VALID"), [2, 2], [[2, 0], [0, 1]]
        ),
        IMAGE,
    ),
    "atrous-of-any-size": (lambda a: dilated(a, "SAME"), x(N, (9, 6), (8, 7), 4)),
}
LAYERS = {
    "layer-norm": (keras.layers.LayerNormalization, ["Normalize"]),
    "rms-norm": (keras.layers.RMSNormalization, ["Normalize"]),
    "prelu": (lambda: keras.layers.PReLU(shared_axes=[1]), ["Prelu"]),
    "dense": (lambda: keras.layers.Dense(4, "gelu"), ["MatMul"]),
    "swish": (lambda: keras.layers.Conv1D(4, 3, activation="silu"), ["Conv"]),
}


def kinds(traced, operand):
    """The steps, but for a last Reshape, which is only the copy into the output."""
    found = [step.op_type for step in steps(traced, traced.rounds([operand])[0])]
    return found[:-1] if found[-1] == "Reshape" else found


@each("case", FUSED)
def test_spelling_becomes_few_steps(case):
    function, operand, expected = case
    check(function, operand)
    assert kinds(trace(function, operand), operand) == expected


@each("case", NEAR_MISSES)
def test_near_miss_keeps_its_meaning(case):
    check(*case)


def frozen(layer, function):
    function(TOKENS.arrays[0])
    layer.set_weights([w(*weight.shape, span=(-0.5, 0.5), seed=i) for i, weight in enumerate(layer.weights)])
    traced = freeze(function, TOKENS)
    check_traced(traced, traced.rounds([TOKENS]))
    return traced


@each("case", LAYERS)
def test_keras_layer_is_one_step(case):
    make, expected = case
    layer = make()
    assert kinds(frozen(layer, layer), TOKENS) == expected


@pytest.mark.parametrize("causal", [False, True])
def test_keras_attention_is_fused(causal):
    layer = keras.layers.MultiHeadAttention(2, 4)
    found = kinds(frozen(layer, lambda a: layer(a, a, use_causal_mask=causal)), TOKENS)
    assert [kind for kind in found if kind in ("MatMul", "Attention", "Transpose", "Softmax", "Add")] == [
        *PROJECTED,
        "Attention",
        "MatMul",
    ]


def test_a_network_in_nchw_is_transposed_only_at_its_ends():
    def network(a, layout):
        def along(*numbers):
            return [numbers[axis] for axis in ((0, 3, 1, 2) if layout == "NCHW" else range(4))]

        y = batch_norm(tf.nn.bias_add(conv(a, data_format=layout), w(4), layout), data_format=layout)
        y = tf.nn.max_pool2d(tf.nn.relu(y), 2, 1, "SAME", layout)
        y = tf.slice(tf.pad(y, along([0, 0], [1, 1], [0, 2], [0, 0]), "REFLECT"), along(0, 1, 2, 0), along(-1, 6, 5, 2))
        y = tf.tile(y, along(1, 1, 2, 2))[tuple(along(*np.s_[:, 1:, ::2, :]))]
        return conv(y, data_format=layout)

    def oracle(a):
        return tf.transpose(network(tf.transpose(a, [0, 2, 3, 1]), "NHWC"), [0, 3, 1, 2])

    check(lambda a: network(a, "NCHW"), PLANES, oracle=oracle)
    found = kinds(trace(lambda a: network(a, "NCHW"), PLANES), PLANES)
    assert found[-1] == "Transpose"
    assert "Transpose" not in found[:-1]  # the first convolution reads the planes as they lie
