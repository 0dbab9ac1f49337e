"""A pytest plug-in that keeps the small files which tests make, in build/seeds, for fuzz/run.py."""

import hashlib
import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "build/seeds"
LARGEST = 128 << 10
LARGEST_MODEL = 32 << 10
LARGEST_INPUT = 128  # the fuzzer repeats these bytes to fill the shape
MARKS = {
    b"MZ": "pe",
    b"\x7fELF": "elf",
    b"\x93NUMPY": "numpy",
    b"PK": "numpy",
    b"%%Matrix": "matrix-market",
    b"<": "xml",
}


def file_for(parser, data):
    return FOLDER / parser / hashlib.sha1(data).hexdigest()


def keep(parser, data):
    file = file_for(parser, data)
    if len(data) <= LARGEST and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def is_small(file):
    return file.is_file() and file.stat().st_size <= LARGEST and os.access(file, os.R_OK)


def keep_model(source, companions):
    """In the form of fuzz/bundle.h, and returns it for keep_run. The suite that is running says what the format is."""
    parser = os.environ.get("PYTEST_CURRENT_TEST", "").removeprefix("tests/").partition("/")[0]
    if parser not in ("onnx", "tensorflow", "mxnet", "openvino"):
        return None
    files = dict(companions or {})
    if not isinstance(source, bytes):
        path = Path(source)
        path = path / "saved_model.pb" if path.is_dir() else path
        if not is_small(path):
            return None
        source = path.read_bytes()
        beside = [path.with_suffix(".bin"), *path.parent.glob("*.params"), *path.parent.glob("variables/*")]
        files |= {str(file.relative_to(path.parent)): file.read_bytes() for file in beside if is_small(file)}
    if len(source) + sum(map(len, files.values())) > LARGEST_MODEL:
        return None
    if parser == "openvino":
        keep("xml", source)
    parts = [b"\n--part file %s\n%s" % (os.fsencode(name), bytes(data)) for name, data in files.items()]
    seed = "checkpoint" if any(name.endswith(".index") for name in files) else parser, source + b"".join(parts)
    keep(*seed)
    return seed


def keep_run(seed, feeds):
    """Replaces a model's seed with one that has inputs too."""
    file_for(*seed).unlink(missing_ok=True)
    parser, data = seed
    for name, array in feeds.items():
        label, shape = name.encode(errors="replace"), " ".join(map(str, array.shape)).encode()
        content = array.ravel()[: LARGEST_INPUT // array.itemsize].tobytes()
        data += b"\n--part shape %s\n%s\n--part input %s\n%s" % (label, shape, label, content)
    keep(parser, data)


@pytest.fixture(autouse=True)
def _keep_temporary_files(request):
    folder = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    yield
    for parent, _, names in os.walk(folder) if folder else []:
        for file in filter(is_small, (Path(parent, name) for name in names)):
            data = file.read_bytes()
            for parser in {parser for mark, parser in MARKS.items() if data.startswith(mark)}:
                keep("matrix-market" if b"format.npy" in data else parser, data)  # scipy's archives are matrices
