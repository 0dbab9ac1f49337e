"""Help, wrong usage and exit statuses."""

import os
import re
import shlex

import pytest
from harness import DIGITS, ROOT, assert_refused, inlay, posix_only

MODEL = DIGITS / "digits.onnx"


def test_version():
    assert re.fullmatch(r"inlay \d+\.\d+\.\d+\n", inlay("--version"))


@pytest.mark.parametrize("command", ["run", "inspect", "bench", "solve", "doctor"])
def test_help_names_each_command_and_the_manual_each_flag(command):
    assert re.search(f"^  {command} +\\w", inlay("--help"), re.MULTILINE)
    printed = inlay(command, "--help")
    assert f"Usage: inlay {command} [OPTIONS] " in printed
    assert f"Examples:\n  inlay {command} " in printed
    manual = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    assert set(re.findall(r"--[a-z0-9-]+", printed)) <= set(re.findall(r"--[a-z0-9-]+", manual))


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("", "the commands are run, inspect, bench"),
        ("walk m", "unexpected 'walk'"),
        ("run", "MODEL is required"),
        ("run m extra", "unexpected 'extra'"),
        ("run m --input a.npy b.npy", "unexpected 'b.npy'"),
        ("run m --fast", "unexpected '--fast' (see 'inlay run --help')"),
        ("run m --threads", "--threads: 1 required value missing"),
        ("run m --threads 0", "--threads: expected a whole number from 1 to 256"),
        ("run m --threads 1 --threads 2", "--threads"),
        ("run m --isa mmx", "sse2, avx2, avx512, neon"),
        ("run m --memory-limit 5parsecs", "512M"),
        ("run m --memory-limit 99999999999T", "512M"),
        ("run m --save out.txt", ".npz or .npy"),
        ("run m --save ''", "empty"),
        ("run m --top -1", "--top"),
        ("run m --resize 0x5", "320x240"),
        ("run m --scale 1/0", "1/255"),
        ("run m --mean nan", "--mean"),
        ("run m --layout cwh", "nchw"),
        ("inspect m --json --dot", "--dot"),
        ("bench m --shape x=1xbatch", "1x3x224x224"),
        ("bench m --runs 1 --seconds 1", "--seconds"),
        ("bench m --seconds inf", "--seconds"),
        ("solve", "MATRIX is required"),
        ("solve m --method lu", "cg, bicgstab, gmres"),
        ("solve m --tol 0", "1e-8"),
        ("solve m --device cuda", "cpu, opencl"),
    ],
)
def test_wrong_usage_exits_with_2(line, phrase):
    assert_refused(shlex.split(line), phrase, status=2)


def test_giving_an_input_twice_is_wrong_usage():
    picture = ["--input", DIGITS / "seven.png"]
    assert_refused(["run", MODEL, *picture, *picture], "'image' twice", status=2)
    assert_refused(["bench", MODEL, *picture, "--shape", "1x1x8x8"], "already gives", status=2)


@posix_only
@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["inspect", MODEL], ["bench", MODEL, "--runs", 1], ["run", MODEL, "--input", DIGITS / "seven.png"]],
)
def test_a_failed_write_to_stdout_is_a_failure(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed_pipe:
        assert_refused(arguments, "cannot write to standard output", stdout=closed_pipe)
