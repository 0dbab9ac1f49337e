"""A plug-in that embeds Inlay runs old IR, and extensions that share neither compiler, library nor heap with it."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from tests.hosts.runner import IS_WINDOWS, ROOT, expect
from tests.hosts.samples import Sample, values

FACE_DETECTOR = ROOT.parent / "shared/corpus/openvino/face-detection-adas-0001-v3"
ENDING = ".dll" if IS_WINDOWS else ".so"
X = values(2, 3, 8)
PORT = '<port id="{}"><dim>2</dim><dim>3</dim><dim>8</dim></port>'


def clang(source, output, *options):
    command = ["clang++-14", "-shared", "-O0", f"-I{ROOT / 'include'}", source, "-o", output, *options]
    if IS_WINDOWS:
        gcc = subprocess.check_output(["x86_64-w64-mingw32-g++-posix", "-print-file-name=include"], text=True).strip()
        headers = [f"-isystem{gcc}/c++{part}" for part in ("", "/x86_64-w64-mingw32")]
        command += ["--target=x86_64-w64-mingw32", "-fuse-ld=lld-14", "-nostdinc++", *headers, f"-L{gcc}/.."]
        command += ["-D_GLIBCXX_DEBUG", "-static", "-pthread"]
    else:
        # Linked in and hidden, so that the library's own allocations come from the private heap too.
        command += ["-fPIC", "-stdlib=libc++", "-static-libstdc++", "-Wl,--exclude-libs,ALL", "-Wl,-Bsymbolic"]
    subprocess.run(command, check=True)
    return output


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    built = clang(ROOT / "tests/hosts/plugin/foreign_extension.cpp", tmp_path_factory.mktemp("foreign") / f"f{ENDING}")
    assert (b"__gnu_debug" if IS_WINDOWS else b"St3__1") in built.read_bytes()
    return built


def old_ir(host, attributes='weights="1,-2,0.5"'):
    xml = f"""<net name="sums" version="5" batch="1"><layers>
      <layer id="0" name="x" type="Input" precision="FP32"><output>{PORT.format(0)}</output></layer>
      <layer id="1" name="y" type="WeightedSums" precision="FP32"><data {attributes}/>
        <input>{PORT.format(0)}</input><output>{PORT.format(1)}</output></layer>
      </layers><edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges></net>"""
    (host.folder / "sums.bin").write_bytes(b"")
    answer = np.cumsum(X * np.resize([1, -2, 0.5], 8), axis=-1)
    return Sample(xml.encode(), [(X, answer)]).save(host.folder, "sums", "sums.xml")


def through(host, extension, program="run", *arguments, **attributes):
    shutil.copy(extension, host.folder / f"extension{ENDING}")
    # Wine itself would report a missing DLL.
    variables = {"ENGINE_EXTENSION": f"extension{ENDING}", "WINEDEBUG": "-all"}
    return host(program, *arguments, sample=old_ir(host, **attributes), plugin="static", variables=variables)


def test_a_foreign_extension_computes_on_our_threads_and_unloads_with_the_runtime(host, foreign):
    expect(through(host, foreign, "unload", "released"), right="yes", unmapped="yes", threads_left=0, libraries_left=0)


def test_a_host_exits_with_an_extension_still_loaded(host, foreign):
    expect(through(host, foreign, "unload", "live"), right="yes")


def test_an_exception_inside_a_foreign_extension_comes_out_as_a_message(host, foreign):
    assert "'y' (WeightedSums): the foreign extension needs weights" in through(host, foreign, attributes="")["error"]


def test_an_unknown_layer_points_to_extensions(host):
    error = host("run", sample=old_ir(host), plugin="static")["error"]
    assert "'WeightedSums'" in error
    assert "extension" in error


def test_an_extension_for_another_processor_is_refused(host, foreign, tmp_path):
    data = bytearray(foreign.read_bytes())
    machine = int.from_bytes(data[60:64], "little") + 4 if IS_WINDOWS else 18
    data[machine : machine + 2] = (0x14C if IS_WINDOWS else 3).to_bytes(2, "little")
    (tmp_path / "narrow").write_bytes(data)
    assert "built for 32-bit x86" in through(host, tmp_path / "narrow")["error"]


def built_from(folder, name, code, *options):
    (folder / f"{name}.cpp").write_text(f'#include <inlay/extension.h>\nextern "C" {{ {code} }}')
    return clang(folder / f"{name}.cpp", folder / f"{name}{ENDING}", *options)


ENTRY = "INLAY_EXTENSION_EXPORT const inlay_extension* INLAY_CALL inlay_extension_entry(uint32_t)"


@pytest.mark.parametrize(
    ("code", "phrase"),
    [
        (
            f"{ENTRY} {{ static const inlay_extension table = {{99}}; return &table; }}",
            "version 99 of the extension ABI",
        ),
        (f"{ENTRY} {{ return nullptr; }}", "declines"),
        ("INLAY_EXTENSION_EXPORT void other() {}", "does not export inlay_extension_entry"),
        ("INLAY_EXTENSION_EXPORT void CreateExtension() {}", "cpu_extension are built into Inlay"),
    ],
)
def test_a_library_that_is_no_extension_of_ours_is_refused(host, tmp_path, code, phrase):
    error = through(host, built_from(tmp_path, "odd", code))["error"]
    assert error.startswith(f"extension{ENDING}: ")
    assert phrase in error


def test_a_missing_dependency_is_named(host, tmp_path):
    needed = built_from(tmp_path, "needed", "INLAY_EXTENSION_EXPORT inlay_extension* table() { return nullptr; }")
    extension = built_from(tmp_path, "needy", f"inlay_extension* table(); {ENTRY} {{ return table(); }}", needed)
    needed.unlink()
    assert f"needed{ENDING}, but the loader finds no such file. (missing-library: " in through(host, extension)["error"]


@pytest.mark.skipif(not FACE_DETECTOR.exists(), reason="there is no ../shared/corpus")
def test_a_face_detector_runs_from_its_old_ir(host):
    case = json.loads((FACE_DETECTOR / "case.json").read_text())
    [x], [expected] = (np.load(FACE_DETECTOR / name).values() for name in ("inputs.npz", "expected.npz"))
    shutil.copy((FACE_DETECTOR / case["model"]).with_suffix(".bin"), host.folder / "face.bin")
    sample = Sample((FACE_DETECTOR / case["model"]).read_bytes(), [(x, expected)]).save(host.folder, "face", "face.xml")
    host("output", "faces.raw", sample=sample, plugin="static")

    def faces(output):
        rows = output.reshape(-1, 7)
        return rows[(np.cumsum(rows[:, 0] < 0) == 0) & (rows[:, 2] > case["min_confidence"])]

    assert len(faces(expected)) > 0
    found = faces(np.fromfile(host.folder / "faces.raw", np.float32))
    np.testing.assert_allclose(found, faces(expected), rtol=0, atol=case["tolerance"])
