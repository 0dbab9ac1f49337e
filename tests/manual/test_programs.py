"""The manual's pieces of programs, each completed with the least that it needs."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli.harness import DIGITS, reference
from tests.manual.props import save_onnx
from tests.support.manual import PAGES, ROOT, blocks, run, snippets

LIBRARIES = ROOT / "build/release/lib"
(BLACK_SCORES,) = reference(DIGITS / "digits.onnx", {"image": np.zeros((1, 1, 8, 8), np.float32)})["probabilities"]


def numbers_from(source, text, *compiler):
    Path(source).write_text(text)
    shutil.copy(DIGITS / "digits.onnx", ".")
    run(*compiler, source, "-oapp", *([] if compiler[0] == "fpc" else ["-Iinclude", f"-L{LIBRARIES}", "-linlay"]))
    return [float(word) for word in run("./app", env={"LD_LIBRARY_PATH": LIBRARIES}).split()]


def numbers_from_cpp(page):
    (snippet,) = snippets(page, "cpp")
    include, _, body = snippet.partition("\n")
    return numbers_from("app.cpp", f"{include}\n#include <cstdio>\nint main() {{ {body} }}", "c++", "-std=c++17")


def test_no_block_goes_untried():
    programs = {(page, kind) for page in PAGES for kind, _ in blocks(page) if kind not in ("sh", "console", "text")}
    here = {("README.md", "cpp"), ("docs/sparse.md", "cpp"), ("docs/embedding.md", "c"), ("docs/pascal.md", "pascal")}
    with_the_packages = {("docs/install.md", "cmake"), ("docs/python.md", "python")}
    assert programs == here | with_the_packages


def test_the_readme_scores_a_digit():
    assert numbers_from_cpp("README.md") == pytest.approx(BLACK_SCORES, abs=1e-5)


def test_the_solver_solves():
    (residual,) = numbers_from_cpp("docs/sparse.md")
    assert residual < 1e-8


def test_the_pascal_scores_a_digit():
    (snippet,) = snippets("docs/pascal.md", "pascal")
    uses, _, body = snippet.partition("\n")
    program = f"""{uses}
        var Runtime: TInlayRuntime; Model: TInlayModel; Runner: TInlayRunner;
          Pixels: array[0..63] of Single; Probabilities: array of Single; Score: Single;
        begin {body} for Score in Probabilities do WriteLn(Score) end."""
    scores = numbers_from("app.pas", program, "fpc", "-Mdelphi", "-Fubindings/pascal", f"-Fl{LIBRARIES}", "-FU.")
    assert scores == pytest.approx(BLACK_SCORES, abs=1e-5)


def test_the_real_time_callback_keeps_its_state():
    save_onnx(
        "sum.onnx",
        """sum (float[2] audio, float[2] state_in) => (float[2] clean, float[2] state_out) {
            state_out = Add(audio, state_in)  clean = Neg(state_out) }""",
    )
    (snippet,) = snippets("docs/embedding.md", "c")
    start, callback = snippet.split("\n\n")
    program = f"""#include <inlay/inlay.h>\n#include <stdio.h>\n#include <string.h>
        int main(void) {{
          inlay_runtime* runtime; inlay_model* model; inlay_runner* runner;
          float samples[2], output[2], block[] = {{1, 2}};
          int64_t shape = 2;
          inlay_tensor input = {{sizeof samples, samples, &shape, 1, INLAY_DTYPE_FLOAT32}};
          inlay_runtime_create(NULL, &runtime, NULL);
          inlay_model_load_file(runtime, "sum.onnx", NULL, &model, NULL);
          inlay_runner_create(model, &runner, NULL);
          {start}
          for (int i = 0; i < 3; ++i) {{ {callback} }}
          printf("%g %g", output[0], output[1]);
        }}"""
    assert numbers_from("app.c", program, "cc") == [-3, -6]
