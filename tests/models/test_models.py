"""Popular models against ONNX Runtime, at several batch sizes and lengths. `./dev test models` exports them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from binding import Model, Runner, Runtime
from variants import assert_outputs

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = sorted(file.parent for file in (ROOT / "build/models").glob("*/case.json"))


def test_the_models_are_there():
    assert FOLDERS, "run ./dev test models"


def session_of(file):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Without this, its products of bytes saturate on CPUs without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(file, options)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_outputs_match(folder):
    tolerance = json.loads((folder / "case.json").read_text())["tolerance"]
    session, runner = session_of(folder / "model.onnx"), Runner(Model(Runtime(2), folder / "model.onnx"))
    for file in sorted(folder.glob("*.npz")):
        feeds = dict(np.load(file))
        assert_outputs(runner.run(feeds), session.run(None, feeds), tolerance, file.name)


def test_the_example_finds_which_sentences_are_alike():
    folder = ROOT / "build/models/minilm-float"
    sentences = ["A man is playing a guitar.", "Interest rates rose again", "Somebody strums an instrument!"]
    command = [ROOT / "build/release/bin/sentence_embeddings", folder / "model.onnx", folder / "vocab.txt", *sentences]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    first = [float(word) for word in lines[0].split()[:3]]
    assert first[0] == pytest.approx(1)
    assert first[2] > first[1] + 0.3
