"""What a benchmark yields, and how it is printed."""

import os
import platform
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

HEADING = "| Measure | Figure | Target | Figure ÷ target | Result | Notes |\n|---|--:|--:|--:|---|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None
    """None when it could not be measured; the note says why."""
    unit: str = "ms"
    target: float | None = None
    """The most that passes. None for a figure that is only there to compare with."""
    note: str = ""

    @property
    def missed(self) -> bool:
        return self.value is not None and self.target is not None and self.value > self.target

    def row(self) -> str:
        judged = ["", ""]
        if self.value is not None and self.target:
            judged = [f"{self.value / self.target:.2f}", "**miss**" if self.missed else "pass"]
        cells = [self.name, self._amount(self.value) or "not measured", self._amount(self.target), *judged, self.note]
        return f"| {' | '.join(cells)} |"

    def _amount(self, value: float | None) -> str:
        return "" if value is None else f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {self.unit}"


def p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def median_of(name: str, milliseconds: Sequence[float], target: float | None = None, why: str = "") -> Figure:
    note = f"median of {len(milliseconds)}, p95 {p95(milliseconds):.0f} ms"
    return Figure(name, statistics.median(milliseconds), "ms", target, f"{note}; {why}" if why else note)


def hardware() -> str:
    cpus = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()} {platform.release()}, "
        f"Python {platform.python_version()}"
    )
