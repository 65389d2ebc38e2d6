"""What a child's tools showed of the world, from its step records, and findings checked against that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from me.kernel.actions import Call
from me.kernel.events import ToolFinished, ToolStarted
from me.kernel.records import retell
from me.scaffold.integrity.evidence import Sighting
from me.store.agent import AgentDirectory
from me.text import clip
from me.toolkits.investigate.readers import programs_of
from me.toolkits.investigate.report import Citation, Dropped, Finding

SHORTEST_QUOTE, LONGEST_QUOTE, MOST_QUOTES = 8, 600, 4
LINES_AROUND, LONGEST_EXCERPT = 3, 2_000
NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
NOTHING_THERE = r"total \d+[KM]?$|d[rwxsStT-]{9}.* \.\.?/?$|\(no new output\)|0 directories"
NO_QUOTE = f"it needs 1 to {MOST_QUOTES} quotes of {SHORTEST_QUOTE} to {LONGEST_QUOTE} characters"
NEVER_SHOWN = "no tool showed its quote"
OWN_WORDS = "its quote is only in output that the child could have written itself, or in an error"
LOOSE_FIGURE = "it has a figure that is not in the output that it quotes"


@dataclass(frozen=True)
class Shown:
    sighting: Sighting
    typed: str
    of_the_world: str
    """The lines that count as evidence."""


class Witness:
    def __init__(self, child: AgentDirectory, home: Path) -> None:
        """Blocks."""
        self._name = child.name
        self._records = re.compile(rf"{re.escape(str(home))}|(?<![\w.])(?:\./)?\.me\b")
        self._shown = list(self._read(child))

    def check(self, claim: str, quotes: list[str], given: str) -> Finding | Dropped:
        """`given` is the task, whose figures a claim may repeat. Blocks."""
        quotes = [_squeezed(it) for it in quotes]
        if not 0 < len(quotes) <= MOST_QUOTES or any(not SHORTEST_QUOTE <= len(it) <= LONGEST_QUOTE for it in quotes):
            return Dropped(claim=claim, why=NO_QUOTE)
        evidence, known = [], _figures(given)
        for quote in quotes:
            places = [it for it in self._shown if quote in _squeezed(it.sighting.text)]
            sound = next((it for it in places if quote in _squeezed(it.of_the_world) and quote not in it.typed), None)
            if not sound:
                return Dropped(claim=claim, why=OWN_WORDS if places else NEVER_SHOWN)
            seen = sound.sighting
            excerpt = _excerpt(seen, quote)
            evidence.append(Citation(quote=quote, child=self._name, step=seen.step, call=seen.source, excerpt=excerpt))
            known |= _figures(f"{quote}\n{excerpt}\n{seen.source}")
        if any(len(it) > 1 for it in _figures(claim) - known):  # one digit is as likely a count of what is quoted
            return Dropped(claim=claim, why=LOOSE_FIGURE)
        return Finding(claim=claim, evidence=evidence)

    def _read(self, child: AgentDirectory) -> Iterator[Shown]:
        call, step, pane = Call("", "", {}), 0, ""
        readers: dict[str, set[str] | None] = {}
        for event in retell(child.steps, 1, child.steps.last()):
            if isinstance(event, ToolStarted):
                call, step = Call(event.id, event.name, event.arguments), event.step
            elif isinstance(event, ToolFinished):
                typed = _squeezed(" ".join(map(str, call.arguments.values())))
                programs: set[str] | None = None
                if call.name in ("run_command", "send_input", "read_output"):
                    pane = str(call.arguments.get("pane") or pane)
                    if call.name != "read_output":
                        command = str(call.arguments.get("command", ""))
                        readers[pane] = programs_of(command) if command and not self._records.search(typed) else None
                    programs = readers.get(pane)
                elif _fetches(call, event) and not self._records.search(typed):
                    programs = set()
                sighting = Sighting(step, "tool", call.gist, event.text, 0)
                counts = programs is not None and not event.failed
                yield Shown(sighting, typed, self._sifted(sighting.text, programs or set()) * counts)

    def _sifted(self, text: str, programs: set[str]) -> str:
        """A complaint repeats the caller's words, as its own records do. An empty folder's listing is no data."""
        speakers = [*programs, "bash", "zsh", *["fatal", "error"] * ("git" in programs)]
        noise = re.compile(rf"\[… |(?:{'|'.join(speakers)}): |{NOTHING_THERE}" if programs else r"\[… ")
        return "\n".join("\0" if noise.match(it) or self._records.match(it) else it for it in text.split("\n"))


def _fetches(call: Call, event: ToolFinished) -> bool:
    """Not its notes, its children or another model: those hold a model's words. MCP tools have `__` in their names."""
    if call.name == "read_file":
        return event.summary.startswith("lines")
    return call.name == "library_search" or "__" in call.name


def _excerpt(seen: Sighting, quote: str) -> str:
    """With the line numbers that the child saw."""
    text = seen.text
    start, end = next(re.finditer(r"\s+".join(map(re.escape, quote.split())), text)).span()
    lines = seen.shown.split("\n")[-text.count("\n") - 1 :]
    first, last = text.count("\n", 0, start), text.count("\n", 0, end)
    return clip("\n".join(lines[max(first - LINES_AROUND, 0) : last + LINES_AROUND + 1]), LONGEST_EXCERPT)


def _figures(text: str) -> set[str]:
    return {it.replace(",", "").lstrip("0") for it in NUMBER.findall(text)}


def _squeezed(text: str) -> str:
    return " ".join(text.split())
