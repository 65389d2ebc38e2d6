"""Forecasts as they are kept, and the arithmetic on them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from pydantic import AwareDatetime, Field

from me.toolkits.journal import Who

COIN = 0.25
"""The Brier score of always saying one half."""
LIGHTEST, HEAVIEST, OUTCOMES_NEEDED = 0.5, 2.0, 10
DISSENT = 0.2
BINS = 5
WORDS = {True: "yes", False: "no", None: "open"}


@dataclass(frozen=True, slots=True)
class Opinion:
    persona: str
    model: str
    probability: Annotated[float, Field(ge=0, le=1)]
    weight: Annotated[float, Field(ge=LIGHTEST, le=HEAVIEST)]
    """At the time, so that no later outcome changes what the panel said."""
    reason: str


@dataclass(frozen=True, slots=True)
class Forecast:
    id: Annotated[str, Field(pattern=r"^f[0-9]{1,9}$")]
    question: str
    about: str
    """The theory or hypothesis that predicts it."""
    made: AwareDatetime
    opinions: Annotated[list[Opinion], Field(min_length=1)]
    failures: dict[str, str]
    """Why each other persona gave no probability."""
    outcome: bool | None = None
    resolved_by: Who | None = None
    evidence: str = ""

    @property
    def probability(self) -> float:
        return self._weighted(it.probability for it in self.opinions)

    @property
    def spread(self) -> float:
        """The weighted standard deviation."""
        mean = self.probability
        return math.sqrt(self._weighted((it.probability - mean) ** 2 for it in self.opinions))

    @property
    def dissent(self) -> list[str]:
        return [it.persona for it in self.opinions if round(abs(it.probability - self.probability), 6) >= DISSENT]

    def _weighted(self, values: Iterable[float]) -> float:
        return fmean(list(values), [it.weight for it in self.opinions])


@dataclass(frozen=True)
class Record:
    outcomes: int = 0
    brier: float | None = None

    @classmethod
    def of(cls, calls: list[tuple[float, bool]]) -> "Record":
        return cls(len(calls), fmean((said - happened) ** 2 for said, happened in calls) if calls else None)

    @property
    def weight(self) -> float:
        if self.brier is None or self.outcomes < OUTCOMES_NEEDED:
            return 1.0
        return max(COIN / max(self.brier, COIN / HEAVIEST), LIGHTEST)


@dataclass(frozen=True)
class Bin:
    said: float
    happened: float
    forecasts: int


def records(forecasts: Iterable[Forecast]) -> dict[str, Record]:
    calls = defaultdict(list)
    for forecast in forecasts:
        if forecast.outcome is not None:
            for it in forecast.opinions:
                calls[it.persona].append((it.probability, forecast.outcome))
    return {persona: Record.of(its_calls) for persona, its_calls in calls.items()}


def panel_calls(forecasts: Iterable[Forecast]) -> list[tuple[float, bool]]:
    return [(it.probability, it.outcome) for it in forecasts if it.outcome is not None]


def calibration(calls: Iterable[tuple[float, bool]]) -> list[Bin]:
    bins = defaultdict(list)
    for call in calls:
        bins[min(int(round(call[0], 6) * BINS), BINS - 1)].append(call)
    return [Bin(fmean(p for p, _ in it), fmean(o for _, o in it), len(it)) for _, it in sorted(bins.items())]
