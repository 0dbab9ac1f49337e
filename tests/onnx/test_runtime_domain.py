"""The fused operators of ONNX Runtime's own domain, against ONNX Runtime."""

from cases import Op, each, table
from compare import check
from graphs import N, array, given, w, weights, x

DOMAIN = "com.microsoft"
STEPS = x(N, 5, 32)
IDS = {"dtype": "int32"}
KEEP = given([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]], [[1, 0, 0, 0, 0], [0, 1, 1, 1, 1], [1, 1, 1, 1, 0]], dtype="int32")
LENGTHS = given([3, 5], [1, 5, 4], dtype="int32")


@table(
    Op("Gelu", STEPS),
    Op("QuickGelu", STEPS, alpha=1.3),
    [Op(kind, STEPS, w(32)) for kind in ("BiasGelu", "FastGelu")],
    Op("SkipLayerNormalization", STEPS, STEPS, w(32), w(32), w(32), outputs=[True, False, False, True]),
    Op("SkipSimplifiedLayerNormalization", STEPS, STEPS, w(32), epsilon=1e-3, outputs=[True, False, False, True]),
    Op(
        "EmbedLayerNormalization",
        x(N, 5, **IDS, span=(0, 8)),
        x(N, 5, **IDS, span=(0, 1)),
        w(9, 16),
        w(7, 16),
        w(2, 16),
        w(16),
        w(16),
        KEEP,
        outputs=3,
    ),
    Op("FusedMatMul", x(N, 4, 3), x(N, 5, 4), transA=1, transB=1, alpha=0.5),
    Op("FusedMatMul", x(3, N, 4), x(4, N, 5), transBatchA=1, transBatchB=1),
    Op("FusedGemm", x(N, 4), w(5, 4), w(5), transB=1, activation="LeakyRelu", activation_alpha=0.3),
    Op(
        "FusedConv", x(N, 3, 5, 5), w(4, 3, 3, 3), w(4), x(N, 4, 3, 3), activation="Clip", activation_params=[-1.0, 2.0]
    ),
    [Op("Attention", STEPS, weights(32, 96, fan_in=32), w(96), mask, num_heads=4) for mask in (None, KEEP, LENGTHS)],
    Op(
        "Attention",
        STEPS,
        weights(32, 56, fan_in=32),
        w(56),
        None,
        None,
        x(N, 4, 5, 5),
        num_heads=4,
        qkv_hidden_sizes=[16, 16, 24],
    ),
    Op(
        "Attention",
        STEPS,
        weights(32, 96, fan_in=32),
        w(96),
        None,
        x(2, N, 4, 3, 8),
        num_heads=4,
        unidirectional=1,
        outputs=2,
    ),
    [
        Op("MultiHeadAttention", x(N, 2, 32), STEPS, x(N, 5, 16), w(80), mask, num_heads=4, scale=0.2)
        for mask in (None, KEEP)
    ],
    Op("MultiHeadAttention", x(N, 2, 32), x(N, 4, 6, 8), x(N, 4, 6, 8), num_heads=4),
    Op(
        "MultiHeadAttention",
        STEPS,
        STEPS,
        STEPS,
        None,
        None,
        None,
        x(N, 4, 3, 8),
        x(N, 4, 3, 8),
        num_heads=4,
        unidirectional=1,
        outputs=3,
    ),
    [
        Op("RotaryEmbedding", STEPS, positions, w(12, 4), w(12, 4), interleaved=interleaved)
        for positions in (given([3], [0]), x(N, 5, dtype="int64", span=(0, 11)))
        for interleaved in (0, 1)
    ],
    Op("RotaryEmbedding", x(N, 2, 5, 16), given([2]), w(12, 4), w(12, 4), rotary_embedding_dim=8, num_heads=2),
)
def test_fused_operators(g, case):
    check(g, g.node(case.op_type, *case.operands, domain=DOMAIN, **case.attributes), unranked=False)


def test_simplified_layer_normalization(g):
    check(g, g.SimplifiedLayerNormalization(STEPS, w(32), axis=-1, epsilon=1e-3))


@each(
    "options",
    [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1},
        {"local_window_size": 2},
        {"softcap": 1.5},
        {"smooth_softmax": 1},
    ],
)
@each("packed", [False, True])
@each("steps", {"prompt": (0, 5), "token": (6, 1), "more": (3, 4)})
def test_group_query_attention(g, options, packed, steps):
    seen, new = steps
    batch = 1 if seen and new > 1 else 2
    projections = [x(batch, new, 128), None, None] if packed else [x(batch, new, size) for size in (64, 32, 32)]
    past = [x(batch, 2, seen, 16) for _ in range(2)]
    sizes = [given([seen + new - 1] * batch, dtype="int32"), given(array(seen + new, "int32"))]
    tables = [w(9, 8, span=(-1, 1)) for _ in range(2)] if "do_rotary" in options else []
    outputs = g.GroupQueryAttention(
        *projections, *past, *sizes, *tables, num_heads=4, kv_num_heads=2, outputs=3, domain=DOMAIN, **options
    )
    check(g, outputs, unranked=False)
