"""The evidence ledger: all that the agent was shown, each text with its step.

A step only keeps a reference to its texts. They are searched when there is an answer to check.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from me.kernel.actions import Call
from me.kernel.events import Event, Heard, Perceived, StepStarted, ToolFinished, ToolStarted
from me.kernel.records import retell
from me.store.steps import Steps
from me.text import clip

MOST_CHARACTERS, MOST_SIGHTINGS, LONGEST_TEXT = 2_000_000, 5_000, 100_000
MOST_DEEDS, AROUND = 300, 150
Origin = Literal["tool", "operator", "perception", "own"]
GUTTER = re.compile(r"^\d+\t", re.MULTILINE)
STATUS_LINE = re.compile(r"\A\[(?:exit \d|Still running|The pattern appeared|Waiting for input|Nothing is run).*\n?")
SECTION = re.compile(r"^(?=\[[^\]\n]{1,60}\]\s|</?me:)", re.MULTILINE)
# The agent's gauges, its own notes and the runtime's advice show nothing of the world.
NO_WITNESS = re.compile(
    r"</?me:|\[(?:horizon|body|character|focus|goals|active tasks|pending decisions|last actions"
    r"|working memory|workflow|kind of work|schemas for)"
)
TERMINAL_TOOLS = ("run_command", "send_input", "read_output")
NOTE_TAKERS = ("update_working_set", "record_decision", "find_tools")
LONE_NUMBER = re.compile(r"\b\d+")
PROSE = (".md", ".rst", ".adoc")


@dataclass(frozen=True)
class Sighting:
    step: int
    origin: Origin
    """`own` is what the agent typed or wrote."""
    source: str
    """The call, or whose words these are."""
    shown: str
    when: float

    @cached_property
    def text(self) -> str:
        """Without the runtime's own numbers, which would ground any small figure."""
        if self.origin == "perception":
            return "".join(it for it in SECTION.split(self.shown) if not NO_WITNESS.match(it))
        return GUTTER.sub("", self.shown) if self.source.startswith("read ") else STATUS_LINE.sub("", self.shown)

    def line_at(self, at: int) -> str:
        before, after = self.text[max(at - AROUND, 0) : at], self.text[at : at + AROUND]
        return (before.rpartition("\n")[2] + after.partition("\n")[0]).strip()


@dataclass(frozen=True)
class Deed:
    """Something that may have run a check, ended one, or changed files."""

    step: int
    when: float
    call: Call
    event: ToolFinished | Perceived | None
    """None for what a background job wrote."""
    changed: Sequence[str] | None
    """The paths, where they are known."""


class Evidence:
    def __init__(self, steps: Steps) -> None:
        self.step = 0
        self.call = Call("", "", {})
        """The latest."""
        self.changed: Sequence[str] | None = None
        """By that call."""
        self.deeds: deque[Deed] = deque(maxlen=MOST_DEEDS)
        self._steps = steps
        self._sightings: deque[Sighting] = deque()
        self._size = 0

    def __iter__(self) -> Iterator[Sighting]:
        """The newest first."""
        return reversed(self._sightings)

    def follow(self, event: Event, when: float) -> None:
        if isinstance(event, ToolFinished) or (isinstance(event, Perceived) and " ended: " in event.text):
            self.deeds.append(Deed(self.step, when, self.call, event, self.changed))
        match event:
            case StepStarted(step):
                self.step = step
            case Heard(text):
                self._add("operator", "the operator's words", text, when)
            case Perceived(text):
                self._add("perception", "the perception", text, when)
            case ToolStarted(call_id, name, arguments):
                self.call, self.changed = Call(call_id, name, arguments), None
            case ToolFinished(text=text, failed=failed) if self.call.name not in NOTE_TAKERS:
                given = self.call.arguments
                if not (failed and "path" in given):
                    typed = [given.get(name) for name in ("command", "text", "path", "old", "new", "content")]
                    own = "\n".join(it for it in typed if isinstance(it, str))
                    # A report that the agent wrote itself is no ground for the figures in it.
                    is_prose = str(given.get("path")).endswith(PROSE)
                    self._add("own", self.call.gist, LONE_NUMBER.sub("", own) if is_prose else own, when)
                self._add("tool", self.call.gist, text, when)

    def clear(self) -> None:
        self._sightings.clear()
        self.deeds.clear()
        self._size = 0

    def quote(self, step: int, words: str) -> Sighting | None:
        """Where that step showed these words to the agent, however they were spaced. Blocks."""
        wanted, shown = " ".join(words.split()), (it for it in self.at(step) if it.origin != "own")
        return next((it for it in shown if wanted and wanted in " ".join(it.text.split())), None)

    def at(self, step: int) -> list[Sighting]:
        """All that a step showed, the newest first. Blocks: a step that is no longer held is read from its record."""
        held = self._sightings.copy()
        if held and held[0].step < step:
            return [it for it in reversed(held) if it.step == step]
        past = Evidence(self._steps)
        for event, when in recorded(self._steps, step):
            past.follow(event, when)
        return [*past] or [it for it in reversed(held) if it.step == step]

    def _add(self, origin: Origin, source: str, text: str, when: float) -> None:
        if text:
            self._sightings.append(Sighting(self.step, origin, source, clip(text, LONGEST_TEXT), when))
            self._size += len(self._sightings[-1].shown)
        while self._size > MOST_CHARACTERS or len(self._sightings) > MOST_SIGHTINGS:
            self._size -= len(self._sightings.popleft().shown)


def recorded(steps: Steps, step: int) -> Iterator[tuple[Event, float]]:
    """A past step's events, with the time of its end. Blocks."""
    folder, when, received = steps.folder(step), 0.0, ""
    with suppress(OSError):
        when = (folder / "events.jsonl").stat().st_mtime
        received = (folder / "input.txt").read_text(encoding="utf-8", errors="replace")
    perceived = Perceived("".join(received.partition("<me:perception>")[1:]))
    for event in (StepStarted(step), perceived, *retell(steps, step, step)):
        yield event, when
