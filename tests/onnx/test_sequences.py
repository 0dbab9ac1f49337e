"""Sequences and optionals within a graph."""

from binding import Runner, Status
from cases import each
from compare import check, load
from graphs import N, array, given, x
from onnx import TensorProto, helper
from variants import refused

FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)


@each("position", {"stored": array(-2), "given": given(0, -1)})
@each("dtype", ["float32", "int64", "bool"])
def test_inserting_erasing_and_reading(g, position, dtype):
    position = g.value(position)
    sequence = g.SequenceConstruct(x(N, 2, dtype=dtype), x(1, 2, dtype=dtype), x(0, 2, dtype=dtype))
    sequence = g.SequenceInsert(g.SequenceInsert(sequence, x(4, 2, dtype=dtype), position), x(5, 2, dtype=dtype))
    shorter = g.SequenceErase(g.SequenceErase(sequence, position))
    outputs = [g.SequenceAt(sequence, position), g.SequenceLength(shorter)]
    check(g, outputs + [g.ConcatFromSequence(each, axis=0) for each in (sequence, shorter)])


@each("split", {"ones": None, "twos": array(2), "lengths": [1, 0, 4], "given": given([2, 3], [5])})
@each("keepdims", [0, 1])
def test_splitting_and_joining(g, split, keepdims):
    sequence = g.SplitToSequence(x(N, 5, 3), split, axis=1, keepdims=keepdims if split is None else 1)
    outputs = [g.SequenceAt(sequence, array(-1)), g.SequenceLength(sequence), g.ConcatFromSequence(sequence, axis=1)]
    check(g, outputs, unranked=False)


@each("axis", [0, 1, -1])
@each("new_axis", [0, 1])
def test_a_loop_collects_a_sequence(g, axis, new_axis):
    data = g.value(x(N, 3))

    def step(b, index, going, so_far):
        return [b.Identity(going), b.SequenceInsert(so_far, b.Mul(data, b.Cast(index, to=TensorProto.FLOAT)))]

    body = g.subgraph(step, ("int64", []), ("bool", []), ("float32", None))
    body.input[2].type.CopyFrom(helper.make_sequence_type_proto(FLOATS))
    sequence = g.Loop(given(4, 1), array(True), g.SequenceEmpty(), body=body)
    check(g, g.ConcatFromSequence(sequence, axis=axis, new_axis=new_axis))


def test_mapping_over_sequences_and_a_tensor(g):
    body = g.subgraph(lambda b, p, q, r: b.Add(b.Mul(p, q), r), *[("float32", None)] * 3)
    body.output[0].type.CopyFrom(FLOATS)
    first, second = (g.SequenceConstruct(x(N, 2), x(4, 2)) for _ in range(2))
    check(g, g.ConcatFromSequence(g.SequenceMap(first, second, x(2), body=body), axis=0))


def test_an_optional_from_a_branch(g):
    data = g.value(x(N, 3))
    full, empty = g.subgraph(lambda b: b.Optional(b.Neg(data))), g.subgraph(lambda b: b.Optional(type=FLOATS))
    maybe = g.If(given(True, False), then_branch=full, else_branch=empty)
    there = g.OptionalHasElement(maybe)
    taken, fallback = g.subgraph(lambda b: b.OptionalGetElement(maybe)), g.subgraph(lambda b: b.Identity(data))
    check(g, [there, g.If(there, then_branch=taken, else_branch=fallback)])


def test_a_sequence_is_no_output_even_if_undeclared(g):
    with refused(Status.UNSUPPORTED, "parts", "sequence"):
        load(g.model(g.SplitToSequence(x(3), name="parts")))


def test_a_position_out_of_range_is_an_error(g):
    model = g.model(g.SequenceAt(g.SequenceConstruct(x(2), x(3)), given(2)))
    with refused(Status.INVALID_INPUT, "node_", "2"):
        Runner(load(model)).run(g.rounds()[0])
