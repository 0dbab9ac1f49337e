"""What was measured, and the statistics drawn from it."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field

from bench.compare.case import Format
from bench.compare.engines import ENGINES, INLAY


@dataclass
class Timing:
    version: str
    load_seconds: float
    peak_bytes: int = 0
    turn_seconds: list[float] = field(default_factory=list)  # the median run of each round's turn
    variant: str = ""  # the settings that ran fastest, where several were tried
    run_count: int = 0
    tail_seconds: float = 0  # the 99.9th percentile of all its timed runs

    @property
    def seconds(self) -> float:
        return statistics.median(self.turn_seconds)

    @property
    def spread(self) -> float:
        """Half the interquartile range of the turns, as a fraction of their median."""
        lower, median, upper = statistics.quantiles(self.turn_seconds, method="inclusive")
        return (upper - lower) / 2 / median


@dataclass
class Result:
    """One model at one thread count. The dictionaries are by engine."""

    model: str
    threads: int
    weights: str | None = None
    format: Format = Format.ONNX
    timings: dict[str, Timing] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # why it cannot run the model
    crashed: list[str] = field(default_factory=list)
    reference: str | None = None  # what the outputs were checked against
    disagreements: dict[str, str] = field(default_factory=dict)
    deviations: dict[str, float] = field(default_factory=dict)  # see largest_deviation; only in bfloat16

    @property
    def failed(self) -> bool:
        return bool(self.disagreements) or any(ENGINES[engine].ours for engine in self.crashed)

    @property
    def engines(self) -> list[str]:
        """Those that were tried."""
        return [engine for engine in ENGINES if engine in self.timings or engine in self.errors]

    def ratio(self, peer: str, own: str = INLAY) -> float | None:
        """The peer's time over ours. Turns of one round are paired, so that a slow spell cancels out."""
        if not self._comparable(peer, own):
            return None
        rounds = zip(self.timings[peer].turn_seconds, self.timings[own].turn_seconds, strict=True)
        return statistics.median(theirs / ours for theirs, ours in rounds)

    def fastest_peer(self) -> str | None:
        ratios = {peer: ratio for peer in self.timings if not ENGINES[peer].ours and (ratio := self.ratio(peer))}
        return min(ratios, key=ratios.__getitem__, default=None)

    def worst_ratio(self) -> float | None:
        return self.ratio(peer) if (peer := self.fastest_peer()) else None

    def load_ratio(self, peer: str, own: str = INLAY) -> float | None:
        if ENGINES[peer].scripted or not self._comparable(peer, own):
            return None
        return self.timings[peer].load_seconds / self.timings[own].load_seconds

    def _comparable(self, *engines: str) -> bool:
        return all(engine in self.timings and engine not in self.disagreements for engine in engines)


def mean_ratio(results: list[Result], peer: str, own: str = INLAY) -> float | None:
    """The geometric mean over the models that both engines ran."""
    return geometric_mean(result.ratio(peer, own) for result in results)


def geometric_mean(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio is not None]
    return statistics.geometric_mean(known) if known else None
