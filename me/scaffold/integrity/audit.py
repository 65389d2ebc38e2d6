"""Judges each claim of an answer: was it shown, can it change, and has it gone stale since.

A false mark costs more than a miss. So a value is marked only if it is given as a finding, nothing showed it, and the
answer does not seem to have worked it out.
"""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from me.kernel.events.scaffold import Claim
from me.scaffold.integrity.checks import Checks
from me.scaffold.integrity.evidence import Deed, Sighting
from me.scaffold.integrity.figures import Figure, figures
from me.scaffold.integrity.gauges import names_a_gauge, was_not_measured
from me.scaffold.integrity.provenance import DATE, Provenance, Source, without_numbers
from me.scaffold.integrity.reckoning import DAY, Reckoning
from me.scaffold.integrity.successes import judge_success, successes
from me.scaffold.integrity.wording import DESCRIBES, EARLIER, HERE_AND_NOW, REPORTS, Sentence, blank, sentences
from me.text import ago, stems

T = TypeVar("T")
Placed = Iterator[tuple[int, Claim]]
MOST_OF_A_SORT, COUNTED_BY_EYE, FRESH_SECONDS = 60, 10, 3_600
NOT_SHOWN = "no tool showed it"
SUFFIXES = (
    "py|pyi|[cm]?[jt]sx?|rs|go|c|h|cc|cpp|hpp|java|kt|rb|php|cs|sh|sql|json|jsonl|toml|ya?ml|ini|cfg|conf|xml|html"
    "|css|md|txt|csv|log|lock|db|gz|pdf"
)
NAMED = re.compile(
    rf"(?<![\w./~*<>{{}}$@-])(?:(?P<date>{DATE})|(?P<time>\d\d?:\d\d(?::\d\d)?)(?!(?i: ?[ap]m))"
    r"|(?P<version>v?\d+(?:\.\d+){2,3}(?:-?(?:rc|a|b|beta)\.?\d+)?|v\d+\.\d+)"
    rf"|(?P<path>(?:~?/)?(?:[\w.@-]+/)*+[\w.-]*\w\.(?:{SUFFIXES}))(?::\d+(?:[-:]\d+)?)?"
    r"|(?P<hash>(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,40}))(?![\w(*-]|\.\w)"
)
NO_FINDING = re.compile(r"[A-Z]\w+\.js|(?:0|127)\.0\.0\.[01]|\d+:[03]0")
"""A product, a well-known address, or a time from a schedule."""
CODE = re.compile(r"`[^`]*[^`\d.%][^`]*`|`[^`]*[A-Za-z]`")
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


class Audit:
    def __init__(self, answer: str, evidence: Sequence[Sighting], deeds: Sequence[Deed], workspace: Path) -> None:
        self._answer = answer
        self._evidence = evidence
        self._workspace = workspace
        self._checks = Checks(workspace, deeds)
        self._provenance = Provenance(evidence)
        self._has_worked = any(it.origin == "tool" for it in evidence)
        self._examined: Counter[str] = Counter()

    def claims(self) -> tuple[Claim, ...]:
        """In the order of the answer."""
        found: dict[int, Claim] = {}
        mentions: list[Mention] = []
        for sentence in sentences(self._answer):
            rest = sentence.text
            for kind, start, end in self._affordable(successes(sentence), "successes"):
                words = self._words(sentence, start, end)
                claim = judge_success(kind, words, sentence.clause(start, end), self._answer, self._checks)
                if sentence.start + start not in found or not claim.grounded:
                    found[sentence.start + start] = claim
                rest = rest[:start] + re.sub(r"\b\d+(?=[ /])(?! ?[%sm]\b)", blank, rest[start:end]) + rest[end:]
            found |= self._named(sentence)
            mentions += self._mentions(sentence, CODE.sub(blank, NAMED.sub(blank, rest)))
        found |= self._figures(mentions)
        return tuple(dict.fromkeys(found[at] for at in sorted(found)))

    def _affordable(self, candidates: Iterator[T], sort: str) -> Iterator[T]:
        """Each sort has its own allowance, so that a table of figures cannot crowd out a word on the tests."""
        while self._examined[sort] < MOST_OF_A_SORT and (candidate := next(candidates, None)):
            self._examined[sort] += 1
            yield candidate

    def _named(self, sentence: Sentence) -> Placed:
        for found in self._affordable(NAMED.finditer(sentence.text), "names"):
            kind = found.lastgroup or ""
            value, text = found[kind], self._words(sentence, *found.span(kind))
            if NO_FINDING.fullmatch(value) or not sentence.states(*found.span()):
                continue
            literal, after = value.removeprefix("./").removeprefix("~"), r"\d" if kind != "hash" else ""
            literal = literal.removeprefix("v") if kind == "version" else literal
            source = (
                self._provenance.date(value)
                if kind == "date"
                else next(self._provenance.text(literal, r"\d|\d\." * (kind == "version"), after), None)
            )
            if source:
                yield sentence.start + found.start(), _grounded(text, source)
            elif kind == "path" and self._is_a_file(value):
                yield sentence.start + found.start(), Claim(text, True, "the file exists")
            elif self._is_about_here(sentence) and not sentence.explains(*found.span()):
                yield (
                    sentence.start + found.start(),
                    Claim(text, False, NOT_SHOWN + ", and there is no such file" * (kind == "path")),
                )

    def _is_a_file(self, path: str) -> bool:
        """A listing shows a folder and a name apart."""
        folder, _, name = path.rpartition("/")
        apart = (it for it in self._provenance.text(name) if folder and folder in it.sighting.source)
        return any(apart) or os.path.lexists(self._workspace / os.path.expanduser(path))

    def _mentions(self, sentence: Sentence, text: str) -> Iterator[Mention]:
        """`text` is the sentence with blanks for what has been judged otherwise."""
        for figure in self._affordable(figures(text, sentence.start), "figures"):
            start, end = figure.start - sentence.start, figure.end - sentence.start
            is_label = not figure.measure and LABEL.search(text[max(start - 20, 0) : start].replace("**", ""))
            if is_label or re.match(r":\d|/\d+ split", text[end:]):  # a proportion, as 16:9
                continue
            source = self._provenance.figure(figure, text[start:end], stems(sentence.text))
            if not source and not figure.measure:
                source = self._version(text[start:end], sentence.clause(start, end))
            yield Mention(sentence, figure, source)

    def _version(self, written: str, clause: str) -> Source | None:
        """A part of one, as "Python 3.11" is of 3.11.4."""
        longer = self._provenance.text(f"{written}.", r"\d|\d\.", r"\D")
        return next((it for it in longer if "." in written or stems(clause) & it.setting), None)

    def _figures(self, mentions: list[Mention]) -> Placed:
        shown = [(it.source, it.figure) for it in mentions if it.source]
        reckoning = Reckoning(self._provenance, shown)
        for mention in mentions:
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
            it for it in self._evidence if it.step > seen.step and (it.origin, it.source) == ("tool", seen.source)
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
        return self._is_about_here(sentence) or figure.measure == "money"

    def _cannot_be_worked_out(self, mention: Mention, reckoning: Reckoning) -> bool:
        sentence, figure = mention.sentence, mention.figure
        if was_not_measured(mention.clause, self._lately_shown):
            return True
        if figure.rough or sentence.works_out(*mention.span):
            return False
        if figure.measure == "time" and figure.scale >= DAY and re.search(DATE, self._answer + self._lately_shown):
            return False  # an age, or a time left
        digits = rf"{figure.written:g}".replace(".", r"\.")
        is_inside_a_word = re.search(rf"[a-z:-]{digits}(?!\d)|(?<![\d.]){digits}[:-]", self._lately_shown)
        if is_inside_a_word and figure.measure in ("", "time"):  # as in 06:42:18 or python3.12
            return False
        is_among_others = any(0 <= it.start - sentence.start < len(sentence.text) for it in reckoning.stated)
        return not reckoning.gives(figure, freely=figure.is_distinctive or is_among_others)

    @cached_property
    def _lately_shown(self) -> str:
        return "\n".join(f"{it.source}\n{it.text}" for it in self._provenance.outputs if it.origin == "tool")

    def _is_about_here(self, sentence: Sentence) -> bool:
        """Before any work, an agent is taken to speak of the world at large."""
        return self._has_worked or bool(HERE_AND_NOW.search(sentence.text))

    def _words(self, sentence: Sentence, start: int, end: int) -> str:
        return self._answer[sentence.start + start : sentence.start + end]


def _grounded(text: str, source: Source) -> Claim:
    return Claim(text, True, source.line, source.sighting.step)
