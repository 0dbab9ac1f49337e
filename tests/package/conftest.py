"""What `./dev package` makes, used from outside the checkout as a new user would."""

import shutil
import sys

import pytest

from tests.package.places import PACKAGES
from tests.support.manual import run


def unpacked(tmp_path_factory, pattern):
    folder = tmp_path_factory.mktemp("unpacked")
    (archive,) = PACKAGES.glob(pattern)
    shutil.unpack_archive(archive, folder)
    (root,) = folder.iterdir()
    return root.rename(folder / "moved")


@pytest.fixture(scope="session")
def linux(tmp_path_factory):
    return unpacked(tmp_path_factory, "*-linux-*.tar.gz")


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    return unpacked(tmp_path_factory, "*-windows-*.zip")


@pytest.fixture(scope="session")
def clean_environment(tmp_path_factory):
    """The programs of a new Python environment that has only the wheel and what it asks for."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-I", "-m", "pip", "install", *PACKAGES.glob("*.whl"))
    return folder / "bin"


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
