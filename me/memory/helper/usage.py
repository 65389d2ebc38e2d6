"""How often memories were recalled, and with which others. `recalls.jsonl` is the record."""

import itertools
import json
import time
from collections import Counter
from contextlib import suppress

from me.memory.helper.shelf import Row
from me.memory.layout import Layout
from me.store.files import append_line

HALF_LIFE_HOURS = {"task_transient": 168.0, "collaboration_history": 336.0, "relationship_defining": float("inf")}
TOGETHER = 3
"""The best of a recall count as recalled together."""


class Usage:
    def __init__(self, layout: Layout) -> None:
        self.counts: Counter[str] = Counter()
        self.pairs: Counter[tuple[str, str]] = Counter()
        self._last: dict[str, float] = {}
        self._layout = layout
        with suppress(FileNotFoundError), layout.recalls.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    self._count(**json.loads(line))

    def record(self, ids: list[str]) -> None:
        if ids:
            self._layout.make()
            append_line(self._layout.recalls, {"at": (at := round(time.time())), "ids": ids})
            self._count(at, ids)

    def freshness(self, row: Row) -> float:
        """From 1 down to 0, counted from when it was written or last recalled."""
        hours = max(time.time() - max(row.moment or 0, self._last.get(row.id, 0)), 0) / 3600
        half_life = HALF_LIFE_HOURS.get(row.entry.salience, HALF_LIFE_HOURS["task_transient"])
        return float(0.5 ** (hours / half_life))

    def _count(self, at: float, ids: list[str]) -> None:
        self._last |= dict.fromkeys(ids, float(at))
        self.counts.update(ids)
        self.pairs.update(itertools.combinations(sorted(ids[:TOGETHER]), 2))
