"""Reads loops off the ledger's outcomes."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from me.kernel.actions import Result
from me.kernel.ledger import Outcome
from me.text import clip, counted, one_line

Mark = tuple[int, int]
"""A call together with its result."""
POLLS_A_REPEAT = 20
CALLS_A_STALL = 4
"""A stall counts as one repeat for so many calls that bring nothing new."""
WINDOW, FAILURE_WINDOW, KEPT = 60, 30, 400
STILL_IN_MIND = 4
MOST_NAMED = 4
SOME_AT_WORK = re.compile(r"(\d+) of (?!\1 )")
SLEEPS = re.compile(r"\bsleep\s+[\d.]")
PROBES = re.compile(r"\b(?:tail|ps|pgrep|jobs|curl|wc|test -\w|kill -0)\b|\.(?:log|out)\b")


def waits_on_purpose(outcome: Outcome, result: Result, job_alive: bool) -> bool:
    """Whether the call is a poll, for which the same result is no sign of a loop."""
    call = outcome.call
    if outcome.refused or result.summary == "pane busy":
        return False
    if call.name == "run_command":
        command = str(call.arguments.get("command"))
        return bool(SLEEPS.search(command) or (job_alive and PROBES.search(command)))
    if call.name == "wait_for_children":
        return bool(SOME_AT_WORK.match(result.summary))
    return call.name == "read_output" and (result.summary == "running" or (result.summary == "idle" and job_alive))


@dataclass(frozen=True)
class Tread:
    outcome: Outcome
    said: str
    repeat: bool
    weight: int
    """A whole repeat weighs POLLS_A_REPEAT."""

    @property
    def mark(self) -> Mark:
        return self.outcome.asked, self.outcome.fingerprint


@dataclass(frozen=True)
class Loop:
    kind: Literal["repeat", "cycle", "cascade", "stall"]
    depth: int
    """What the thresholds are compared with."""
    times: int
    treads: tuple[Tread, ...]
    """One for each different call in it."""

    @property
    def results(self) -> set[int]:
        return {it.outcome.fingerprint for it in self.treads}

    @property
    def headline(self) -> str:
        calls = ", ".join(f"`{one_line(it.outcome.call.gist, 70)}`" for it in self.treads[:MOST_NAMED])
        calls += f" and {len(self.treads) - MOST_NAMED} more" * (len(self.treads) > MOST_NAMED)
        gave = "failed the same way" if self.treads[0].outcome.failed else "gave the same result"
        return {
            "repeat": f"{calls} {gave} {self.times} times",
            "cycle": f"{calls} went round {self.times} times with the same results",
            "cascade": f"{self.times} calls in a row met errors that had come before: {calls}",
            "stall": f"{counted(self.times, 'call')} brought nothing new: {calls}",
        }[self.kind]

    @property
    def evidence(self) -> str:
        return "\n".join(f"{it.outcome.call.gist}\n{it.said}" for it in self.treads[:MOST_NAMED])


class Trail:
    """The calls since the last progress."""

    def __init__(self) -> None:
        self.treads: deque[Tread] = deque(maxlen=KEPT)
        self._count = self._cut_at = 0
        self._last_seen: dict[Mark, int] = {}
        self._first: dict[Mark, Tread] = {}
        self._rut: defaultdict[Mark, int] = defaultdict(int)
        """The weight of each mark's repeats since something new last came."""

    def add(self, outcome: Outcome, result: Result, *, job_alive: bool, stuck: int, suspicious: bool) -> Loop | None:
        """The loop that this outcome is part of. While `suspicious`, a stray new call does not wipe the count."""
        mark = outcome.asked, outcome.fingerprint
        self._count += 1
        repeat = self._count - self._last_seen.get(mark, -WINDOW) <= WINDOW
        is_patient = waits_on_purpose(outcome, result, job_alive) or self._moved_the_screen(outcome)
        weight = 1 if is_patient else POLLS_A_REPEAT
        tread = Tread(outcome, clip(result.text, 600), repeat or stuck > 1, weight)
        self.treads.append(tread)
        self._remember(tread)
        if repeat:
            self._rut[mark] += weight
        elif not suspicious:
            self._rut.clear()
        found = [self._circle() if repeat else None, self._relapse(tread), self._cascade(stuck)]
        return max(filter(None, found), key=lambda it: it.depth, default=None)

    def let_go(self) -> None:
        """The model has lost its context, so it has good reason to look again at what it saw a while ago."""
        for mark, seen in list(self._last_seen.items()):
            if self._count - seen >= STILL_IN_MIND and mark not in self._rut:
                del self._last_seen[mark], self._first[mark]

    def take_out(self, loop: Loop) -> tuple[bool, ...]:
        """For each call since the last cut, whether it only repeated the loop."""
        uncut, self._cut_at = self._count - self._cut_at, self._count
        return tuple(it.repeat and it.outcome.fingerprint in loop.results for it in self.treads)[-uncut:]

    def calm(self) -> None:
        self._rut.clear()

    def _remember(self, tread: Tread) -> None:
        self._last_seen.pop(tread.mark, None)
        self._last_seen[tread.mark] = self._count
        self._first.setdefault(tread.mark, tread)
        if len(self._last_seen) > KEPT:
            oldest = next(iter(self._last_seen))
            del self._last_seen[oldest], self._first[oldest]
            self._rut.pop(oldest, None)

    def _moved_the_screen(self, outcome: Outcome) -> bool:
        """Stepping through a loop in a debugger brings back screens that were seen before."""
        last = self.treads[-1].outcome if self.treads and outcome.call.name == "send_input" else None
        return bool(last and last.asked == outcome.asked and last.fingerprint != outcome.fingerprint)

    def _circle(self) -> Loop:
        treads = tuple(self._first[mark] for mark in self._rut)
        rounds = 1 + max(self._rut.values()) // POLLS_A_REPEAT
        idle = sum(self._rut.values()) // POLLS_A_REPEAT
        if idle // CALLS_A_STALL > rounds:
            return Loop("stall", idle // CALLS_A_STALL, idle, treads)
        deepest = max(self._rut, key=self._rut.__getitem__)
        times = 1 + self._rut[deepest] // self._first[deepest].weight
        return Loop("repeat" if len(treads) == 1 else "cycle", rounds, times, treads)

    def _relapse(self, tread: Tread) -> Loop | None:
        """A failure that keeps coming back between other calls. Those may be an inquiry, so it counts half."""
        if not (tread.outcome.failed and tread.repeat):
            return None
        same = [it for it in islice(reversed(self.treads), FAILURE_WINDOW) if it.mark == tread.mark]
        return Loop("repeat", sum(it.weight for it in same) // POLLS_A_REPEAT // 2, len(same), (same[-1],))

    def _cascade(self, stuck: int) -> Loop | None:
        """Calls that differ, and run into the same wall."""
        failures = list(islice(reversed(self.treads), stuck))[::-1]
        different = {it.mark: self._first.get(it.mark, it) for it in failures}
        if len(different) < 2:
            return None
        depth = sum(it.weight for it in failures) // POLLS_A_REPEAT
        return Loop("cascade", depth, len(failures), tuple(different.values()))
