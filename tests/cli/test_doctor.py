"""`inlay doctor` on the command itself, and on files that are not what they seem. tests/doctor has the rules."""

import json
import random
from pathlib import Path

from harness import IS_WINDOWS, PROGRAM, assert_refused, inlay, inlay_json, launch

LIBRARY = PROGRAM.with_name("inlay.dll") if IS_WINDOWS else PROGRAM.parents[1] / "lib/libinlay.so"


def test_the_command_itself_is_healthy():
    report = inlay_json("doctor", PROGRAM)
    assert report["findings"] == []
    assert report["format"] == ("pe" if IS_WINDOWS else "elf")
    assert any(one["name"].startswith(LIBRARY.name) and one["parent"] == 0 for one in report["dependencies"])
    assert inlay("doctor", PROGRAM).endswith("No findings.\n")


def test_a_name_stays_text():
    done = launch("doctor", PROGRAM, "--also", "\x1b[2J.dll")
    assert done.returncode == 1
    assert b"error: missing-library" in done.stdout
    assert b"\x1b" not in done.stdout


def test_other_files_are_refused():
    Path("notes.txt").write_text("hello")
    Path("cut").write_bytes(LIBRARY.read_bytes()[:3000])
    assert_refused(["doctor", "notes.txt"], "notes.txt: it is neither")
    assert_refused(["doctor", "cut"], "cut: it is cut short")
    assert_refused(["doctor", "absent"], "absent: no such file")
    assert_refused(["doctor", PROGRAM, "--host", "notes.txt"], "notes.txt: it is neither")
    assert_refused(["doctor", PROGRAM, "--system", "absent"], "absent: no such folder")
    assert inlay_json("doctor", PROGRAM, "--path", "absent", "--path", "notes.txt")["findings"] == []


def test_damaged_headers_never_crash_it():
    chance = random.Random(0)
    for _ in range(10 if IS_WINDOWS else 40):
        content = bytearray(LIBRARY.read_bytes())
        for _ in range(chance.randint(1, 30)):
            content[chance.randrange(4, chance.choice([700, 12000]))] = chance.choice([0, 1, 127, 255])
        Path("damaged").write_bytes(content)
        done = launch("doctor", "damaged", "--json")
        assert done.returncode in (0, 1)
        assert "findings" in json.loads(done.stdout) if done.stdout else b"damaged: " in done.stderr
