"""Measures one model at one thread count on several engines."""

import itertools
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.compare.agreement import disagreement, largest_deviation, shaped_like
from bench.compare.case import Arrays
from bench.compare.engines import ENGINES
from bench.compare.results import Result, Timing
from bench.compare.worker import EngineCrashError, EngineError, Setup, Worker

LOADS = 3  # the first may find the files on disk rather than in memory; the median does not
MIN_ROUNDS = 6
WARM_UP_SECONDS = 0.01  # wakes the threads, and refills the caches that the previous engine emptied
TURN_SECONDS = 0.04


def measure(engines: list[str], setup: Setup, seconds: float) -> Result:
    result = Result(setup.case.name, setup.threads, setup.case.weights, setup.case.format)
    workers: dict[str, Worker] = {}
    outputs: dict[str, list[list[Arrays]]] = {}  # by engine, sample and call
    runs: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def dropping_on_error(engine: str) -> Iterator[None]:
        try:
            yield
        except EngineError as error:
            result.errors[engine] = str(error)
            if isinstance(error, EngineCrashError):
                result.crashed.append(engine)
            for by_engine in (workers, outputs, result.timings):
                by_engine.pop(engine, None)

    with ExitStack() as running:
        setup = replace(setup, conversions=Path(running.enter_context(tempfile.TemporaryDirectory())))
        for engine in engines:
            with dropping_on_error(engine):
                best, best_at_loading = best_setups(engine, setup)
                loads = (
                    [0.0] if ENGINES[engine].scripted else [time_load(engine, best_at_loading) for _ in range(LOADS)]
                )
                worker = workers[engine] = running.enter_context(closing(Worker(engine, best)))
                result.timings[engine] = Timing(worker.version, statistics.median(loads), variant=best.variant.name)
                outputs[engine] = [worker.outputs()]

        for engine in turns(list(workers), seconds):
            if engine in workers:
                with dropping_on_error(engine):
                    times = workers[engine].time(WARM_UP_SECONDS, TURN_SECONDS)
                    result.timings[engine].turn_seconds.append(statistics.median(times))
                    runs[engine] += times

        for engine, worker in list(workers.items()):
            with dropping_on_error(engine):
                timing = result.timings[engine]
                timing.peak_bytes = worker.peak_bytes()
                timing.run_count, timing.tail_seconds = len(runs[engine]), float(np.quantile(runs[engine], 0.999))
                outputs[engine].append(worker.outputs())  # later runs take other paths than the first

    check_outputs(result, setup, outputs)
    return result


def best_setups(engine: str, setup: Setup) -> tuple[Setup, Setup]:
    """Tries the engine's variants. Returns the one that runs fastest, and the one that loads fastest."""
    setups = [replace(setup, variant=variant) for variant in ENGINES[engine].variants(setup.case, setup.threads)]
    if len(setups) == 1:
        return setups[0], setups[0]
    with ExitStack() as running:
        workers = [running.enter_context(closing(Worker(engine, each))) for each in setups]
        rounds = [[time_turn(worker) for worker in workers] for _ in range(MIN_ROUNDS)]
    indices = range(len(setups))
    runs = min(indices, key=lambda index: statistics.median(times[index] / min(times) for times in rounds))
    loads = min(indices, key=lambda index: workers[index].load_seconds)
    return setups[runs], setups[loads]


def time_turn(worker: Worker) -> float:
    return statistics.median(worker.time(WARM_UP_SECONDS, TURN_SECONDS))


def time_load(engine: str, setup: Setup) -> float:
    with closing(Worker(engine, setup)) as worker:
        return worker.load_seconds


def turns(engines: list[str], seconds: float) -> Iterator[str]:
    """Whole rounds, shuffled, so that no engine always follows the same one."""
    deadline = time.monotonic() + seconds
    shuffler = random.Random(0)
    for done in itertools.count():
        if not engines or (done >= MIN_ROUNDS and time.monotonic() >= deadline):
            return
        yield from shuffler.sample(engines, len(engines))


def check_outputs(result: Result, setup: Setup, outputs: dict[str, list[list[Arrays]]]) -> None:
    case = setup.case
    peer = next((engine for engine in outputs if not ENGINES[engine].ours and not ENGINES[engine].scripted), None)
    if case.expected is not None:
        result.reference, reference = "expected.npz", case.expected
    elif peer and len(outputs) > 1:
        result.reference, reference = ENGINES[peer].title, outputs[peer][0]
    else:
        return
    for engine, samples in outputs.items():
        for sample in samples:
            for got, expected in zip(sample, reference, strict=True):
                if ENGINES[engine].scripted:
                    if difference := disagreement(shaped_like(got, expected), expected, case.tolerance):
                        result.errors[engine] = f"after conversion, {difference}"
                        result.timings.pop(engine, None)
                elif setup.bfloat16:
                    result.deviations[engine] = largest_deviation(got, expected)
                elif difference := disagreement(got, expected, case.tolerance, case.min_confidence):
                    result.disagreements[engine] = difference
