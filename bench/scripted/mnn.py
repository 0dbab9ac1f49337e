"""MNN, on the model as its own converter writes it."""

import sys
from typing import Any

import MNN
import numpy as np
from numpy.typing import NDArray

from bench.compare.case import Arrays
from bench.scripted.engine import Job, convert, narrowed

# Not through MNN.tools, whose commands report to their maker.
CONVERTER = "import sys, _tools; _tools.mnnconvert(sys.argv)"


def host_tensor(array: NDArray[Any]) -> Any:
    kind = MNN.Halide_Type_Float if array.dtype.kind == "f" else MNN.Halide_Type_Int
    return MNN.Tensor(array.shape, kind, array, MNN.Tensor_DimensionType_Caffe)


class Engine:
    """A run overwrites its inputs, so each begins by copying them in, as it would in any program."""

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
        self._arrays = {name: narrowed(job.inputs[name]) for name in inputs}  # the host tensors borrow them
        self._copies = [(tensor, host_tensor(self._arrays[name])) for name, tensor in inputs.items()]
        self._outputs = {name: interpreter.getSessionOutput(session, name) for name in job.output_names}
        self._interpreter, self._session = interpreter, session

    def run(self) -> None:
        for tensor, host in self._copies:
            tensor.copyFrom(host)
        if self._interpreter.runSession(self._session) != 0:
            raise RuntimeError("its session fails")

    def outputs(self) -> Arrays:
        arrays = {}
        for name, tensor in self._outputs.items():
            dtype = np.float32 if tensor.getDataType() == MNN.Halide_Type_Float else np.int32
            room = np.zeros(tensor.getShape(), dtype)
            host = host_tensor(room)
            tensor.copyToHostTensor(host)
            arrays[name] = np.array(host.getNumpyData())
        return arrays
