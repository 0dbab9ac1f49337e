"""Loads and runs damaged copies of a model, and prints each one's seed and then its status.

Usage: mutate.py MODEL INPUTS.npz FIRST_SEED COUNT. It is a process of its own so that a crash fails one test.
"""

import os
import random
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
from binding import InlayError, Listing, Model, Runner, Runtime, Status
from tensorflow_files import rewrite_table

MEMORY_LIMIT = 32 << 20
SECONDS_TO_CANCEL = 0.05


def mutant(data, seed):
    rng = random.Random(seed)
    damaged = bytearray(data)
    # Most small bytes are sizes, axes and attributes, whose damage gets past the parser.
    small = [at for at, byte in enumerate(data) if byte < 8]
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.choice(small) if rng.random() < 0.6 else rng.randrange(len(data))
        damaged[at] = rng.choice([damaged[at] ^ 1 << rng.randrange(8), rng.randrange(8), 0x7F, 0xFF])
    return bytes(damaged)


def with_other_numbers(data, seed):
    """Damage to a text that leaves its syntax whole."""
    rng = random.Random(seed)
    parts = re.split(rb"(?<![\w.])(\d+)", data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        number = rng.choice([rng.randrange(8), rng.randrange(8), -1, -3, 1000, 2**31 - 1, 2**40, 2**63 - 1, -(2**63)])
        parts[rng.randrange(1, len(parts), 2)] = str(number).encode()
    return b"".join(parts)


def damaged_symbol(path, seed):
    symbol, params = path.read_bytes(), path.with_suffix(".params").read_bytes()
    if seed % 5 == 0:
        return symbol, {"net.params": mutant(params, seed)}
    return mutant(symbol + b"\0", seed) if seed % 5 == 1 else with_other_numbers(symbol, seed), {"net.params": params}


def damaged_ir(path, seed):
    """A byte, a number or a whole empty element changes."""
    xml, weights = path.read_bytes(), path.with_suffix(".bin").read_bytes()
    if seed % 7 == 0:
        return xml, {"net.bin": mutant(weights, seed)}
    if seed % 7 == 1:
        return mutant(xml + b"\0", seed)[:-1], {"net.bin": weights}
    if seed % 7 == 2:
        found = random.Random(seed).choice(list(re.finditer(rb"<[^<]*/>", xml)))
        return xml[: found.start()] + found[0] * (seed % 2 * 2) + xml[found.end() :], {"net.bin": weights}
    return with_other_numbers(xml, seed), {"net.bin": weights}


def damaged_files(path, seed):
    """A model's bytes and its companions. Half the time a SavedModel's index is damaged instead, checksums mended."""
    if path.suffix == ".xml":
        return damaged_ir(path, seed)
    if path.suffix == ".json":
        return damaged_symbol(path, seed)
    if not path.is_dir():
        return mutant(path.read_bytes(), seed), None
    data = (path / "saved_model.pb").read_bytes()
    companions = {f"variables/{file.name}": file.read_bytes() for file in (path / "variables").iterdir()}
    if seed % 2 == 0:
        return mutant(data, seed), companions
    index = "variables/variables.index"
    companions[index] = rewrite_table(companions[index], seed % 4 == 1, lambda block: mutant(block, seed))
    return data, companions


def inspect(runtime, data, companions):
    listing = Listing(runtime, data, companions=companions)
    for node in listing.nodes[-1:]:
        for name in filter(None, node.outputs):
            listing.find(name)


def load_and_run(runtime, data, companions, feeds, optimize):
    model = Model(runtime, data, optimize=optimize, companions=companions)
    runner = Runner(model)
    timer = threading.Timer(SECONDS_TO_CANCEL, runner.cancel)
    timer.start()
    try:
        runner.run_raw({value.name: feeds[value.name] for value in model.inputs if value.name in feeds})
    finally:
        timer.cancel()
        timer.join()


def main(model_path, inputs_path, first_seed, count):
    feeds = dict(np.load(inputs_path))
    runtime = Runtime(threads=2, memory_limit=MEMORY_LIMIT)
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        print(seed, end=" ", flush=True)
        data, companions = damaged_files(Path(model_path), seed)
        try:
            if seed % 3 == 0:
                inspect(runtime, data, companions)
            load_and_run(runtime, data, companions, feeds, optimize=seed % 4 != 0)
            print(Status.OK.name)
        except InlayError as error:
            print(error)


def check_survives(model_path, inputs_path, count):
    """For tests: damaged copies may fail in any way but a crash, a hang or an internal error."""
    try:
        result = subprocess.run(
            [sys.executable, __file__, model_path, inputs_path, "0", str(count)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTEST_CURRENT_TEST": ""},
            capture_output=True,
            timeout=120,
            check=False,
        )
    except subprocess.TimeoutExpired as expired:
        raise AssertionError(f"hung at seed {(expired.stdout or b'').splitlines()[-1:]}") from None
    lines = [line.decode() for line in result.stdout.splitlines()]
    assert result.returncode == 0, f"died at seed {lines[-1:]}\n{result.stderr.decode(errors='replace')}"
    statuses = [line.split()[1].rstrip(":") for line in lines]
    assert len(statuses) == count
    internal = [line for line, status in zip(lines, statuses, strict=True) if status == "INTERNAL"]
    assert not internal, internal
    assert {"OK", "INVALID_MODEL"} <= set(statuses), "the damage should be harmless at times and fatal at others"


if __name__ == "__main__":
    main(*sys.argv[1:])
