"""Operators that the reader expands, on shapes and attributes beyond the standard's own tests."""

import numpy as np
from cases import Op, each, table
from compare import check
from graphs import Graph, N, array, w, weights, x
from oracles import formula, reference

VOLUME = x(N, 4, (5, 6), 6, 7)
F64 = {"dtype": "float64"}


@table(
    Op("Conv", VOLUME, w(6, 4, 3, 2, 3), w(6), pads=[1, 0, 2, 2, 1, 0], strides=[2, 1, 2]),
    Op("Conv", VOLUME, w(4, 1, 2, 3, 3), group=4, dilations=[2, 1, 2]),
    [
        Op("Conv", VOLUME, w(6, 2, 4, 3, 2), group=2, auto_pad=pad, strides=[2, 2, 1])
        for pad in ("SAME_UPPER", "SAME_LOWER")
    ],
    Op("ConvTranspose", VOLUME, w(4, 3, 3, 2, 2), w(6), group=2, strides=[2, 1, 3], pads=[1, 0, 1, 0, 1, 0]),
    Op("ConvTranspose", VOLUME, w(4, 2, 2, 2, 2), strides=[3, 2, 2], dilations=[2, 1, 1], output_padding=[2, 1, 0]),
    [
        Op("ConvTranspose", VOLUME, w(4, 2, 3, 3, 3), strides=[2, 2, 2], auto_pad=pad)
        for pad in ("SAME_UPPER", "SAME_LOWER")
    ],
    [
        Op(kind, VOLUME, kernel_shape=[3, 2, 3], strides=[2, 1, 2], pads=[1, 0, 1, 1, 1, 0], ceil_mode=ceil, **more)
        for kind, more in [
            ("MaxPool", {}),
            ("AveragePool", {}),
            ("AveragePool", {"count_include_pad": 1}),
            ("LpPool", {}),
        ]
        for ceil in (0, 1)
    ],
    [
        Op("MaxPool", x(N, 3, 7, 6), kernel_shape=[3, 2], pads=[1, 0, 1, 1], outputs=2, storage_order=order)
        for order in (0, 1)
    ],
    Op("MaxPool", VOLUME, kernel_shape=[2, 2, 2], strides=[2, 2, 2], ceil_mode=1, outputs=2),
    Op("MaxPool", x(N, 3, 9, **F64), kernel_shape=[3], dilations=[2], pads=[2, 1]),
    Op("Conv", x(N, 4, 6, 5, **F64), w(6, 2, 3, 2, **F64), w(6, **F64), group=2, pads=[1, 1, 0, 2], strides=[2, 1]),
    Op("AveragePool", x(N, 2, 6, 5, **F64), kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
    Op("Col2Im", x(N, 12, 12), [5, 6], [2, 3], strides=[2, 1], pads=[1, 0, 0, 0]),
)
def test_windows(case):
    graph = Graph(case.opset)
    outputs = graph.node(case.op_type, *case.operands, **case.attributes)
    check(graph, outputs)


def ranked(case):
    """For operators that must know their inputs' ranks."""
    graph = Graph(case.opset)
    outputs = graph.node(case.op_type, *case.operands, **case.attributes)
    check(graph, outputs, oracle=case.oracle, tolerance=case.tolerance, unranked=False)


@table(
    [
        Op(
            "GridSample",
            x(N, 3, 5, 6),
            x(N, 4, 7, 2),
            mode=mode,
            padding_mode=outside,
            align_corners=corners,
            oracle=reference,
        )
        for mode in ("linear", "nearest", "cubic")
        for outside in ("zeros", "border", "reflection")
        for corners in (0, 1)
        if (mode, outside) != ("cubic", "border")
    ],
    Op("GridSample", x(N, 3, 5, 6), x(N, 4, 7, 2, span=(-1, 1)), mode="cubic", padding_mode="border", align_corners=1),
    Op("GridSample", x(N, 2, 3, 4, 5), x(N, 2, 3, 2, 3)),
    [Op("AffineGrid", x(2, 2, 3), [2, 1, 4, 5], align_corners=corners) for corners in (0, 1)],
    Op(
        "DeformConv",
        x(2, 4, 6, 5),
        w(6, 2, 3, 2),
        x(2, 24, 3, 4),
        w(6),
        x(2, 12, 3, 4),
        group=2,
        offset_group=2,
        pads=[1, 0, 0, 0],
        strides=[2, 1],
        oracle=reference,
    ),
    [
        Op(
            "RoiAlign",
            x(2, 3, 9, 8),
            [[0.5, 1, 6, 7.5], [2, 2, 2.5, 9]],
            [1, 0],
            output_height=2,
            output_width=3,
            mode=mode,
        )
        for mode in ("avg", "max")
    ],
    Op("MaxRoiPool", x(2, 3, 9, 8), [[1.0, 1, 1, 6, 7], [0, 2, 2, 5, 4]], pooled_shape=[2, 2]),
)
def test_sampling(case):
    ranked(case)


@each("length", [1, 2, 12, 35, 64, 67, 400, 2 * 127])
@each("inverse", [0, 1])
def test_fourier_transforms_of_any_length(g, length, inverse):
    def transform(signal):
        z = (np.fft.ifft if inverse else np.fft.fft)(signal @ [1, 1j], axis=1)
        return np.stack([z.real, z.imag], -1)

    check(g, g.DFT(x(N, length, 3, 2, **F64), None, array(1), inverse=inverse), oracle=formula(transform))


@table(
    [Op("DFT", x(N, 10, 1), array(length), onesided=1, oracle=reference) for length in (7, 16)],
    Op("STFT", x(N, (100, 131), 1), array(16), w(40), oracle=reference),
    Op("STFT", x(N, 64, 2), array(7), None, array(16), onesided=0, oracle=reference),
    Op("Det", x(N, 5, 5)),
    [
        Op("Einsum", *[x(*shape) for shape in shapes], equation=equation, oracle=reference)
        for equation, shapes in [
            ("bii->bi", [(N, 4, 4)]),
            ("iji", [(3, 2, 3)]),
            ("ij,jk,kl", [(2, 3), (3, 4), (4, 5)]),
            ("bn,anm,bm->ba", [(N, 3), (4, 3, 5), (N, 5)]),
            ("Ba,aA", [(2, 3), (3, 4)]),
            ("i,j,i->j", [(3,), (2,), (3,)]),
        ]
    ],
    Op("Compress", x(N, 4), x(4, dtype="bool"), axis=-1),
    Op("CenterCropPad", x(N, 6, 3), [3, 8], axes=[-2, 2]),
    Op("EyeLike", x(N, 4), k=-1),
    Op("ReverseSequence", x(3, 4, 2), [1, 4, 2], batch_axis=0, time_axis=1),
    Op("CumProd", x(N, 4), array(1), exclusive=1, reverse=1, opset=26),
)
def test_others(case):
    case.check()


@each("ascending", [0, 1])
@each("axis", [{}, {"axis": 0}, {"axis": -1}])
def test_unique(g, ascending, axis):
    check(g, g.Unique(x((30, 41), 2, dtype="int64", span=(-2, 2)), sorted=ascending, outputs=4, **axis), unranked=False)


@each("causal", [0, 1])
def test_attention_with_a_cache_and_shared_heads(causal):
    g = Graph(23)
    past = [x(N, 2, (3, 0), 8) for _ in range(2)]
    y = g.Attention(
        x(N, 5, 48), x(N, 5, 16), x(N, 5, 16), None, *past, q_num_heads=6, kv_num_heads=2, is_causal=causal, outputs=3
    )
    check(g, y, oracle=reference)


def test_scan_in_both_directions_along_inner_axes(g):
    scale = g.value(x(3))

    def step(b, total, row, column):
        total = b.Add(total, b.Mul(row, scale))
        return [total, b.MatMul(total, weights(3, 2)), b.Neg(column)]

    body = g.subgraph(step, ("float32", [3]), ("float32", [3]), ("float32", [2]))
    outputs = g.Scan(x(3), x((4, 6), 3), x(2, (4, 6)), body=body, num_scan_inputs=2, outputs=3, scan_input_axes=[0, -1],
                     scan_input_directions=[1, 0], scan_output_axes=[1, 0], scan_output_directions=[0, 1])  # fmt: skip
    check(g, outputs, unranked=False)
