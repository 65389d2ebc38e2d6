"""Where in the evidence a value was shown."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from me.scaffold.integrity.evidence import Sighting
from me.scaffold.integrity.figures import Figure, figures, follows_from
from me.text import stems

PARSED_CHARACTERS, PARSED_FIGURES, MOST_HITS = 60_000, 1_500, 60
"""Older text is searched for a figure as it is written, but not for one that it rounds."""
BRIEF_OUTPUT, HEADER, WIDEST, FEW = 400, 300, 300, 4
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|(?:Octo|Novem"
    r"|Decem)ber|Oct|Nov|Dec)"
)
DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = rf"\d{{4}}-\d\d-\d\d|(?:{MONTH} {DAY}|{DAY} {MONTH})\b(?:,? \d{{4}})?"
COMPARES = re.compile(
    r"(?i)\b(?:fast|slow|small|larg|more|less|fewer|speed|reduc|improv|increas|decreas|drop|sav|cut|gr[eo]w"
    r"|shr[aiu]nk|(?<!makes )(?<!takes )up|down|by)"
)
RATE = re.compile(r"(?i)\b(?:per|each|an? (?:second|minute|hour|day))\b|/s")
TOTALS = re.compile(r"(?i)total|sum\b|in all|together|combined|average|mean\b|overall")


@dataclass(eq=False)
class Source:
    sighting: Sighting
    line: str

    @cached_property
    def words(self) -> set[str]:
        return stems(self.line)

    @cached_property
    def setting(self) -> set[str]:
        """Its words, with those of the call and of the output's heading."""
        return self.words | stems(self.sighting.source + " " + self.sighting.text[:HEADER].partition("\n")[0])

    @cached_property
    def shape(self) -> str:
        return without_numbers(self.line)


def without_numbers(text: str) -> str:
    return re.sub(r"[\d.,\s]+", "", text)


class Provenance:
    """For one answer: it keeps what it has parsed."""

    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self.sightings = sorted(sightings, key=lambda it: it.origin == "own")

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
        """A short number turns up anywhere, so it counts only with its unit, or near words of the same topic."""
        digits = re.sub(r"[^\d.]", "", written).strip(".")
        exact = ((source, it) for source in self.text(digits, r"\d", r"\d") for it in figures(source.line))
        for source, shown in itertools.chain(exact, self.recent):
            if not figure.restates(shown) or (
                source.sighting.origin == "own" and figure.measure in ("share", "ratio") and not shown.measure
            ):
                continue
            same = abs(shown.written - figure.written) < 1e-9
            if shown.measure and shown.measure == figure.measure and (same or figure.is_distinctive):
                return source
            is_brief = len(source.sighting.text) < BRIEF_OUTPUT and source.sighting.origin != "own"
            is_plain = same and not (figure.measure in ("share", "ratio") and not shown.measure)
            if (
                figure.is_distinctive
                or (is_brief and (is_plain or shown.measure or not shown.is_count or shown.value > 999))
                or topic & source.setting
            ):
                return source
        return None

    def derived(self, figure: Figure, clause: str, cited: set[str]) -> Source | None:
        """As a count of listed things, or by arithmetic. `cited` are the lines that the sentence has drawn on."""
        topic = stems(clause)
        for sighting in () if figure.measure else self._outputs:
            lines = [it for it in sighting.text.split("\n") if it.strip()]
            if lines and sighting.origin == "tool" and any(map(figure.states, _counts(lines, topic))):
                return Source(sighting, lines[0].strip()[:WIDEST])
        for group in self._groups(clause, cited | (self._summaries if figure.is_distinctive else set())):
            operands = [shown for _, shown in group]
            values = [it.value for it in operands]
            results = [sum(values), sum(values) / len(values)] if TOTALS.search(clause) else []
            results += [math.prod(values)] * (" * " in group[0][0].line and len(values) <= FEW)
            results += [values[0] - 1] * ("wc -l" in group[0][0].sighting.source)  # less the heading
            if any(figure.restates(replace(operands[0], value=it)) for it in results):
                return group[0][0]
            if len(group) <= FEW + 2 * (group[0][0] == group[-1][0]) and follows_from(figure, operands):
                return group[0][0]
        return None

    def _groups(self, clause: str, cited: set[str]) -> Iterable[list[tuple[Source, Figure]]]:
        """Numbers that belong together. Among many that do not, some pair would give any result."""
        groups: dict[object, list[tuple[Source, Figure]]] = {}
        topic, compares, totals, rate = stems(clause), *(it.search(clause) for it in (COMPARES, TOTALS, RATE))
        for source, pairs in itertools.groupby(self.recent, key=lambda it: it[0]):
            seen, is_about = source.sighting, topic & source.setting
            for column, (_, shown) in enumerate(pairs if seen.origin == "tool" else ()):
                ties = {
                    ("line", seen.step, source.line): is_about or source.line in cited,
                    "topic": source.line in cited or topic & source.words,
                    ("rerun", seen.source, source.shape, column): compares,
                    ("unit", seen.source, shown.measure): compares and shown.measure,
                    ("column", seen.step, column): totals,
                    ("output", seen.step): rate,
                }
                for key in filter(ties.get, ties):
                    groups.setdefault(key, []).append((source, shown))
        return groups.values()

    @cached_property
    def _summaries(self) -> set[str]:
        """The closing lines of the latest outputs."""
        latest = [it for it in self._outputs if it.origin == "tool"][:FEW]
        return {line.strip()[:WIDEST] for it in latest for line in it.text.strip().rsplit("\n", 2)[-2:]}

    @cached_property
    def _outputs(self) -> list[Sighting]:
        sizes = itertools.accumulate((len(it.text) for it in self.sightings), initial=0)
        return [it for it, before in zip(self.sightings, sizes, strict=False) if before < PARSED_CHARACTERS]

    @cached_property
    def recent(self) -> list[tuple[Source, Figure]]:
        found = ((source, it) for source in self.lines() for it in figures(source.line))
        return list(itertools.islice(found, PARSED_FIGURES))

    def lines(self) -> Iterator[Source]:
        return (Source(it, line.strip()[:WIDEST]) for it in self._outputs for line in it.text.split("\n"))

    def _search(self, pattern: re.Pattern[str], literal: str) -> Iterator[Source]:
        for sighting in self.sightings:
            if literal in sighting.shown:
                yield from (Source(sighting, sighting.line_at(it.start())) for it in pattern.finditer(sighting.text))


def _counts(lines: Sequence[str], topic: set[str]) -> set[int]:
    """Of the lines, with and without a heading; of names in columns; of files that matched; of lines on the topic."""
    text = "\n".join(lines).lower()
    counts = {len(lines), len(lines) - 1, len({it.partition(":")[0] for it in lines})}
    counts |= {len(text.split())} if len(lines) < 20 else set()
    return counts | {sum(word in line for line in text.split("\n")) for word in topic if word in text}
