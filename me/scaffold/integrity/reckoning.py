"""Arithmetic that an answer does without saying on what.

With enough numbers, some sum or ratio gives any figure. So a match counts only where few other results lie near it.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from me.scaffold.integrity.figures import Figure, outcomes
from me.scaffold.integrity.provenance import Provenance, Source
from me.text import stems

RELATED, UNRELATED = 0.4, 0.2
"""The chance of a match by accident that is borne: more where the answer itself points to an operand."""
MOST_CLOCKS, MOST_OPERANDS, DAY = 12, 60, 86_400
CLOCK = re.compile(r"(?<![\d:])(\d\d):(\d\d)(?::(\d\d))?")
Results = Iterator[tuple[float, Source]]


def reckoned(
    figure: Figure, sentence: str, stated: Sequence[Figure], answer: str, provenance: Provenance
) -> Source | None:
    """`stated` are the grounded figures that stand nearest to it in the answer."""
    shown = [(source, it) for source, it in provenance.recent if source.sighting.origin == "tool"]
    topic, operands = stems(sentence), shown[:MOST_OPERANDS]
    for results, most_chance in (
        (_totals(figure, shown), UNRELATED),
        (_spans(figure, answer, provenance), RELATED),
        (_pairs(figure, stated, operands), RELATED),
        (_pairs(figure, [it for source, it in operands if topic & source.words], operands), RELATED),
        (_pairs(figure, [it for _, it in operands], operands), UNRELATED),
    ):
        near = {value: source for value, source in results if figure.value / 2 <= value <= figure.value * 2}
        matches = [source for value, source in near.items() if figure.states(value)]
        if matches and (len(near) - len(matches)) * figure.leeway / (1.5 * figure.value) <= most_chance:
            return matches[0]
    return None


def _totals(figure: Figure, shown: Sequence[tuple[Source, Figure]]) -> Results:
    """Of each column of each output."""
    columns: dict[tuple[int, int, str], list[tuple[Source, Figure]]] = {}
    for source, pairs in itertools.groupby(shown, key=lambda it: it[0]):
        for column, (_, it) in enumerate(pairs):
            columns.setdefault((source.sighting.step, column, it.measure), []).append((source, it))
    for (source, first), *rest in columns.values():
        if rest and first.measure == figure.measure:
            yield first.value + sum(it.value for _, it in rest), source


def _spans(figure: Figure, answer: str, provenance: Provenance) -> Results:
    """Between two times of day: those that the answer names, and the first and last of the latest outputs."""
    if figure.measure != "time":
        return
    sources = [next(provenance.text(it[0]), None) for it in itertools.islice(CLOCK.finditer(answer), MOST_CLOCKS)]
    timed = (it for it in provenance.lines() if it.sighting.origin == "tool" and CLOCK.search(it.line))
    for _, group in itertools.groupby(timed, key=lambda it: it.sighting.step):
        lines = list(group)
        sources += lines if len(lines) <= MOST_CLOCKS // 2 else [lines[0], lines[-1]]
    times = {
        int(h) * 3_600 + int(m) * 60 + int(s or 0): source
        for source in filter(None, sources[:MOST_CLOCKS])
        for h, m, s in CLOCK.findall(source.line)
    }
    for earlier, later in itertools.combinations(sorted(times), 2):
        yield min(later - earlier, DAY - (later - earlier)), times[later]


def _pairs(figure: Figure, firsts: Sequence[Figure], shown: Sequence[tuple[Source, Figure]]) -> Results:
    for source, other in shown:
        if other.is_count and other.is_distinctive and not figure.rough:  # the last that fits, or the first beyond
            yield from ((other.value + step, source) for step in (-1, 1))
        for first in (it for it in firsts if it.value != other.value):
            yield from ((it, source) for it in outcomes(figure, [first, other]))
            if first.measure and not other.measure:  # as a program prints sizes and times without their unit
                alike = replace(other, measure=first.measure)
                yield from ((it, source) for it in outcomes(figure, [first, alike]))
