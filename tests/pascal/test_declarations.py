"""InlayApi.pas against the C headers. A failure shows the declarations to add."""

import re
from pathlib import Path

from tests.pascal.header import RENAMED, escaped, read_api
from tests.pascal.toolchain import BINDING, ROOT, launch, output_of

HEADERS = sorted((ROOT / "include" / "inlay").glob("*.h"))
HEADER_TEXT = "\n".join(header.read_text() for header in HEADERS)
API = read_api(HEADER_TEXT)
UNIT = " ".join(re.sub(r"//.*|\{[^}]*\}", "", (BINDING / "InlayApi.pas").read_text()).split())


def test_the_unit_declares_every_function_and_type_as_c_does():
    missing = [declaration for declaration in API.declarations if f" {declaration}" not in UNIT]
    assert not missing, "InlayApi.pas lacks:\n" + "\n".join(missing)
    assert UNIT.count(" external ") == len(API.functions) == len(re.findall(r"^INLAY_API ", HEADER_TEXT, re.M))


def test_sizes_offsets_and_constants_are_those_of_c(toolchain):
    facts = [(name, name, RENAMED.get(name, name)) for name in API.constants]
    for record, fields in API.records.items():
        facts.append((f"size of {record}", f"sizeof({record})", f"SizeOf({record})"))
        for field in fields:
            member = f"P{record}(nil)^.{escaped(field)}"
            facts.append((f"offset of {record}.{field}", f"offsetof({record}, {field})", f"Address({member})"))
            facts.append((f"size of {record}.{field}", f"sizeof((({record}*)0)->{field})", f"SizeOf({member})"))

    c = [f"#include <{name}>" for name in ("stddef.h", "stdio.h", *(f"inlay/{header.name}" for header in HEADERS))]
    c += ["int main(void) {", *(f'printf("{label} %.0f\\n", (double)({value}));' for label, value, _ in facts), "}"]
    Path("layout_in_c.c").write_text("\n".join(c))
    pascal = ["program Layout; {$MODE DELPHI} uses InlayApi;"]
    pascal += ["function Address(var Field): NativeUInt; begin Result := NativeUInt(@Field) end; begin"]
    pascal += [*(f"WriteLn('{label} ', {value});" for label, _, value in facts), "end."]
    Path("Layout.dpr").write_text("\n".join(pascal))

    _, expected, _ = launch(toolchain.c(Path("layout_in_c.c")))
    assert len(expected.splitlines()) == len(facts) > 100
    assert output_of(toolchain.pascal(Path("Layout.dpr"))).splitlines() == expected.splitlines()


def test_the_classes_reach_every_function_and_constant_of_inlay_h():
    api = read_api((ROOT / "include" / "inlay" / "inlay.h").read_text())
    used = set(re.findall(r"\w+", (BINDING / "Inlay.pas").read_text()))
    unused = {*api.functions, *api.constants} - used
    only_of_solvers = {"INLAY_ERROR_NOT_CONVERGED", "INLAY_ERROR_BREAKDOWN", "INLAY_ERROR_DEVICE"}
    assert unused == {"inlay_abi_version", "INLAY_ABI_VERSION", "INLAY_OK", "INLAY_ERROR_INTERNAL", *only_of_solvers}
