"""Checks that a built library, for Linux or Windows, is a good guest. Needs binutils.

The shared library shows what a host sees. The static library holds our own code without the compiler's runtime.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
HEADERS = [path for path in (TOOLS.parent / "include/inlay").glob("*.h") if path.name != "extension.h"]
SIZE_LIMIT = 6_000_000

# After our calling convention, or in a drop-in's header the first name before a parenthesis on an unindented line.
DECLARATION = re.compile(r"(?:\bINLAY_CALL\s+|^(?!typedef)\w[^;(){}#/]*[ *\n](?=[A-Z]{2}))(\w+)\s*\(", re.MULTILINE)

LINUX_LIBRARIES = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}

# Matched against whole names, without the decorations that plain_name() removes.
FORBIDDEN = {
    "reads the environment": r"(secure_|w)?getenv(_s)?|w?environ|GetEnvironment\w+",
    "uses the locale": r"w?setlocale|uselocale|localeconv|strto(d|f|ld)|atof|std::locale::.*",
    "registers a handler": r"(cxa_(thread_)?)?atexit|at_quick_exit|onexit|(pthread|register)_atfork"
    r"|sigaction|(sysv_)?signal|AddVectoredExceptionHandler|SetUnhandledExceptionFilter",
    "can end the process": r"(quick_)?[eE]xit|abort|assert_fail|w?assert|ExitProcess|TerminateProcess",
    "prints": r"(mingw_)?v?[fd]?w?printf(_chk)?|f?putw?(s|c|char)|fwrite|perror|stdout|stderr|acrt_iob_func"
    r"|std::w?c(out|err|log)|OutputDebugString[AW]|WriteConsole[AW]",
    "uses thread-local storage": r"tls_get_addr|emutls_get_address|pthread_key_create|[TF]lsAlloc",
}

# Matched against the names of sections that are not empty, and the first match counts.
SECTIONS = {
    r"\.(data\.rel\.ro|data\.rel\.local\.DW\.ref\.|data\$\.?LDFCM)": None,  # only the loader writes these
    r"\.(init_array|preinit_array|ctors|CRT)": "has a static initialiser",
    r"\.(fini_array|dtors)": "has a static destructor",
    r"\.(tdata|tbss|tls|data\$_*emutls)": "has thread-local storage",
    r"\.l?(data|bss)": "has mutable global data",
}

# All of AVX starts with v or k. tzcnt is absent: compilers use it for bsf, which is how older CPUs read it.
ABOVE_SSE2 = re.compile(
    r"[vk]\w+|addsubp.|h(add|sub)p.|lddqu|mov(d|sh|sl)dup|fisttp\w*"
    r"|pabs.|palignr|ph(add|sub)\w+|pmaddubsw|pmulhrsw|pshufb|psign."
    r"|p?blend\w+|dpp.|extractps|insertps|movntdqa|mpsadbw|packusdw|pcmp(eq|gt)q|p(extr|insr)[bdq]|phminposuw"
    r"|pm(ax|in)(sb|sd|ud|uw)|pmov[sz]x\w+|pmul(dq|ld)|ptest|round[ps][sd]|crc32.?|pcmp[ei]str."
    r"|popcnt|lzcnt|movbe|andn|bextr|bls(i|r|msk)|bzhi|mulx|pdep|pext|rorx|s(ar|hl|hr)x"
)
DISPATCHED = re.compile(r"inlay(::|\d)avx(2|512)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="libinlay.so or inlay.dll, or a drop-in library")
    parser.add_argument("static", type=Path, help="libinlay_static.a from the same build, or the drop-in's own code")
    parser.add_argument("--header", type=Path, action="append", help="by default Inlay's own")
    options = parser.parse_args()

    declared = {name for header in options.header or HEADERS for name in declared_functions(header)}
    is_dll = options.shared.suffix == ".dll"
    faults = [
        *(dll_faults if is_dll else elf_faults)(options.shared, declared),
        *section_faults(options.static),
        *symbol_faults(options.static),
        *instruction_faults(options.static),
    ]
    size = stripped_size(options.shared)
    if size >= SIZE_LIMIT:
        faults.append(f"is too large: the limit is {SIZE_LIMIT / 1e6:g} MB")
    for fault in faults:
        print(fault)
    print(f"{options.shared}: {len(declared)} functions, {size / 1e6:.2f} MB stripped, {len(faults)} faults")
    return 1 if faults else 0


def declared_functions(header: Path) -> set[str]:
    return set(DECLARATION.findall(header.read_text(encoding="utf-8")))


def output_of(*command: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment, check=True).stdout


# ---- The shared library ----------------------------------------------------------------------------------------------


def export_faults(exported: set[str], declared: set[str]) -> Iterator[str]:
    yield from (f"exports {name}, which the header does not declare" for name in sorted(exported - declared))
    yield from (f"does not export {name}" for name in sorted(declared - exported))


def elf_faults(library: Path, declared: set[str]) -> Iterator[str]:
    symbols = output_of("nm", "--dynamic", "--defined-only", "--portability", library)
    # A symbol version is listed as an absolute symbol, and after the name of each symbol that has it.
    exported = {name.partition("@")[0] for name, kind, *_ in map(str.split, symbols.splitlines()) if kind != "A"}
    yield from export_faults(exported, declared)
    for needed in re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", library)):
        if needed not in LINUX_LIBRARIES:
            yield f"imports {needed}, which is not part of the C library"


def dll_faults(library: Path, declared: set[str]) -> Iterator[str]:
    headers = output_of("objdump", "-p", library)
    names = headers.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
    yield from export_faults(set(re.findall(r"(\S+)$", names, re.MULTILINE)), declared)

    available = windows7_functions()
    for table in headers.split("\tDLL Name: ")[1:]:
        dll, _heading, *rows = table.partition("\n\n")[0].splitlines()
        for function in (row.split()[2] for row in rows):
            if function not in available.get(dll.lower(), ()):
                yield f"imports {function} from {dll}, which tools/windows7.txt does not list"

    for mark, feature in (("DYNAMIC_BASE", "ASLR"), ("NX_COMPAT", "DEP")):
        if mark not in headers:
            yield f"lacks {feature}"
    if "VS_VERSION_INFO".encode("utf-16-le") not in library.read_bytes():
        yield "lacks a version resource"


def windows7_functions() -> dict[str, set[str]]:
    text = re.sub(r"#.*", "", (TOOLS / "windows7.txt").read_text(encoding="utf-8"))
    return {dll: set(names.split()) for dll, names in re.findall(r"\[(.+)\]([^[]*)", text)}


def stripped_size(library: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder, library.name)
        output_of("strip", "-o", stripped, library)
        return stripped.stat().st_size


# ---- Our own objects -------------------------------------------------------------------------------------------------


def objdump(archive: Path, *options: str) -> Iterator[tuple[str, str]]:
    """Each object's name, and what objdump says of it."""
    _, *parts = re.split(r"^(\S+): +file format .*$", output_of("objdump", *options, archive), flags=re.MULTILINE)
    if not parts:
        sys.exit(f"{archive} holds no objects")
    return zip(parts[::2], parts[1::2], strict=True)


def section_faults(archive: Path) -> Iterator[str]:
    for member, text in objdump(archive, "--section-headers", "--wide"):
        for section, size in re.findall(r"^ *\d+ (\S+) +([0-9a-f]+)", text, re.MULTILINE):
            fault = next((fault for pattern, fault in SECTIONS.items() if re.match(pattern, section)), None)
            if fault and int(size, 16):
                yield f"{member} {fault}: {section}"


def symbol_faults(archive: Path) -> Iterator[str]:
    symbols = output_of("nm", "--demangle", "--print-file-name", archive)
    for member, kind, symbol in re.findall(r"([^:\n]+):[0-9a-f ]+ ([uU]) (.*)", symbols):
        if kind == "u":
            yield f"{member} has a GNU-unique symbol, which prevents unloading: {symbol}"
        else:
            name = plain_name(symbol)
            yield from (f"{member} {fault}: {name}" for fault, names in FORBIDDEN.items() if re.fullmatch(names, name))


def plain_name(symbol: str) -> str:
    return re.sub(r"^_*(imp_+)?|@\d+$", "", symbol)


def instruction_faults(archive: Path) -> Iterator[str]:
    """The danger is an inline function compiled with the AVX kernels: the linker may keep that copy for everyone."""
    for member, text in objdump(archive, "--disassemble", "--demangle", "--no-show-raw-insn", "--no-addresses"):
        _, *parts = re.split(r"^<(.*)>:$", text, flags=re.MULTILINE)
        for function, code in zip(parts[::2], parts[1::2], strict=True):
            if not DISPATCHED.search(function):
                used = set(re.findall(r"^\t(?:\{\w+\} )?(\w+)", code, re.MULTILINE))
                if newer := sorted(filter(ABOVE_SSE2.fullmatch, used)):
                    yield f"{member} needs more than SSE2 in {function}: {' '.join(newer)}"


if __name__ == "__main__":
    sys.exit(main())
