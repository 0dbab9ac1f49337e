"""Runs clang-tidy on the given files, in parallel, once each however many times the build compiles them.

Files that the build compiles together are checked together, which saves parsing their headers again for each.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

Command = dict[str, str]

# These steer GCC's warnings and code generation, and clang refuses those that it does not know.
COMPILER_SPECIFIC_PREFIXES = ("-W", "-f", "--param=", "-mtune")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with compile_commands.json")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()

    commands = one_command_per_file(json.loads((options.build / "compile_commands.json").read_text()))
    unity_files = unity_file_of_each_source(commands)
    units = dict.fromkeys(unity_files.get(file.resolve(), file) for file in options.files)
    failed = 0
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(options.jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(commands))
        for findings in pool.map(partial(tidy, database), units):
            if findings is not None:
                failed += 1
                print(findings, flush=True)
    print(f"Ran clang-tidy on {len(options.files)} files: {failed} with findings")
    return 1 if failed else 0


def one_command_per_file(commands: list[Command]) -> list[Command]:
    by_file: dict[str, list[Command]] = defaultdict(list)
    for command in commands:
        by_file[command["file"]].append(command)
    # Choosing by the file's name spreads the kernels over the instruction sets, so that the headers of each are seen.
    chosen = [variants[zlib.crc32(Path(file).name.encode()) % len(variants)] for file, variants in by_file.items()]
    return [command | {"command": for_clang(command["command"])} for command in chosen]


def unity_file_of_each_source(commands: list[Command]) -> dict[Path, Path]:
    unity_files = [file for command in commands if (file := Path(command["file"])).parent.name == "Unity"]
    return {
        Path(source).resolve(): file
        for file in unity_files
        for source in re.findall(r'#include "(.+)"', file.read_text())
    }


def for_clang(command: str) -> str:
    compiler, *words = shlex.split(command)
    portable = [word for word in words if not word.startswith(COMPILER_SPECIFIC_PREFIXES)]
    return shlex.join([compiler, *mingw_options(compiler), *portable])


@cache
def mingw_options(compiler: str) -> list[str]:
    """Clang finds MinGW's C headers by itself, but not the C++ headers of the right variant."""
    if "mingw32-g" not in Path(compiler).name:
        return []
    target, own_headers = (
        subprocess.check_output([compiler, question], text=True).strip()
        for question in ("-dumpmachine", "-print-file-name=include")
    )
    if "++" not in Path(compiler).name:
        return [f"--target={target}"]
    return [f"--target={target}", "-nostdinc++", f"-isystem{own_headers}/c++", f"-isystem{own_headers}/c++/{target}"]


def tidy(database: str, file: Path) -> str | None:
    command = ["clang-tidy-14", "--quiet", "-p", database, str(file)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return done.stdout if done.returncode else None


if __name__ == "__main__":
    sys.exit(main())
