"""Where in the evidence a value was shown."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from me.scaffold.integrity.evidence import Sighting
from me.scaffold.integrity.figures import Figure, figures
from me.text import stems

PARSED_CHARACTERS, PARSED_FIGURES, MOST_HITS = 60_000, 1_500, 60
"""Older text is searched for a figure as it is written, but not for one that it rounds."""
WIDEST = 300
NOT_SHOWN = "no tool showed it"
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|(?:Octo|Novem"
    r"|Decem)ber|Oct|Nov|Dec)"
)
DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = rf"\d{{4}}-\d\d-\d\d|(?:{MONTH} {DAY}|{DAY} {MONTH})\b(?:,? \d{{4}})?"


@dataclass(eq=False)
class Source:
    sighting: Sighting
    line: str

    @cached_property
    def setting(self) -> set[str]:
        """Its words, with those of the call and of the output's heading."""
        heading = self.sighting.text[:WIDEST].partition("\n")[0]
        return stems(f"{self.line} {self.sighting.source} {heading}")

    @cached_property
    def shape(self) -> str:
        return without_numbers(self.line)


def without_numbers(text: str) -> str:
    return re.sub(r"[\d.,\s]+", "", text)


def numbers(sighting: Sighting) -> Iterator[tuple[Source, Figure]]:
    lines = (Source(sighting, line.strip()[:WIDEST]) for line in sighting.text.split("\n"))
    return ((source, figure) for source in lines for figure in figures(source.line))


class Provenance:
    """For one answer: it keeps what it has parsed."""

    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self.sightings = sorted(sightings, key=lambda it: it.origin == "own")
        self.has_outputs = any(it.origin == "tool" for it in self.sightings)

    def text(self, literal: str, before: str = "", after: str = "") -> Iterator[Source]:
        """`before` and `after` are patterns that must not border on it."""
        pattern = re.escape(literal)
        pattern += "".join(f"(?<!{it}{pattern})" for it in before.split("|") if it) + f"(?!{after})" * bool(after)
        return itertools.islice(self._search(re.compile(pattern), literal), MOST_HITS)

    def date(self, written: str) -> Source | None:
        numbers = [int(it) for it in re.findall(r"\d+", written)]
        name = re.search(MONTH, written)
        month = MONTHS.index(name[0][:3]) + 1 if name else numbers.pop(1)
        day, year = min(numbers), str(max(numbers)) * (len(numbers) > 1)
        word = MONTHS[(month - 1) % 12]
        forms = {
            f"{month:02}-{day:02}": rf"{month:02}-{day:02}(?!\d)",
            word: rf"{word}[a-z]* +0?{day}(?!\d)|(?<!\d)0?{day}[ /-]{word}",
            f"{day}/": rf"(?<!\d)(?:0?{month}/0?{day}|0?{day}/0?{month})/\d\d",
            f"/{month:02}/": rf"/{month:02}/{day:02}",
        }
        found = (it for literal, form in forms.items() for it in self._search(re.compile(form), literal))
        return next((it for it in found if year in it.line or not re.search(r"\b(?:19|20)\d\d\b", it.line)), None)

    def figure(self, figure: Figure, written: str, topic: set[str]) -> Source | None:
        """A short number turns up anywhere, so a line on the same topic is preferred."""
        digits = re.sub(r"[^\d.]", "", written).strip(".")
        exact = ((source, it) for source in self.text(digits, r"\d", r"\d") for it in figures(source.line))
        elsewhere = None
        for source, shown in itertools.chain(exact, self._recent):
            if not figure.restates(shown):
                continue
            if figure.is_distinctive or topic & source.setting:
                return source
            # A count of 94 somewhere is no ground for 94%, or for 94 ms.
            if shown.measure or not figure.measure or not shown.is_count or shown.written != figure.written:
                elsewhere = elsewhere or source
        return elsewhere

    @cached_property
    def outputs(self) -> list[Sighting]:
        sizes = itertools.accumulate((len(it.text) for it in self.sightings), initial=0)
        return [it for it, before in zip(self.sightings, sizes, strict=False) if before < PARSED_CHARACTERS]

    @cached_property
    def _recent(self) -> list[tuple[Source, Figure]]:
        return list(itertools.islice((pair for it in self.outputs for pair in numbers(it)), PARSED_FIGURES))

    def _search(self, pattern: re.Pattern[str], literal: str) -> Iterator[Source]:
        for sighting in self.sightings:
            if literal in sighting.shown:
                yield from (Source(sighting, sighting.line_at(it.start())) for it in pattern.finditer(sighting.text))
