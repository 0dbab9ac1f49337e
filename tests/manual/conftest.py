import os
from pathlib import Path

import pytest

from tests.support.manual import ROOT


@pytest.fixture(autouse=True)
def _like_the_checkout(tmp_path, monkeypatch):
    """A folder in which the manual's paths hold, and whatever its commands write is thrown away."""
    monkeypatch.chdir(tmp_path)
    Path("build").mkdir()
    for name in ("bindings", "compat", "examples", "include", "tools", "build/release", "build/windows"):
        Path(name).symlink_to(ROOT / name)
    monkeypatch.setenv("PATH", str(ROOT / "build/release/bin"), prepend=os.pathsep)
