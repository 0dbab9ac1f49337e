"""The example that streams, on a small model with Silero VAD's inputs and outputs, and on the real one."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import given, weights, x

ROOT = Path(__file__).resolve().parents[2]
SILERO = ROOT.parent / "shared/corpus/onnx/silero-vad/model.onnx"


@pytest.mark.parametrize("real", [False, True])
def test_voice_activity_carries_its_state(g, tmp_path, real):
    file = SILERO if real else tmp_path / "model.onnx"
    if real and not SILERO.exists():
        pytest.skip("there is no corpus in ../shared")
    g.value(given(16000), "sr")
    heard = g.MatMul(g.value(x(1, 576), "input"), weights(576, 128))
    state = g.Tanh(g.Add(g.value(x(2, 1, 128), "state"), heard), name="stateN")
    onnx.save(g.model([g.Sigmoid(g.ReduceMax(state, keepdims=0), name="output"), state]), tmp_path / "model.onnx")
    samples = (np.sin(np.arange(512 * 9) ** 1.3 / 99) * 999).astype("<i2")
    samples.tofile(tmp_path / "samples")

    program = Path(os.environ.get("INLAY_BUILD", ROOT / "build/release"), "bin/voice_activity")
    lines = subprocess.run([program, file, tmp_path / "samples"], check=True, capture_output=True).stdout.splitlines()
    session, carried = onnxruntime.InferenceSession(file), np.zeros((2, 1, 128), np.float32)
    signal = np.pad(samples, (64, 0)).astype(np.float32) / 32768
    assert len(lines) == 9
    for index, line in enumerate(lines):
        feeds = {"input": signal[None, 512 * index : 512 * index + 576], "state": carried, "sr": np.array(16000)}
        speech, carried = session.run(["output", "stateN"], feeds)
        assert float(line.split()[-1]) == pytest.approx(speech.item(), abs=2e-4)
