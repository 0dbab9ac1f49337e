"""Writes docs/operators.md from the tables in the readers' sources."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/operators.md"
# Each format's sources, and its own page.
FORMATS = {
    "ONNX": ("onnx/*.cpp", "onnx.md"),
    "TensorFlow": ("tensorflow/*.cpp", "tensorflow.md"),
    "MXNet": ("mxnet/*.cpp", "mxnet.md"),
    "OpenVINO IR 10 and 11": ("openvino/*.cpp", "openvino.md"),
    "OpenVINO IR 2 to 7": ("openvino/old_*.cpp", "openvino.md#old-ir"),
}
# Up to the next line that is not indented, since a lambda within a table may end a line as the table does.
TABLE = re.compile(r"^constexpr (?:Operator|Special) k\w+\[\] = (\{.*?)\n(?! )", re.DOTALL | re.MULTILINE)
ROW = re.compile(r'\{"([\w.]+)",(?!\s*")')
NAME_LIST = re.compile(r"k(?:Unchanged|Synonyms)\[\] = (\{.*?\});$", re.DOTALL | re.MULTILINE)
RUNTIME_DOMAIN = "com.microsoft."


def families(format_name: str) -> dict[str, list[str]]:
    pattern = FORMATS[format_name][0]
    found = {}
    for file in sorted((ROOT / "src/formats").glob(pattern)):
        source = file.read_text(encoding="utf-8")
        names = {name for table in TABLE.findall(source) for name in ROW.findall(table)}
        names |= {name for listed in NAME_LIST.findall(source) for name in re.findall(r'"(\w+)"', listed)}
        if names and file.name.startswith("old_") == ("old_" in pattern):
            found[file.stem.removeprefix("old_").replace("_", " ")] = sorted(
                names, key=lambda name: (name.lower(), name)
            )
    return found


def operators(format_name: str) -> set[str]:
    return {name for names in families(format_name).values() for name in names}


def page() -> str:
    lines = [
        "# Operators",
        "",
        "What each reader translates. `tools/operator_page.py` writes this page from the readers' own tables. Each",
        "format's page says which uses of them are refused. A dagger marks ONNX Runtime's domain, `com.microsoft`.",
    ]
    for name, (_, manual) in FORMATS.items():
        lines += ["", f"## [{name}]({manual})", "", "| family | operators |", "|---|---|"]
        for family, names in families(name).items():
            shown = [f"`{name.removeprefix(RUNTIME_DOMAIN)}`" + "†" * name.startswith(RUNTIME_DOMAIN) for name in names]
            lines.append(f"| {family} | {', '.join(shown)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
