"""The one record of how tool calls went. Whatever needs to know if work is going well derives it from here."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from me.kernel.actions import Call, Result

REMEMBERED = 200
LATELY = 12
VOLATILE = re.compile(
    r"\d+\.\d+ ?m?s(?:econds)?\b|\d+ ?ms\b|\d\d:\d\d:\d\d(?:[.,]\d+)?|0x[0-9a-f]{6,}"
    r"|pid[ =:]\d+|pytest-\d+|/tmp\.?\w{8,10}\b"
)
INCIDENTAL = ("decision", "timeout", "wait")


def essence(call: Call) -> str:
    """Equal for two calls that ask for the same thing."""
    given = [(name, it) for name, it in sorted(call.arguments.items()) if name not in INCIDENTAL and it is not None]
    return f"{call.name} {given}"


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
    asked: int
    """Of the call's essence."""
    advanced: bool
    """Whether it changed files in a new way: not back to what they were, nor as a side effect of the same failure."""


class Ledger:
    def __init__(self) -> None:
        self.outcomes: deque[Outcome] = deque(maxlen=REMEMBERED)
        self.stuck = 0
        """Failures in a row without progress. A success, another error or a changed file is progress."""
        self.listeners: list[Callable[[Outcome, Result], None]] = []
        self._since_a_change: deque[int] = deque(maxlen=LATELY)
        self._in_this_streak: set[int] = set()
        self._changes: deque[tuple[int, int]] = deque(maxlen=LATELY * 2)
        self._shell_diff = ""

    def start_afresh(self) -> None:
        """The operator has spoken, and may have mended whatever was wrong."""
        self.stuck = 0
        self._changes.clear()

    def changed_files_before(self, call: Call) -> bool:
        asked = hash(essence(call))
        return any(earlier == asked for earlier, _ in self._changes)

    def explain_change(self, diff: str) -> None:
        """What the command that is about to be recorded did to the files, which its result does not say."""
        self._shell_diff = diff

    def record(self, call: Call, result: Result) -> None:
        asked = hash(essence(call))
        fingerprint = self._fingerprint(call, asked, result)
        advanced = result.changed_files and self._is_new_change(call, asked, result, fingerprint)
        if result.changed_files:
            self._since_a_change.clear()
        repeats = fingerprint in self._since_a_change
        outcome = Outcome(
            call, result.failed, result.refused, result.changed_files, fingerprint, repeats, asked, advanced
        )
        if not self.stuck:
            self._in_this_streak.clear()
        if not outcome.failed or advanced:
            self.stuck = 0
        else:
            self.stuck = self.stuck + 1 if fingerprint in self._in_this_streak else 1
            self._in_this_streak.add(fingerprint)
        self.outcomes.append(outcome)
        self._since_a_change.append(fingerprint)
        for listener in self.listeners:
            listener(outcome, result)

    def _fingerprint(self, call: Call, asked: int, result: Result) -> int:
        if result.refused:  # a reflex that steps into a loop does not make the call a new one
            before = next((it for it in reversed(self.outcomes) if it.asked == asked), None)
            return before.fingerprint if before and (before.failed or before.repeats) else asked
        if result.diff:
            return asked
        if result.summary in ("pane busy", "idle"):  # the screen that comes with these is other commands' doing
            return hash(result.text.partition("\n")[0])
        # Where little or nothing is printed, the call tells one outcome from another.
        is_silent = result.text == f"[{result.summary}]"
        return hash(call.gist * (not result.failed or is_silent) + VOLATILE.sub("", result.text))

    def _is_new_change(self, call: Call, asked: int, result: Result, fingerprint: int) -> bool:
        diff, self._shell_diff = result.diff or self._shell_diff, ""
        change = asked, fingerprint if result.failed or call.name == "write_file" else hash(diff)
        earlier = [it for it in self._changes if it[0] == asked]
        self._changes.append(change)
        # A command's first change is not looked into, so its second has nothing to differ from.
        return change not in earlier and (bool(result.diff) or result.failed or len(earlier) != 1)
