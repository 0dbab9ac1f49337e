"""Each operator against MXNet itself."""

import ctypes
import json
import re
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from binding import InlayError, Model, Runner, Runtime, Status
from harness import PARAMS, check, checkpoint_bytes, load, run_in_mxnet, seeded_arrays, steps, trace
from operands import N, given, w, x
from operator_cases import CASES, drawn
from variants import assert_outputs, refused

from tools import operator_page

SOURCES = Path(__file__).parents[2] / "src/formats/mxnet"
# Names that only older or GPU builds of MXNet have.
RETIRED = {
    "CuDNNBatchNorm": "BatchNorm",
    "MultiBoxDetection": "_contrib_MultiBoxDetection",
    "MultiBoxPrior": "_contrib_MultiBoxPrior",
    "Proposal": "_contrib_Proposal",
}


def table(name):
    return re.findall(r'^    \{"(\w+)",', (SOURCES / f"{name}.cpp").read_text(), re.MULTILINE)


def run_once(source, arrays, feeds):
    return Runner(load(source, arrays)).run(feeds)


@pytest.mark.parametrize("name", CASES)
def test_operator_matches_mxnet(name):
    for function, operands, description in drawn(name):
        print(description)
        check(function, *operands)


def test_every_operator_has_cases():
    tested_below = {"_contrib_BatchNormWithReLU", "_contrib_SparseEmbedding", "_contrib_boolean_mask"}
    assert operator_page.operators("MXNet") == set(CASES) | tested_below


@pytest.mark.parametrize("alias", table("operators"))
def test_alias_means_what_it_does_in_mxnet(alias):
    (canonical,) = (name for name in CASES if op_handle(name) == op_handle(RETIRED.get(alias, alias)))
    function, operands, _ = next(drawn(canonical))
    symbol, (feeds, _), known = trace(function, *operands)
    arrays = seeded_arrays(symbol, feeds, known)
    graph = json.loads(symbol.tojson())
    graph["nodes"][-1]["op"] = alias
    actual = run_once(json.dumps(graph).encode(), checkpoint_bytes(symbol, arrays), feeds)
    assert_outputs(actual, run_in_mxnet(symbol, arrays, feeds))


def op_handle(name):
    handle = mx.base.OpHandle()
    mx.base.check_call(mx.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle)))
    return handle.value


@pytest.mark.parametrize("name", CASES)
def test_outputs_have_mxnets_names(name):
    for function, operands, _ in drawn(name):
        symbol, (feeds, _), known = trace(function, *operands)
        model = load(symbol, checkpoint_bytes(symbol, seeded_arrays(symbol, feeds, known)))
        assert [output.name for output in model.outputs] == symbol.list_outputs()


@pytest.mark.parametrize("name", CASES)
def test_absurd_attributes_give_a_result_or_an_error(name):
    *_, (function, operands, _) = drawn(name)
    symbol, (feeds, _), known = trace(function, *operands)
    params = checkpoint_bytes(symbol, seeded_arrays(symbol, feeds, known))
    graph = json.loads(symbol.tojson())
    attributes = graph["nodes"][-1].get("attrs", {})
    runtime = Runtime(memory_limit=2**24)
    for key, original in dict(attributes).items():
        for absurd in ["0", "-1", "-9", "None", "()", "nan", "word", str(2**31), str(2**63 - 1), str(1 - 2**63)]:
            for attributes[key] in {absurd, re.sub(r"-?\d+", absurd, original)}:
                try:
                    Runner(Model(runtime, json.dumps(graph).encode(), companions={PARAMS: params})).run(feeds)
                except InlayError as error:
                    assert error.status != Status.INTERNAL, (key, attributes[key], error.message)
        attributes[key] = original


def test_sparse_embedding_reads_a_dense_table():
    sizes = {"input_dim": 5, "output_dim": 3}
    check(
        lambda a, b: mx.sym.contrib.SparseEmbedding(a, b, **sizes),
        x(N, 4, span=(0, 5)),
        w(5, 3),
        oracle=lambda a, b: mx.sym.Embedding(a, b, **sizes),
    )


def test_batch_norm_with_relu_is_the_two_in_turn():
    def fused(*operands):
        graph = json.loads(mx.sym.BatchNorm(*operands, fix_gamma=False, name="norm").tojson())
        graph["nodes"][-1]["op"] = "_contrib_BatchNormWithReLU"
        return mx.sym.load_json(json.dumps(graph))

    check(fused, x(N, 3, 4, 5), oracle=lambda a: mx.sym.relu(mx.sym.BatchNorm(a, fix_gamma=False, name="norm")))


def test_random_slope_is_the_mean_of_its_bounds():
    check(lambda a: mx.sym.LeakyReLU(a, act_type="rrelu")[0], x(N, 9))
    check(lambda a: mx.sym.LeakyReLU(a, act_type="rrelu", lower_bound=0.2, upper_bound=0.9)[0], x(N, 9))


def test_dilated_deconvolution_is_one_with_zeros_between_its_taps():
    """MXNet's own kernel skips some inputs when it is dilated."""
    sparse = np.zeros((3, 4, 5, 4), "float32")
    sparse[:, :, ::2, ::3] = w(3, 4, 3, 2)
    shared = {"num_filter": 4, "stride": (2, 1), "pad": (1, 0)}
    check(
        lambda a, k, _: mx.sym.Deconvolution(a, k, kernel=(3, 2), dilate=(2, 3), **shared),
        x(N, 3, 5, 6),
        w(3, 4, 3, 2),
        sparse,
        oracle=lambda a, _, k: mx.sym.Deconvolution(a, k, kernel=(5, 4), **shared),
    )


def test_recurrent_layer_takes_parameters_as_an_input():
    check(
        lambda *operands: mx.sym.RNN(*operands, mode="gru", num_layers=1, state_size=2), x(4, N, 3), x(42), x(1, N, 2)
    )


@pytest.mark.parametrize("channels", [1, 10, 33, 70])
@pytest.mark.parametrize("kernel", [(1, 1), (2, 2), (3, 3), (2, 4), (2, 5)])
def test_max_pooling_of_long_rows(channels, kernel):
    attributes = {"kernel": kernel, "stride": (2, 2), "pad": (0, kernel[1] // 2), "pooling_convention": "full"}
    check(lambda a: mx.sym.Pooling(a, **attributes), x(1, channels, 4, (5, 931)), unranked=False)


@pytest.mark.parametrize("channels", [2, 6, 7, 32, 33])
def test_many_pixels_of_few_channels(channels):
    def network(a, slopes):
        a = mx.sym.LeakyReLU(mx.sym.Convolution(a, kernel=(1, 1), num_filter=channels), slopes, act_type="prelu")
        return [a, mx.sym.softmax(a, axis=1), mx.sym.log_softmax(a, axis=1)]

    check(network, x(1, 3, (9, 70), 67), w(channels), unranked=False)


def test_boolean_mask_keeps_the_marked_rows():
    symbol, (feeds, _), _ = trace(mx.sym.contrib.boolean_mask, x(4, 3), given([1.0, 0, 0, 2]))
    expected = mx.nd.contrib.boolean_mask(*map(mx.nd.array, feeds.values())).asnumpy()
    assert_outputs(run_once(symbol, None, feeds), [expected])


def test_convolution_takes_channels_last():
    attributes = {"kernel": (3, 2), "num_filter": 5, "stride": (1, 2), "no_bias": True}

    def oracle(image, weights):
        first = [mx.sym.transpose(each, (0, 3, 1, 2)) for each in (image, weights)]
        return mx.sym.transpose(mx.sym.Convolution(*first, **attributes), (0, 2, 3, 1))

    check(
        lambda a, k: mx.sym.Convolution(a, k, layout="NHWC", **attributes), x(N, 6, 7, 4), w(5, 3, 2, 4), oracle=oracle
    )


def test_cast_to_float16_rounds():
    check(lambda a: mx.sym.Cast(mx.sym.Cast(a, dtype="float16"), dtype="float32"), x(N, 9), tolerance=0)


@pytest.mark.parametrize("cell", [mx.rnn.RNNCell, mx.rnn.LSTMCell, mx.rnn.GRUCell])
def test_unrolled_cell_finds_its_batch_size(cell):
    check(lambda a: cell(5).unroll(3, a, merge_outputs=True)[0], x(N, 3, 4))


def test_fused_cell_finds_its_batch_size():
    def network(a):
        outputs, states = mx.rnn.FusedRNNCell(5, 2, bidirectional=True, get_next_state=True).unroll(3, a)
        return [outputs, *states]

    check(network, x(N, 3, 4))


def test_face_detector_stays_channels_last():
    def network(a):
        a = mx.sym.BatchNorm(mx.sym.Convolution(a, kernel=(3, 3), num_filter=10))
        a = mx.sym.LeakyReLU(a, act_type="prelu")
        a = mx.sym.Pooling(a, kernel=(2, 2), stride=(2, 2), pooling_convention="full")
        return mx.sym.SoftmaxActivation(mx.sym.Convolution(a, kernel=(1, 1), num_filter=2), mode="channel")

    check(network, x(1, 3, (13, 20), (17, 12)))
    symbol, (feeds, _), _ = trace(network, x(1, 3, 13, 17))
    names = [str(step) for step in steps(symbol, checkpoint_bytes(symbol, seeded_arrays(symbol, feeds)), feeds)]
    assert sum("Transpose" in name for name in names) <= 2, names
    assert not any("Multiply" in name for name in names), names


@pytest.mark.parametrize(
    ("function", "operands", "facts"),
    [
        (lambda a: mx.sym.Reshape(a, (0, 7, -1)), [x(2, 6, 4)], ["Reshape", "[2, 6, 4]"]),
        (lambda a: mx.sym.Reshape(a, (0, 0, 0)), [x(2, 6)], ["more axes"]),
        (lambda a: mx.sym.Reshape(a, (-4, 4, -1, 0)), [x(6, 2)], ["does not split"]),
        (lambda a: mx.sym.slice_axis(a, axis=1, begin=2, end=9), [x(2, 6)], ["does not lie within"]),
        (mx.sym.slice_like, [x(2, 3), x(2, 4)], ["does not lie within"]),
        (lambda a: mx.sym.split(a, 4), [x(2, 6)], ["split0", "[2, 6]"]),
        (lambda a: mx.sym.Crop(a, h_w=(5, 5)), [x(1, 1, 4, 6)], ["does not lie within"]),
        (mx.sym.contrib.box_nms, [x(2, 5)], ["at least 6"]),
        (lambda a, k: mx.sym.FullyConnected(a, k, num_hidden=3, no_bias=True), [x(2, 6), w(4, 6)], ["'w1'", "[4, 6]"]),
    ],
)
def test_shapes_that_cannot_work_are_refused(function, operands, facts):
    symbol, (feeds, _), arrays = trace(function, *operands)
    with refused(tuple(Status), *facts):
        run_once(symbol, checkpoint_bytes(symbol, arrays), feeds)


@pytest.mark.parametrize(
    ("function", "fact"),
    [
        (lambda a: mx.sym.Dropout(a, mode="always"), "random"),
        (lambda a: mx.sym.Pooling(a, kernel=(2, 2, 2)), "3-D"),
    ],
)
def test_unsupported_attributes_are_named(function, fact):
    with refused(Status.UNSUPPORTED, fact):
        load(function(mx.sym.var("data")))


@pytest.mark.parametrize("pool", [mx.sym.ROIPooling, mx.sym.contrib.ROIAlign])
def test_wild_regions_read_nothing_outside_their_image(pool):
    boxes = [[0, -1e30, -1e30, 1e30, 1e30], [0, np.nan, 0, np.inf, 3], [7, 0, 0, 3, 3], [-1, 0, 0, 3, 3]]
    symbol, (feeds, _), _ = trace(lambda a, b: pool(a, b, (2, 2), 1), x(1, 2, 5, 5, span=(0, 1)), given(boxes))
    (pooled,) = run_once(symbol, None, feeds)
    assert ((pooled >= 0) & (pooled <= 1)).all()
    assert not pooled[2:].any()
