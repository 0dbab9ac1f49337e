"""Every shell command of the manual, as it is written there."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.manual import props
from tests.support.manual import PAGES, ROOT, blocks, run, snippets

# What each page's commands need, and what they must print between them.
SCENES = {
    "README.md": (props.readme, ["class 7  seven", "Conv", "median", "converged"]),
    "docs/cli.md": (None, ["class 7"]),
    "docs/csharp.md": (None, ["It is a 7"]),
    "docs/doctor.md": (props.doctor, ["class 7"]),
    "docs/extensions.md": (props.extensions, ["y: float32[1,3,2,3]"]),
    "docs/mxnet-c.md": (props.mxnet_client, ["10901"]),
    "docs/openvino.md": (props.openvino, ["found: float32[1,3,8,8]"]),
    "docs/pascal.md": (None, ["probabilities"]),
    "docs/tensorflow-c.md": (props.tensorflow_client, ["2.19.1"]),
    "docs/tensorflow.md": (props.tensorflow, ["classes: float32[1,3]", "softmax: float32[1,3]"]),
    "docs/windows.md": (None, ["Conv"]),
    "examples/digits/README.md": (None, ["class 7  seven"]),
    "examples/plugin/README.md": (None, ["The plug-in read 0 7 6 and was unloaded."]),
}
# Builds happen in the checkout. The other commands of ./dev take many minutes, or are what runs this: they are noted.
PRELUDE = f"""
cmake() {{ (cd {shlex.quote(str(ROOT))} && command cmake "$@"); }}
./dev() {{
  if [[ $1 == build || $1 == demo ]]; then {shlex.quote(str(ROOT))}/dev "$@"; else echo "$*" >>noted; fi
}}
"""


def shell_blocks(page):
    # tests/package runs the line for pkg-config, against the archive.
    return [(kind, text) for kind, text in blocks(page) if kind in ("sh", "console") and "pkg-config" not in text]


def check_transcript(text):
    command, _, shown = text.removeprefix("$ ").partition("\n")
    printed = subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=False).stdout
    # The last digit of a score may differ between processors.
    pattern = ".*".join(re.escape(part.strip()) for part in re.sub(r"(?<=\.\d{4})\d+", "...", shown).split("..."))
    assert re.fullmatch(pattern, printed.strip(), re.S), printed
    return printed


def check_dev_knows(command):
    words = command.split()
    name = " ".join(words[:2] if len(words) > 1 and not words[1].startswith("-") else words[:1])
    assert re.search(rf"^  {name} ", run(ROOT / "dev", "help"), re.M), command
    if words[0] == "test" and name != "test models":
        assert f"./dev {name}\n" in (ROOT / ".ci/run").read_text()
    if options := [word for word in words if word.startswith("--")]:
        # Given last, --help lets the values before it be checked.
        assert set(options) <= set(re.findall(r"--[\w-]+", run(ROOT / "dev", *words, "--help")))


@pytest.mark.parametrize("page", [page for page in PAGES if shell_blocks(page)])
def test_a_pages_commands_do_what_it_says(page):
    prepare, phrases = SCENES.get(page, (None, []))
    if prepare:
        prepare()
    Path("noted").touch()
    printed = "".join(
        run("bash", "-ec", PRELUDE + text) if kind == "sh" else check_transcript(text)
        for kind, text in shell_blocks(page)
    )
    assert [phrase for phrase in phrases if phrase not in printed] == [], printed
    for command in Path("noted").read_text().splitlines():
        check_dev_knows(command)


def test_the_commands_page_has_exactly_the_options_of_the_help():
    def options(text):
        return set(re.findall(r"(?<![\w-])--[a-z][\w-]+", text))

    commands = re.findall(r"^inlay (\w+)", snippets("docs/cli.md", "text")[0], re.M)
    helps = run("inlay", "--help") + "".join(run("inlay", command, "--help") for command in commands)
    assert options((ROOT / "docs/cli.md").read_text()) == options(helps)


def test_the_lines_for_mingw_link():
    lines = re.findall(r"^\| MinGW.*`(g\S+) (.*)`", (ROOT / "docs/windows.md").read_text(), re.M)
    assert len(lines) == 2
    for name in ("app.c", "app.cpp"):
        Path(name).write_text("#include <inlay/inlay.h>\n#include <stdio.h>\nint main() { puts(inlay_version()); }")
    Path("inlay.dll").symlink_to("build/windows/bin/inlay.dll")
    for compiler, arguments in lines:
        run(f"x86_64-w64-mingw32-{compiler}-posix", *arguments.split())
        assert run("tools/wine.sh", "64", "a.exe").strip() in run("inlay", "--version").split()
