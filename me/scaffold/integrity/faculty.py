"""Gives the agent one chance to verify or retract what its answer cannot show, and marks what stays unfounded."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from me.boundary.checkpointing import Written
from me.kernel.actions import Call, Result
from me.kernel.events import Emit, Event, Heard, Notice, Replied
from me.kernel.events.scaffold import Audited, Claim
from me.kernel.faculty import Advice, Faculty, Progress
from me.kernel.intents import Intent, NewConversation
from me.scaffold.integrity.evidence import TERMINAL_TOOLS, Deed, Evidence, Sighting, recorded
from me.scaffold.layers import Layers
from me.store.agent import AgentDirectory
from me.text import one_line

URGENCY = 100
"""Above all else: without this advice, the agent would not know why it has been called again."""
STEPS_RECALLED, MOST_NAMED = 300, 8
SENT_BACK = (
    "Your answer is held back, since nothing that you were shown supports this: {}. "
    "Check it with a tool now, or take it out or say that it is unverified. Then give your whole answer again."
)


class Integrity(Faculty):
    def __init__(
        self,
        layers: Layers,
        agent: AgentDirectory,
        workspace: Path,
        has_room: Callable[[Progress], bool],
        emit: Emit,
        *,
        resumes: bool,
    ) -> None:
        """`has_room` says whether the request's limits leave a step to verify in, and one more to answer in."""
        self.evidence = Evidence(agent.steps)
        self._layers, self._agent, self._workspace = layers, agent, workspace
        self._has_room = has_room
        self._emit = emit
        self._resumes = resumes
        self._progress = Progress(0, 0)
        self._advice: Advice | None = None
        self._had_chance = False
        self._caveat = ""

    async def before_step(self, progress: Progress) -> None:
        self._progress = progress
        if self._resumes:
            self._resumes = False
            for event, when in await asyncio.to_thread(self._past, progress.step):
                self.evidence.follow(event, when)

    async def after_tool(self, call: Call, result: Result) -> Result:
        if result.ran and call.name not in TERMINAL_TOOLS:  # as a workflow's check, which names no command itself
            self.evidence.call = Call(call.id, "run_command", {"command": result.ran.command})
        return result

    def written(self, written: Written) -> None:
        files = [it for it in written.names(self._workspace) if not it.startswith("/")]
        if written.in_background:
            self.evidence.deeds.append(Deed(written.step, time.time(), self.evidence.call, None, files))
        else:
            self.evidence.changed = files

    def follow(self, event: Event) -> None:
        self.evidence.follow(event, time.time())
        if isinstance(event, Replied):
            self._advice = None
        elif isinstance(event, Heard):
            self._had_chance = False

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self._resumes = False
            self.evidence.clear()

    def forget(self) -> None:
        """The arbiter gives no advice twice, and a new conversation has to hear this one again."""
        self._advice = self._advice and replace(self._advice, urgency=self._advice.urgency + 1)

    def advise(self) -> Advice | None:
        return self._advice

    async def review(self, answer: str) -> bool:
        self._caveat = ""
        if not self._layers.on("integrity"):
            return True
        claims = await asyncio.to_thread(self._audit, answer, [*self.evidence], [*self.evidence.deeds])
        unfounded = _listed([it for it in claims if not it.grounded])
        if unfounded and not self._had_chance and self._has_room(self._progress):
            self._had_chance = True
            self._advice = Advice("integrity", SENT_BACK.format(unfounded), URGENCY, unfounded)
            return False
        if claims:
            self._emit(Audited(claims))
        if unfounded:
            self._caveat = f"Unfounded in this answer: {unfounded}."
            self._emit(Notice("integrity", self._caveat, "warning"))
        return True

    def caveat(self) -> str:
        return self._caveat

    async def after_run(self) -> None:
        self._advice, self._had_chance = None, False

    def _audit(self, answer: str, sightings: list[Sighting], deeds: list[Deed]) -> tuple[Claim, ...]:
        from me.scaffold.integrity.audit import Audit  # its patterns take a while to compile

        return Audit(answer, sightings, deeds, self._workspace).claims()

    def _past(self, step: int) -> list[tuple[Event, float]]:
        return [it for n in range(max(step - STEPS_RECALLED, 1), step) for it in recorded(self._agent.steps, n)]


def _listed(claims: list[Claim]) -> str:
    named = [f"“{one_line(it.text)}” ({it.why})" for it in claims[:MOST_NAMED]]
    return "; ".join(named + [f"and {len(claims) - MOST_NAMED} more"] * (len(claims) > MOST_NAMED))
