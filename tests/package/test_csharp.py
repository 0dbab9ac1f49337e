"""The archive's C# sources, under Mono."""

import os

from onnx import parser, save

from tests.package.places import DIGITS, HERE
from tests.support.manual import run


def compile_and_run(linux, source, *arguments):
    run("mcs", "-warnaserror", "-out:app.exe", source, *(linux / "share/inlay/csharp").glob("*.cs"))
    return run(
        "mono", "app.exe", *arguments, env=os.environ | {"LD_LIBRARY_PATH": str(linux / "lib"), "LC_ALL": "C.UTF-8"}
    )


def test_the_example_reads_its_digit(linux):
    assert (
        compile_and_run(linux, linux / "share/inlay/csharp/examples/Digits.cs", DIGITS / "digits.onnx") == "It is a 7\n"
    )


def test_state_errors_and_lifetimes(linux):
    text = """<ir_version: 8, opset_import: ["": 13]>
        sums (int64[n, 2] x, int64[2] state) => (int64[2] total, bool[2] large) {
            axes = Constant<value_ints = [0]>()
            sum = ReduceSum<keepdims = 0>(x, axes)
            total = Add(sum, state)
            limit = Constant<value_int = 10>()
            large = Greater(total, limit)
        }"""
    save(parser.parse_model(text), "模型.onnx")
    assert compile_and_run(linux, HERE / "Scenarios.cs").splitlines() == [
        "x Int64 -1,2; state Int64 2",
        "4,6 of shape 2",
        "18,12 True,True",
        "File",
        "InvalidModel",
        "InvalidInput",
        "ArgumentException",
        "Cancelled",
        "32,18",
        "ObjectDisposedException",
    ]
