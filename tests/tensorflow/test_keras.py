"""Whole Keras models, frozen and saved, give what Keras itself computes, at two batch sizes."""

from collections import Counter

import numpy as np
import pytest
from binding import Runner
from harness import load
from keras_models import RECIPES, build
from variants import check_forms

pytestmark = pytest.mark.filterwarnings("ignore:.*destroy the mask information")

DEEP_TOLERANCE = 1e-4  # rounding adds up over fifty layers
DEEP = {"mobilenetv2": 52, "resnet50": 53}  # with their numbers of convolutions
RECURRENT = ["lstm", "gru", "masked_bidirectional", "states"]
SAVED_BOTH_WAYS = ["mobilenetv2", "lstm", "gru", "attention"]  # saving is most of the time taken
CONVOLUTIONAL = [*DEEP, "efficientnet_block", "mobilenetv3_block", "conv1d", "separable", "encoder_decoder"]


def ways_to_save(name):
    return [
        "frozen",
        *["frozen_with_functions"] * (name in RECURRENT),
        "exported",
        *["saved"] * (name in SAVED_BOTH_WAYS),
    ]


def assert_can_tell_inputs_apart(outputs):
    """Outputs that have died out or saturated would match whatever the early layers computed."""
    for y in outputs:
        assert np.ptp(y, axis=0).max() > 100 * DEEP_TOLERANCE * np.abs(y).max()


def assert_fused(name, steps):
    kinds = Counter(step.op_type for step in steps)
    if name in CONVOLUTIONAL:
        assert not kinds.keys() & {"Transpose", "BatchShuffle"}
    if name == "attention":
        assert (kinds["Attention"], kinds["Normalize"], kinds["Math"]) == (1, 2, 0)
    if name in DEEP:
        assert (
            kinds["Conv"] + sum(step.detail.count(" from ") for step in steps if step.op_type == "SeparableConv")
            == DEEP[name]
        )
        assert len(steps) <= DEEP[name] + 5, kinds  # pooling, its padding, the dense layer and the softmax


# One test for all of a model's files, so that the model is built once, on whichever core.
@pytest.mark.parametrize("name", RECIPES)
def test_a_model_matches_keras_however_it_is_saved(name, tmp_path, subtests):
    built = build(name)
    assert_can_tell_inputs_apart(built.expected[-1])
    for way in ways_to_save(name):
        with subtests.test(way):
            form = getattr(built, way)(tmp_path / way)
            check_forms([form], built.expected, DEEP_TOLERANCE if name in DEEP else None)
            assert_fused(name, Runner(load(form.data, **form.options)).steps(form.rounds[0]))
