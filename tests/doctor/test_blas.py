"""Real MKL and OpenBLAS, for the system that INLAY_BUILD is for."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from onnx import helper

from tests.cli.harness import (
    DIGITS,
    IS_WINDOWS,
    assert_refused,
    floats,
    inlay,
    inlay_json,
    launch,
    posix_only,
    reference,
    run_and_load,
    text,
    value,
    write_model,
)
from tests.doctor.workshop import PEERS, Diagnosis, build, really

MKL = PEERS / ("mkl-windows/Library/bin" if IS_WINDOWS else "mkl/lib")
RT = "mkl_rt.2.dll" if IS_WINDOWS else "libmkl_rt.so.3"
OPENMP = ["libiomp5md.dll", "libomp.dll"] if IS_WINDOWS else ["libiomp5.so"]
STEMS = ["core", "intel_thread", "def", "avx2", "avx512", "sequential", *([] if IS_WINDOWS else ["intel_lp64"])]
PARTS = [*(RT.replace("rt", stem) for stem in STEMS), *OPENMP]
OPENBLAS = Path("/usr/lib/x86_64-linux-gnu/openblas-pthread/libopenblas.so.0")

CLIENT = """
#include <stdio.h>
#ifdef _WIN32
#include <windows.h>
#define FIND(path, name) (SetErrorMode(3), GetProcAddress(LoadLibraryA(path), name))
#else
#include <dlfcn.h>
#define FIND(path, name) dlsym(dlopen(path, RTLD_NOW), name)
#endif
float a[256 * 256] = {3}, c[256 * 256];
int main(int argc, char** argv) {
  typedef void Product(int, int, int, int, int, int, float, float*, int, float*, int, float, float*, int);
  ((Product*)FIND(argv[1], "cblas_sgemm"))(101, 111, 111, 256, 256, 256, 1, a, 256, a, 256, 0, c, 256);
  printf("%g", c[0]);
}
"""


def install(without=None, folder="mkl"):
    """Hard links, since a symbolic one would lead MKL back to the whole installation."""
    Path(folder).mkdir()
    for name in {RT, *PARTS, RT.replace("rt", "vml_def")} - {without}:
        try:
            os.link((MKL / name).resolve(), Path(folder, name))
        except OSError:
            shutil.copy(MKL / name, folder)
    return Path(folder, RT).resolve()


def product_model():
    np.savez("in.npz", x=floats(70, 96))
    nodes = [helper.make_node("Gemm", ["x", "w", "b"], ["g"], transB=1), helper.make_node("Tanh", ["g"], ["y"])]
    weights = {"w": floats(80, 96, seed=1) / 10, "b": floats(80, seed=2)}
    return write_model(nodes, [value("x", [70, 96])], [value("y")], weights)


def resnet50():
    nodes, weights = [], {}

    def add(op, *inputs, **attributes):
        nodes.append(helper.make_node(op, inputs, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def weight(*shape):
        weights[name := f"w{len(weights)}"] = floats(*shape, seed=len(weights)) / np.float32(np.prod(shape[1:]) ** 0.5)
        return name

    def conv(x, before, after, size, stride=1):
        return add(
            "Conv", x, weight(after, before, size, size), weight(after), strides=[stride] * 2, pads=[size // 2] * 4
        )

    x, channels = (
        add("MaxPool", add("Relu", conv("x", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
        64,
    )
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            inner = add("Relu", conv(add("Relu", conv(x, channels, width, 1)), width, width, 3, stride))
            shortcut = conv(x, channels, 4 * width, 1, stride) if block == 0 else x
            x, channels = add("Relu", add("Add", conv(inner, width, 4 * width, 1), shortcut)), 4 * width
    last = add("Gemm", add("Flatten", add("GlobalAveragePool", x)), weight(1000, 2048), weight(1000), transB=1)
    return write_model(nodes, [value("x", [1, 3, 224, 224])], [value(last)], weights)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return build(tmp_path_factory.mktemp("client") / ("client.exe" if IS_WINDOWS else "client"), CLIENT)


@pytest.mark.parametrize("part", [None, *PARTS])
def test_whenever_a_client_dies_the_missing_part_is_named_and_inlay_lives(client, part):
    library, model = install(part), product_model()
    survives = really(client, library, path=["mkl"]) == "9"
    found = Diagnosis(library, "--host", client, "--path", "mkl")
    assert survives or part in [error["file"] for error in found.errors]
    assert part is not None or (survives and not found.errors)
    assert survives is False or part not in PARTS[:2]
    command = ["run", model, "--inputs", "in.npz", "--blas", library]
    if found.errors:
        assert_refused(command, part, "missing-")
    else:
        inlay(*command)


def test_parts_from_two_installations(client):
    core = RT.replace("rt", "core")
    library = install(core)
    content = (MKL / core).read_bytes()
    at = content.rindex(b"\xbd\x04\xef\xfe") + 10 if IS_WINDOWS else content.rindex(b"C++ Compiler 20") + 16
    Path("anaconda").mkdir()
    Path("anaconda", core).write_bytes(content[:at] + bytes([content[at] - 1]) + content[at + 1 :])
    error = Diagnosis(library, "--path", "mkl", "--path", "anaconda").errors[0]
    assert error["chain"] == [RT, core]
    assert (error["rule"], Path(error["file"]).parent.name) == ("mixed-versions", "anaconda")


@pytest.mark.parametrize("library", [MKL / RT, pytest.param(OPENBLAS, marks=posix_only)], ids=["mkl", "openblas"])
def test_resnet50_matches_the_built_in_kernels(library):
    model, feeds = resnet50(), {"x": floats(1, 3, 224, 224)}
    np.savez("in.npz", **feeds)
    (got,), (built_in,) = (
        run_and_load(model, "--inputs", "in.npz", *more).values() for more in (["--blas", library], [])
    )
    for expected in (built_in, *reference(model, feeds).values()):
        np.testing.assert_allclose(got, expected, atol=1e-4 * abs(expected).max())
    profile = inlay_json("bench", model, "--blas", library, "--runs", 1, "--profile")["profile"]
    assert sum(step["op_type"] == "BlasProduct" for step in profile["steps"]) == 34


@posix_only
def test_the_environment_cannot_send_mkl_to_a_missing_layer():
    variables = os.environ | {"MKL_THREADING_LAYER": "GNU", "MKL_INTERFACE_LAYER": "ILP64"}
    assert inlay("run", product_model(), "--inputs", "in.npz", "--blas", install(), env=variables)


@posix_only
def test_wide_integers_and_other_libraries_are_refused():
    command = ["run", DIGITS / "digits.onnx", "--input", DIGITS / "seven.png", "--blas"]
    assert_refused([*command, MKL / RT], "64-bit integers", env=os.environ | {"MKL_INTERFACE_LAYER": "ILP64"})
    assert_refused([*command, next(Path(np.__file__).parents[1].glob("numpy.libs/*openblas64*"))], "64-bit integers")
    assert_refused([*command, build("libother.so", "int other;")], "libother.so: it is not a BLAS library")
    assert "no such file" in text(launch(*command, "absent.so").stderr)
