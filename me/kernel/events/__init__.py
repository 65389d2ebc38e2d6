"""All that an agent tells the world. The cockpit, `--json` and the step record read this one stream."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from me.kernel.events.daemons import DaemonsChanged
from me.kernel.events.scaffold import ScaffoldEvent
from me.kernel.events.society import SocietyEvent

Ending = Literal["done", "failed", "stopped", "interrupted"]


@dataclass(frozen=True)
class Status:
    activity: Literal["idle", "thinking", "acting", "compacting", "paused"]
    pausing: bool = False
    away: bool = False
    queued: tuple[str, ...] = ()
    """What the operator has said and the model has not yet heard."""


@dataclass(frozen=True)
class StepStarted:
    step: int


@dataclass(frozen=True)
class Heard:
    """The operator's words entered the conversation."""

    text: str


@dataclass(frozen=True)
class Perceived:
    text: str


@dataclass(frozen=True)
class Streamed:
    """A piece of a reply in the making. `Replied` gives the whole; a `discard` piece withdraws what came so far."""

    kind: Literal["text", "thinking", "discard"]
    text: str = ""


@dataclass(frozen=True)
class Replied:
    text: str
    thinking: str = ""


@dataclass(frozen=True)
class Metered:
    """Tokens and cost are totals since launch. The cost is None for a model with no known price."""

    model: str
    context_used: int
    context_size: int
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True)
class ToolStarted:
    id: str
    name: str
    arguments: Mapping[str, Any]
    step: int


@dataclass(frozen=True)
class ToolFinished:
    id: str
    text: str
    """What the model is told."""
    failed: bool
    summary: str = ""
    diff: str = ""
    changed_files: bool = False
    seconds: float = 0.0


@dataclass(frozen=True)
class Choice:
    key: str
    name: str
    label: str
    takes_reason: bool = False


@dataclass(frozen=True)
class Asked:
    """A question for the operator, answered by an `Answer` with the same id."""

    id: str
    title: str
    choices: tuple[Choice, ...]
    subject: str = ""
    """The exact command or diff."""
    language: Literal["bash", "diff", "text"] = "text"
    facts: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Answered:
    id: str
    choice: str | None
    """None when the question was withdrawn or nobody was there."""
    reason: str = ""


@dataclass(frozen=True)
class Notice:
    layer: str
    text: str
    level: Literal["info", "warning", "attention"] = "info"
    """`attention` calls the operator."""
    evidence: str = ""
    """What made a layer step in."""


@dataclass(frozen=True)
class PaneState:
    name: str
    cwd: str
    command: str | None
    held_by_operator: bool
    needs_operator: bool
    operators_own: bool


@dataclass(frozen=True)
class PanesChanged:
    panes: tuple[PaneState, ...]
    active: str


@dataclass(frozen=True)
class Posture:
    """What holds the agent where it is now."""

    mode: str
    trust: Literal["high", "medium", "low"]
    confinement: str | None
    """The sandbox's name, or None when nothing confines."""
    undo: bool
    remote: str | None
    waiting: int
    """Held actions that the operator has yet to look at."""


@dataclass(frozen=True)
class Located:
    device_id: str
    hostname: str
    user: str
    cwd: str
    session_id: str
    transport: Literal["local", "ssh", "container", "tmux"]
    container_id: str | None
    venv: str | None
    repo_root: str | None
    trust_tier: str
    network_zone: str
    route: tuple[str, ...]
    """The latest moves, oldest first."""


@dataclass(frozen=True)
class Felt:
    mode: Literal["plan", "act", "interact", "quarantine"]
    signals: Mapping[str, float]
    """From 0 to 1."""
    counts: Mapping[str, int]
    reflexes: Mapping[str, str]
    """The active ones, each with its reason."""
    step: int


@dataclass(frozen=True)
class WorkingSetChanged:
    focus: str = ""
    goals: tuple[str, ...] = ()
    active_tasks: tuple[str, ...] = ()
    pending_decisions: tuple[str, ...] = ()
    open_loops: tuple[str, ...] = ()
    last_actions: tuple[str, ...] = ()
    abandoned_goals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    sensor: str
    source: str
    text: str
    changed_at: float | None
    """None when there is nothing to read; `text` then says why."""
    salience: float
    triggered: bool


@dataclass(frozen=True)
class Sensed:
    readings: tuple[Reading, ...]
    """The most salient first."""


@dataclass(frozen=True)
class CharacterChanged:
    traits: tuple[str, ...]
    decisions: tuple[str, ...]


@dataclass(frozen=True)
class Spoke:
    """A reply went somewhere else than to the operator, or as well."""

    text: str
    target: str
    also_in_response: bool


@dataclass(frozen=True)
class StepEnded:
    step: int
    perception: Mapping[str, str]


@dataclass(frozen=True)
class RunEnded:
    ending: Ending
    text: str
    """The answer, or why there is none."""
    held: int = 0
    """How many things were left for an absent operator."""
    unfounded: str = ""
    """A sentence that names what the answer claims and nothing has shown."""

    @property
    def marked(self) -> str:
        """The text for a reader who sees nothing else of the run."""
        return f"{self.text}\n\n[{self.unfounded}]" if self.unfounded else self.text


Event = (
    Status
    | StepStarted
    | Heard
    | Perceived
    | Streamed
    | Replied
    | Metered
    | ToolStarted
    | ToolFinished
    | Asked
    | Answered
    | Notice
    | PanesChanged
    | Posture
    | Located
    | Felt
    | WorkingSetChanged
    | Sensed
    | CharacterChanged
    | Spoke
    | StepEnded
    | RunEnded
    | DaemonsChanged
    | ScaffoldEvent
    | SocietyEvent
)
Emit = Callable[[Event], None]

TYPE_NAMES: dict[type[Event], str] = {
    kind: re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower() for kind in get_args(Event)
}


def to_json(event: Event) -> dict[str, Any]:
    return {"type": TYPE_NAMES[type(event)], **dataclasses.asdict(event)}


class Bus:
    """Hands each event to every listener, in order. Listeners must not block."""

    def __init__(self) -> None:
        self._listeners: list[Emit] = []

    def listen(self, listener: Emit) -> None:
        self._listeners.append(listener)

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
