"""Drives one process of bench/worker/main.cpp, which describes the protocol."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper

from bench.compare.case import Arrays, Case
from bench.compare.engines import DEFAULTS, ENGINES, Variant

ROOT = Path(__file__).resolve().parents[2]
SCRIPTED_PEERS = ROOT / "build/peers/scripted"


class EngineError(Exception):
    """The engine reported that it cannot do the job."""


class EngineCrashError(EngineError):
    """The engine's process ended without saying why."""


@dataclass(frozen=True)
class Setup:
    programs: Path  # the folder with bench_worker and the engines' modules
    case: Case
    threads: int
    isa: str | None
    variant: Variant = DEFAULTS
    conversions: Path | None = None  # a folder for the scripted engines' forms of the model
    bfloat16: bool = False  # for Inlay; and OpenVINO is left to choose


def tensor_header(name: str, array: NDArray[Any]) -> str:
    words = [helper.np_dtype_to_tensor_dtype(array.dtype), array.nbytes, array.ndim, *array.shape, name]
    return " ".join(map(str, words))


def read_tensor(header: str, stream: IO[bytes]) -> tuple[str, NDArray[Any]]:
    dtype, byte_size, rank, rest = header.split(" ", 3)
    *shape, name = rest.split(" ", int(rank))
    values = np.frombuffer(stream.read(int(byte_size)), helper.tensor_dtype_to_np_dtype(int(dtype)))
    return name, values.reshape([int(size) for size in shape])


def launch(name: str, setup: Setup) -> tuple[list[str], dict[str, str]]:
    """The command and its environment."""
    engine = ENGINES[name]
    environment = {**os.environ, **setup.variant.environment}
    job = [str(setup.case.model), str(setup.threads)]
    if engine.scripted:
        environment |= {"PYTHONPATH": f"{ROOT}:{SCRIPTED_PEERS}", "OPENBLAS_NUM_THREADS": "1"}
        return [sys.executable, "-P", "-m", "bench.scripted", engine.module, *job, str(setup.conversions)], environment
    if engine.libraries:
        environment["LD_LIBRARY_PATH"] = str((setup.programs / engine.libraries).resolve())
    programs = [str(setup.programs / file) for file in ("bench_worker", f"{engine.module}.so")]
    return [*programs, *job, *([setup.isa] if setup.isa else [])], environment


class Worker:
    """A process that has loaded the model and run it once.

    Between requests it is stopped by a signal. Thread pools spin after a run, some for tens of milliseconds, and would
    take a core from the engine being timed; turning their spinning off would slow them in their own turn.
    """

    def __init__(self, engine: str, setup: Setup) -> None:
        command, environment = launch(engine, setup)
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if ENGINES[engine].chatty else None,
            env=environment,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self._case = setup.case
        try:
            self._describe(setup.case, setup.variant)
            if setup.bfloat16:
                self._ask("bfloat16")
            nanoseconds, self.version = self._ask("load").split(" ", 1)
        except BaseException:
            self.close()
            raise
        self.load_seconds = int(nanoseconds) / 1e9
        self._stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    def time(self, warm_up_seconds: float, seconds: float) -> list[float]:
        """Takes one turn, and returns the seconds that each run after the warm-up took."""
        self._process.send_signal(signal.SIGCONT)
        answer = self._ask(f"time {round(warm_up_seconds * 1e9)} {round(seconds * 1e9)}")
        self._stop()
        return [int(word) / 1e9 for word in answer.split()]

    def outputs(self) -> list[Arrays]:
        """Those of each of the case's calls."""
        self._process.send_signal(signal.SIGCONT)
        self._send("outputs")
        outputs = [self._receive_outputs() for _ in self._case.calls]
        self._stop()
        return outputs

    def peak_bytes(self) -> int:
        # Not getrusage, whose peak includes that of the process that forked this one.
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())
        if not peak:
            raise self._crash()
        return int(peak[1]) * 1024

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._answers.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def _describe(self, case: Case, variant: Variant) -> None:
        for inputs in case.calls:
            self._ask("call")
            for name, array in sorted(inputs.items()):
                self._ask(f"input {tensor_header(name, array)}", array.tobytes())
        for name in case.output_names:
            self._ask(f"output {name}")
        if variant.fixes_dimensions:
            for name, size in case.dimensions.items():
                self._ask(f"dimension {size} {name}")

    def _receive_outputs(self) -> Arrays:
        return dict(read_tensor(self._receive(), self._answers) for _ in self._case.output_names)

    def _ask(self, request: str, payload: bytes = b"") -> str:
        self._send(request, payload)
        return self._receive()

    def _send(self, request: str, payload: bytes = b"") -> None:
        with suppress(BrokenPipeError):  # the answer, or its absence, says more
            self._requests.write(f"{request}\n".encode() + payload)
            self._requests.flush()

    def _receive(self) -> str:
        line = self._answers.readline()
        if not line:
            raise self._crash()
        status, _, answer = line.decode(errors="replace").removesuffix("\n").partition(" ")
        if status != "ok":
            raise EngineError(answer.strip())
        return answer

    def _stop(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def _crash(self) -> EngineCrashError:
        status = self._process.wait()
        return EngineCrashError(f"crashed: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}")
