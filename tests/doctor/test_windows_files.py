"""Each rule on PE files, with Wine as the judge of what is loaded."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.doctor.workshop import HOST, PEERS, ROOT, Diagnosis, build, calling, giving, import_library, really

WINDOWS = ROOT / "build/wine/prefix64/drive_c/windows"


@pytest.fixture(scope="module")
def built_host(tmp_path_factory):
    return build(tmp_path_factory.mktemp("host") / "host.exe", HOST)


@pytest.fixture
def host(built_host):
    Path("app").mkdir()
    return Path(shutil.copy(built_host, "app"))


def plugin_using(*libraries):
    return build("plugins/plugin.dll", calling(), *libraries).resolve()


def test_windows_searches_the_hosts_folder_and_not_the_plugins(host):
    plugin = plugin_using(build("plugins/helper.dll", giving(1)))
    assert really(host, plugin) is None
    finding = Diagnosis(plugin, "--host", host).only("missing-library", "error", "helper.dll")
    assert "plugins/helper.dll" in finding["fix"]
    assert not Diagnosis(plugin, "--host", host, "--altered-search").findings
    assert really(host, plugin, path=["plugins"]) == "1"
    assert not Diagnosis(plugin, "--host", host, "--path", "plugins").findings

    winner = build("app/HELPER.DLL", giving(2))
    assert really(host, plugin, path=["plugins"]) == "2"
    found = Diagnosis(plugin, "--host", host, "--path", "plugins")
    assert found.path_of("helper.dll") == winner.resolve()
    found.only("shadowed-library", "warning", "HELPER.DLL")


def test_a_debug_build_deep_in_the_tree_is_named(host):
    debug = [import_library("vcruntime140d.dll", "guard"), import_library("ucrtbased.dll", "debug_heap")]
    source = calling("guard", "value") + calling("debug_heap", "other")
    plugin = plugin_using(build("app/cpu_extension.dll", source, "-nostdlib", "-Wl,-e,0", *debug))
    assert really(host, plugin) is None
    for _ in range(2):
        finding = Diagnosis(plugin, "--host", host).only("debug-runtime", "error", "cpu_extension.dll")
        assert finding["chain"][:3] == ["host.exe", "plugin.dll", "cpu_extension.dll"]
        # On the developer's machine it loads, and is no better for it.
        build("app/vcruntime140d.dll", giving(1, "guard"))
        build("app/ucrtbased.dll", giving(1, "debug_heap"))


def test_missing_functions_by_name_and_by_ordinal(host):
    build("app/helper.dll", giving(1, "other"))
    for export, shown in [("value", "'value'"), ("value @7 NONAME", "'#7'")]:
        plugin = plugin_using(import_library("helper.dll", export))
        assert really(host, plugin) is None
        assert shown in Diagnosis(plugin, "--host", host).only("missing-symbol", "error", "helper.dll")["message"]
    plugin = plugin_using(import_library("helper.dll", "value @1 NONAME"))
    assert (really(host, plugin), Diagnosis(plugin, "--host", host).findings) == ("1", [])


def test_forwarders_are_followed(host):
    Path("front.def").write_text("EXPORTS\nvalue = back.real\nunused = nowhere.unused")
    build("app/front.dll", "", "front.def")
    plugin = plugin_using(import_library("front.dll", "value"))
    assert really(host, plugin) is None
    assert Diagnosis(plugin, "--host", host).only("missing-library", "error", "back.dll")["chain"][-2] == "front.dll"
    build("app/back.dll", giving(3))
    Diagnosis(plugin, "--host", host).only("missing-symbol", "error", "back.dll")
    build("app/back.dll", giving(3, "real"))
    assert (really(host, plugin), Diagnosis(plugin, "--host", host).findings) == ("3", [])


def test_a_delayed_import_is_only_a_warning(host):
    Path("plugin.c").write_text(giving(4, "answer") + calling("value", "rarely") + giving(0, "__delayLoadHelper2"))
    Path("later.def").write_text("LIBRARY later.dll\nEXPORTS\nvalue")
    # GNU ld leaves the table of delayed imports out of the header.
    for command in (
        "lld-link-14 /machine:x64 /def:later.def /out:later.lib",
        "clang-14 --target=x86_64-pc-windows-msvc -c plugin.c",
        "lld-link-14 /dll /noentry /delayload:later.dll /export:answer /export:rarely plugin.o later.lib",
    ):
        subprocess.run(command.split(), check=True)
    assert really(host, Path("plugin.dll").resolve()) == "4"
    Diagnosis("plugin.dll", "--host", host).only("missing-library", "warning", "later.dll")


def test_another_architecture(host):
    plugin = plugin_using(build("right/helper.dll", giving(1)))
    narrow = build("app/helper.dll", giving(2), kind="pe32")
    assert (really(host, plugin), really(host, plugin, path=["right"])) == (None, "1")
    Diagnosis(plugin, "--host", host).only("wrong-architecture", "error", "helper.dll")
    assert not Diagnosis(plugin, "--host", host, "--path", "right").findings
    Diagnosis(narrow, "--host", host).only("wrong-architecture", "error", "helper.dll")


def test_the_systems_folder_comes_before_path_and_known_dlls_before_all(host):
    source = (
        "int GetFileVersionInfoSizeA(const char*, void*); int answer(void) { return GetFileVersionInfoSizeA(0, 0); }"
    )
    plugin = build("plugins/plugin.dll", source, "-lversion").resolve()
    build("path/version.dll", giving(9, "GetFileVersionInfoSizeA"))
    shutil.copy("path/version.dll", "app/kernel32.dll")
    assert really(host, plugin, path=["path"]) == "0"
    found = Diagnosis(plugin, "--host", host, "--path", "path", "--system", WINDOWS)
    assert [found.path_of(name).parent.name for name in ("version.dll", "kernel32.dll")] == ["system32", "system32"]
    assert not found.errors


def test_api_sets_and_redistributables(host):
    plugin = plugin_using(import_library("api-ms-win-core-processthreads-l1-1-0.dll", "value == GetCurrentProcessId"))
    assert really(host, plugin)
    assert not Diagnosis(plugin, "--host", host).findings
    plugin = plugin_using(import_library("MSVCP140.dll", "value"))
    assert "Redistributable" in Diagnosis(plugin).only("missing-library", "warning", "MSVCP140.dll")["fix"]
    Diagnosis(host, "--also", "absent").only("missing-library", "error", "absent")


def test_two_openmp_runtimes(host):
    intel, llvm = build("app/libiomp5md.dll", giving(1)), build("app/libomp.dll", giving(1, "other"))
    both = build("app/both.dll", calling() + calling("other", "second"), intel, llvm)
    Diagnosis(both).only("duplicate-openmp", "error", "libomp.dll")


@pytest.mark.parametrize("package", ["numpy", "onnxruntime", "openvino"])
def test_no_false_alarm_on_windows_wheels(package):
    folder = PEERS / "windows-wheels" / package
    files = [path for path in folder.rglob("*") if path.suffix in (".dll", ".pyd")]
    assert len(files) > 1
    assert [(path.name, error["message"]) for path in files for error in Diagnosis(path).errors] == []


def test_openvinos_plugin_is_a_lazy_part():
    for library in (PEERS / "windows-wheels/openvino/libs").glob("*.dll"):
        if "intel_cpu" not in library.name:
            shutil.copy(library, ".") if library.name == "openvino.dll" else Path(library.name).symlink_to(library)
    (error,) = Diagnosis("openvino.dll").errors
    assert (error["rule"], error["file"]) == ("missing-lazy-part", "openvino_intel_cpu_plugin.dll")
