"""What holds for the operators as a whole: each is tested, and bad nodes are refused in words."""

import importlib

import pytest
import tensorflow as tf
from binding import Runner, Status
from harness import N, given, trace, w, x
from operator_cases import Op, each
from variants import refused

from tools import operator_page

# The suffixes of the tests, and their families in docs/operators.md.
FAMILIES = {
    "elementwise": ["elementwise"],
    "layers": ["layers", "recurrent"],
    "reductions": ["reductions"],
    "tensors": ["tensor operators"],
}
IMAGE = x(N, 6, 6, 4)
SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}


def supported(family):
    tables = operator_page.families("TensorFlow")
    names = {name for table in FAMILIES[family] for name in tables[table]}
    assert names
    return names


@pytest.mark.parametrize("family", FAMILIES)
def test_every_operator_has_a_case(family):
    cases = importlib.import_module(f"test_operators_{family}").CASES
    # These two need a variable. They share their converters with GatherV2 and GatherNd.
    assert supported(family) - {"ResourceGather", "ResourceGatherNd"} == {case.name for case in cases}


UNSUPPORTED = {
    "run-time-axis": (Op("ConcatV2", (x(2), x(3)), given(0)), "axis must be known"),
    "pooling-channels": (Op("MaxPool", IMAGE, ksize=[1, 1, 1, 2], **SAME), "ksize must be 1 along"),
    "diagonal": (Op("Einsum", (x(3),), equation="a->aa"), "diagonal"),
    "soft-suppression": (Op("NonMaxSuppressionV5", x(3, 4), x(3), 2, 0.5, 0.0, 0.5), "soft_nms_sigma"),
    "complex": (Op("Cast", x(3), DstT=tf.complex64), "DstT"),
}
# Each is refused when its values arrive, by TensorFlow too.
BAD_INPUTS = {
    "slice-outside": (Op("Slice", x(4), given([3]), [2]), "does not lie within axis 0"),
    "index-outside": (Op("StridedSlice", x(4), given([4]), [0], [1], shrink_axis_mask=1), "index 4 is out of range"),
    "no-step": (Op("StridedSlice", x(4), [0], [4], given([0])), "step is 0"),
    "no-permutation": (Op("Transpose", x(2, 3), given([0, 0])), "named twice"),
    "uneven-split": (Op("Split", 0, x((5, 4)), num_split=2), "add up to 4"),
    "other-count": (Op("Unpack", x((3, 2)), num=2), "add up to 2"),
    "uneven-blocks": (Op("SpaceToBatchND", x(1, 5, 1), [2], given([[0, 0]])), "does not divide"),
    "no-such-image": (Op("CropAndResize", IMAGE, w(1, 4), given([2]), [2, 2]), "image 2 of 2"),
    "other-output-size": (Op("Conv2DBackpropInput", given([2, 7, 6, 3]), w(3, 3, 3, 4), IMAGE, **SAME), "length 7"),
}


@each("case", UNSUPPORTED)
def test_what_is_not_supported_is_named(case):
    op, fact = case
    with refused(Status.UNSUPPORTED, fact):
        trace(op.build, *op.leaves()).load()


@each("case", BAD_INPUTS)
def test_bad_values_are_refused_with_the_node(case):
    op, fact = case
    traced = trace(op.build, *op.leaves())
    runner = Runner(traced.load())
    with refused(Status.INVALID_INPUT, op.name, fact):
        runner.run(traced.rounds(op.leaves())[0])
