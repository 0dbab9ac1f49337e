"""Quantised layers. ONNX Runtime's products of bytes can saturate, so full-range weights go to the reference."""

import numpy as np
from binding import Runner, Status
from cases import Op, each, table
from compare import check, load
from graphs import Graph, N, array, w, x
from onnx import TensorProto, helper
from oracles import reference
from variants import refused

DOMAIN = "com.microsoft"
RANGES = {"uint8": (0, 255), "int8": (-128, 127)}


def codes(*shape, dtype="uint8", stored=False, span=None):
    return (w if stored else x)(*shape, dtype=dtype, span=span or RANGES[dtype])


def small_weights(*shape):
    return codes(*shape, dtype="int8", stored=True, span=(-63, 63))


def grid(scale, zero, dtype="uint8"):
    return [array(scale, "float32"), array(zero, dtype)]


def step_kinds(g, y):
    return [step.op_type for step in Runner(load(g.model(y))).steps(g.rounds()[0])]


@each("left", list(RANGES))
@each("right", list(RANGES))
@each("sizes", [(1, 1, 1), (7, 33, 17), (50, 300, 70), (200, 8, 130)])
def test_integer_products_are_exact(g, left, right, sizes):
    rows, depth, columns = sizes
    zeros = [array(7, left), codes(columns, dtype=right, stored=True)]
    y = g.MatMulInteger(codes(N, rows, depth, dtype=left), codes(depth, columns, dtype=right, stored=True), *zeros)
    check(g, y, oracle=reference, swap_roles=rows < 10)
    assert "IntegerMatMul" in step_kinds(g, y)


def test_the_largest_products_do_not_saturate(g):
    weights = np.tile(np.array([-128, 127], np.int8), (999, 9))
    check(g, g.MatMulInteger(codes(3, 999, span=(255, 255)), weights), oracle=reference)


@table(
    Op(
        "ConvInteger",
        codes(N, 3, 9, 8),
        codes(5, 3, 3, 3, stored=True),
        *[array(z, "uint8") for z in (9, 130)],
        pads=[1, 2, 0, 1],
        strides=[2, 1],
    ),
    Op(
        "ConvInteger",
        codes(N, 6, 7, 7),
        codes(4, 3, 2, 3, stored=True),
        array(200, "uint8"),
        group=2,
        dilations=[2, 2],
        pads=[3, 1, 3, 5],
    ),
    Op("ConvInteger", codes(N, 8, 11), codes(20, 8, 1, stored=True)),
    Op(
        "ConvInteger",
        codes(N, 4, 3, 3),
        codes(4, 4, 1, 1, stored=True),
        array(3, "uint8"),
        pads=[1, 1, 1, 1],
        strides=[2, 2],
    ),
    [Op("QuantizeLinear", x(N, 37), *grid(0.01, 3, dtype)) for dtype in ("uint8", "int8", "int16")],
    [Op("DequantizeLinear", codes(N, 37, dtype=dtype), *grid(0.01, 3, dtype)) for dtype in RANGES],
    Op("QuantizeLinear", x(N, 3, 5), *grid([0.01, 0.02, 0.5], [1, 2, 3])),
    Op("DequantizeLinear", codes(4, 3, 5), *grid([0.01, 0.02, 0.5], [1, 2, 3])),
    Op("DequantizeLinear", codes(4, 7), w(4, 3), codes(4, 3, stored=True), axis=1, block_size=3),
    Op("DynamicQuantizeLinear", x(N, 45), outputs=3),
)
def test_single_operators(case):
    case.check()


@each("kind", [TensorProto.INT4, TensorProto.UINT4])
def test_weights_of_four_bits(g, kind):
    dtype = helper.tensor_dtype_to_np_dtype(kind)
    weights, zeros = (g.rng.integers(0, 8, shape).astype(dtype) for shape in [(33, 5), (3, 5)])
    check(g, g.MatMul(x(N, 33), g.DequantizeLinear(weights, w(3, 5), zeros, axis=0, block_size=16)))


@each("kind", [TensorProto.INT4, TensorProto.UINT4])
def test_a_cast_to_the_type_of_such_weights_is_refused_as_a_plain_cast_is(g, kind):
    narrow = g.CastLike(x(4), np.zeros(2, helper.tensor_dtype_to_np_dtype(kind)))
    with refused(Status.UNSUPPORTED, "int4"):
        load(g.model([g.Cast(narrow, to=TensorProto.FLOAT)], "free"))


class Network:
    """Layers in QDQ form. All scales are powers of two, so float32 is exact and every rounding falls alike."""

    def __init__(self, seed, dtype):
        self.g, self.dtype = Graph(seed=seed), dtype

    def pick(self, choices):
        return choices[self.g.rng.integers(len(choices))]

    def rounded(self, v):
        low, high = RANGES[self.dtype]
        self.grid = grid(self.pick([2**-4, 2**-5]), self.pick([low, (low + high) // 2, low + 101]), self.dtype)
        return self.again(v)

    def again(self, v):
        return self.g.DequantizeLinear(self.g.QuantizeLinear(v, *self.grid), *self.grid)

    def weights(self, shape, axis):
        dtype, count = self.pick(list(RANGES)), self.pick([(), (shape[axis],)])
        scales = 2.0 ** -self.g.rng.integers(8, 10, count)
        zeros = self.g.rng.integers(-9, 9, count) * self.pick([0, 1]) + (128 if dtype == "uint8" else 0)
        stored = self.g.rng.integers(*RANGES[dtype], shape, endpoint=True).astype(dtype)
        return self.g.DequantizeLinear(stored, *grid(scales, zeros, dtype), axis=axis)

    def bias(self, count):
        return (self.g.rng.integers(-64, 64, count) / 64).astype(np.float32)

    def conv(self, v, channels, filters, group=1, stride=1):
        size, dilation = self.pick([1, 2, 3, 5]), self.pick([1, 1, 2])
        reach = (size - 1) * dilation
        pads = [reach // 2, reach - reach // 2, reach - reach // 2, reach // 2]
        if self.pick([0, 0, 1]):
            v, pads = self.again(self.g.Pad(v, [0, 0, *pads[:2], 0, 0, *pads[2:]])), [0] * 4
        weights = self.weights((filters, channels // group, size, size), 0)
        y = self.g.Conv(
            v, weights, self.bias(filters), group=group, pads=pads, dilations=[dilation] * 2, strides=[stride] * 2
        )
        y = self.rounded(self.pick([lambda y: y, self.g.Relu, lambda y: self.g.LeakyRelu(y, alpha=0.25)])(y))
        return self.again(self.g.Min(y, array(1.3))) if self.pick([0, 0, 1]) else y


@each("dtype", list(RANGES))
@each("seed", range(20))
def test_random_networks_in_qdq_form(seed, dtype):
    net = Network(seed, dtype)
    g, channels, wide = net.g, net.pick([1, 3, 8]), net.pick([6, 18, 40])
    v = net.conv(net.rounded(x(N, channels, (9, 6), 11)), channels, wide, stride=net.pick([1, 2]))
    inner = net.conv(net.conv(v, wide, wide, group=wide), wide, wide, group=net.pick([1, 2]))
    v = net.rounded(g.node(net.pick(["Add", "Mul"]), v, inner))
    v = net.conv(v, wide, wide, group=wide, stride=net.pick([1, 2, 3]))
    v = net.rounded(g.Add(v, net.rounded(g.GlobalMaxPool(v))))
    rows = g.Transpose(v, perm=[0, 2, 3, 1])
    y = g.Add(g.MatMul(rows, net.weights((wide, 7), 1)), net.bias(7))
    check(g, y, unranked=False)
    kinds = step_kinds(g, y)
    assert not {"Conv", "MatMul"} & set(kinds), kinds


@each("shared", [True, False])
def test_pooled_and_joined_maps_stay_on_the_integer_kernels(shared):
    net = Network(0, "uint8")
    g = net.g
    first = g.MaxPool(net.rounded(x(N, 16, 48, 50)), kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    if not shared:
        net.grid = grid(2**-6, 77)
    joined = g.Concat(first, net.again(x(N, 17, 24, 25)), axis=1)
    y = g.Conv(joined, net.weights((9, 33, 3, 3), 0), net.bias(9), pads=[1, 1, 1, 1])
    check(g, y, unranked=False)
    assert "Conv" not in step_kinds(g, y)


def test_weights_that_lie_on_no_grid_stay_in_float32(g):
    y = g.MatMul(g.DequantizeLinear(codes(N, 40), *grid(0.1, 3)), w(40, 9))
    check(g, y)
    assert "MatMul" in step_kinds(g, y)


def test_dynamic_quantisation_is_one_layer_with_its_bias_and_activation(g):
    data, scale, zero = g.DynamicQuantizeLinear(x(N, 5, 40), outputs=3)
    sums = g.Cast(g.MatMulInteger(data, small_weights(40, 21), zero), to=TensorProto.FLOAT)
    y = g.Tanh(g.Add(w(21), g.Mul(sums, g.Mul(scale, w(21, span=(0.001, 0.002))))))
    check(g, y)
    assert step_kinds(g, y)[-1] == "IntegerMatMul"


IN, OUT = grid(2**-5, 120), grid(2**-3, 100)
WEIGHT_GRID = grid(2**-7, 0, "int8")
ONE_STEP = (0, 1)


@table(
    Op(
        "QLinearConv",
        codes(N, 3, 6, 6),
        *IN,
        small_weights(5, 3, 3, 3),
        *WEIGHT_GRID,
        *OUT,
        w(5, dtype="int32", span=(-999, 999)),
    ),
    Op("QLinearMatMul", codes(N, 30), *IN, small_weights(30, 9), *WEIGHT_GRID, *OUT),
    [
        Op(kind, *operands, domain=DOMAIN, **attributes)
        for kind, operands, attributes in [
            (
                "QGemm",
                [codes(N, 30), *IN, small_weights(9, 30), *WEIGHT_GRID, w(9, dtype="int32"), *OUT],
                {"transB": 1},
            ),
            ("DynamicQuantizeMatMul", [x(N, 30), small_weights(30, 9), w(9), None, w(9)], {}),
            ("MatMulIntegerToFloat", [codes(N, 30), small_weights(30, 9), IN[0], w(9), IN[1], None, w(9)], {}),
            (
                "QAttention",
                [codes(N, 4, 16), small_weights(16, 48), w(48), IN[0], array(0.003), None, IN[1]],
                {"num_heads": 2},
            ),
            ("QLinearAdd", [codes(N, 30), *IN, codes(30), *IN, *grid(2**-5, 9)], {}),
            ("QLinearConcat", [*OUT, codes(N, 3), *grid(2**-2, 110), codes(N, 4), *OUT], {"axis": 1}),
            ("QLinearWhere", [x(N, 3, dtype="bool"), codes(N, 3), *OUT, codes(N, 3), *grid(2**-2, 110), *OUT], {}),
        ]
    ],
    # ONNX Runtime rounds these its own way.
    [
        Op(kind, *operands, domain=DOMAIN, tolerance=ONE_STEP, **attributes)
        for kind, operands, attributes in [
            ("QLinearMul", [codes(N, 30), *IN, codes(N, 1), *IN, *OUT], {}),
            ("QLinearSigmoid", [codes(N, 30), *IN, *grid(2**-8, 0)], {}),
            ("QLinearLeakyRelu", [codes(N, 30), *IN, *OUT], {"alpha": 0.3}),
            ("QLinearGlobalAveragePool", [codes(N, 3, 5, 5), *IN, *IN], {"channels_last": 0}),
            ("QLinearAveragePool", [codes(N, 5, 5, 3), *IN, *IN], {"channels_last": 1, "kernel_shape": [3, 3]}),
        ]
    ],
)
def test_quantised_operators(g, case):
    check(g, g.node(case.op_type, *case.operands, **case.attributes), tolerance=case.tolerance, unranked=False)


def test_quantised_softmax(g):
    y = g.QLinearSoftmax(codes(N, 30), *IN, *grid(2**-8, 0), axis=-1, opset=13, domain=DOMAIN)
    check(g, y, tolerance=ONE_STEP)


@each("bits", [2, 4, 8])
@each("zeros", [False, True])
@each("sizes", [(1, 64, 16, 32), (7, 300, 37, 16), (3, 600, 70, 128)])
def test_products_with_few_bits(g, bits, zeros, sizes):
    rows, depth, columns, block = sizes
    blocks = -(-depth // block)
    weights = codes(columns, blocks, block * bits // 8, stored=True)
    packed_zeros = codes(columns, -(-blocks * bits // 8), stored=True) if zeros else None
    operands = [x((1, 2), rows, depth), weights, w(columns, blocks), packed_zeros, None, w(columns)]
    check(g, g.MatMulNBits(*operands, K=depth, N=columns, bits=bits, block_size=block, domain=DOMAIN))


@each("packed", [False, True])
def test_gathering_from_a_quantised_table(g, packed):
    int4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
    stored = codes(9, 32, stored=True) if packed else g.rng.integers(-8, 8, (9, 64)).astype(int4)
    y = g.GatherBlockQuantized(stored, x(N, 3, dtype="int64", span=(0, 8)), w(9, 4), block_size=16, domain=DOMAIN)
    check(g, y)
