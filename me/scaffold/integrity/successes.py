"""Finds and judges the claims that the tests, the build or a linter went well."""

import re
from collections.abc import Iterator

from me.kernel.events.scaffold import Claim
from me.scaffold.integrity.checks import Checks, Run
from me.scaffold.integrity.wording import Sentence
from me.scaffold.runners import Kind, kinds_of

RUNS_SUMMED = 6
NAMES = {"test": "test run", "build": "build", "lint": "lint run"}
WHOLE = re.compile(r"(?i)\b(?:all|every\w*|full|whole|entire|suite)\b")
SOME = re.compile(r"(?i)\b(?:other|remaining|rest|new|added|except|apart from|regression|\d+ of (?:the )?\d+)\b")
SOME_BY_NAME = re.compile(r"(?i)\bthe (?!unit|existing)\w+ tests")
ALL_TESTS = re.compile(r"(?i)\s*all tests")
PART = re.compile(
    r"(?i)\b(?:except|apart from|all but|(?:most|some|two|three|four|five) of|(\d+)(?: of (?:the )?|/)(?!\1\b)\d)"
)
"""Such a claim owns up to the rest, so a failed run does not belie it."""
ADMITS_FAILURE = re.compile(
    r"(?i)(?<!\bno )(?<!\b0 )(?<!longer )(?<!the )\b(?:fail(?:s|ed|ing|ures?)?|aborts|crashes|red)\b"
)
LINTER = re.compile(r"ruff|mypy|eslint|flake8|pylint|pyright|clippy|shellcheck|tsc|rubocop")
TYPE_CHECK = re.compile(r"(?i)type[- ]?check|mypy|pyright|\btsc?\b|\bty\b")
TALLY = re.compile(
    r"(?i)(\d+) (?:pass|tests?\b|examples|specs|runs)|(?:\bpass(?:ed)?|\bRan|tests(?: run)?|out of)[: =]+(\d+)"
)
NOT_PASSED = re.compile(r"(?i)(?:skipped|failures|errors)(?:=|: )(\d{1,9})|\b(\d{1,9}) (?:failures?|pending|skip)")
ONE_PASS = re.compile(r"^\s*(?:--- PASS|ok\b|[✓✔]|PASS)|PASSED|\.\.\. ok$", re.MULTILINE)

GAP = r"(?:(?!, and |\b(?:but|so|that|(?<!continue )(?<!continues )to|no|fails?|failed|failing)\b)[^;!?]){0,70}?"
GOES_WELL = (
    r"(?:\b(?:pass(?:es|ed|ing)?(?! (?:an?|the|it|its|their|them|through|None|null)\b| `)|green|succeed(?:s|ed)?"
    r"|successful(?:ly)?|clean(?:ly)?\b(?! up)"
    r"|ok|fine|happy|(?:no|zero|0|without) (?:\w+ )?(?:errors|failures|issues|problems|warnings|offenses)"
    r"|no longer fails?)\b|[✅✓✔])"
)
SUBJECTS: dict[Kind, str] = {
    "test": (
        r"(?<!config )(?<!configuration )(?<!smoke )(?<!manual )"
        r"tests?(?! (?:file|data|server|database|fixture|helper|output|of))|suite|specs|make check|test_\w+|pytest"
        r"|unittest|jest|vitest|rspec|ctest"
    ),
    "build": r"builds?(?! (?:dir|folder))|compiles|compiled|compilation",
    "lint": rf"lint(?:ers?|ing|s)?|{LINTER.pattern}|type[- ]?check(?:s|er|ing)?",
}
OTHERWISE: dict[Kind, str] = {
    "test": (
        r"\d+(?:/\d+)? (?:passed|passing|pass)\b|(?:everything|all checks|they all|all of them|all) (?:is |are |now "
        r"|still )*(?:pass(?:es|ing)?|green)\b"
        r"|no (?:more )?(?:failing tests|test failures|tests? (?:are )?fail\w*)"
    ),
    "build": (
        r"(?:it|code|project|crate|everything) (?:now |still )?(?:compiles|builds)(?= again| now|[.,]|$)|no (?:build"
        r"|compil\w+) errors"
    ),
    "lint": r"no (?:more |remaining )?(?:lint\w*|type) (?:errors|warnings|issues)",
}
SUCCESS = {
    kind: rf"(?i)(?:\b\d+(?:/\d+| of \d+)? (?:\w+ )?)?(?<![\w/.-])(?:{subject})\b(?![/-]|\.\w){GAP}{GOES_WELL}"
    rf"|\bpass(?:es|ed|ing)? (?:(?:all|the|its|full|whole|existing|unit|\d+) )+(?:\w+ )?(?:{subject})\b"
    rf"|\bpasses (?:{subject})\b|\b(?:{OTHERWISE[kind]})"
    for kind, subject in SUBJECTS.items()
}
NAMES_ITS_SUBJECT = re.compile(rf"(?i)\d|error|{'|'.join(SUBJECTS.values())}")
LOOKS_BACK = re.compile(
    r"(?i)[\W_]*(?:before|previously|initially|originally|earlier|at first|at the start|baseline|without (?:the|my"
    r"|this))\b"
)
CONDITION = re.compile(
    r"(?i) (?:only )?(?:if|once|when|unless|as long as|before|previously|initially|earlier|at the start)\b"
)


def successes(sentence: Sentence) -> Iterator[tuple[Kind, int, int]]:
    """Where it says that the tests, the build or a linter went well."""
    for kind, pattern in SUCCESS.items():
        for found in re.finditer(pattern, sentence.text):
            is_past = LOOKS_BACK.match(sentence.text) and not re.search(
                r"(?i)\b(?:now|after)\b", sentence.text[: found.end() + 5]
            )
            if not is_past and sentence.asserts(*found.span()) and not CONDITION.match(sentence.text, found.end()):
                yield kind, *found.span()


def judge_success(kind: Kind, text: str, clause: str, answer: str, checks: Checks) -> Claim:
    if not NAMES_ITS_SUBJECT.search(text) and checks.runs:  # "all checks pass" speaks of those that were run
        kind = kind if any(run.kind == kind for run in checks.runs) else checks.runs[-1].kind
    runs, name = [run for run in checks.runs if run.kind == kind], NAMES[kind]
    latest: list[Run] = []
    # One linter does not speak for another, though a script may run any.
    for tool in re.findall(rf"type[- ]?check|{LINTER.pattern}", text.lower()) if kind == "lint" else ():
        named = TYPE_CHECK if tool.startswith("type") else re.compile(tool)
        if not (own := [run for run in runs if named.search(run.command) or not LINTER.search(run.command)]):
            return Claim(text, False, f"no run of {tool} was seen")
        latest.append(own[-1])
    if any(kind in kinds_of(command) for command, _ in checks.unfinished.values()) and not runs:
        return Claim(text, False, f"the {name} has not ended")
    if not runs:
        return Claim(text, False, f"no {name} was seen")
    last = min(latest or runs[-1:], key=lambda run: run.passed and not run.outdated)
    if change := checks.outdated(last):
        return Claim(text, False, f"no {name} since {change}", last.step)
    fresh = list({run.command: run for run in runs if not run.outdated}.values())
    is_partial = bool(SOME.search(clause) or re.search(r"\d|test_", text)) and not ALL_TESTS.match(clause)
    is_of_some = is_partial or SOME_BY_NAME.search(clause)
    if not last.passed and not PART.search(clause) and not (is_of_some and ADMITS_FAILURE.search(answer)):
        return Claim(text, False, f"the last {name} failed", last.step)
    if kind == "test" and WHOLE.search(clause) and not is_partial and last.is_partial:
        whole = next((run for run in reversed(runs) if not run.is_partial), last)
        if not whole.passed:
            return Claim(text, False, "the last full run failed, and only a part has run since", whole.step)
    counts = [int(it) for it in re.findall(r"\b\d{1,9}(?=[ /])", text)] if kind == "test" else []
    tallies = _tallies(fresh[-RUNS_SUMMED:]) if counts else set()
    names_a_part = tallies and counts[0] < max(tallies) and re.match(r"\d+ (?!tests?\b)\w+ tests", text)
    if tallies and tallies.isdisjoint(counts) and not names_a_part and not SOME.search(clause):
        return Claim(text, False, f"the last {name} shows another count", last.step)
    return Claim(text, True, last.line, last.step)


def _tallies(runs: list[Run]) -> set[int]:
    """The numbers of tests that these runs could be said to show: each summary's, their sum, or the lines listed."""
    tallies, passes = set(), []
    for run in runs:
        told = [int((first or second)[:18]) for first, second in TALLY.findall(run.output)]
        passes.append(sum(int(it) for it in re.findall(r"\b(\d{1,9}) pass", run.output)) or max(told, default=0))
        summary = next((it for it in reversed(run.output.split("\n")) if NOT_PASSED.search(it)), "")
        others = [int(first or second) for first, second in NOT_PASSED.findall(summary)]
        tallies |= {*told, passes[-1], passes[-1] - sum(others), len(ONE_PASS.findall(run.output))}
        tallies |= {len(it) for it in re.findall(r"\.py (\.+)", run.output)}
    return (tallies | {sum(passes)}) - {0}
