"""Fuzzes each parser, from the files that the test suites left in build/seeds. What it learns stays in build/fuzz."""

import argparse
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD, SEEDS = ROOT / "build/fuzz", ROOT / "build/seeds"
# Each parser's program. Its seeds are in the folder of its name.
PARSERS = {
    **dict.fromkeys(("onnx", "tensorflow", "checkpoint", "mxnet", "openvino"), "model"),
    **dict.fromkeys(("pe", "elf"), "binary"),
    "xml": "xml",
    "numpy": "arrays",
    "matrix-market": "matrix",
}
# With so many features, the entropic schedule's own accounts take two thirds of the time.
TUNING = ["-entropic=0", "-timeout=60"]
SEEDS_PER_SECOND = 20  # merely running them all would fill a short run


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--parsers", nargs="+", choices=list(PARSERS), default=list(PARSERS))
    parser.add_argument("--seconds", type=int, default=600, help="for each parser (default: 600)")
    parser.add_argument("--runs", type=int, help="instead, so many mutations, always the same and from the seeds alone")
    options = parser.parse_args()
    # Short stacks for allocations are quicker. Repeating a finding shows them whole.
    os.environ.update(
        ASAN_OPTIONS="allocator_may_return_null=1:malloc_context_size=2", UBSAN_OPTIONS="print_stacktrace=1"
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all([*pool.map(partial(fuzz, options=options), options.parsers)]) else 1


def fuzz(name: str, options: argparse.Namespace) -> bool:
    seeds = sorted((SEEDS / name).glob("*"))
    if not seeds:
        print(f"{name}: {SEEDS / name} has no seeds")
        return False
    count = options.runs // 10 if options.runs else SEEDS_PER_SECOND * options.seconds
    chosen = random.Random(0).sample(seeds, min(count, len(seeds)))
    corpus, listing, log = (BUILD / f"{name}{ending}" for ending in ("-corpus", "-seeds.txt", ".log"))
    corpus.mkdir(exist_ok=True)
    listing.write_text(",".join(map(str, chosen)))
    length = (
        [f"-runs={options.runs}", "-seed=1"] if options.runs else [f"-max_total_time={options.seconds}", str(corpus)]
    )
    command = [str(BUILD / f"bin/fuzz_{PARSERS[name]}"), f"-seed_inputs=@{listing}", *TUNING, *length]
    with log.open("w") as output:
        status = subprocess.call([*command, f"-artifact_prefix={BUILD}/{name}-"], stdout=output, stderr=output)
    text = log.read_text(errors="replace")
    summary = re.findall(r"^#\d+\s+DONE.*|^Done .*", text, re.M)
    print(f"{name}, {len(chosen)} seeds: {'; '.join(summary) if status == 0 else text[-6000:]}", flush=True)
    return status == 0


if __name__ == "__main__":
    sys.exit(main())
