"""Writes results as Markdown, aligned so that it reads well in a terminal too, or as JSON."""

import dataclasses
import itertools
import json
import os
import platform
import re
import textwrap
from pathlib import Path

from bench.compare.case import Format
from bench.compare.engines import ENGINES, INLAY
from bench.compare.results import Result, geometric_mean, mean_ratio

Row = list[str]
LONGEST_MESSAGE = 300
FEWEST_RUNS_FOR_A_TAIL = 2000


def machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpus = len(os.sched_getaffinity(0))
    return f"{name[1] if name else platform.machine()}, {cpus} logical CPUs, {platform.system()} {platform.release()}"


def markdown(results: list[Result]) -> str:
    versions = {engine: timing.version for result in results for engine, timing in result.timings.items()}
    named = ", ".join(f"{title(engine)} {versions[engine]}" for engine in ENGINES if engine in versions)
    parts = [
        f"{machine()}. {named}.",
        "Times are medians, with half the interquartile range of the rounds. A ratio is the median over rounds of the\n"
        "peer's time over Inlay's: above 1, Inlay is faster. Load is from opening the engine's libraries to the first\n"
        "result. Memory is the process's peak resident size.",
    ]
    for file_format, threads in itertools.product(Format, sorted({result.threads for result in results})):
        if group := [result for result in results if (result.format, result.threads) == (file_format, threads)]:
            parts += [f"### {file_format}, {thread_count(threads)}", speed_table(group), cost_table(group)]
    for threads in sorted({result.threads for result in results}):
        group = [result for result in results if result.threads == threads and result.fastest_peer()]
        parts += [f"### Against the fastest peer, {thread_count(threads)}", summary_table(group)] if group else []
    if notes := dict.fromkeys(note for result in results for note in notes_on(result)):
        parts.append("\n".join(f"- {note}" for note in notes))
    return "\n\n".join(parts) + "\n"


def as_json(results: list[Result]) -> str:
    entries = []
    for result in results:
        entry = dataclasses.asdict(result)
        for engine, timing in result.timings.items():
            entry["timings"][engine] |= {"seconds": timing.seconds, "spread": timing.spread}
        entry["ratios"] = {peer: result.ratio(peer) for peer in peers([result])}
        entry["load_ratios"] = {peer: result.load_ratio(peer) for peer in peers([result])}
        entry |= {"fastest_peer": result.fastest_peer(), "ratio_to_fastest_peer": result.worst_ratio()}
        entries.append(entry)
    means = {}
    for threads in sorted({result.threads for result in results}):
        group = [result for result in results if result.threads == threads]
        means[threads] = {peer: mean_ratio(group, peer) for peer in peers(group)}
    return json.dumps({"machine": machine(), "results": entries, "mean_ratios_by_threads": means}, indent=2) + "\n"


def progress_line(result: Result) -> str:
    times = ", ".join(f"{title(engine)} {time_cell(result, engine)}" for engine in result.engines)
    return f"{result.model}, {thread_count(result.threads)}: {times}"


def speed_table(results: list[Result]) -> str:
    engines, compared = engines_in(results), pairs(results)
    rows = [header("model", results)]
    for result in results:
        times = [time_cell(result, engine) for engine in engines]
        rows.append([result.model, *times, *(ratio_cell(result.ratio(*pair)) for pair in compared)])
    if compared:
        means = [ratio_cell(mean_ratio(results, *pair)) for pair in compared]
        rows.append(["geometric mean", *[""] * len(engines), *means])
    return table(rows)


def cost_table(results: list[Result]) -> str:
    rows = [header("load, memory", results)]
    for result in results:
        costs = [cost_cell(result, engine) for engine in engines_in(results)]
        rows.append([result.model, *costs, *(ratio_cell(result.load_ratio(*pair)) for pair in pairs(results))])
    return table(rows)


def summary_table(results: list[Result]) -> str:
    rows = [["model", "Inlay", "fastest peer", "ratio", "99.9th percentile: Inlay", "the peer"]]
    for result in results:
        if peer := result.fastest_peer():
            times = [time_cell(result, INLAY), f"{title(peer)}, {time_cell(result, peer)}"]
            tails = [tail_cell(result, engine) for engine in (INLAY, peer)]
            rows.append([result.model, *times, ratio_cell(result.worst_ratio()), *tails])
    mean = geometric_mean(result.worst_ratio() for result in results)
    return table([*rows, ["geometric mean", "", "", ratio_cell(mean), "", ""]])


def header(corner: str, results: list[Result]) -> Row:
    ratios = [f"{title(peer)} / {title(own)}" for peer, own in pairs(results)]
    return [corner, *map(title, engines_in(results)), *ratios]


def notes_on(result: Result) -> list[str]:
    notes = [f"Weights of {result.model}: {result.weights}."] if result.weights else []
    for engine, error in result.errors.items():
        notes.append(f"{result.model}: {title(engine)} cannot run it: {textwrap.shorten(error, LONGEST_MESSAGE)}")
    where = f"{result.model}, {thread_count(result.threads)}"
    for engine, timing in result.timings.items():
        if timing.variant:
            notes.append(f"{where}: {title(engine)} was fastest with {timing.variant}.")
    for engine, difference in result.disagreements.items():
        notes.append(f"{where}: {title(engine)} DISAGREES with {result.reference}: {difference}.")
    for engine, deviation in result.deviations.items():
        notes.append(f"{where}: {title(engine)} is within {deviation:.1e} of {result.reference}'s largest value.")
    if result.timings and result.reference is None:
        notes.append(f"{result.model}: outputs are unchecked, as there was nothing to compare them with.")
    return notes


def engines_in(results: list[Result]) -> list[str]:
    return [engine for engine in ENGINES if any(engine in result.engines for result in results)]


def pairs(results: list[Result]) -> list[tuple[str, str]]:
    """Each peer with each engine of ours."""
    engines = engines_in(results)
    return [(peer, own) for own in engines if ENGINES[own].ours for peer in engines if not ENGINES[peer].ours]


def peers(results: list[Result]) -> list[str]:
    return [peer for peer, own in pairs(results) if own == INLAY]


def title(engine: str) -> str:
    return ENGINES[engine].title


def time_cell(result: Result, engine: str) -> str:
    if engine in result.errors:
        return "crashed" if engine in result.crashed else "cannot run"
    if engine in result.disagreements:
        return "disagrees"
    timing = result.timings[engine]
    return f"{milliseconds(timing.seconds)} ±{timing.spread:3.0%}"


def tail_cell(result: Result, engine: str) -> str:
    timing = result.timings[engine]
    return milliseconds(timing.tail_seconds) if timing.run_count >= FEWEST_RUNS_FOR_A_TAIL else "-"


def cost_cell(result: Result, engine: str) -> str:
    timing = None if ENGINES[engine].scripted else result.timings.get(engine)
    return f"{milliseconds(timing.load_seconds)}, {timing.peak_bytes / 2**20:3.0f} MiB" if timing else "-"


def ratio_cell(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}"


def milliseconds(seconds: float) -> str:
    value = seconds * 1e3
    return f"{value:.0f} ms" if value >= 99.95 else f"{value:#.3g} ms"


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def table(rows: list[Row]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for name, *cells in [rows[0], rule, *rows[1:]]:
        aligned = [name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))]
        lines.append(f"| {' | '.join(aligned)} |")
    return "\n".join(lines)
