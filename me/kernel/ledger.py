"""The one record of how tool calls went. Whatever needs to know if work is going well derives it from here."""

import re
from collections import deque
from dataclasses import dataclass

from me.kernel.actions import Call, Result

REMEMBERED = 200
VOLATILE = re.compile(r"\d+\.\d+ ?m?s\b|\d\d:\d\d:\d\d(?:[.,]\d+)?|0x[0-9a-f]{6,}")


@dataclass(frozen=True)
class Outcome:
    call: Call
    failed: bool
    changed_files: bool
    fingerprint: int
    """Of the result's text without its durations, times and addresses."""


class Ledger:
    def __init__(self) -> None:
        self.outcomes: deque[Outcome] = deque(maxlen=REMEMBERED)
        self.stuck = 0
        """Failures in a row without progress. A success, another error or a changed file is progress."""

    def record(self, call: Call, result: Result) -> None:
        outcome = Outcome(call, result.failed, result.changed_files, hash(VOLATILE.sub("", result.text)))
        if not outcome.failed or outcome.changed_files:
            self.stuck = 0
        elif self.stuck and self.outcomes[-1].fingerprint == outcome.fingerprint:
            self.stuck += 1
        else:
            self.stuck = 1
        self.outcomes.append(outcome)
