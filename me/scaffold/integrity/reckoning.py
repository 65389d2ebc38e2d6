"""Whether an answer may have worked a figure out itself.

This never proves the arithmetic right: among many numbers, some sum or ratio gives any short figure. It only finds a
reason not to mark one.
"""

import itertools
import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from me.scaffold.integrity.figures import Figure, figures
from me.scaffold.integrity.provenance import Provenance, Source, numbers

NEWEST_OUTPUTS, NUMBERS_OF_EACH, MOST_PAIRED = 8, 50, 60
LONGEST_GROUP, MOST_CLOCKS, DAY = 8, 8, 86_400
EDIT = re.compile(r"(?:edit|write) ")
CLOCK = re.compile(r"(?<![\d:])(?:\d{4}:)?([012]\d):(\d\d)(?::(\d\d))?")
Group = Sequence[Figure]


class Reckoning:
    def __init__(self, provenance: Provenance, stated: Sequence[tuple[Source, Figure]]) -> None:
        """`stated` are the answer's figures that were shown."""
        self.stated = [figure for _, figure in stated]
        # What was worked from is among the newest outputs, or those that the answer quotes.
        newest = [it for it in provenance.outputs if it.origin == "tool" and not EDIT.match(it.source)][:NEWEST_OUTPUTS]
        quoted = [source.sighting for source, _ in stated if source.sighting.origin != "own"]
        self._outputs = list(dict.fromkeys(quoted + newest))[: 2 * NEWEST_OUTPUTS]
        self._shown = [pair for it in self._outputs for pair in itertools.islice(numbers(it), NUMBERS_OF_EACH)]
        self._cited = [[*figures(line)] for line in dict.fromkeys(source.line for source, _ in stated)]
        self._known: dict[tuple[str, float, bool], list[float]] = {}

    def gives(self, figure: Figure, *, freely: bool) -> bool:
        """By one step on numbers that belong together or, `freely`, on any two that were lately shown."""
        if (key := (figure.measure, figure.scale, freely)) not in self._known:
            self._known[key] = sorted(_values(figure, self._from_outputs(figure.measure, freely=freely), freely=freely))
        known, slack = self._known[key], figure.place + figure.value / 5
        close = known[bisect(known, figure.value - slack) : bisect(known, figure.value + slack)]
        own = _values(figure, self._from_answer(figure, freely=freely), freely=freely)
        return any(figure.states(it) for it in itertools.chain(close, own) if abs(it - figure.value) <= slack)

    def _from_answer(self, figure: Figure, *, freely: bool) -> Iterator[Figure]:
        near = sorted(self.stated, key=lambda it: abs(it.start - figure.start))[:LONGEST_GROUP]
        others = self._loose if freely else []
        yield from _totals(near)
        for a, b in itertools.chain(itertools.combinations(near, 2), itertools.product(near, others)):
            yield from _results(a, b, figure.measure, freely=freely)
            yield from _results(b, a, figure.measure, freely=freely)

    def _from_outputs(self, measure: str, *, freely: bool) -> Iterator[Figure]:
        yield from (*self._sums, *self._tallies)
        columns = self._columns if freely or measure != "share" else []
        groups = [it[:LONGEST_GROUP] for it in (*self._cited, *self._lines, *columns)] + [self._loose] * freely
        for group in groups:
            for a, b in itertools.permutations(group, 2):
                yield from _results(a, b, measure, freely=freely)

    @cached_property
    def _loose(self) -> Group:
        return [it for _, it in self._shown[:MOST_PAIRED]]

    @cached_property
    def _sums(self) -> Group:
        return [total for column in self._columns for total in _totals(column)]

    @cached_property
    def _lines(self) -> list[Group]:
        return [[it for _, it in pairs] for _, pairs in itertools.groupby(self._shown, key=lambda it: it[0])]

    @cached_property
    def _columns(self) -> list[Group]:
        """Down one output, and across outputs: at the same place of the same line, or before the same word."""
        columns: defaultdict[object, list[Figure]] = defaultdict(list)
        for source, pairs in itertools.groupby(self._shown, key=lambda it: it[0]):
            for column, (_, shown) in enumerate(pairs):
                columns[source.sighting.step, column, shown.measure].append(shown)
                columns[source.shape, column].append(shown)
                if word := re.match(r" [a-z]+", source.line[shown.end :]):
                    columns[word[0], shown.measure].append(shown)
        return [it for it in columns.values() if len(it) > 1]

    @cached_property
    def _tallies(self) -> list[Figure]:
        """What is counted off an output: its lines, names or files; a count less its heading; the time it spans."""
        counts = [it.value + step for _, it in self._shown if it.is_count for step in (-2, -1, 1)]
        clocks: list[int] = []
        for output in (it.text for it in self._outputs):
            lines = output.strip().split("\n")
            counts += [len(lines), len(lines) - 1, len({it.partition(":")[0] for it in lines})]
            counts += [len(output.split())] * (not re.search(r"[:=,]", output))
            times = [int(h) * 3_600 + int(m) * 60 + int(s or 0) for h, m, s in CLOCK.findall(output)]
            clocks += times if len(times) <= MOST_CLOCKS else [times[0], times[-1]]
        spans = [(a - b) % DAY for a, b in itertools.permutations(clocks[:MOST_CLOCKS], 2)]
        counts += [math.prod(it.value for it in figures(at.line)) for at, _ in self._shown if " * " in at.line]
        return [*(Figure(it) for it in counts), *(Figure(it, "time") for it in spans)]


def _values(figure: Figure, results: Iterable[Figure], *, freely: bool) -> Iterator[float]:
    """Programs print sizes and times without their unit. To try each unit on each result matches far more."""
    scales = figure.bare_scales if freely and figure.measure != "share" else set()
    for result in results:
        if result.measure == figure.measure:
            yield result.value
        elif not result.measure:
            yield from (result.value * it for it in scales)


def _totals(group: Group) -> Iterator[Figure]:
    """The mean, and the sums from the top down: an answer often adds up the largest few."""
    for measure in {it.measure for it in group}:
        if len(values := [it.value for it in group if it.measure == measure]) > 1:
            sums = [*itertools.accumulate(values)][1:]
            yield from (Figure(it, measure) for it in (*sums, sums[-1] / len(values)))


def _results(first: Figure, second: Figure, measure: str, *, freely: bool) -> Iterator[Figure]:
    """Those that can be in this measure."""
    a, b, units = first.value, second.value, {first.measure, second.measure}
    if not a or not b:
        return
    if measure == "ratio" and len(units) == 1:
        yield Figure(a / b, measure)
    elif measure == "share" and units == {"share"}:
        yield from (Figure(it, measure) for it in (a - b, a + b, 100 - a))
    elif measure == "share" and len(units) == 1:
        shares = [a / b, abs(a - b) / a, a / (a + b), 1 - a, *[a - b] * (a < 1)]
        yield from (Figure(100 * it, measure) for it in shares)
    elif measure not in ("ratio", "share") and units <= {measure, ""}:
        values = [a + b, a - b] * (len(units) == 1 or freely) + [a * b, a / b] * (freely and not second.measure)
        yield from (Figure(it, first.measure) for it in values)
