"""Reads the manual's blocks of code, and runs commands for the tests that follow it as a new user would."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(
    str(file.relative_to(ROOT))
    for pattern in ("README.md", "docs/*.md", "examples/*/*.md")
    for file in ROOT.glob(pattern)
)
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def blocks(page):
    """Each one's language and text."""
    return BLOCK.findall((ROOT / page).read_text())


def snippets(page, language):
    found = [text for kind, text in blocks(page) if kind == language]
    assert found, f"{page} has no {language}"
    return found


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, check=False, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout
