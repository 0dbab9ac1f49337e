"""Times the loading of long chains of nodes in each format, and the refusal of one past the limit."""

import json
import resource
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path

from bench.compare.report import machine, milliseconds, table

PROGRAM = Path(__file__).resolve().parents[1] / "build/release/bin/inlay"
chains = import_module("tests.support.chains")  # by name, since tests have no annotations to check


def load_seconds(model: Path) -> float:
    command = [str(PROGRAM), "bench", str(model), "--shape", "4", "--runs", "1", "--threads", "1", "--json"]
    return float(json.loads(subprocess.check_output(command))["load_ms"]) / 1000


def refusal_seconds(model: Path) -> float:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    start = time.monotonic()
    done = subprocess.run(
        [PROGRAM, "run", model, "--threads", "1"], capture_output=True, text=True, preexec_fn=cap, check=False
    )
    if "which is the limit" not in done.stderr:
        raise SystemExit(f"{model} was not refused for its size: {done.stderr}")
    return time.monotonic() - start


def main() -> None:
    rows = [["format", "10,000 nodes", "100,000 nodes", "ratio", "refusing 1,000,001 in 1 GB"]]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        for name in chains.FORMATS:
            models = chains.write(name, 10_000, first), chains.write(name, 100_000, second)
            rounds = [[load_seconds(model) for model in models] for _ in range(5)]
            times = [milliseconds(statistics.median(side)) for side in zip(*rounds, strict=True)]
            ratio = statistics.median(large / small for small, large in rounds)
            rows.append(
                [name, *times, f"{ratio:.1f}", milliseconds(refusal_seconds(chains.write(name, 1_000_001, first)))]
            )
    print(f"{machine()}.\n\n{table(rows)}")


if __name__ == "__main__":
    main()
