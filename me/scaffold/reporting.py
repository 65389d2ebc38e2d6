"""Keeps `salute.json`: at a request's start and end, every few steps, and when the agent's state changes."""

import asyncio
import os
from collections.abc import Callable
from datetime import UTC, datetime

from me.kernel import events
from me.kernel.actions import Call
from me.kernel.chores import Chores
from me.kernel.events.scaffold import Paced
from me.kernel.faculty import Faculty
from me.kernel.ledger import Ledger
from me.scaffold.layers import Layers
from me.scaffold.salute import UNDER_WAY, Salute, Unit, salute_file
from me.store.agent import AgentDirectory
from me.store.document import serialise
from me.store.files import write_atomically
from me.text import one_line

EVERY = 5


class Reporting(Faculty):
    def __init__(
        self,
        agent: AgentDirectory,
        layers: Layers,
        ledger: Ledger,
        tier: Callable[[], int],
        censor: Callable[[str], str],
        emit: events.Emit,
    ) -> None:
        self._layers, self._ledger, self._tier, self._censor = layers, ledger, tier, censor
        self._path = salute_file(agent.path).path
        self._salute = Salute(unit=Unit(agent=agent.name, pid=os.getpid()))
        self._salute.status.state = "done"
        self._writes = Chores(emit)
        """Its own, since a step waits for the body's."""
        self._due = False
        self._last_call = Call("", "", {})
        self._reported: object = None

    def follow(self, event: events.Event) -> None:
        salute = self._salute
        status, activity, around = salute.status, salute.activity, salute.environment
        match event:
            case events.StepStarted(step):
                if status.state not in UNDER_WAY:
                    activity.steps_taken, salute.time.began = 0, datetime.now(UTC)
                activity.step, activity.steps_taken = step, activity.steps_taken + 1
                self._enter("working")
                if activity.steps_taken % EVERY == 0:
                    self._report()
            case events.Heard(text) if activity.steps_taken == 1:
                activity.request = one_line(text, 200)
            case events.ToolStarted(call_id, name, arguments):
                self._last_call = Call(call_id, name, arguments)
                return
            case events.Asked(title=title, subject=subject):
                self._enter("waiting", f"{title}: {subject}")
            case events.Answered() if status.state == "waiting":
                self._enter("working")
            case events.Status("paused") if status.state in UNDER_WAY:
                self._enter("paused")
            case events.RunEnded(ending, text):
                self._enter(ending, text.partition("\n")[0] if ending == "stopped" else text)
            case Paced(level, role):
                status.pace, salute.unit.role = level, role
            case events.Located():
                salute.location.host, salute.location.cwd = event.hostname, event.cwd
            case events.Posture():
                around.mode, around.trust, around.sandbox = event.mode, event.trust, event.confinement
                around.held = event.waiting
            case events.Metered():
                salute.unit.model, around.cost = event.model, event.cost
                around.context_used = round(event.context_used / event.context_size, 3)
            case _:
                return
        status.supervisor_tier = self._tier()
        state = status.state, status.pace, status.supervisor_tier, activity.request, around.held, around.trust
        standing = *state, salute.location.host, salute.location.cwd, salute.unit.role, salute.unit.model
        if standing != self._reported and salute.time.began:
            self._reported = standing
            self._report()

    async def live(self) -> None:
        try:
            await asyncio.Future()
        finally:
            await asyncio.sleep(0)
            await self._writes.done()

    def _enter(self, state: str, detail: str = "") -> None:
        self._salute.status.state, self._salute.status.detail = state, one_line(self._censor(detail), 300)

    def _report(self) -> None:
        """The events of one moment make one report."""
        if not self._due and self._layers.on("organization"):
            self._due = True
            asyncio.get_running_loop().call_soon(self._write)

    def _write(self) -> None:
        self._due, salute = False, self._salute
        salute.status.failures_in_a_row, salute.time.reported = self._ledger.stuck, datetime.now(UTC)
        salute.activity.last_call = self._censor(self._last_call.gist)
        data = serialise(salute)
        self._writes.do(lambda: write_atomically(self._path, data))
