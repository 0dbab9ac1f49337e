"""Scores a data set on a Dask cluster, a block of rows for each task."""

import argparse
from pathlib import Path
from typing import Any

import inlay
import numpy as np
from dask.distributed import Client
from numpy.typing import NDArray


def score(rows: NDArray[Any], model: inlay.Model) -> NDArray[Any]:
    return model.run({model.inputs[0].name: rows})[model.outputs[0].name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an ONNX file with one input, whose first axis is the batch")
    parser.add_argument("rows", type=Path, help="a .npy file")
    parser.add_argument("scores", type=Path, help="the .npy file to write")
    parser.add_argument("--scheduler", help="its address (default: two processes on this machine)")
    parser.add_argument("--block", type=int, default=256, help="rows for each task")
    options = parser.parse_args()

    # Made from bytes, a model needs no file on the workers. They bring the threads, so it takes only one.
    model = inlay.Model(options.model.read_bytes(), threads=1)
    rows = np.load(options.rows, mmap_mode="r")
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(options.scheduler) if options.scheduler else Client(**local) as client:
        on_workers = client.scatter(model, broadcast=True)
        blocks = [np.array(rows[first : first + options.block]) for first in range(0, len(rows), options.block)]
        results = client.gather(client.map(score, blocks, model=on_workers))
    np.save(options.scores, np.concatenate(results))


if __name__ == "__main__":
    main()
