"""Timing of programs, and the tables that the benchmarks fill."""

import os
import re
import resource
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import median

from harness import ROOT
from harness.cli import Hbsign
from harness.process import Argument, Result, run

OURS = ROOT / "build/release/tests/bench_hbsign"
CEILING = ROOT / "build/bench/sha256_limit"
BOTAN = ROOT / "build/bench/botan"
HBS_LMS = ROOT / "build/bench/release/bench-hbs-lms"
MIB = 1 << 20
TURNS = 8


@dataclass
class Table:
    """A Markdown table that remembers whether it missed a target."""

    heading: list[str]
    rows: list[list[str]] = field(default_factory=list)
    missed: int = 0

    def add(self, *cells: str) -> None:
        self.rows.append(list(cells))

    def judge(self, text: str, met: bool) -> str:
        self.missed += not met
        return text if met else f"**{text}, missed**"

    def plain(self) -> "Table":
        """The figures alone, as the manual shows them."""
        kept = [i for i, name in enumerate(self.heading) if name not in ("Target", "Limit")]
        rows = [[re.sub(r"\*\*(.*), missed\*\*", r"\1", row[i]) for i in kept] for row in self.rows]
        return Table([self.heading[i] for i in kept], rows)

    def __str__(self) -> str:
        lines = [self.heading, ["---"] * len(self.heading), *self.rows]
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)


@dataclass(frozen=True)
class Cost:
    processor: float
    wall: float


def cost_of(work: Callable[[], object]) -> Cost:
    """The seconds taken by the child processes that `work` starts and waits for."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, started = used(), time.perf_counter()
    work()
    return Cost(used() - before, time.perf_counter() - started)


def peak_mib(hbsign: Hbsign, *arguments: Argument) -> float:
    """Through GNU time, since a child of this process would inherit its peak."""
    result = hbsign(*arguments, under=["/usr/bin/time", "--format", "%M"])
    return int(result.stderr.split()[-1]) / 1024


def seconds(*command: Argument, kernel: str = "") -> float:
    """What a contestant reports for one operation on one thread."""
    settings = {"HBSIGN_KERNEL": kernel, "BOTAN_THREAD_POOL_SIZE": "1"}
    return float(run(*command, env=os.environ | settings).stdout)


def best_rate(ceiling: Result) -> float:
    return float(ceiling.stdout.split()[-1])


def medians(rounds: int, measure: Callable[[], Iterable[float]]) -> list[float]:
    """Takes the figures in turn, round after round, so that a slow spell falls on all of them."""
    return [median(column) for column in zip(*(list(measure()) for _ in range(rounds)), strict=True)]


def best_rates(measure: Callable[[], Iterable[float]]) -> list[float]:
    """The same, with each figure's best turn: a busy neighbour on the core slows some code more than other."""
    return [max(column) for column in zip(*(list(measure()) for _ in range(TURNS)), strict=True)]


def duration(value: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if value >= size:
            return f"{value / size:.3g} {unit}" if value < 999.5 * size else f"{value / size:.0f} {unit}"
    return f"{value * 1e6:.{0 if value >= 1e-4 else 1}f} µs"
