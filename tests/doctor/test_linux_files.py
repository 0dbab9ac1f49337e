"""Each rule on ELF files, with ld.so as the judge of what is loaded."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.harness import inlay
from tests.doctor.workshop import HOST, Diagnosis, build, calling, giving, really

MAIN = '#include <stdio.h>\nint answer(void); int main() { printf("%d", answer()); }'


def program(*options):
    return build("app/program", MAIN, "-Wl,--allow-shlib-undefined", *options)


def test_a_missing_library_comes_with_its_chain():
    deep = build("gone/libdeep.so", giving(1))
    app = program(build("app/libmiddle.so", calling(), deep), "-Wl,-rpath,$ORIGIN")
    assert really(app) is None
    assert Diagnosis(app).only("missing-library", "error", "libdeep.so")["chain"] == [
        "program",
        "libmiddle.so",
        "libdeep.so",
    ]
    assert really(app, path=["gone"]) == "1"
    assert not Diagnosis(app, "--path", "gone").findings
    printed = inlay("doctor", app, env=os.environ | {"LD_LIBRARY_PATH": "gone"})
    assert "\n    libdeep.so => gone/libdeep.so (LD_LIBRARY_PATH)\n" in printed


@pytest.mark.parametrize(("tags", "winner"), [("--disable-new-dtags", 1), ("--enable-new-dtags", 2)])
def test_rpath_comes_before_the_variable_and_runpath_after(tags, winner):
    copies = {number: build(f"{number}/libanswer.so", giving(number, "answer")) for number in (1, 2)}
    app = program(copies[1], f"-Wl,{tags},-rpath,${{ORIGIN}}/../1")
    assert really(app, path=["2"]) == str(winner)
    found = Diagnosis(app, "--path", "2")
    assert found.path_of("libanswer.so") == copies[winner].resolve()
    assert f"{3 - winner}/libanswer.so" in found.only("shadowed-library", "warning", "libanswer.so")["message"]
    shutil.copy(copies[1], copies[2])
    assert not Diagnosis(app, "--path", "2").findings


@pytest.mark.parametrize("tags", ["--disable-new-dtags", "--enable-new-dtags"])
def test_only_rpath_is_inherited_and_origin_follows_the_programs_link(tags):
    middle = build("app/lib/libmiddle.so", calling(), build("app/lib/libdeep.so", giving(1)))
    Path("link").symlink_to(program(middle, f"-Wl,{tags},-rpath,$ORIGIN/lib"))
    assert (really("link") is None) == bool(Diagnosis("link").errors) == (tags == "--enable-new-dtags")


def test_the_hosts_copy_wins_over_the_plugins():
    theirs, ours = build("host/libz9.so", giving(1)), build("plugin/libz9.so", giving(22))
    host = build("host/host", HOST, "-Wl,--no-as-needed,-rpath,$ORIGIN", theirs)
    plugin = build("plugin/libplugin.so", calling(), ours, "-Wl,-rpath,$ORIGIN").resolve()
    assert really(host, plugin) == "1"
    assert (
        Diagnosis(plugin, "--host", host)
        .only("shadowed-library", "warning", "libz9.so")["file"]
        .endswith("host/libz9.so")
    )


def test_a_missing_symbol_and_a_missing_version():
    def with_version(version, source):
        Path("map").write_text(f"{version} {{ global: *; }};")
        return build("app/libanswer.so", source, "-Wl,--version-script=map")

    app = program(with_version("V2", giving(1, "answer")), "-Wl,-rpath,$ORIGIN")
    assert (really(app), Diagnosis(app).findings) == ("1", [])
    for version, source, phrase in [("V1", giving(1, "answer"), "version 'V2'"), ("V2", giving(1), "'answer@V2'")]:
        with_version(version, source)
        assert really(app) is None
        (finding,) = Diagnosis(app).errors
        assert finding["rule"] == "missing-symbol"
        assert phrase in finding["message"]


def test_a_plugin_may_take_symbols_from_its_host():
    plugin = build("libplugin.so", calling()).resolve()
    Diagnosis(plugin).only("missing-symbol", "warning", "libplugin.so")
    generous, mean = build("generous", HOST + giving(5), "-rdynamic"), build("mean", HOST)
    assert (really(generous, plugin), really(mean, plugin)) == ("5", None)
    assert not Diagnosis(plugin, "--host", generous).findings
    Diagnosis(plugin, "--host", mean).only("missing-symbol", "error", "libplugin.so")


def test_another_architecture_is_passed_over_but_damage_is_not():
    good = build("good/libanswer.so", giving(1, "answer"))
    app = program(good)
    other = build("other/libanswer.so", giving(2, "answer"), "-m32", "-nostdlib")
    assert (really(app, path=["other", "good"]), really(app, path=["other"])) == ("1", None)
    assert not Diagnosis(app, "--path", "other", "--path", "good").findings
    assert "32-bit x86" in Diagnosis(app, "--path", "other").only("wrong-architecture", "error", other.name)["message"]
    Diagnosis(other, "--host", app).only("wrong-architecture", "error", other.name)
    other.write_bytes(good.read_bytes()[:5000])
    assert really(app, path=["other", "good"]) is None
    Diagnosis(app, "--path", "other", "--path", "good").only("unreadable-library", "error", other.name)


def test_two_openmp_runtimes():
    runtimes = [build(f"app/{name}", giving(1)) for name in ("libiomp5.so", "libomp.so.5", "libgomp-a34b3233.so.1")]
    for second, severity in [(runtimes[1], "error"), (runtimes[2], "warning")]:
        app = build("app/libboth.so", calling(), "-Wl,--no-as-needed,-rpath,$ORIGIN", runtimes[0], second)
        Diagnosis(app).only("duplicate-openmp", severity, second.name)


def test_a_cycle_of_200_libraries():
    template = build("lib000.so", calling(), "-Wl,--no-as-needed,-rpath,$ORIGIN", build("libXXX.so", giving(1)))
    content = template.read_bytes()
    for number in range(200):
        renamed = content.replace(b"lib000", b"lib%03d" % number).replace(b"libXXX", b"lib%03d" % ((number + 1) % 200))
        Path(f"lib{number:03}.so").write_bytes(renamed)
    found = Diagnosis(template, "--also", "libXXX.so")
    assert len({one["path"] for one in found.dependencies if re.fullmatch(r"lib\d+.so", one["name"])}) == 200
    assert not found.findings


def test_agrees_with_ldd_on_the_systems_programs():
    programs = [path for path in Path("/usr/bin").iterdir() if not path.is_symlink() and path.is_file()]
    checked = 0
    for path in programs:
        with path.open("rb") as file:
            if file.read(5) != b"\x7fELF\2":
                continue
        listing = subprocess.run(["ldd", path], capture_output=True, text=True, check=False).stdout
        found = Diagnosis(path)
        expected = {os.path.realpath(name) for name in re.findall(r"(/\S+) \(0x", listing)}
        assert {os.path.realpath(one["path"]) for one in found.dependencies[1:] if one["path"]} == expected, path
        assert {one["file"] for one in found.errors} == set(re.findall(r"(\S+) => not found", listing)), path
        checked += 1
    assert checked > 100


def test_openvinos_plugin_is_a_lazy_part():
    (libs,) = Path(sys.prefix).glob("lib/*/site-packages/openvino/libs")
    (core,) = libs.glob("libopenvino.so*")
    assert not Diagnosis(core).findings
    for library in libs.iterdir():
        if "intel_cpu" not in library.name:
            shutil.copy(library, ".") if library == core else Path(library.name).symlink_to(library)
    Diagnosis(core.name).only("missing-lazy-part", "error", "libopenvino_intel_cpu_plugin.so")
