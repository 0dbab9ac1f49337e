"""ncnn, on the model as pnnx converts it."""

import importlib.metadata
import shutil

import ncnn
import numpy as np
import onnx

from bench.compare.case import Arrays
from bench.scripted.engine import Job, convert, narrowed

PNNX_TYPES = {"uint8": "u8", "float32": "f32", "int32": "i32", "int64": "i64"}


class Engine:
    def __init__(self, job: Job) -> None:
        graph = onnx.load(job.model, load_external_data=False).graph
        inputs = [job.inputs[value.name] for value in graph.input if value.name in job.inputs]
        self._blobs = {value.name: f"out{index}" for index, value in enumerate(graph.output)}
        shapes = ",".join(f"[{','.join(map(str, array.shape))}]{PNNX_TYPES[array.dtype.name]}" for array in inputs)
        copy = shutil.copyfile(job.model, job.folder / "model.onnx")  # it writes beside its input
        pnnx = importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx")
        weights = job.folder / "model.ncnn.bin"
        convert([str(pnnx), copy.name, f"inputshape={shapes}", "fp16=0"], weights)

        self.version = str(ncnn.__version__)
        self._net = net = ncnn.Net()
        net.opt.num_threads = job.threads
        for option in ("vulkan_compute", "fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
            setattr(net.opt, f"use_{option}", False)
        if net.load_param(str(weights.with_suffix(".param"))) or net.load_model(str(weights)):
            raise RuntimeError("it cannot load what its converter wrote")
        # It has no batch axis, and crashes if a first layer works in place on borrowed memory.
        unbatched = [array[0] if array.ndim > 1 and len(array) == 1 else array for array in inputs]
        arrays = [narrowed(array) for array in unbatched]
        self._inputs = {f"in{index}": ncnn.Mat(array).clone() for index, array in enumerate(arrays)}
        self._results: dict[str, ncnn.Mat] = {}

    def run(self) -> None:
        extractor = self._net.create_extractor()
        for blob, value in self._inputs.items():
            extractor.input(blob, value)
        for name, blob in self._blobs.items():
            status, self._results[name] = extractor.extract(blob)
            if status != 0:
                raise RuntimeError(f"computing '{name}' failed")

    def outputs(self) -> Arrays:
        return {name: np.array(value) for name, value in self._results.items()}
