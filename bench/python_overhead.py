"""Times a call from Python on a model that does next to nothing, in Inlay and in ONNX Runtime."""

import statistics
import timeit
from functools import partial

import inlay
import numpy as np
import onnx
import onnxruntime

from bench.compare.report import machine

CALLS, ROUNDS = 2000, 51


def main() -> None:
    text = '<ir_version: 8, opset_import: ["": 13]> tiny (float[1, 4] x) => (float[1, 4] y) { y = Relu(x) }'
    data = onnx.parser.parse_model(text).SerializeToString()
    feeds = {"x": np.ones((1, 4), np.float32)}
    calls = {
        "onnxruntime.InferenceSession": partial(onnxruntime.InferenceSession(data).run, ["y"], feeds),
        "inlay.InferenceSession": partial(inlay.InferenceSession(data).run, ["y"], feeds),
        "inlay.Model": partial(inlay.Model(data).run, feeds),
    }
    rounds = [[timeit.timeit(call, number=CALLS) / CALLS for call in calls.values()] for _ in range(ROUNDS)]
    print(f"{machine()}. ONNX Runtime {onnxruntime.__version__}.")
    for index, name in enumerate(calls):
        microseconds = 1e6 * statistics.median(times[index] for times in rounds)
        ratio = statistics.median(times[0] / times[index] for times in rounds)
        print(f"{name:30}{microseconds:6.2f} µs; ONNX Runtime's time over this: {ratio:.2f}")


if __name__ == "__main__":
    main()
