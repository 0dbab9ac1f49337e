"""`inlay solve`: its files, against scipy's reader and writer."""

import gzip
import json
import os
import pty
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import COMMAND, assert_refused, inlay, inlay_json, launch, posix_only, text
from scipy import io, sparse

from tests.sparse.systems import convection, poisson, vector

SMALL = "%%MatrixMarket matrix coordinate real general\n% a comment\n2 2 3\n1 1 4.0\n2 1 -1.5e0\n2 2 2\n"
SKEW = np.triu(np.arange(1.0, 17).reshape(4, 4), 1)
KINDS = {
    "real general": (convection(3).toarray(), "real", "general"),
    "real symmetric": (poisson(3, 3).toarray() / 7, "real", "symmetric"),
    "integer symmetric": (poisson(5).toarray().astype(int), "integer", "symmetric"),
    "skew": (SKEW - SKEW.T, "real", "skew-symmetric"),
}


def assert_solves(path, a, *options):
    b = vector(a.shape[0])
    io.mmwrite("b.mtx", b[:, None])
    inlay("solve", path, "--rhs", "b.mtx", "--method", "gmres", "--tol", "1e-12", "--save", "x.mtx", *options)
    np.testing.assert_allclose(io.mmread("x.mtx").ravel(), np.linalg.solve(a, b), atol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array], ids=["array", "coordinate"])
@pytest.mark.parametrize("kind", KINDS)
def test_matrix_market(kind, form):
    a, field, symmetry = KINDS[kind]
    io.mmwrite("a.mtx", form(a), field=field, symmetry=symmetry)
    assert_solves("a.mtx", a)


def test_a_pattern_reads_as_ones():
    io.mmwrite("a.mtx", sparse.coo_array(np.tri(4) * 7), field="pattern")
    assert_solves("a.mtx", np.tri(4))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipy_archives(form):
    a = convection(4)
    sparse.save_npz("a.npz", a.tobsr((2, 4)) if form == "bsr" else a.asformat(form))
    assert_solves("a.npz", a.toarray())


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SMALL.replace("\n", "\r\n").encode(),
        SMALL.encode("utf-16"),
        SMALL.replace("\n", "\r").upper().encode(),
        ("\n" + SMALL.replace("\n", " \n\n").replace(" ", "\t ")).encode(),
        SMALL.replace("4.0", "+0.4D+01").replace("comment", "caf\xe9").rstrip().encode("latin-1"),
        SMALL.replace("2 2 3", "2 2 5").replace("2 2 2", "2 2 0.5\n1 2 1e-999\n2 2 1.5").encode(),
        gzip.compress(SMALL[:60].encode()) + gzip.compress(SMALL[60:].encode()),
    ],
    ids=["bom and crlf", "utf-16", "cr and capitals", "blanks", "fortran", "repeats", "gzip"],
)
def test_files_as_people_save_them(saved):
    Path("矩阵 a.mtx").write_bytes(saved)
    assert_solves("矩阵 a.mtx", np.array([[4, 0], [-1.5, 2]]))


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("%%MatrixMarket", "hello", "not a Matrix Market file"),
        ("real", "complex", "line 1: complex"),
        ("general", "upper", "line 1: expected one of"),
        ("2 2 3", "2 2 4", "ends after 3 of its 4 entries"),
        ("2 2 3", "2 2 2", "line 6: there are more entries"),
        ("2 2 3", "2 3 3", "needs a square one"),
        ("2 2 3", "2000000000 2000000000 3", "it is singular"),
        ("2 2 3", "9999999999 2 3", "the limit is"),
        ("2 2 3", "2 2 99999999999999", "ends after 3"),
        ("1 1 4.0", "0 1 4.0", "line 4: the row is 0, but must lie between 1 and 2"),
        ("4.0", "4,0", "line 4: expected a number with a decimal point"),
        ("4.0", "4.0 1.0", "line 4: expected the end of the line"),
        ("4.0", "nan", "line 4: the value is 'nan'"),
        ("4.0", "\x1b[2J", r"\x1b[2J"),
    ],
)
def test_a_faulty_file_is_refused(old, new, phrase):
    Path("a.mtx").write_text(SMALL.replace(old, new))
    assert_refused(["solve", "a.mtx", "--save", "x.mtx"], "a.mtx: ", phrase)
    assert os.listdir() == ["a.mtx"]


def test_other_faults():
    Path("cut.gz").write_bytes(gzip.compress(SMALL.encode())[:-9])
    assert_refused(["solve", "cut.gz"], "cut.gz: the gzip data is cut short")
    np.savez("wild.npz", format="csr", shape=[2, 2], indptr=[0, 1, 2], indices=[0, 5], data=[1.0, 1.0])
    assert_refused(["solve", "wild.npz"], "array 'indices' has 5 at 1")
    Path("a.mtx").write_text(SMALL)
    np.save("b.npy", np.ones(3))
    assert_refused(["solve", "a.mtx", "--rhs", "b.npy"], "b.npy: it is 3 by 1", "2 numbers")
    Path("a.mtx").write_text(SMALL.replace("4.0", "0"))
    assert_refused(["solve", "a.mtx", "--precond", "jacobi"], "a.mtx: ", "zero pivot")


def test_the_report_and_a_guess():
    a = poisson(20, 20)
    io.mmwrite("a.mtx", a)
    report = inlay_json("solve", "a.mtx", "--save", "x.npy")
    b = a @ np.ones(400)
    assert report["relative_residual"] == pytest.approx(
        np.linalg.norm(b - a @ np.load("x.npy")) / np.linalg.norm(b), 1e-3
    )
    assert (report["converged"], report["method"], report["preconditioner"], report["rows"]) == (
        True,
        "cg",
        "jacobi",
        400,
    )
    assert inlay_json("solve", "a.mtx", "--guess", "x.npy")["iterations"] == 0
    assert inlay_json("solve", "a.mtx", "--dtype", "float32", "--precond", "amg")["tolerance"] == 1e-5


def test_without_convergence_it_fails_but_reports_saves_and_plots():
    io.mmwrite("a&b.mtx", poisson(20, 20))
    done = launch("solve", "a&b.mtx", "--max-iterations", 7, "--json", "--save", "x.mtx", "--plot", "p.svg")
    assert done.returncode == 1
    assert "has not converged after 7" in text(done.stderr)
    assert json.loads(done.stdout)["converged"] is False
    assert io.mmread("x.mtx").any()
    plot = ElementTree.parse("p.svg")
    assert len(plot.find(".//*[@id='residuals']").get("points").split()) == 8
    assert "a&b.mtx: cg" in "".join(plot.getroot().itertext())


@posix_only
def test_a_terminal_shows_progress_which_is_then_erased():
    io.mmwrite("a.mtx", poisson(20, 20))
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "solve", "a.mtx"], stdout=subprocess.PIPE, stderr=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert shown.startswith(b"\riteration 1, residual ")
    assert shown.endswith(b" \r")
