"""Judges a claim that the tests, the build or a linter went well."""

import re

from me.kernel.events.scaffold import Claim
from me.scaffold.integrity.checks import Checks, Run
from me.scaffold.runners import Kind, kinds_of

RUNS_SUMMED = 6
NAMES = {"test": "test run", "build": "build", "lint": "lint run"}
WHOLE = re.compile(r"(?i)\b(?:all|every\w*|full|whole|entire|suite)\b")
SOME = re.compile(r"(?i)\b(?:other|remaining|rest|new|added|except|apart from|regression|of \d+)\b")
ADMITS_FAILURE = re.compile(
    r"(?i)(?<!\bno )(?<!\b0 )(?<!longer )(?<!the )\bfail(?:s|ed|ing|ures?)?\b|except|apart from"
)
LINTER = re.compile(r"ruff|mypy|eslint|flake8|pylint|pyright|clippy|shellcheck|tsc")
TYPE_CHECK = re.compile(r"(?i)type[- ]?check|mypy|pyright|\btsc?\b|\bty\b")
TALLY = re.compile(
    r"(?i)(\d+) (?:pass|tests?\b|examples|specs|runs)|(?:\bpass(?:ed)?|\bRan|tests(?: run)?|out of)[: =]+(\d+)"
)
NOT_PASSED = re.compile(r"(?i)(?:skipped|failures|errors)(?:=|: )(\d{1,9})|\b(\d{1,9}) (?:failures?|pending)")
ONE_PASS = re.compile(r"^\s*(?:--- PASS|ok\b|[✓✔]|PASS)|PASSED|\.\.\. ok$", re.MULTILINE)


def judge_success(kind: Kind, text: str, clause: str, answer: str, checks: Checks) -> Claim:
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
    is_partial = bool(SOME.search(clause) or re.search(r"\d|test_", text)) and not clause.lower().lstrip().startswith(
        "all tests"
    )
    if not last.passed and not (kind == "test" and is_partial and ADMITS_FAILURE.search(answer)):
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
