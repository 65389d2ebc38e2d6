"""The belief about the work, and workflows."""

import asyncio
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.kernel.events import Event, Notice
from me.kernel.events.scaffold import Believed
from me.kernel.intents import Say
from me.kernel.intents.scaffold import LeaveWorkflow, SetDomain, StartWorkflow

if TYPE_CHECKING:
    from me.scaffold.handbook import Handbook


class GuidanceControls(Controls):
    title, rank = "Scaffolding", 58
    _belief = Believed()

    def show(self, event: Event) -> None:
        if isinstance(event, Believed):
            self._belief = event

    @act("kind of work", "See what kind of work this is taken for, or say", takes="[NAME|auto]")
    def domain(self, name: str = "") -> None:
        if name.strip():
            self._app.send(SetDomain(name))
        else:
            self._aside(self._explain_belief())

    @act("workflow", "List the workflows, start one, or leave it", takes="[NAME|leave]")
    def workflow(self, words: str = "") -> None:
        name, task = [*words.split(maxsplit=1), "", ""][:2]
        if name.lower() == "leave":
            self._app.send(LeaveWorkflow())
        else:
            self._aside(self._start(name.lower(), task) if name else self._list_workflows())

    async def _start(self, name: str, task: str) -> None:
        (await self._handbook()).with_nested(name)  # a task must not go ahead without the plan that it was given
        self._app.send(StartWorkflow(name))
        if task:
            self._app.send(Say(task))
        elif self._app.status.activity == "idle":
            self._say("workflows", f"{name} begins with your next message.")

    async def _list_workflows(self) -> None:
        handbook = await self._handbook()
        for name, it in handbook.workflows.valid.items():
            self._say("workflows", f"{name}{' (fits this work)' * (name == self._belief.workflow)}: {it.about}")
        self._say("workflows", "/workflow NAME starts one, and a task may follow the name.")

    async def _explain_belief(self) -> None:
        it, handbook = self._belief, await self._handbook()
        why = {"words": f"from your words: {', '.join(it.signals)}", "errors": "from errors", "operator": "your choice"}
        facts = {"also": it.secondary, "role": it.role, "workflow that fits": it.workflow, **it.slots}
        details = "".join(f"; {name}: {value}" for name, value in facts.items() if value)
        self._say("belief", f"{it.primary} ({why[it.source]}){details}." if it.primary else "Nothing is believed yet.")
        self._say("belief", f"/domain takes auto, {', '.join(sorted(handbook.domains.valid))}.")

    async def _handbook(self) -> "Handbook":
        from me.scaffold.handbook import Handbook

        agent = self._app.loaded_agent
        handbook = Handbook(agent.home.path, agent.directory.path)
        await asyncio.to_thread(handbook.refresh)
        return handbook

    def _say(self, layer: str, text: str) -> None:
        self._app.transcript.show(Notice(layer, text))
