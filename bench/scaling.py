"""Times Inlay as the job grows: long chains of nodes, large batches and pictures, and a large matrix product."""

import json
import resource
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from bench import models
from bench.compare.report import machine, milliseconds, table

PROGRAM = Path(__file__).resolve().parents[1] / "build/release/bin/inlay"
chains = import_module("tests.support.chains")  # by name, since tests have no annotations to check


def bench(model: Path, shape: str, *options: str) -> Any:
    command = [str(PROGRAM), "bench", str(model), "--shape", shape, "--threads", "1", "--json", *options]
    return json.loads(subprocess.check_output(command))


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


def chain_table() -> str:
    rows = [["format", "10,000 nodes", "100,000 nodes", "ratio", "refusing 1,000,001 in 1 GB"]]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        for name in chains.FORMATS:
            files = chains.write(name, 10_000, first), chains.write(name, 100_000, second)
            rounds = [[bench(model, "4", "--runs", "1")["load_ms"] / 1000 for model in files] for _ in range(5)]
            times = [milliseconds(statistics.median(side)) for side in zip(*rounds, strict=True)]
            ratio = statistics.median(large / small for small, large in rounds)
            rows.append(
                [name, *times, f"{ratio:.1f}", milliseconds(refusal_seconds(chains.write(name, 1_000_001, first)))]
            )
    return table(rows)


def size_table(file: Path) -> str:
    """Time for each pixel, over that at batch 1 and 224 by 224."""
    sizes = {"1x3x224x224": 1, "16x3x224x224": 16, "1x3x704x704": (704 / 224) ** 2}
    rows = [["model", "batch 16", "704 by 704"]]
    for name in ("resnet50", "mobilenetv2"):
        made = models.STANDARD_MODELS[name]()
        assert isinstance(made, models.graph.Model)
        for axis in (0, 2, 3):
            made.proto.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"axis{axis}"
        onnx.save(made.proto, file)
        rounds = [
            [bench(file, shape, "--seconds", "0.3")["min_ms"] / work for shape, work in sizes.items()] for _ in range(3)
        ]
        usual, *large = map(min, zip(*rounds, strict=True))
        rows.append([name, *(f"{time / usual:.2f}" for time in large)])
    return table(rows)


def product_share(file: Path, side: int = 2048) -> float:
    graph = f"product (float[{side}, {side}] x) => (float[] y) {{ y = MatMul(x, w) }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {graph}')
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((side, side), np.float32), "w"))
    onnx.save(model, file)
    reports = [bench(file, f"{side}x{side}", "--runs", "5", "--profile") for _ in range(4)]
    peak = max(report["profile"]["peak_flops_per_second"] for report in reports)
    return float(2000 * side**3 / min(report["min_ms"] for report in reports) / peak)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        print(f"{machine()}.", chain_table(), size_table(file), sep="\n\n")
        print(f"\nA product of two matrices of 2048 by 2048 reaches {product_share(file):.0%} of the peak.")


if __name__ == "__main__":
    main()
