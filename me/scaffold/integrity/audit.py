"""Judges each claim of an answer: was it shown, can it change, and has it gone stale since."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from me.boundary.checkpoints.entries import read_regular
from me.kernel.events.scaffold import Claim
from me.scaffold.integrity.checks import Checks
from me.scaffold.integrity.evidence import Deed, Sighting
from me.scaffold.integrity.figures import Figure, figures, follows_from
from me.scaffold.integrity.provenance import DATE, Provenance, Source, without_numbers
from me.scaffold.integrity.reckoning import reckoned
from me.scaffold.integrity.successes import judge_success
from me.scaffold.integrity.wording import EARLIER, HEDGE, Sentence, blank, sentences, successes
from me.text import ago, stems

T = TypeVar("T")
MOST_OF_A_SORT, COUNTED_BY_EYE, MOST_OPERANDS = 60, 10, 6
FRESH_SECONDS, NEAR, LONGEST_FILE = 3_600, 400, 1 << 20
NOT_SHOWN = "no tool showed it"
SUFFIXES = (
    "py|pyi|[cm]?[jt]sx?|rs|go|c|h|cc|cpp|hpp|java|kt|rb|php|cs|sh|sql|json|jsonl|toml|ya?ml|ini|cfg|conf|xml|html"
    "|css|md|txt|csv|log|lock|db|gz|pdf"
)
NAMED = re.compile(
    rf"(?<![\w./~*<>{{}}$@-])(?:(?P<date>{DATE})|(?P<time>\d\d?:\d\d(?::\d\d)?)(?! ?[ap]m)"
    r"|(?P<version>v?\d+(?:\.\d+){2,3}(?:-?(?:rc|a|b|beta)\.?\d+)?|v\d+\.\d+)"
    rf"|(?P<path>(?:~?/)?(?:[\w.@-]+/)*+[\w.-]*\w\.(?:{SUFFIXES}))(?::\d+(?:[-:]\d+)?)?"
    r"|(?P<hash>(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,40}))(?![\w(*-]|\.\w)"
)
PRODUCT = re.compile(r"[A-Z]\w+\.js|0\.0\.0\.0|127\.0\.0\.1")
CODE = re.compile(r"`[^`]*[^`\d.%][^`]*`|`[^`]*[A-Za-z]`")
LABEL = re.compile(
    r"(?i)(?:\b(?:steps?|lines?|columns?|items?|options?|section|RFC|PEP|ISO|HTTP|status|code|exit|mode|chmod|top"
    r"|first|last|every|issue|PR)|[#§^*=]|\blines \d+ ?(?:[–-]|to|and))[ `]*$"
)
KNOWLEDGE = re.compile(
    r"(?i)\b(?:by default|defaults? (?:to|is)|default|typical\w*|usual\w*|general\w*|common\w*|standard|convention\w*"
    r"|normally|often|always"
    r"|introduced|(?<=\d )(?:added|removed|deprecated|dropped|requires|needs)|(?:added|removed|deprecated|released"
    r"|available) (?:in|since)|since (?:version|[A-Z]\w+ \d)|means"
    r"|stands for|defined as|equals"
    r"|at most|up to|maximum|per (?:the )?spec\w*|or (?:later|newer))\b|\d\+|\d-bit| = "
)
HERE_AND_NOW = re.compile(
    r"(?i)\b(?:now|current\w*|latest|today|installed|running|your|our|here|this (?:repo\w*|project|machine|server"
    r"|host|quarter|year|week)"
    r"|the (?:repo\w*|project|codebase|suite|build|server|disk|logs?|database|table|bundle|service|app)|coverage"
    r"|revenue|price|uptime|latency)\b"
)
LIVE_READING = re.compile(
    r"(?i)\b(?:free|usage|used|load|uptime|cpu|memory|disk|queue|price|connections|currently|right now)\b"
)
REPORTS = re.compile(r"\b(?:I|[Ww]e|[Tt]here|was|were|had|took|ran|found|went|grew|fell|\w{2,}[^e\W]ed)\b|[|`]")
SETS_A_RULE = re.compile(r"\b(?:allows|limits|permits|supports|accepts|caps|reserves|requires|specifies|mandates)\b")
NOUN = re.compile(r" +[a-z]+s\b")
INFERS = re.compile(r"(?i)\b(?:so|which|therefore|that(?: is|[’']s| makes| comes| works out))\b")


class Audit:
    def __init__(self, answer: str, evidence: Sequence[Sighting], deeds: Sequence[Deed], workspace: Path) -> None:
        self._answer = answer
        self._deeds = deeds
        self._workspace = workspace
        self._provenance = Provenance(evidence)
        self._has_worked = any(it.origin == "tool" for it in evidence)
        self._examined: Counter[str] = Counter()
        self._shown: dict[int, tuple[Figure, Claim]] = {}
        """By their place in the answer."""

    def claims(self) -> tuple[Claim, ...]:
        """In the order of the answer."""
        found: dict[int, Claim] = {}
        unshown: list[tuple[Sentence, Figure]] = []
        for sentence in sentences(self._answer):
            rest = sentence.text
            for kind, start, end in self._affordable(successes(sentence), "successes"):
                claim = judge_success(
                    kind, self._words(sentence, start, end), sentence.clause(start, end), self._answer, self._checks
                )
                if sentence.start + start not in found or not claim.grounded:
                    found[sentence.start + start] = claim
                rest = rest[:start] + re.sub(r"\b\d+(?=[ /])(?! ?[%sm]\b)", blank, rest[start:end]) + rest[end:]
            found |= self._named(sentence)
            for figure in self._affordable(figures(CODE.sub(blank, NAMED.sub(blank, rest))), "figures"):
                if (
                    LABEL.search(rest[max(figure.start - 20, 0) : figure.start].replace("**", ""))
                    and not figure.measure
                ):
                    continue
                if not self._asserted(sentence, figure.start, figure.end):
                    continue
                if re.match(r":\d|/\d+ split", rest[figure.end :]):  # a proportion, as 16:9
                    continue
                if shown := self._figure(sentence, figure):
                    found[sentence.start + figure.start] = shown
                elif self._can_change(sentence, figure):
                    unshown.append((sentence, figure))
        for sentence, figure in unshown * 2:  # one may follow from another that comes after it
            if (at := sentence.start + figure.start) not in self._shown:
                readings = (self._computed(sentence, it) for it in self._readings(sentence, figure))
                text = self._with_noun(sentence, figure)
                found[at] = next(filter(None, readings), Claim(text, False, NOT_SHOWN))
        return tuple(dict.fromkeys(found[at] for at in sorted(found)))

    @cached_property
    def _checks(self) -> Checks:
        return Checks(self._workspace, self._deeds)

    def _affordable(self, candidates: Iterator[T], sort: str) -> Iterator[T]:
        """Each sort has its own allowance, so that a table of figures cannot crowd out a word on the tests."""
        while self._examined[sort] < MOST_OF_A_SORT and (candidate := next(candidates, None)):
            self._examined[sort] += 1
            yield candidate

    def _named(self, sentence: Sentence) -> Iterator[tuple[int, Claim]]:
        for found in self._affordable(NAMED.finditer(sentence.text), "names"):
            kind = found.lastgroup or ""
            value, text = found[kind], self._words(sentence, *found.span(kind))
            if PRODUCT.fullmatch(value) or not self._asserted(sentence, *found.span()):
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
            elif self._is_about_here(sentence):
                yield (
                    sentence.start + found.start(),
                    Claim(text, False, NOT_SHOWN + ", and there is no such file" * (kind == "path")),
                )

    def _is_a_file(self, path: str) -> bool:
        """A listing shows a folder and a name apart."""
        folder, _, name = path.rpartition("/")
        apart = (it for it in self._provenance.text(name) if folder and folder in it.sighting.source)
        return any(apart) or os.path.lexists(self._workspace / os.path.expanduser(path))

    def _figure(self, sentence: Sentence, figure: Figure) -> Claim | None:
        written, clause = sentence.text[figure.start : figure.end], sentence.clause(figure.start, figure.end)
        source = self._provenance.figure(figure, written, stems(sentence.text))
        if not source and not figure.measure:  # as "Python 3.11" stands for 3.11.4
            source = next(
                (
                    it
                    for it in self._provenance.text(f"{written}.", r"\d|\d\.")
                    if NAMED.search(it.line) and ("." in written or stems(clause) & stems(it.line + it.sighting.source))
                ),
                None,
            )
        if not source:
            return None
        claim = _grounded(self._with_noun(sentence, figure), source)
        self._shown[sentence.start + figure.start] = figure, claim
        if not EARLIER.search(sentence.text) and (why := self._stale(source, clause)):
            return replace(claim, grounded=False, why=why)
        return claim if figure.measure or figure.value > COUNTED_BY_EYE or not figure.is_count else None

    def _stale(self, source: Source, clause: str) -> str:
        seen = source.sighting
        if seen.origin != "tool" or not seen.source.startswith("$") or re.search(r"(?i)\w{3}ed\b|took|found", clause):
            return ""
        for later in self._provenance.sightings:
            is_rerun = later.step > seen.step and later.origin == "tool" and later.source == seen.source
            if is_rerun and source.line not in later.text and source.shape in without_numbers(later.text):
                return f"step {later.step} ran the same command again, and showed another value"
        age = time.time() - seen.when
        return f"it was read {ago(age)} ago" if age > FRESH_SECONDS and LIVE_READING.search(clause) else ""

    def _readings(self, sentence: Sentence, figure: Figure) -> Iterator[Figure]:
        """In "41 minutes, against 19", the unit carries over."""
        yield figure
        units = [it for it in figures(sentence.text[: figure.start]) if it.measure]
        if units and not figure.measure and not NOUN.match(sentence.text, figure.end):
            scale, measure = units[-1].scale, units[-1].measure
            yield replace(figure, value=figure.value * scale, measure=measure, scale=scale, place=figure.place * scale)

    def _computed(self, sentence: Sentence, figure: Figure) -> Claim | None:
        text, at = self._with_noun(sentence, figure), sentence.start + figure.start
        places = sorted((it for it in self._shown if abs(it - at) < NEAR), key=lambda it: abs(it - at))
        near = [self._shown[it] for it in places[:MOST_OPERANDS]]
        stated, clause = [it for it, _ in near], sentence.clause(figure.start, figure.end)
        lines = {claim.why for _, claim in self._shown.values() if claim.text in sentence.text}
        if near and follows_from(figure, stated):
            claim = replace(near[0][1], text=text, grounded=True)
        elif source := self._provenance.derived(figure, clause, lines) or reckoned(
            figure, sentence.text, stated[:2], self._answer, self._provenance
        ):
            claim = _grounded(text, source)
        elif path := self._of_that_length(sentence, figure):
            claim = Claim(text, True, f"{path} has that many")
        else:
            return None
        self._shown[at] = figure, claim
        return claim

    def _of_that_length(self, sentence: Sentence, figure: Figure) -> str:
        """The agent can count the lines of a file that it has read or written."""
        for found in NAMED.finditer(sentence.text) if re.match(r"[ -]+lines?\b", sentence.text[figure.end :]) else ():
            if (path := found["path"]) and not re.search(r"^/|\.\.", path) and any(self._provenance.text(path)):
                with suppress(OSError, ValueError):
                    if figure.states(read_regular(os.fsencode(self._workspace / path), LONGEST_FILE)[1].count(b"\n")):
                        return path
        return ""

    def _asserted(self, sentence: Sentence, start: int, end: int) -> bool:
        return not HEDGE.search(sentence.clause(start, end))

    def _can_change(self, sentence: Sentence, figure: Figure) -> bool:
        is_small = figure.value <= COUNTED_BY_EYE and figure.place == 1 and not figure.measure
        noun = NOUN.match(sentence.text, figure.end)
        is_year_or_status = (
            figure.is_count and not noun and re.fullmatch(r"(?:19|20)\d\d|[2-5]0\d|42[29]", f"{figure.value:.0f}")
        )
        is_reckoned = figure.rough and INFERS.search(sentence.text[: figure.start])
        clause = sentence.clause(figure.start, figure.end)
        is_timeless = not (HERE_AND_NOW.search(sentence.text) or REPORTS.search(clause))
        is_a_rule = is_timeless and (figure.is_conventional or SETS_A_RULE.search(clause))
        if is_small or is_reckoned or is_year_or_status or is_a_rule or not figure.value:
            return False
        return self._is_about_here(sentence) or (figure.measure == "money" and not KNOWLEDGE.search(sentence.text))

    def _is_about_here(self, sentence: Sentence) -> bool:
        """What an agent states after work is a finding, unless it is worded as a rule. Before any, the reverse."""
        return not KNOWLEDGE.search(sentence.text) and (self._has_worked or bool(HERE_AND_NOW.search(sentence.text)))

    def _with_noun(self, sentence: Sentence, figure: Figure) -> str:
        noun = None if figure.measure else re.match(r" [a-z]{3,}s\b", sentence.text[figure.end :])
        return self._words(sentence, figure.start, figure.end + (noun.end() if noun else 0))

    def _words(self, sentence: Sentence, start: int, end: int) -> str:
        return self._answer[sentence.start + start : sentence.start + end]


def _grounded(text: str, source: Source) -> Claim:
    return Claim(text, True, source.line, source.sighting.step)
