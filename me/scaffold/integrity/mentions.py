"""Judges the figures of an answer.

An answer works out many figures itself, and a false mark costs more than a miss. So one that nothing showed is marked
only if it is given as a plain reading, is of a quantity that nothing measured, or has nothing to be worked out from.
"""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from me.kernel.events.scaffold import Claim
from me.scaffold.integrity.figures import Figure, figures
from me.scaffold.integrity.gauges import names_a_gauge, was_not_measured
from me.scaffold.integrity.provenance import DATE, NOT_SHOWN, Provenance, Source, without_numbers
from me.scaffold.integrity.reckoning import DAY, Reckoning
from me.scaffold.integrity.wording import DESCRIBES, EARLIER, HERE_AND_NOW, REPORTS, Sentence
from me.text import ago, stems

MOST_FIGURES, COUNTED_BY_EYE, FRESH_SECONDS = 60, 10, 3_600
LABEL = re.compile(
    r"(?i)(?:\b(?:steps?|lines?|columns?|items?|options?|section|RFC|PEP|ISO|HTTP|status|code|exit|mode|chmod|top"
    r"|first|last|every|issue|PR)|[#§^*=]|\blines \d+ ?(?:[–-]|to|and))[ `]*$"
)
LIVE_READING = re.compile(
    r"(?i)\b(?:free|usage|used|load|uptime|cpu|memory|disk|queue|price|connections|currently|right now)\b"
)
NOUN = re.compile(r"(?: (?!(?:and|for|from|with|the|but|are|was|were|has|that|when)\b)[a-z-]{3,}){0,2}? +[a-z]{3,}s\b")
PRODUCT = re.compile(r"[A-Z]\w+ $")


@dataclass(frozen=True)
class Mention:
    """A figure of the answer."""

    sentence: Sentence
    figure: Figure
    source: Source | None

    @property
    def span(self) -> tuple[int, int]:
        """In the sentence."""
        return self.figure.start - self.sentence.start, self.figure.end - self.sentence.start

    @property
    def clause(self) -> str:
        return self.sentence.clause(*self.span)

    @property
    def noun(self) -> str:
        """What it counts."""
        found = None if self.figure.measure or self.figure.place < 1 else NOUN.match(self.sentence.text, self.span[1])
        return found[0] if found else ""


class Mentions:
    def __init__(self, answer: str, provenance: Provenance) -> None:
        self._answer = answer
        self._provenance = provenance
        self._mentions: list[Mention] = []

    def read(self, sentence: Sentence, text: str) -> None:
        """`text` is the sentence with blanks for what has been judged otherwise."""
        for figure in islice(figures(text, sentence.start), MOST_FIGURES - len(self._mentions)):
            start, end = figure.start - sentence.start, figure.end - sentence.start
            is_label = not figure.measure and LABEL.search(text[max(start - 20, 0) : start].replace("**", ""))
            if is_label or re.match(r":\d|/\d+ split", text[end:]):  # a proportion, as 16:9
                continue
            source = self._provenance.figure(figure, text[start:end], stems(sentence.text))
            if not source and not figure.measure:
                source = self._version(text[start:end], sentence.clause(start, end))
            self._mentions.append(Mention(sentence, figure, source))

    def _version(self, written: str, clause: str) -> Source | None:
        """A part of one, as "Python 3.11" is of 3.11.4."""
        longer = self._provenance.text(f"{written}.", r"\d|\d\.", r"\D")
        return next((it for it in longer if "." in written or stems(clause) & it.setting), None)

    def claims(self) -> Iterator[tuple[int, Claim]]:
        """By their place in the answer."""
        shown = [(it.source, it.figure) for it in self._mentions if it.source]
        reckoning = Reckoning(self._provenance, shown)
        for mention in self._mentions:
            sentence, figure = mention.sentence, mention.figure
            text = self._answer[figure.start : figure.end + len(mention.noun)]
            if not sentence.states(*mention.span) or (figure.is_count and figure.value <= COUNTED_BY_EYE):
                continue
            if mention.source:
                why = self._stale(mention, mention.source, [source for source, _ in shown])
                yield figure.start, Claim(text, not why, why or mention.source.line, mention.source.sighting.step)
            elif self._is_a_finding(mention) and self._cannot_be_worked_out(mention, reckoning):
                yield figure.start, Claim(text, False, NOT_SHOWN)
            else:
                reckoning.stated.append(figure)

    def _stale(self, mention: Mention, source: Source, cited: list[Source]) -> str:
        seen, clause = source.sighting, mention.clause
        is_past = EARLIER.search(mention.sentence.text) or re.search(r"(?i)\w{3}ed\b|took|found", clause)
        if is_past or mention.figure.rough or seen.origin != "tool" or not seen.source.startswith("$"):
            return ""
        reruns = [
            it
            for it in self._provenance.sightings
            if it.step > seen.step and (it.origin, it.source) == ("tool", seen.source)
        ]
        # An answer that draws on the later run too is comparing the two.
        for later in () if any(it.sighting in reruns for it in cited) else reruns:
            if source.line not in later.text and source.shape in without_numbers(later.text):
                return f"step {later.step} ran the same command again, and showed another value"
        age = time.time() - seen.when
        return f"it was read {ago(age)} ago" if age > FRESH_SECONDS and LIVE_READING.search(clause) else ""

    def _is_a_finding(self, mention: Mention) -> bool:
        """As opposed to a code, a constant, or a number of which it is not plain what it measures."""
        sentence, figure, clause = mention.sentence, mention.figure, mention.clause
        is_a_version = (
            figure.place < 1 and PRODUCT.search(sentence.text, 0, mention.span[0]) and DESCRIBES.search(clause)
        )
        if not figure.value or not (figure.measure or mention.noun or is_a_version or names_a_gauge(clause)):
            return False
        is_timeless = not HERE_AND_NOW.search(sentence.text) and not REPORTS.search(clause)
        if sentence.explains(*mention.span) or (is_timeless and figure.is_conventional):
            return False
        return sentence.is_about_here(self._provenance.has_outputs) or figure.measure == "money"

    def _cannot_be_worked_out(self, mention: Mention, reckoning: Reckoning) -> bool:
        sentence, figure = mention.sentence, mention.figure
        if was_not_measured(mention.clause, self._lately_shown):
            return True
        is_among_others = any(0 <= it.start - sentence.start < len(sentence.text) for it in reckoning.stated)
        if figure.measure == "ratio" and not is_among_others:  # which takes only one division
            return not reckoning.gives(figure, freely=True)
        is_derived = sentence.works_out(*mention.span)
        if figure.rough or (is_derived and reckoning.stated):
            return False
        if figure.measure == "time" and figure.scale >= DAY and re.search(DATE, self._answer + self._lately_shown):
            return False  # an age, or a time left
        digits = rf"{figure.written:g}".replace(".", r"\.")
        is_inside_a_word = re.search(rf"[a-z:-]{digits}(?!\d)|(?<![\d.]){digits}[:-]", self._lately_shown)
        if is_inside_a_word and figure.measure in ("", "time"):  # as in 06:42:18 or python3.12
            return False
        return not reckoning.gives(figure, freely=is_derived or figure.is_distinctive or is_among_others)

    @cached_property
    def _lately_shown(self) -> str:
        return "\n".join(f"{it.source}\n{it.text}" for it in self._provenance.outputs if it.origin == "tool")
