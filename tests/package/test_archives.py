"""The archives, with the snippets of docs/install.md."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.package.places import DIGITS, HERE
from tests.support.manual import ROOT, run, snippets

MODEL = DIGITS / "digits.onnx"
ANSWER = "digit 7, x 1.000 2.000"
CLASSIFY = ["run", MODEL, "--input", DIGITS / "seven.png", "--labels", DIGITS / "labels.txt", "--top", "1"]


def needed(binary):
    return set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", binary)))


def build_with_cmake(root, target, *options):
    Path("CMakeLists.txt").write_text(snippets("docs/install.md", "cmake")[0].replace("inlay::inlay", target))
    run("cmake", "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={root}", *options)
    run("cmake", "--build", "build")


@pytest.fixture(autouse=True)
def _client(_outside_the_checkout):
    shutil.copy(HERE / "client.c", "app.c")


@pytest.mark.parametrize("target", ["inlay::inlay", "inlay::static"])
def test_a_cmake_project_finds_it(linux, target):
    build_with_cmake(linux, target)
    assert run("build/app", MODEL).strip() == ANSWER
    assert ("libinlay.so.1" in needed("build/app")) == (target == "inlay::inlay")


def test_a_cmake_project_can_hold_the_sources_and_installs_none_of_them():
    text = snippets("docs/install.md", "cmake")[0]
    Path("CMakeLists.txt").write_text(text.replace("find_package(inlay REQUIRED)", f'add_subdirectory("{ROOT}" inlay)'))
    run("cmake", "-GNinja", "-B", "build")
    run("ninja", "-C", "build", "CMakeFiles/app.dir/app.c.o")
    assert "libinlay.so.1" in run("ninja", "-C", "build", "-t", "commands", "app")
    run("cmake", "--install", "build", "--prefix", "installed")
    assert not Path("installed").exists()


@pytest.mark.parametrize("package", ["inlay", "inlay-static"])
def test_pkg_config_finds_it(linux, package):
    line = snippets("docs/install.md", "sh")[-1].replace("--libs inlay", f"--libs {package}")
    run("bash", "-ec", line, env=os.environ | {"PKG_CONFIG_PATH": str(linux / "lib/pkgconfig")})
    paths = {"LD_LIBRARY_PATH": str(linux / "lib")} if package == "inlay" else {}
    assert run("./app", MODEL, env=paths).strip() == ANSWER


def test_the_cpp_headers_need_only_cpp17(linux):
    headers = "".join(f"#include <inlay/{file.name}>\n" for file in (linux / "include/inlay").glob("*.hpp"))
    Path("app.cpp").write_text(headers + "int main() { return inlay::Runtime().threads() < 1; }")
    run("c++", "-std=c++17", "app.cpp", f"-I{linux}/include", f"-L{linux}/lib", f"-Wl,-rpath,{linux}/lib", "-linlay")
    assert run("./a.out") == ""


def test_the_command_runs_with_nothing_but_the_c_library(linux):
    assert "seven" in run(linux / "bin/inlay", *CLASSIFY, env={})
    assert needed(linux / "bin/inlay") <= {"libinlay.so.1", "libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"}


def test_both_hold_the_drop_ins_the_bindings_and_the_notices(linux, windows):
    common = ["include/inlay/compat/tensorflow/c/c_api.h", "share/inlay/pascal/Inlay.pas", "share/doc/inlay/LICENSE"]
    common += ["share/inlay/csharp/Inlay.cs", "share/doc/inlay/third-party/rapidjson-dev.txt"]
    own = {
        linux: ["libtensorflow.so.2", "libtensorflow_framework.so.2", "libmxnet_predict.so"],
        windows: ["tensorflow.dll", "libmxnet.dll", "tensorflow.def", "../../inlay.def"],
    }
    for root, names in own.items():
        files = [root / name for name in common] + [root / "lib/inlay/compat" / name for name in names]
        assert [file for file in files if not file.is_file()] == []


@pytest.mark.parametrize("target", ["inlay::inlay", "inlay::static"])
def test_the_windows_archive_works_under_wine(windows, target):
    cross = ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix"]
    build_with_cmake(windows, target, "-DCMAKE_EXE_LINKER_FLAGS=-static", *cross)
    if target == "inlay::inlay":
        shutil.copy(windows / "bin/inlay.dll", "build")
        assert "seven" in run(ROOT / "tools/wine.sh", "64", windows / "bin/inlay.exe", *CLASSIFY)
    assert run(ROOT / "tools/wine.sh", "64", "build/app.exe", MODEL).strip() == ANSWER


def test_the_definition_file_makes_an_import_library_of_microsofts_kind(windows):
    run("lld-link-14", f"/def:{windows}/lib/inlay.def", "/machine:x64", "/out:inlay.lib")
    run("x86_64-w64-mingw32-gcc-posix", "app.c", f"-I{windows}/include", "inlay.lib", "-o", "app.exe")
    shutil.copy(windows / "bin/inlay.dll", ".")
    assert run(ROOT / "tools/wine.sh", "64", "app.exe", MODEL).strip() == ANSWER
