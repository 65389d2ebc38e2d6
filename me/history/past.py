"""An agent's steps, read back. Every method blocks, and reads only the steps that it is asked about."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from me.errors import Problem
from me.history.requests import Pointer, Requests
from me.history.summaries import Summary, summarise
from me.kernel.actions import Call
from me.kernel.records import sound_events, sound_state
from me.store.agent import AgentDirectory
from me.store.shapes import fits

if TYPE_CHECKING:
    from me.boundary.checkpoints import Checkpoints, FileDiff
    from me.history.screens import Picture

MOMENT = "moment.json"


@dataclass(frozen=True)
class Moment:
    """The shape of a step's moment.json."""

    began: float = 0
    ended: float = 0
    workspace: str = ""
    mark: int | None = None
    sent: Pointer | None = None
    pane: str | None = None


@dataclass(frozen=True)
class Origin:
    """The shape of `forked_from` in identity.json."""

    agent: str
    step: int


def call_in(event: dict[str, Any]) -> Call:
    return Call(event.get("id", ""), event.get("name", ""), event.get("arguments", {}))


class Past:
    def __init__(self, agent: AgentDirectory, workspace: Path, checkpoints: "Checkpoints") -> None:
        self.agent, self.workspace, self.checkpoints = agent, workspace, checkpoints
        self.steps, self.requests = agent.steps, Requests(agent.conversations)
        origin: Any = agent.papers().get("forked_from")
        self.origin: dict[str, Any] = origin if fits(Origin, origin) else {}
        self.inherited: int = self.origin.get("step", 0)
        """The last of the steps that another agent took, if this one is a fork."""

    def require(self, step: int) -> int:
        if not self.steps.folder(step).is_dir():
            last = self.steps.last()
            remedy = f"Its last is {last}." if last else "Give it a task first."
            raise Problem(f"{self.agent.name} has no step {step}. {remedy}")
        return step

    def events(self, step: int, kind: str | None = None) -> list[dict[str, Any]]:
        return [it for it in sound_events(self.steps, step) if kind in (None, it.get("type"))]

    def state(self, step: int) -> dict[str, Any]:
        return sound_state(self.steps.read(step, "state.json"))

    def moment(self, step: int) -> dict[str, Any]:
        moment = self.steps.read(step, MOMENT)
        return moment if fits(Moment, moment) else {}

    def ended(self, step: int) -> float | None:
        if ended := self.moment(step).get("ended"):
            return float(ended)
        with suppress(ValueError):
            return datetime.fromisoformat(self.steps.ended_at(step) or "").timestamp()
        return None

    def summary(self, step: int) -> Summary:
        return summarise(self.steps, step)

    def request_of(self, step: int) -> str:
        """The operator's latest words before it."""
        return next(filter(None, (self.summary(it).request for it in range(step, 0, -1))), "")

    def pointer(self, step: int) -> Pointer:
        moment = self.moment(step)
        if sent := moment.get("sent"):
            return Pointer(**sent)
        if moment:
            raise Problem(f"Step {step} ended before anything was sent. Choose the step before it.")
        calls, replies = self.events(step, "tool_started"), self.events(step, "replied")
        text = replies[-1].get("text", "") if replies else ""
        if pointer := self.requests.infer(step, calls[0].get("id") if calls else None, text):
            return pointer
        raise Problem(f"Step {step} has no record of its place in the conversation. Choose a step that called a tool.")

    def sent(self, step: int) -> dict[str, Any]:
        return self.requests.rebuild(self.pointer(step))

    def screens(self, step: int) -> "list[Picture]":
        """The pane that the agent used last comes last."""
        from me.history.screens import Picture

        pictures, active = [], self.moment(step).get("pane")
        for path in sorted(self.steps.folder(step).glob("screens/*.json")):
            with suppress(LookupError, TypeError, ValueError):
                picture = Picture.from_json(self.steps.read(step, f"screens/{path.name}"))
                if fits(Picture, vars(picture)):
                    pictures.append(picture)
        return sorted(pictures, key=lambda it: it.pane == active)

    def diffs(self, first: int, last: int) -> "list[FileDiff]":
        self.require_checkpoints(first)
        return self.checkpoints.diff_steps(self.agent.id, first, last)

    def require_checkpoints(self, step: int) -> None:
        """Refuses a step whose changes this agent's history in this workspace does not have."""
        if step <= self.inherited:
            raise Problem(f"{self.origin['agent']} took step {step}, before the fork. Its timeline has the files.")
        if (there := self.moment(step).get("workspace", str(self.workspace))) != str(self.workspace):
            raise Problem(f"Step {step} was taken in {there}. Open the timeline there for its files.")
