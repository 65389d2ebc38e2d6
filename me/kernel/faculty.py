"""The one seam between the loop and everything that gives an agent a body."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from me.errors import Problem
from me.kernel.actions import Action, Call, Result
from me.kernel.events import Event
from me.kernel.intents import Intent
from me.kernel.mind import Cut
from me.kernel.tools import Tool


@dataclass(frozen=True)
class Percept:
    """A standing percept reaches the model when its text changes; news reaches it as often as it is offered."""

    name: str
    text: str
    news: bool = False
    update: str | None = None
    """What to say instead of all the text, to a model that has had it before. It may be nothing."""


@dataclass(frozen=True)
class Advice:
    layer: str
    text: str
    urgency: int
    evidence: str = field(default="", compare=False)


@dataclass(frozen=True)
class Progress:
    step: int
    """Counted over the agent's life."""
    first_step: int
    """The step with which the present request began."""


class Refused(Problem):
    """Raised before a tool, to keep it from running."""


class Stop(Problem):
    """Raised before a step, to end the run."""


class Faculty(Protocol):
    """Subclass it and override what you need. Hooks run in the order of the assembly's list."""

    def tools(self) -> Sequence[Tool]:
        return ()

    def brief(self) -> str:
        """Added to the system prompt when a conversation starts. Only the operator's own words belong there."""
        return ""

    async def before_step(self, progress: Progress) -> None:
        return None

    def cut(self) -> Cut | None:
        """What is to leave the conversation before the model thinks again."""
        return None

    def perceive(self) -> Iterable[Percept]:
        return ()

    def forget(self) -> None:
        """A new conversation has begun, which has been told nothing."""
        return

    def advise(self) -> Advice | None:
        return None

    async def repair(self, call: Call) -> Call:
        return call

    async def before_tool(self, call: Call, action: Action) -> Action:
        """Let the action pass, put another in its place, or raise Refused."""
        return action

    async def after_tool(self, call: Call, result: Result) -> Result:
        return result

    async def review(self, answer: str) -> bool:
        """Whether a final answer may stand. A faculty that sends it back says why in its next advice."""
        return True

    def caveat(self) -> str:
        """What is unfounded in the answer that has just been let stand."""
        return ""

    async def after_run(self) -> None:
        return None

    def censor(self, text: str) -> str:
        """Applied to all that goes from the world to the model or to a record."""
        return text

    def obey(self, intent: Intent) -> None:
        return None

    def follow(self, event: Event) -> None:
        return None

    async def live(self) -> None:
        """Runs beside the loop for as long as the agent does, and is then cancelled."""
        return


def overriding(hook: Callable[..., object], faculties: Iterable[Faculty]) -> list[Faculty]:
    """Those that do something in this hook."""
    return [it for it in faculties if getattr(type(it), hook.__name__) is not hook]
