"""Judges each claim of an answer: that a check passed, a name such as a version or a path, or a figure."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from me.kernel.events.scaffold import Claim
from me.scaffold.entities import SUFFIXES
from me.scaffold.integrity.checks import Checks
from me.scaffold.integrity.evidence import Deed, Sighting
from me.scaffold.integrity.mentions import Mentions
from me.scaffold.integrity.provenance import DATE, NOT_SHOWN, Provenance
from me.scaffold.integrity.successes import judge_success, successes
from me.scaffold.integrity.wording import Sentence, blank, sentences

T = TypeVar("T")
MOST_OF_A_SORT = 60
NAMED = re.compile(
    rf"(?<![\w./~*<>{{}}$@-])(?:(?P<date>{DATE})|(?P<time>\d\d?:\d\d(?::\d\d)?)(?!(?i: ?[ap]m))"
    r"|(?P<version>v?\d+(?:\.\d+){2,3}(?:-?(?:rc|a|b|beta)\.?\d+)?|v\d+\.\d+)"
    rf"|(?P<path>(?:~?/)?(?:[\w.@-]+/)*+[\w.-]*\w\.(?:{SUFFIXES}))(?::\d+(?:[-:]\d+)?)?"
    r"|(?P<hash>(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,40}))(?![\w(*-]|\.\w)"
)
NO_FINDING = re.compile(r"[A-Z]\w+\.js|(?:0|127)\.0\.0\.[01]|\d+:[03]0")
"""A product, a well-known address, or a time from a schedule."""
CODE = re.compile(r"`[^`]*[^`\d.%][^`]*`|`[^`]*[A-Za-z]`")


class Audit:
    def __init__(self, answer: str, evidence: Sequence[Sighting], deeds: Sequence[Deed], workspace: Path) -> None:
        self._answer = answer
        self._workspace = workspace
        self._checks = Checks(workspace, deeds)
        self._provenance = Provenance(evidence)
        self._examined: Counter[str] = Counter()

    def claims(self) -> tuple[Claim, ...]:
        """In the order of the answer."""
        found: dict[int, Claim] = {}
        mentions = Mentions(self._answer, self._provenance)
        for sentence in sentences(self._answer):
            rest = sentence.text
            for kind, start, end in self._affordable(successes(sentence), "successes"):
                words = self._words(sentence, start, end)
                claim = judge_success(kind, words, sentence.clause(start, end), self._answer, self._checks)
                if sentence.start + start not in found or not claim.grounded:
                    found[sentence.start + start] = claim
                rest = rest[:start] + re.sub(r"\b\d+(?=[ /])(?! ?[%sm]\b)", blank, rest[start:end]) + rest[end:]
            found |= self._named(sentence)
            mentions.read(sentence, CODE.sub(blank, NAMED.sub(blank, rest)))
        found |= mentions.claims()
        return tuple(dict.fromkeys(found[at] for at in sorted(found)))

    def _affordable(self, candidates: Iterator[T], sort: str) -> Iterator[T]:
        """Each sort has its own allowance, so that a list of files cannot crowd out a word on the tests."""
        while self._examined[sort] < MOST_OF_A_SORT and (candidate := next(candidates, None)):
            self._examined[sort] += 1
            yield candidate

    def _named(self, sentence: Sentence) -> Iterator[tuple[int, Claim]]:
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
                yield sentence.start + found.start(), Claim(text, True, source.line, source.sighting.step)
            elif kind == "path" and self._is_a_file(value):
                yield sentence.start + found.start(), Claim(text, True, "the file exists")
            elif sentence.is_about_here(self._provenance.has_outputs) and not sentence.explains(*found.span()):
                yield (
                    sentence.start + found.start(),
                    Claim(text, False, NOT_SHOWN + ", and there is no such file" * (kind == "path")),
                )

    def _is_a_file(self, path: str) -> bool:
        """A listing shows a folder and a name apart."""
        folder, _, name = path.rpartition("/")
        apart = (it for it in self._provenance.text(name) if folder and folder in it.sighting.source)
        return any(apart) or os.path.lexists(self._workspace / os.path.expanduser(path))

    def _words(self, sentence: Sentence, start: int, end: int) -> str:
        return self._answer[sentence.start + start : sentence.start + end]
