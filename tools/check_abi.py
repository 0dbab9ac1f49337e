"""Checks that the C headers still declare all that tools/abi.txt records, so that the ABI only grows.

The record has each function's and callback's types, each constant's value, and each field's type and offset on x86-64.
tools/check_binaries.py checks that the library exports what the headers declare.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAY_CHANGE = re.compile(r"INLAY_(API|CALL|\w*ABI_VERSION|\w*EXPORT)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headers", type=Path, default=ROOT / "include/inlay")
    parser.add_argument("--record", type=Path, default=ROOT / "tools/abi.txt")
    parser.add_argument("--add", action="store_true", help="append what is new to the record")
    options = parser.parse_args()

    declared, recorded = facts(sorted(options.headers.glob("*.h"))), options.record.read_text().splitlines()
    new = [fact for fact in declared if fact not in recorded]
    faults = [f"no longer declared: {fact}" for fact in recorded if fact not in declared]
    if options.add and not faults:
        options.record.write_text("".join(f"{fact}\n" for fact in recorded + new))
    else:
        faults += [f"not recorded yet (run tools/check_abi.py --add): {fact}" for fact in new]
    print(*faults, f"Checked {len(declared)} facts of the ABI: {len(faults)} faults", sep="\n")
    return 1 if faults else 0


def facts(headers: list[Path]) -> list[str]:
    text = re.sub(r"/\*.*?\*/", "", "\n".join(header.read_text() for header in headers), flags=re.S)
    constants = [name for name in re.findall(r"^#define (\w+)[ \t]+\S", text, re.M) if not MAY_CHANGE.fullmatch(name)]
    text = " ".join(re.sub(r"^#.*", "", text, flags=re.M).split())
    numbers = {f"{name} =": name for name in constants}
    for struct, body in re.findall(r"struct (\w+) \{(.*?)\}", text):
        for kind, field, length in re.findall(r"\s*(.+?)\s*(\w+)(\[\w+\])?;", body):
            numbers[f"{struct}.{field}: {kind}{length} at"] = f"offsetof({struct}, {field})"
        if "struct_size" not in body:
            numbers[f"{struct}, which cannot grow, has the size"] = f"sizeof({struct})"
    routines = re.findall(r"INLAY_API ([^;]+?) INLAY_CALL (\w+)\(([^;]*)\);", text)
    routines += re.findall(r"typedef ([^;(]+?) ?\(INLAY_CALL ?\* ?(\w+)\)\(([^;]*)\);", text)
    signatures = [f"{name}({without_names(parameters)}): {result}" for result, name, parameters in routines]
    return signatures + [
        f"{label} {value}" for label, value in zip(numbers, evaluate(headers, [*numbers.values()]), strict=True)
    ]


def without_names(parameters: str) -> str:
    return ", ".join(re.sub(r"(?<=[ *])\w+$", "", parameter.strip()).strip() for parameter in parameters.split(","))


def evaluate(headers: list[Path], expressions: list[str]) -> list[str]:
    lines = ["#include <stddef.h>", "#include <stdio.h>", *(f'#include "{header.resolve()}"' for header in headers)]
    lines += ["int main(void) {", *(f'printf("%lld\\n", (long long)({each}));' for each in expressions), "}"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "facts")
        command = [os.environ.get("CC", "cc"), "-x", "c", "-", "-o", str(program)]
        subprocess.run(command, input="\n".join(lines), text=True, check=True)
        return subprocess.check_output([program], text=True).split()


if __name__ == "__main__":
    sys.exit(main())
