"""A pytest plug-in that keeps the small files which tests make, in build/seeds, for fuzz/run.py."""

import hashlib
import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "build/seeds"
LARGEST = 128 << 10
LARGEST_MODEL = 32 << 10
MARKS = {
    b"MZ": "pe",
    b"\x7fELF": "elf",
    b"\x93NUMPY": "numpy",
    b"PK": "numpy",
    b"%%Matrix": "matrix-market",
    b"<": "xml",
}


def keep(parser, data):
    file = FOLDER / parser / hashlib.sha1(data).hexdigest()
    if len(data) <= LARGEST and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def is_small(file):
    return file.is_file() and file.stat().st_size <= LARGEST and os.access(file, os.R_OK)


def keep_model(source, companions):
    """In the form that fuzz/model.cpp reads. The suite that is running says what the format is."""
    parser = os.environ.get("PYTEST_CURRENT_TEST", "").removeprefix("tests/").partition("/")[0]
    if parser not in ("onnx", "tensorflow", "mxnet", "openvino"):
        return
    files = dict(companions or {})
    if not isinstance(source, bytes):
        path = Path(source)
        path = path / "saved_model.pb" if path.is_dir() else path
        if not is_small(path):
            return
        source = path.read_bytes()
        beside = [path.with_suffix(".bin"), *path.parent.glob("*.params"), *path.parent.glob("variables/*")]
        files |= {str(file.relative_to(path.parent)): file.read_bytes() for file in beside if is_small(file)}
    if len(source) + sum(map(len, files.values())) <= LARGEST_MODEL:
        parts = [b"\n--companion %s\n%s" % (os.fsencode(name), bytes(data)) for name, data in files.items()]
        if parser == "openvino":
            keep("xml", source)
        keep("checkpoint" if any(name.endswith(".index") for name in files) else parser, source + b"".join(parts))


@pytest.fixture(autouse=True)
def _keep_temporary_files(request):
    folder = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    yield
    for parent, _, names in os.walk(folder) if folder else []:
        for file in filter(is_small, (Path(parent, name) for name in names)):
            data = file.read_bytes()
            for parser in {parser for mark, parser in MARKS.items() if data.startswith(mark)}:
                keep("matrix-market" if b"format.npy" in data else parser, data)  # scipy's archives are matrices
