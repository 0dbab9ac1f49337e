import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "check_abi.py"
HEADER = """
#define INLAY_API
#define INLAY_CALL
#define INLAY_RED 1
typedef struct inlay_options { int struct_size; int count; /* of things */ const char* name; } inlay_options;
typedef struct inlay_pair { int first; int second; } inlay_pair;
typedef void(INLAY_CALL* inlay_log_fn)(void* user, int level);
INLAY_API int INLAY_CALL inlay_go(const inlay_options* options,
                                  int times);
"""


def check(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True, check=False)


def changed(folder, old, new, *arguments):
    arguments_for_folder = ["--headers", folder, "--record", folder / "abi.txt"]
    (folder / "abi.txt").touch()
    (folder / "api.h").write_text(HEADER)
    assert check(*arguments_for_folder, "--add").returncode == 0
    (folder / "api.h").write_text(HEADER.replace(old, new))
    return check(*arguments_for_folder, *arguments)


def test_the_headers_keep_the_recorded_abi():
    done = check()
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("RED 1", "RED 2"),
        ("int count;", "float count;"),
        ("int count;", "int early; int count;"),
        ("int second;", "int second; int third;"),
        ("int times", "long times"),
        ("int level", "int level, int more"),
        ("inlay_go", "inlay_run"),
    ],
)
def test_a_break_fails_and_cannot_be_recorded(tmp_path, old, new):
    done = changed(tmp_path, old, new, "--add")
    assert (done.returncode, "no longer declared" in done.stdout) == (1, True)


def test_growth_must_be_recorded_and_parameters_may_be_renamed(tmp_path):
    assert changed(tmp_path, "int times", "int rounds").returncode == 0
    assert "not recorded yet" in changed(tmp_path, "name;", "name; int late;").stdout
    assert changed(tmp_path, "name;", "name; int late;", "--add").returncode == 0
