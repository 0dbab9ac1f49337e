"""MNN, on the model as its own converter writes it."""

import sys
from functools import partial
from typing import Any

import MNN
import numpy as np
from numpy.typing import NDArray

from bench.compare.case import Arrays
from bench.scripted.engine import Job, convert

# Not through MNN.tools, whose commands report to their maker.
CONVERTER = "import sys, _tools; _tools.mnnconvert(sys.argv)"


def host_tensor(array: NDArray[Any]) -> Any:
    kind, dtype = (MNN.Halide_Type_Float, "float32") if array.dtype.kind == "f" else (MNN.Halide_Type_Int, "int32")
    return MNN.Tensor(array.shape, kind, array.astype(dtype), MNN.Tensor_DimensionType_Caffe)


class Engine:
    """A timed run leaves out the copies into and out of its own layout."""

    def __init__(self, job: Job) -> None:
        converted = job.folder / "model.mnn"
        options = ["-f", "ONNX", "--modelFile", str(job.model), "--MNNModel", str(converted)]
        convert([sys.executable, "-c", CONVERTER, *options], converted)

        self.version = str(MNN.version())
        interpreter = MNN.Interpreter(str(converted))
        session = interpreter.createSession({"backend": "CPU", "numThread": job.threads, "precision": "high"})
        inputs = interpreter.getSessionInputAll(session)
        for name, tensor in inputs.items():
            interpreter.resizeTensor(tensor, job.inputs[name].shape)
        interpreter.resizeSession(session)
        for name, tensor in inputs.items():
            tensor.copyFrom(host_tensor(job.inputs[name]))
        self._outputs = {name: interpreter.getSessionOutput(session, name) for name in job.output_names}
        self.run = partial(interpreter.runSession, session)
        if self.run() != 0:
            raise RuntimeError("its session fails")

    def outputs(self) -> Arrays:
        arrays = {}
        for name, tensor in self._outputs.items():
            dtype = np.float32 if tensor.getDataType() == MNN.Halide_Type_Float else np.int32
            host = host_tensor(np.zeros(tensor.getShape(), dtype))
            tensor.copyToHostTensor(host)
            arrays[name] = np.array(host.getNumpyData())
        return arrays
