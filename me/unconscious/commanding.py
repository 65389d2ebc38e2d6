"""What the agent and the operator ask of the daemons."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from me.cortex.roster import LOCAL
from me.errors import Problem, describe
from me.kernel.actions import Action, Call, Result, WritesFile
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty, Refused
from me.kernel.intents import Intent
from me.kernel.intents.daemons import ControlDaemon, Reward, SetRunlevel, Verb
from me.kernel.tools import Tool
from me.memory.client import Index
from me.store.daemon_schemas import Pipeline, Runlevel
from me.store.document import parse
from me.unconscious import control, listing, rewards
from me.unconscious.daemon import Daemon
from me.unconscious.folder import Level, spell_entry
from me.unconscious.runner import Runner
from me.unconscious.turns import Turns

HOW_TO_ADD = """\
To add one, write {folder}/NAME.json: {{"description", "prompt", "sources": [{{"path": "{{cwd}}/*.log", "mode": \
"full|head|tail", "lines"}}], "trigger": {{"mode": "on_change|every_step|every_n_steps|on_idle|on_demand|continuous", \
"n_steps"}}, "depends_on"}}. A prompt may hold {{request}}, {{actions}}, {{focus.description}} and {{streams.NAME}}. \
To perceive its stream, NAME.md, name it in set_focus."""


class Commanding(Faculty):
    def __init__(self, runner: Runner, turns: Turns, index: Index, censor: Callable[[str], str], emit: Emit) -> None:
        self._runner, self._turns, self._index, self._censor, self._emit = runner, turns, index, censor, emit
        self._intents: asyncio.Queue[Callable[[], Awaitable[str | None]]] = asyncio.Queue()
        self._tools = (
            *(Tool(self.daemon_list), Tool(self.daemon_ctl), Tool(self.journal_query), Tool(self.change_runlevel)),
            *(Tool(self.run_pipeline), Tool(self.step_unconscious), Tool(self.attribute_reward)),
        )

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def before_tool(self, call: Call, action: Action) -> Action:
        write, runner = action.effect, self._runner
        if isinstance(write, WritesFile) and write.path.parent == runner.folder.pipelines.resolve():
            await runner.align()
            before = (it.pipeline for it in runner.catalogue.definitions.values() if it.path.name == write.path.name)
            after = parse(Pipeline, write.content.encode(errors="replace"), write.path)
            if why := _loosening(next(before, None), after):
                raise Refused(f"Not written: {why}")
        return action

    async def daemon_list(self) -> Result:
        """List your background daemons with their state, relevance, budget and last output, and learn how to add a
        pipeline that watches files or your work with a small model."""
        await self._runner.align()
        view, how = self._runner.view, HOW_TO_ADD.format(folder=self._runner.folder.pipelines)
        daemons = listing.spell(map(asdict, view.daemons))
        lines = [f"Runlevel {view.runlevel}.", *daemons, *self._runner.catalogue.problems, how]
        return Result("\n".join(lines), summary=f"{len(view.daemons)} daemons")

    async def daemon_ctl(self, action: Verb, name: str) -> Result:
        """Start, stop, restart, enable or disable a background daemon, or have it run without waiting for it."""
        daemon = await self._order(action, name, "agent")
        return Result(f"{name} is {daemon.record.state}. {daemon.record.note}".strip(), summary=daemon.record.state)

    async def journal_query(
        self, name: str | None = None, level: Level = "info", limit: Annotated[int, Field(ge=1, le=200)] = 20
    ) -> Result:
        """Read the log of what the daemons have noticed, and of their starts, stops and failures."""
        entries = await asyncio.to_thread(self._runner.folder.read_journal, name, level, limit)
        return Result("\n".join(map(spell_entry, entries)) or "No entries.", summary=f"{len(entries)} entries")

    async def change_runlevel(self, level: Runlevel) -> Result:
        """Choose which daemons run: none, only danger-assessment, the core ones, or all."""
        await self._change(control.levelling(level, "agent"))
        return Result(f"The runlevel is {level}.", summary=level)

    async def run_pipeline(self, name: str) -> Result:
        """Run one daemon's pipeline now, and get its output."""
        daemon = await self._find(name)
        control.require_runnable(daemon.definition, self._runner.folder.control.value, "agent")
        return Result(await self._runner.run_now(daemon), summary="ran")

    async def step_unconscious(self) -> Result:
        """Bring the stream of every running daemon up to date now, and get them. On-demand ones are left out."""
        await self._runner.align()
        up = [
            it for it in self._runner.daemons.values() if it.up and it.definition.pipeline.trigger.mode != "on_demand"
        ]
        outputs = await asyncio.gather(*map(self._runner.run_now, up), return_exceptions=True)
        lines = [f"{daemon.name}: {output}" for daemon, output in zip(up, outputs, strict=True)]
        return Result("\n".join(lines) or "No daemon is running. daemon_list says why.", summary=f"{len(up)} daemons")

    async def attribute_reward(
        self, reward: Annotated[float, Field(ge=-1, le=1)], task_description: str, source: str = "outcome"
    ) -> Result:
        """Credit or blame the daemons for how a task went, each by how much the task bears on it."""
        # Only a key or a command of the operator's counts as theirs.
        return Result(await self._reward(reward, task_description, f"agent: {source}"), summary="credited")

    def obey(self, intent: Intent) -> None:
        async def carry_out() -> str | None:
            match intent:
                case ControlDaemon(verb, name):
                    await self._order(verb, name, "operator")
                case SetRunlevel(level):
                    await self._change(control.levelling(level, "operator"))
                case Reward(amount):
                    await self._turns.recall()
                    return await self._reward(amount, self._turns.recent.request, "operator")
            return None

        if isinstance(intent, ControlDaemon | SetRunlevel | Reward):
            self._intents.put_nowait(carry_out)

    async def live(self) -> None:
        while True:
            try:
                if said := await (await self._intents.get())():
                    self._emit(Notice("daemons", said))
            except (Problem, OSError) as error:
                self._emit(Notice("daemons", describe(error), "warning"))

    async def _find(self, name: str) -> Daemon:
        await self._runner.align()
        control.require_known(name, self._runner.daemons)
        return self._runner.daemons[name]

    async def _order(self, verb: Verb, name: str, by: control.Who) -> Daemon:
        daemon = await self._find(name)
        await self._change(control.ordering(verb, daemon.definition, by))
        return daemon

    async def _change(self, change: control.Change) -> None:
        await asyncio.to_thread(self._runner.folder.control.update, change)
        await self._runner.align()

    async def _reward(self, reward: float, task: str, source: str) -> str:
        await self._runner.align()
        folder, profiles, task = self._runner.folder, self._runner.routing.profiles(), self._censor(task)
        return await rewards.attribute(folder, self._index, profiles, reward, task, source, self._turns.step)


def _loosening(before: Pipeline | None, after: Pipeline) -> str | None:
    """What the agent may not write. Budgets count tokens, so a dearer model would raise them."""
    if after.model not in (None, LOCAL, "haiku", before and before.model):
        return f"only the operator gives a daemon the model {after.model}. Leave model out."
    if after.runlevel == "minimal" and not (before and before.runlevel == "minimal"):
        return "only the operator adds to the runlevel minimal. Leave runlevel out."
    return None
