"""Inputs that do not suit a model. Each error names the facts, and the runner still works afterwards."""

import threading

import numpy as np
import samples
from binding import InlayError, Model, Runner, Runtime, Status
from cases import each
from compare import load
from graphs import array, given, w, x
from layers import choose, conv, loop
from variants import assert_outputs, refused, runtimes


def test_a_wrong_input_name_lists_the_right_ones(g):
    sample = samples.Sample(g, g.Add(g.value(x(2), "left"), g.value(x(2), "right")))
    runner = Runner(load(sample.proto))
    with refused(Status.INVALID_ARGUMENT, "middle", "left", "right"):
        runner.set_input("middle", sample.feeds["left"])
    sample.verify_runner(runner)


def test_a_wrong_output_name_lists_the_right_ones():
    sample = samples.dense()
    runner = Runner(load(sample.proto))
    runner.run(sample.feeds)
    with refused(Status.INVALID_ARGUMENT, "logits", "scores"):
        runner.raw_output("logits")
    sample.verify_runner(runner)


@each("option", {"input": {"inputs": {"ghost": None}}, "output": {"outputs": ["scores", "ghost"]}})
def test_choosing_an_unknown_value_is_refused(option):
    with refused(Status.INVALID_ARGUMENT, "ghost"):
        load(samples.dense().proto, **option)


@each(
    "value,facts",
    {
        "size": (np.zeros((2, 23), np.float32), [19, 23]),
        "batch": (np.zeros((77, 19), np.float32), [77]),
        "rank": (np.zeros(38, np.float32), [19, 38]),
        "scalar": (np.zeros((), np.float32), [19]),
        "float64": (np.zeros((2, 19), np.float64), ["float32", "float64"]),
        "int32": (np.zeros((2, 19), np.int32), ["float32", "int32"]),
    },
)
def test_a_wrong_shape_or_type_is_refused_and_the_previous_value_kept(value, facts):
    sample = samples.dense()
    runner = Runner(load(sample.proto))
    runner.set_input("features", sample.feeds["features"])
    with refused(Status.INVALID_INPUT, "features", *facts):
        runner.set_input("features", value)
    assert_outputs(runner.run({}), sample.expected)


def test_a_wrong_byte_size_is_reported_with_both_sizes():
    sample = samples.dense()
    runner = Runner(load(sample.proto))
    with refused((Status.INVALID_INPUT, Status.INVALID_ARGUMENT), "features", 152, 148):
        runner.set_input("features", sample.feeds["features"], byte_size=148)
    sample.verify_runner(runner)


def test_a_missing_input_is_named(g):
    sample = samples.Sample(g, g.Add(g.value(x(2), "left"), g.value(x(2), "right")))
    runner = Runner(load(sample.proto))
    with refused(Status.INVALID_INPUT, "right"):
        runner.run({"left": sample.feeds["left"]})
    sample.verify_runner(runner)


def test_an_input_of_rank_above_10_is_refused(g):
    sample = samples.Sample(g, g.Relu(g.value(x(2), "deep")), "unranked")
    runner = Runner(load(sample.proto))
    with refused((Status.INVALID_INPUT, Status.INVALID_ARGUMENT, Status.UNSUPPORTED), "deep", 11):
        runner.run({"deep": np.zeros([1] * 11, np.float32)})
    sample.verify_runner(runner)


def scan_prefixes(g):
    v, growth = g.value(x(9)), g.value(given([0], [1]))
    return loop(g, 3, True, [], lambda b, i, go: [b.Identity(go), b.Slice(v, [0], b.Add(b.Mul(i, growth), 1))], scans=1)


def gather_in_a_branch(g):
    index = g.value(given(1, 77))
    return choose(g, given(True), lambda b: b.Gather(w(13), index), lambda b: b.Neg(w()))


# The first round suits each graph and the second does not.
UNSUITABLE = {
    "gather": (lambda g: g.Gather(w(13, 2), given([0, 12], [0, 77])), [77]),
    "gather-one-past": (lambda g: g.Gather(w(13, 2), given(12, 13)), [13]),
    "gather-negative": (lambda g: g.Gather(w(13, 2), given(-13, -14, dtype="int32")), [-14]),
    "gather-wrapping": (lambda g: g.Gather(w(13, 2), given(1, 2**62 + 1)), [2**62 + 1]),
    "gather-threaded": (lambda g: g.Gather(w(13, 257), given([1] * 999, [1] * 700 + [77] * 299)), [77]),
    "gather-from-nothing": (lambda g: g.Gather(x((2, 0), 3), [0]), []),
    "gather-in-a-branch": (gather_in_a_branch, [77]),
    "gather-elements": (lambda g: g.GatherElements(x(13), given([1], [77])), [77]),
    "gather-elements-wider": (lambda g: g.GatherElements(x(3, (4, 2)), [[0, 1, 2, 0]]), []),
    "gather-nd": (lambda g: g.GatherND(x(99, 13), given([[1, 2]], [[1, 77]])), [77]),
    "scatter-elements": (lambda g: g.ScatterElements(x(13), given([1], [-77]), x(1)), [-77]),
    "scatter-nd": (lambda g: g.ScatterND(x(13, 2), given([[1]], [[77]]), x(1, 2)), [77]),
    "scatter-short-updates": (lambda g: g.ScatterND(x(13, 2), [[1], [2]], x((2, 1), 2)), []),
    "broadcast": (lambda g: g.Add(x(13), x((13, 77))), [13, 77]),
    "matmul": (lambda g: g.MatMul(x(2, (13, 77)), w(13, 2)), [13, 77]),
    "concat": (lambda g: g.Concat(x(2, 13), x(2, (13, 77)), axis=0), [13, 77]),
    "channels": (lambda g: conv(g, x(1, (13, 77), 4, 4), 13, 2), [13, 77]),
    "image-smaller-than-kernel": (lambda g: g.Conv(x(1, 2, (7, 2), 7), w(2, 2, 5, 5)), []),
    "fused-residual": (lambda g: g.Add(conv(g, x(1, 2, 4, 13), 2, 2), x(1, 2, 4, (13, 77))), [13, 77]),
    "layer-norm": (lambda g: g.LayerNormalization(x(2, (13, 77)), w(13)), [13, 77]),
    "reshape": (lambda g: g.Reshape(x(12), given([3, 4], [77, -1])), [77]),
    "squeeze": (lambda g: g.Squeeze(x((1, 77), 2), [0]), [77]),
    "split": (lambda g: g.Split(x(13), given([6, 7], [77, -64]), outputs=2), []),
    "axis": (lambda g: g.ReduceSum(x(2, 3), given([1], [77])), [77]),
    "top-k": (lambda g: g.TopK(x(13), given([2], [77]), outputs=2), [77]),
    "slice-step": (lambda g: g.Slice(x(4), [0], [4], [0], given([1], [0])), []),
    "range-step": (lambda g: g.Range(0, 5, given(1, 0)), []),
    "negative-size": (lambda g: g.ConstantOfShape(given([2], [-77])), [-77]),
    "negative-repeats": (lambda g: g.Tile(x(2), given([2], [-77])), [-77]),
    "over-cropped": (lambda g: g.Pad(x(13), given([1, 1], [-77, 0])), []),
    "edge-of-nothing": (lambda g: g.Pad(x((2, 0)), [1, 1], mode="edge"), []),
    "nan-scale": (lambda g: g.Resize(x(1, 1, 2, 2), None, given([1.0, 1, 2, 2], [1.0, 1, np.nan, 2])), []),
    "sequence-length": (
        lambda g: g.GRU(x(13, 1, 2), w(1, 3, 2), w(1, 3, 1), None, given([2], [77], dtype="int32"), hidden_size=1),
        [77],
    ),
    "empty-condition": (lambda g: choose(g, x((1, 0), dtype="bool"), lambda b: b.Neg(w(2)), lambda b: b.Neg(w(2))), []),
    "uneven-scan": (scan_prefixes, []),
}


@each("build,facts", UNSUITABLE)
def test_a_run_fails_cleanly_on_values_that_do_not_suit(g, build, facts):
    sample = samples.Sample(g, build(g), "all free")
    for runtime in runtimes()[0]:
        runner = Runner(Model(runtime, sample.proto.SerializeToString()))
        for _ in range(2):  # a first run and a later one plan differently
            with refused(Status.INVALID_INPUT, *facts):
                runner.run(g.rounds()[1])
            with refused(Status.INVALID_INPUT, *facts):
                runner.run({})
            sample.verify_runner(runner)


@each("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
@each("name,attributes", {"div": ("Div", {}), "mod": ("Mod", {}), "fmod": ("Mod", {"fmod": 1})})
def test_integer_division_that_would_trap_spares_the_process(g, name, attributes, dtype):
    # The spec gives these no value, so an error and any result are both right.
    limits = np.iinfo(dtype)
    top = given([7, 9], [7, 9], [limits.min, 9], dtype=dtype)
    bottom = given([2, 4], [0, 4], [-1 if limits.min else 0, 4], dtype=dtype)
    sample = samples.Sample(g, g.node(name, top, bottom, **attributes))
    runner = Runner(load(sample.proto))
    for feeds in g.rounds()[1:]:
        try:
            assert runner.run(feeds)[0][1] == sample.expected[0][1]
        except InlayError as error:
            assert error.status == Status.INVALID_INPUT
        sample.verify_runner(runner)


@each(
    "build",
    {
        "constant": lambda g: g.CumSum(g.ConstantOfShape(given([2, 2], [2**15, 2**15])), 0),
        "expand": lambda g: g.Expand(x(1), given([2, 2], [2**15, 2**15])),
        "range": lambda g: g.Range(0, given(3, 2**30), 1),
        "loop": lambda g: loop(
            g, given(2, 60), True, [x(2)], lambda b, i, go, a: [b.Identity(go), b.Concat(a, a, axis=0)]
        ),
    },
)
def test_a_run_cannot_pass_the_memory_limit(g, build):
    sample = samples.Sample(g, build(g))
    runner = Runner(Model(Runtime(memory_limit=8 << 20), sample.proto.SerializeToString()))
    with refused(Status.MEMORY_LIMIT):
        runner.run(g.rounds()[1])
    sample.verify_runner(runner)


@each(
    "build",
    {
        "constant": lambda g: g.ConstantOfShape(given([2, 2], [2**32, 2**32])),
        "tile": lambda g: g.Tile(x(4), given([2], [2**62 + 1])),
        "pad": lambda g: g.Pad(x(4), given([1, 1], [2**63 - 1, 2**63 - 1])),
        "range": lambda g: g.Range(given(0, -(2**63)), given(3, 2**63 - 1), 1),
        "resize": lambda g: g.Resize(x(1, 1, 2, 2), None, given([1.0, 1, 2, 2], [1.0, 1, 1e30, 1e30])),
    },
)
def test_sizes_that_overflow_are_refused(g, build):
    sample = samples.Sample(g, build(g))
    runner = Runner(Model(Runtime(memory_limit=8 << 20), sample.proto.SerializeToString()))
    with refused((Status.INVALID_INPUT, Status.MEMORY_LIMIT)):
        runner.run(g.rounds()[1])
    sample.verify_runner(runner)


def dense_samples(g, image):
    boxes = np.tile(np.float32([0, 0, 8, 8]), (64, 1))
    return g.RoiAlign(image, boxes, np.zeros(64, np.int64), output_height=15, output_width=15, sampling_ratio=256)


# Each would take many seconds, and nothing in its operands' sizes says that.
@each(
    "build",
    {
        "samples": lambda g: dense_samples(g, x(1, 1, 8, 8)),
        "samples of a constant": lambda g: g.Add(dense_samples(g, w(1, 1, 128, 128)), x(1)),
    },
)
def test_one_long_step_can_be_cancelled(g, build):
    runner = Runner(load(g.model([build(g)], "free")))
    timer = threading.Timer(0.05, runner.cancel)
    timer.start()
    with refused(Status.CANCELLED):
        runner.run(g.rounds()[0])
    timer.join()


def test_an_endless_loop_can_be_cancelled(g):
    y = loop(g, given(2, 2**62), True, [array([1.0])], lambda b, i, go, a: [b.Identity(go), b.Neg(a)])
    sample = samples.Sample(g, y)
    runner = Runner(load(sample.proto))
    timer = threading.Timer(0.02, runner.cancel)
    timer.start()
    with refused(Status.CANCELLED):
        runner.run(g.rounds()[1])
    timer.join()
    sample.verify_runner(runner)


def test_dropout_switched_to_training_at_run_time_is_refused_not_ignored(g):
    sample = samples.Sample(g, g.Dropout(x(2, 9), 0.5, g.value(given(False), "training")))
    runner = Runner(load(sample.proto))
    with refused(Status.INVALID_INPUT, "training mode"):
        runner.run({**sample.feeds, "training": np.array(True)})
    sample.verify_runner(runner)
