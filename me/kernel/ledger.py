"""The one record of how tool calls went. Whatever needs to know if work is going well derives it from here."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from me.kernel.actions import Call, Result

REMEMBERED = 200
LATELY = 12
VOLATILE = re.compile(r"\d+\.\d+ ?m?s\b|\d\d:\d\d:\d\d(?:[.,]\d+)?|0x[0-9a-f]{6,}")


@dataclass(frozen=True)
class Outcome:
    call: Call
    failed: bool
    refused: bool
    changed_files: bool
    fingerprint: int
    """Of the result's text without its durations, times and addresses. A refusal's is of the call."""
    repeats: bool
    """Whether the same came back lately, with no file changed since."""


class Ledger:
    def __init__(self) -> None:
        self.outcomes: deque[Outcome] = deque(maxlen=REMEMBERED)
        self.stuck = 0
        """Failures in a row without progress. A success, another error or a changed file is progress."""
        self.listeners: list[Callable[[Outcome, Result], None]] = []
        self._since_a_change: deque[int] = deque(maxlen=LATELY)

    def record(self, call: Call, result: Result) -> None:
        # Where little or nothing is printed, the call tells one outcome from another.
        is_silent = result.text == f"[{result.summary}]"
        telling = (
            call.gist
            if result.refused
            else call.gist * (not result.failed or is_silent) + VOLATILE.sub("", result.text)
        )
        if result.changed_files:
            self._since_a_change.clear()
        repeats = hash(telling) in self._since_a_change
        outcome = Outcome(call, result.failed, result.refused, result.changed_files, hash(telling), repeats)
        if not outcome.failed or outcome.changed_files:
            self.stuck = 0
        elif self.stuck and self.outcomes[-1].fingerprint == outcome.fingerprint:
            self.stuck += 1
        else:
            self.stuck = 1
        self.outcomes.append(outcome)
        self._since_a_change.append(outcome.fingerprint)
        for listener in self.listeners:
            listener(outcome, result)
