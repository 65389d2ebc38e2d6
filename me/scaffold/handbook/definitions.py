"""What the file of a domain, a role or a workflow holds."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from me.scaffold.layers import Count, Thresholds
from me.store.schemas import AnyCase

T = TypeVar("T")
ENDS = ("done", "failed")

EntityKind = Literal["path", "url", "port", "branch", "package"]
CommandKind = Literal["tests", "build", "install", "search", "diff", "program", "again"]


class Misfit(ValueError):
    """A fault that lies further in than the value being validated."""

    def __init__(self, message: str, *keys: str) -> None:
        super().__init__(message)
        self.keys = keys


def _known_thresholds(given: dict[str, int]) -> dict[str, int]:
    for name in given.keys() - Thresholds.model_fields.keys():
        raise Misfit(f"the thresholds are {', '.join(Thresholds.model_fields)}", name)
    return given


def _in_workspace(pattern: str) -> str:
    if pattern.startswith(("/", "~")) or {".."} & set(pattern.split("/")) or not pattern.strip("./"):
        raise ValueError("give a path inside the workspace")
    return pattern.removeprefix("./")


Several = Annotated[list[T], BeforeValidator(lambda it: [it] * bool(it) if isinstance(it, str) else it)]
Name = Annotated[str, AnyCase]
Prose = Annotated[str, Field(max_length=2_000), AfterValidator(str.strip)]
Pattern = Annotated[str, AfterValidator(_in_workspace)]
SomeThresholds = Annotated[dict[str, Count], AfterValidator(_known_thresholds)]


class Definition(BaseModel):
    """A misspelt key is an error: ignored, it could turn a check off."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


class Domain(Definition):
    about: Prose = ""
    strong: Several[str] = []
    weak: Several[str] = []
    passive: bool = False
    """Such work happens inside any other, so it never displaces a belief."""
    troubles: Several[Name] = []
    slots: dict[str, Annotated[EntityKind, AnyCase]] = {}
    guidance: Prose = ""


class Role(Definition):
    about: Prose = ""
    domains: Several[Name]
    workflows: Several[Name] = []
    tools: Several[str] = []
    thresholds: SomeThresholds = {}


class Check(Definition):
    run: Prose = ""
    ran: Several[Annotated[CommandKind, AnyCase]] = []
    expect: Annotated[Literal["success", "failure", "either"], AnyCase] = "success"
    exists: Several[Pattern] = []
    changed: Several[Pattern] = []

    @model_validator(mode="after")
    def _is_one_check(self) -> Self:
        if sum(map(bool, (self.run, self.ran, self.exists, self.changed))) != 1:
            raise ValueError("a check has exactly one of run, ran, exists and changed")
        if any("**" in pattern for pattern in self.exists):
            raise Misfit("** would search the whole tree at every step; name the folder", "exists")
        return self


class Task(Definition):
    do: Prose = ""
    check: Check | None = None
    workflow: Name = ""
    optional: bool = False
    retries: int = Field(default=2, ge=0, le=50)
    success: str = ""
    failure: str = ""
    exhausted: str = "failed"

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if bool(self.check) == bool(self.workflow) or (self.check and not self.do):
            raise ValueError("a task has either `do` and a `check`, or a `workflow`")
        return self


class Workflow(Definition):
    about: Prose = ""
    domains: Several[Name] = []
    tasks: dict[str, Task] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _wire(self) -> Self:
        """Fills in the edges that were left out: on to the next task, or back to the same."""
        for (name, task), following in zip(self.tasks.items(), [*list(self.tasks)[1:], "done"], strict=True):
            if name in ENDS:
                raise Misfit("this word is an end, so it cannot name a task", "tasks", name)
            task.success, task.failure = task.success or following, task.failure or name
            for edge in ("success", "failure", "exhausted"):
                if getattr(task, edge) not in (*self.tasks, *ENDS):
                    raise Misfit(f"it must be one of {', '.join([*self.tasks, *ENDS])}", "tasks", name, edge)
        for name in self.tasks:
            if name in self.ahead_of(name):
                raise Misfit("success leads back to this task, so it would never end", "tasks", name, "success")
        return self

    def ahead_of(self, name: str) -> list[str]:
        """The tasks that follow this one if all goes well."""
        ahead: list[str] = []
        while (name := self.tasks[name].success) not in (*ENDS, *ahead):
            ahead.append(name)
        return ahead
