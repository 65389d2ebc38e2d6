"""What the files in an agent's `unconscious/` hold."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from me.store.body_schemas import Pattern
from me.store.document import Schema
from me.store.schemas import AnyCase

Runlevel = Literal["halt", "minimal", "normal", "full"]
RUNLEVELS: tuple[Runlevel, ...] = get_args(Runlevel)
TriggerMode = Literal["on_change", "every_step", "every_n_steps", "on_idle", "on_demand", "continuous"]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]
Names = Annotated[list[Name], BeforeValidator(lambda it: [it] if isinstance(it, str) else it)]


def stream_file(name: str) -> str:
    return name if "." in name else f"{name}.md"


class Source(Schema):
    path: Pattern
    mode: Annotated[Literal["full", "head", "tail"], AnyCase] = "full"
    lines: int = Field(default=100, ge=1)
    """For `head` and `tail`."""
    required: bool = True


class Trigger(Schema):
    mode: Annotated[TriggerMode, AnyCase] = "on_change"
    n_steps: int = Field(default=5, ge=1)
    debounce_ms: int = Field(default=1000, ge=0, le=86_400_000)


class Pipeline(Schema):
    name: Name | None = None
    """By default the file's."""
    description: str = Field(default="", max_length=1_000)
    prompt: str = Field(min_length=1, max_length=20_000)
    sources: list[Annotated[Source, BeforeValidator(lambda it: {"path": it} if isinstance(it, str) else it)]] = Field(
        default=[], max_length=20
    )
    trigger: Annotated[Trigger, BeforeValidator(lambda it: {"mode": it} if isinstance(it, str) else it)] = Trigger()
    model: str | None = None
    max_tokens: int = Field(default=300, ge=1)
    temperature: float = Field(default=0.0, ge=0, le=2)
    output: Annotated[Name, AfterValidator(stream_file)] | None = None
    enabled: bool = True
    priority: int = 5
    """The lowest goes first."""
    group: str = "perception"
    runlevel: Annotated[Literal["minimal", "normal", "full"], AnyCase] = "normal"
    depends_on: Names = []
    feeds_into: Names = []
    auto_apply_focus: bool = False


class Budget(Schema):
    """Tokens read and written."""

    max_tokens_per_run: int = Field(default=4_000, ge=0)
    max_tokens_per_step: int = Field(default=32_000, ge=0)
    max_tokens_per_hour: int = Field(default=200_000, ge=0)


class Group(Schema):
    priority: int = 3
    max_concurrent: int = Field(default=8, ge=1)
    budget: Budget = Budget()


def _default_groups() -> dict[str, Group]:
    return {
        "perception": Group(priority=1, budget=Budget(max_tokens_per_hour=400_000)),
        "abstraction": Group(),
        "maintenance": Group(
            priority=5, max_concurrent=1, budget=Budget(max_tokens_per_step=8_000, max_tokens_per_hour=50_000)
        ),
    }


class Groups(Schema):
    groups: dict[str, Group] = Field(default_factory=_default_groups)


class Switch(Schema):
    """How one daemon has been told to be. A count that goes up is a request."""

    wanted: Literal["up", "stopped"] | None = None
    """None leaves it to the runlevel."""
    disabled_by: Literal["operator", "agent"] | None = None
    restarts: int = 0
    runs: int = 0


class Control(Schema):
    runlevel: Annotated[Runlevel, AnyCase] = "normal"
    ceiling: Annotated[Runlevel, AnyCase] = "full"
    """The operator's last choice, above which the agent cannot go."""
    shut_down_in: int | None = None
    """The id of a process whose daemons have been told to end."""
    daemons: dict[str, Switch] = {}
    changes: int = 0
    """Counts those by `me daemon`, which waits until `DaemonStatus.followed` has caught up."""


class Record(Schema):
    """What a daemon has done."""

    state: Literal["stopped", "starting", "running", "stopping", "failed", "disabled"] = "stopped"
    note: str = ""
    relevance: float | None = None
    runs: int = 0
    failures: int = 0
    restarts: int = 0
    last_run: float | None = None
    last_error: str = ""
    last_input: str = ""
    """A digest."""
    output: str = ""
    """The start of the last."""
    recent_outputs: list[str] = []
    answered: int = 0
    """The last of `Switch.runs` that has been dealt with, and what came of it."""
    answer: str = ""
    refused: bool = False


class Spending(Schema):
    when: float
    daemon: str
    pool: str
    tokens: int


class DaemonStatus(Schema):
    daemons: dict[str, Record] = {}
    spent: list[Spending] = []
    """In the last hour."""
    followed: int = 0
    applied_focus: str = ""


class Standing(Schema):
    total_reward: float = 0.0
    weighted_reward: float = 0.0


class Rewards(Schema):
    daemons: dict[str, Standing] = {}
