"""Checks that includes point only down the layers, and that Windows conditionals stay in src/base/."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

PUBLIC = "include/inlay"
FORMATS = tuple(f"src/formats/{name}" for name in ("onnx", "tensorflow", "mxnet", "openvino"))

# What each folder may include beside itself. It may also include whatever those may.
LAYERS: dict[str, tuple[str, ...]] = {
    PUBLIC: (),
    "src/base": (),
    "src/kernels": ("src/base",),
    "src/ir": ("src/base",),
    "src/ops": ("src/ir", "src/kernels"),
    "src/formats": ("src/ops",),  # the files directly in it, which the readers share
    "src/formats/dag": ("src/formats",),
    **dict.fromkeys(FORMATS, ("src/formats/dag",)),
    "src/passes": ("src/ops",),
    "src/runtime": ("src/passes", "src/doctor", *FORMATS),
    "src/sparse": ("src/kernels",),
    "src/doctor": ("src/base",),
    "src/api": ("src/runtime", "src/sparse", "src/doctor", PUBLIC),
    "compat/shared": ("src/runtime", "src/sparse", "src/doctor"),
    **dict.fromkeys(("compat/mxnet", "compat/tensorflow"), ("compat/shared",)),
    **dict.fromkeys(("cli", "bindings/python", "bindings/pascal", "bindings/csharp"), (PUBLIC,)),
}
PLATFORM_LAYER = "src/base"
SUFFIXES = {".c", ".cc", ".cpp", ".h", ".hpp", ".inc", ".inl"}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
WINDOWS_CONDITIONAL = re.compile(r"\s*#\s*(el)?if.*\b_WIN(32|64)\b")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    root = parser.parse_args().root
    files = layered_files(root)
    faults = [fault for file in files for fault in faults_in(root, file)]
    for fault in faults:
        print(fault)
    print(f"Checked the includes of {len(files)} files: {len(faults)} faults")
    return 0 if files and not faults else 1


def layered_files(root: Path) -> list[PurePosixPath]:
    tops = sorted({layer.split("/")[0] for layer in LAYERS})
    paths = [path for top in tops for path in sorted((root / top).rglob("*")) if path.suffix in SUFFIXES]
    return [PurePosixPath(path.relative_to(root).as_posix()) for path in paths]


def faults_in(root: Path, file: PurePosixPath) -> Iterator[str]:
    layer = layer_of(file)
    if layer is None:
        yield f"{file}:1: {file.parent}/ is not a known layer; add it to LAYERS in tools/check_includes.py"
        return
    for number, line in logical_lines((root / file).read_text(encoding="utf-8")):
        if include := INCLUDE.match(line):
            if fault := include_fault(root, file, layer, include[2], quoted=include[1] == '"'):
                yield f"{file}:{number}: {fault}"
        elif WINDOWS_CONDITIONAL.match(line) and layer.startswith("src/") and layer != PLATFORM_LAYER:
            yield f"{file}:{number}: code that depends on Windows belongs in {PLATFORM_LAYER}/"


def include_fault(root: Path, file: PurePosixPath, layer: str, name: str, quoted: bool) -> str | None:
    target = resolve(root, file, name, quoted)
    if target is None:
        return f'"{name}" is not a file of the project; put other headers in <>' if quoted else None
    target_layer = layer_of(target)
    if target_layer not in reachable_from(layer):
        return f"{layer}/ may not include {target}"
    if target.parts[0] == "src" and (not quoted or target != "src" / PurePosixPath(name)):
        return f'write this include as "{target.relative_to("src")}"'
    if target_layer == PUBLIC != layer and (quoted or target != "include" / PurePosixPath(name)):
        return f"write this include as <{target.relative_to('include')}>"
    return None


def resolve(root: Path, file: PurePosixPath, name: str, quoted: bool) -> PurePosixPath | None:
    """The project's file that an include names."""
    beside = [str(file.parent)] if quoted else []
    for folder in (*beside, "src", "include", file.parts[0], "."):
        candidate = PurePosixPath(os.path.normpath(f"{folder}/{name}"))
        if (root / candidate).is_file() and candidate.suffix:
            return candidate
    return None


def layer_of(file: PurePosixPath) -> str | None:
    layer = next((str(folder) for folder in file.parents if str(folder) in LAYERS), None)
    is_unlisted_format = layer == "src/formats" and str(file.parent) != layer
    return None if is_unlisted_format else layer


def reachable_from(layer: str) -> set[str]:
    return {layer}.union(*map(reachable_from, LAYERS[layer]))


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines with their continuations joined, each with the number of its first."""
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        yield number, line.replace("\\\n", " ")
        number += 1 + line.count("\n")


if __name__ == "__main__":
    sys.exit(main())
