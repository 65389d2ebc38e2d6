"""What an order's file holds."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, model_validator

from me.errors import Problem
from me.society.orders.schedule import checked_cron, checked_interval
from me.store.document import Schema
from me.store.schemas import AnyCase

LEVELS = ("nominal", "informational", "advisory", "decision required", "urgent", "emergency")
ADVISORY, DECISION, URGENT, EMERGENCY = 2, 3, 4, 5
Words = Annotated[str, Field(min_length=1, max_length=4_000, pattern=r"^[^\x00]*$")]
PATTERN_SECONDS = 5
SEARCH = """import json, re, signal, sys
pattern, text, seconds = json.load(sys.stdin)
signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
print(bool(re.search(pattern, text, re.MULTILINE)), end="")"""


@dataclass(frozen=True)
class Outcome:
    """Of a check. As with a command, a status of 0 is success."""

    status: int
    text: str


def _checked_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is no regular expression: {error}") from None
    return pattern


def _occurs(pattern: str, text: str) -> bool:
    """In a process of its own, since `re` holds the GIL, and `.*error` takes minutes over one long line."""
    job = json.dumps([pattern, text, PATTERN_SECONDS])
    done = subprocess.run([sys.executable, "-I", "-S", "-c", SEARCH], input=job, capture_output=True, text=True)
    if done.returncode:
        raise Problem(
            f"The pattern {pattern} took over {PATTERN_SECONDS:g} s. Simplify it: it needs no .* at its start."
        )
    return done.stdout == "True"


class Strict(Schema):
    """A misspelt key must not leave a rule or a limit out."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Rule(Strict):
    """It fires when all its conditions hold."""

    status: Annotated[Literal["failure", "success"] | int | None, AnyCase] = None
    matches: Annotated[Words, AfterValidator(_checked_pattern)] | None = Field(
        default=None, description="Regex, in the output"
    )
    changed: bool = Field(default=False, description="The output differs from the last run's")
    level: int = Field(
        ge=0,
        le=5,
        description="0 log, 1 inform and 2 advise in the next briefing, 3 pause for a decision, 4 notify now, "
        "5 run the procedure and notify",
    )
    options: list[Words] = Field(
        default=[], max_length=6, description="At level 3: tasks that the operator may choose from"
    )

    @model_validator(mode="after")
    def _can_fire(self) -> "Rule":
        if self.status is None and not self.matches and not self.changed:
            raise ValueError("a rule needs status, matches or changed")
        if self.options and self.level != DECISION:
            raise ValueError("only a rule of level 3 has options")
        return self

    def fires(self, outcome: Outcome, *, changed: bool) -> bool:
        """Blocks. Raises Problem if its pattern is too slow."""
        return (
            self.status in (None, outcome.status, "failure" if outcome.status else "success")
            and (changed or not self.changed)
            and (not self.matches or _occurs(self.matches, outcome.text))
        )


class Budget(Strict):
    """For the model. Costs are in dollars."""

    steps_a_run: int = Field(default=20, gt=0)
    cost_a_run: float = Field(default=0.5, gt=0)
    steps_a_day: int = Field(default=60, gt=0)
    cost_a_day: float = Field(default=2.0, gt=0)


class Order(Strict):
    """Give one of every, cron and watch, and one of check and job."""

    description: str = Field(default="", max_length=300)
    every: Annotated[str, AfterValidator(checked_interval)] | None = Field(
        default=None, description="Such as 90s, 15m, 2h, 1d"
    )
    cron: Annotated[Words, AfterValidator(checked_cron)] | None = Field(
        default=None, description="Five fields, in local time"
    )
    watch: list[Words] = Field(default=[], max_length=20, description="Files, folders or globs such as src/**/*.py")
    check: Words | None = Field(
        default=None, description="A shell command, run in the workspace. It must need no approval"
    )
    job: Words | None = Field(default=None, description="The name of a built-in job")
    arguments: dict[str, JsonValue] = Field(default={}, description="For the job")
    timeout: float = Field(default=120, gt=0, le=3_600, description="Seconds, for the check and for the procedure")
    rules: list[Rule] = Field(
        default_factory=lambda: [Rule(status="failure", level=ADVISORY)],
        min_length=1,
        max_length=20,
        description="The highest that fires counts. Default: failure is level 2",
    )
    authority: Annotated[Literal["report", "investigate", "act"], AnyCase] = Field(
        default="report",
        description="When a rule of level 1 to 4 fires: no model, a read-only agent, or one that may change",
    )
    task: Words | None = Field(default=None, description="What that agent is to do")
    procedure: Words | None = Field(default=None, description="The shell command for level 5")
    budget: Budget = Field(default_factory=Budget)

    @model_validator(mode="after")
    def _is_whole(self) -> "Order":
        emergency = any(rule.level == EMERGENCY for rule in self.rules)
        faults = {
            "give exactly one of every, cron and watch": sum(map(bool, (self.every, self.cron, self.watch))) != 1,
            "give exactly one of check and job": bool(self.check) == bool(self.job),
            "a rule of level 5 and a procedure go together": emergency != bool(self.procedure),
            "the authority to act needs a task": self.authority == "act" and not self.task,
            "a task or options need the authority to investigate or act": self.authority == "report"
            and bool(self.task or any(rule.options for rule in self.rules)),
        }
        if fault := next((text for text, found in faults.items() if found), None):
            raise ValueError(fault)
        return self

    def options(self, rule: Rule) -> list[str]:
        """What the operator may have done, when this rule has paused the order."""
        return rule.options or ([self.task] if self.task and self.authority == "act" else [])
