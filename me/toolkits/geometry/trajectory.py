"""All the measures of a run of turns, as the data that is exported."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from me.text import counted, one_line
from me.toolkits.geometry import measures
from me.toolkits.geometry.client import Analysis
from me.toolkits.geometry.measures import Vectors
from me.toolkits.geometry.turns import Turn

FEWEST = {"registers": 1, "drift": 1, "map": 3, "entropy": 8, "recurrence": 8, "phases": 32}
"""Of the agent's turns."""
FEWEST_EXCHANGES = 6
WINDOW, WIDEST_WINDOW, WINDOWS_A_RUN = 16, 128, 20
LATELY = 8
NO_PULL = 0.02
Row = dict[str, Any]


class Trajectory:
    def __init__(
        self, turns: Sequence[Turn], vector_of: Mapping[str, Vectors], registers: Mapping[str, list[str]]
    ) -> None:
        self._turns, self._vector_of, self._registers = turns, vector_of, registers
        self._rows: list[Row] = [{"step": it.step, "speaker": it.speaker, "text": one_line(it.text)} for it in turns]
        self._own = [it for it in turns if it.speaker == "agent"]
        self._own_rows = [it for it in self._rows if it["speaker"] == "agent"]
        self._vectors = self._stacked([it.text for it in self._own])
        self._window = min(max(len(self._own) // WINDOWS_A_RUN, WINDOW), WIDEST_WINDOW)
        self._missing: dict[str, str] = {}

    def analysis(self) -> Analysis:
        found: Analysis = {}
        for name, fewest in FEWEST.items():
            found[name] = getattr(self, f"_measure_{name}")() if len(self._own) >= fewest else None
            if len(self._own) < fewest:
                self._missing[name] = f"needs {counted(fewest, 'turn')} of the agent's; there are {len(self._own)}"
        return found | {"lead": self._measure_lead(), "missing": self._missing, "turns": self._rows}

    def _measure_registers(self) -> dict[str, float]:
        names = list(self._registers)
        centres = np.array([self._stacked(examples).mean(axis=0) for examples in self._registers.values()])
        nearest, margins = measures.nearest(self._vectors, centres)
        self._note(register=[names[it] for it in nearest], margin=margins)
        return {name: nearest.count(n) / len(nearest) for n, name in enumerate(names)}

    def _measure_drift(self) -> Row | None:
        drifts = [
            measures.distance(vector, self._stacked(turn.aims)) if turn.aims else None
            for turn, vector in zip(self._own, self._vectors, strict=True)
        ]
        self._note(drift=drifts)
        if not (known := [it for it in drifts if it is not None]):
            self._missing["drift"] = "these steps have no goal and no request"
            return None
        part = max(min(LATELY, len(known) // 3), 1)
        return {"mean": fmean(known), "at_first": fmean(known[:part]), "lately": fmean(known[-part:])}

    def _measure_map(self) -> Row:
        points, shown = measures.projection(self._vectors)
        self._note(x=points[:, 0].tolist(), y=points[:, 1].tolist())
        return {"variance_shown": shown}

    def _measure_entropy(self) -> Row:
        labels = [it["register"] for it in self._own_rows]
        ends = range(1, len(labels) + 1)
        recent = (labels[max(end - self._window, 0) : end] for end in ends)
        self._note(entropy=[measures.entropy(it) if len(it) >= FEWEST["entropy"] else None for it in recent])
        return {"bits": measures.entropy(labels), "most": math.log2(len(self._registers)), "window": self._window}

    def _measure_recurrence(self) -> Row:
        returns = measures.returns(self._vectors)
        self._note(repeats_step=[None if it is None else self._own[it].step for it in returns])
        lags = Counter(turn - earlier for turn, earlier in enumerate(returns) if earlier is not None)
        # A cycle has come round at least twice, and explains most returns.
        period = next((lag for lag, count in lags.most_common(1) if count >= max(2 * lag, lags.total() / 2)), None)
        return {"rate": lags.total() / len(returns), "period": period}

    def _measure_phases(self) -> Row:
        ranks = [(self._own[turn].step, rank) for turn, rank in measures.ranks(self._vectors, self._window)]
        stretches = [
            {"phase": name, "from_step": ranks[first][0], "to_step": ranks[last][0]}
            for name, first, last in measures.phases([rank for _, rank in ranks])
        ]
        return {"window": self._window, "ranks": ranks, "stretches": stretches}

    def _measure_lead(self) -> Row | None:
        vectors = self._stacked([it.text for it in self._turns])
        pulls = measures.pulls(vectors, [it.speaker == "operator" for it in self._turns])
        if len(pulls) < FEWEST_EXCHANGES:
            self._missing["lead"] = f"needs {FEWEST_EXCHANGES} exchanges after the first; there are {len(pulls)}"
            return None
        operator, agent = sum(it > NO_PULL for it in pulls), sum(it < -NO_PULL for it in pulls)
        beyond_chance = abs(operator - agent) > 2 * math.sqrt(operator + agent)
        leader = ("operator" if operator > agent else "agent") if beyond_chance else "neither"
        return {"leader": leader, "exchanges": len(pulls), "operator": operator, "agent": agent}

    def _stacked(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector_of[it] for it in texts], np.float32)

    def _note(self, **columns: Sequence[object]) -> None:
        for name, values in columns.items():
            for row, value in zip(self._own_rows, values, strict=True):
                row[name] = round(value, 4) if isinstance(value, float) else value
