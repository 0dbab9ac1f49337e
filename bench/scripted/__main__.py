"""usage: python -m bench.scripted ENGINE MODEL THREADS FOLDER"""

import ctypes
import importlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.compare.worker import read_tensor, tensor_header
from bench.scripted.engine import Engine, Job

PR_SET_PDEATHSIG = 1


def run_for(engine: Engine, nanoseconds: int) -> list[int]:
    run, clock = engine.run, time.perf_counter_ns
    times: list[int] = []
    while not times or nanoseconds > 0:
        start = clock()
        run()
        times.append(clock() - start)
        nanoseconds -= times[-1]
    return times


def answers(module: str, job: Job) -> Iterator[bytes]:
    requests = sys.stdin.buffer
    while line := requests.readline():
        command, _, rest = line.decode().removesuffix("\n").partition(" ")
        if command == "call" and job.inputs:
            raise RuntimeError("it is converted for one set of shapes")
        if command == "input":
            name, values = read_tensor(rest, requests)
            job.inputs[name] = values
        if command == "output":
            job.output_names.append(rest)
        if command == "load":
            engine: Engine = importlib.import_module(f"bench.scripted.{module}").Engine(job)
            engine.run()
            yield f"ok 0 {engine.version}\n".encode()
        elif command == "time":
            warm_up, timed = map(int, rest.split())
            run_for(engine, warm_up)
            yield f"ok {' '.join(map(str, run_for(engine, timed)))}\n".encode()
        elif command == "outputs":
            outputs = engine.outputs()
            for name in job.output_names:
                yield f"ok {tensor_header(name, outputs[name])}\n".encode() + outputs[name].tobytes()
        else:
            yield b"ok\n"


def main() -> None:
    # A worker is stopped between its turns, so it would not notice its input closing if the driver died.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    module, model, threads, folder = sys.argv[1:]
    # Engines may print, so answers get standard output to themselves.
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        try:
            for answer in answers(module, Job(Path(model), int(threads), {}, [], Path(folder))):
                out.write(answer)
                out.flush()
        except Exception as error:
            out.write(f"error {' '.join(str(error).split())}\n".encode())


if __name__ == "__main__":
    main()
