"""All that an operator can ask of an agent. Keystrokes for a pane are not among these, so nothing can record them."""

from dataclasses import dataclass

from me.kernel.intents.daemons import DaemonIntent
from me.kernel.intents.scaffold import ScaffoldIntent
from me.kernel.intents.society import SocietyIntent


@dataclass(frozen=True)
class Say:
    """A request, or steering if the agent is at work."""

    text: str


@dataclass(frozen=True)
class TakeBack:
    """Withdraw these words, if the model has not yet heard them."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class Interrupt:
    pass


@dataclass(frozen=True)
class Pause:
    paused: bool


@dataclass(frozen=True)
class StepOnce:
    pass


@dataclass(frozen=True)
class Away:
    """While the operator is away, questions get no answer and the agent goes on without."""

    away: bool


@dataclass(frozen=True)
class Answer:
    id: str
    choice: str
    reason: str = ""


@dataclass(frozen=True)
class TakeOver:
    pane: str


@dataclass(frozen=True)
class HandBack:
    pane: str


@dataclass(frozen=True)
class OpenPane:
    """One of the operator's own: nothing confines it, and the agent neither sees nor uses it."""


@dataclass(frozen=True)
class ClosePane:
    pane: str


@dataclass(frozen=True)
class NewConversation:
    pass


@dataclass(frozen=True)
class PutGoal:
    """Add a goal, or reword the one that `replaces` names."""

    text: str
    replaces: str | None = None


@dataclass(frozen=True)
class MoveGoal:
    text: str
    by: int


@dataclass(frozen=True)
class CloseGoal:
    text: str
    abandoned_because: str | None = None


@dataclass(frozen=True)
class SetFocus:
    text: str


@dataclass(frozen=True)
class AddSensor:
    source: str


@dataclass(frozen=True)
class RemoveSensor:
    name: str


@dataclass(frozen=True)
class ReleaseReflex:
    """Also ends a quarantine, by that name."""

    name: str


RunIntent = Say | TakeBack | Interrupt | Pause | StepOnce | Away | Answer | NewConversation
PaneIntent = TakeOver | HandBack | OpenPane | ClosePane
BodyIntent = PutGoal | MoveGoal | CloseGoal | SetFocus | AddSensor | RemoveSensor | ReleaseReflex
Intent = RunIntent | PaneIntent | BodyIntent | DaemonIntent | ScaffoldIntent | SocietyIntent
