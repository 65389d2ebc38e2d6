"""Adds up the agent's staged notes of early trouble, each too weak to act on alone (Page's CUSUM)."""

import re
from dataclasses import dataclass, field

from me.kernel.faculty import Advice, Faculty, Progress
from me.memory.schemas import Staged, StagedNote
from me.scaffold.layers import Layers
from me.store.document import Document
from me.text import one_line

SLACK, FLAG_AT = 0.25, 1.5
KINDS = {
    "resources": r"disk|space|memory|ram|swap|cpu|load|leak\w*|quota|inodes?|descriptors?",
    "slowness": r"slow\w*|latenc\w+|time(?:d ?|)outs?|longer|hang\w*|lag\w*",
    "flakiness": r"flak\w+|intermittent\w*|sporadic\w*|sometimes|random\w*|race|retr(?:y|ie[sd])",
    "access": r"permissions?|denied|auth\w*|tokens?|certificates?|credentials?|expir\w+",
    "the network": r"network|dns|connections?|sockets?|proxy|packets?",
    "dependencies": r"deprecat\w+|versions?|dependenc\w+|lockfile|outdated",
    "data": r"corrupt\w*|mismatch\w*|inconsisten\w+|duplicates?|stale|rows?|schema",
}


def kind_of(note: StagedNote) -> str:
    texts = (note.text, note.why)
    found = (kind for text in texts for kind, words in KINDS.items() if re.search(rf"(?i)\b(?:{words})\b", text))
    return next(found, "other things")


@dataclass
class Chart:
    level: float = 0.0
    step: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, note: StagedNote) -> None:
        """`C = max(0, C + x − k)` for each step since the last note, with x = 1 in the step of this one."""
        steps = max(note.step - self.step, 0)
        self.level = max(0, self.level - SLACK * max(steps - 1, 0))
        self.notes = [*(self.notes if self.level else ()), one_line(note.text, 160)]
        self.level += 1 - SLACK * min(steps, 1)
        self.step += steps


class Canary(Faculty):
    def __init__(self, layers: Layers, staged: Document[Staged]) -> None:
        self._layers, self._staged = layers, staged
        self._charts: dict[str, Chart] = {}
        self._read: Staged | None = None
        self._advice: Advice | None = None

    async def before_step(self, progress: Progress) -> None:
        staged, before = self._staged.value, self._read
        if staged is before:
            return
        self._read, self._advice = staged, None
        known = {(it.id, it.reactivations) for it in before.notes} if before else set()
        new = [it for it in staged.notes if it.category == "canary" and (it.id, it.reactivations) not in known]
        for note in sorted(new, key=lambda it: it.step):
            kind = kind_of(note)
            chart = self._charts.setdefault(kind, Chart())
            chart.add(note)
            if chart.level >= FLAG_AT:
                if before:  # else this is the past, replayed after a restart
                    text = f"Your {len(chart.notes)} canary notes on {kind} add up. Look into it before you go on."
                    evidence = "\n".join([f"CUSUM {chart.level:.2f}, flagged from {FLAG_AT}", *chart.notes])
                    self._advice = Advice("canary", text, 6, evidence)
                del self._charts[kind]

    def advise(self) -> Advice | None:
        return self._advice if self._advice and self._layers.on("canary") else None
