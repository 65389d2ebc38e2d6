"""The timeline of steps, forks, and the way to other agents and conversations."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act, step_number
from me.errors import Problem

if TYPE_CHECKING:
    from me.app.screens.agents import Seat
    from me.history.past import Past


class TimelineControls(Controls):
    title, rank = "Time travel", 45

    @act("timeline", "Go through the steps: see, compare, restore, fork", key="f10", footer=("idle",), takes="[STEP]")
    def timeline(self, step: str = "") -> None:
        self._aside(self._timeline(step))

    @act("fork", "Make a new agent that goes on from a step, or the last", takes="[STEP]")
    def fork(self, step: str = "") -> None:
        self._aside(self._fork(step))

    @act("agents", "Search the agents, and open one", takes="[TEXT]")
    def agents(self, text: str = "") -> None:
        self._aside(self._pick("agents", text))

    @act("past conversations", "Search past conversations, and take one up", takes="[TEXT]")
    def resume(self, text: str = "") -> None:
        self._aside(self._pick("conversations", text))

    async def _look_back(self, typed: str) -> "tuple[Past, list[int], int]":
        from me.history.past import Past

        agent = self._app.loaded_agent
        past = Past(agent.directory, self._app.options.workspace, agent.checkpoints)
        step = step_number(typed)
        if not (steps := await asyncio.to_thread(past.steps.numbers)):
            raise Problem("There are no steps yet. Give the agent a task, and each of its steps will be here.")
        return past, steps, steps[-1] if step is None else past.require(step)

    async def _timeline(self, typed: str) -> None:
        from me.app.screens.timeline import TimelineScreen

        past, steps, step = await self._look_back(typed)
        match await self._app.push_screen_wait(TimelineScreen(past, steps, step)):
            case ("restore", step):
                past.require_checkpoints(step + 1)
                await self._app.actions.perform("undo", str(step + 1))
            case ("fork", step):
                await self._fork(str(step))

    async def _fork(self, typed: str) -> None:
        from me.app.screens.fork import ForkDialog
        from me.history import forking

        past, _, step = await self._look_back(typed)
        self._require_rest()
        home = self._app.loaded_agent.home
        name = forking.free_name(home, past, step)
        folder = past.workspace.resolve().parent / name
        if where := await self._app.push_screen_wait(ForkDialog(name, step)):
            into = folder if where == "copy" else None
            self._app.notify(f"Forking from step {step}…")
            made = await asyncio.to_thread(forking.fork, home, past, step, name, into, self._app.loaded_agent.options)
            self._reopen(made.name, made.workspace)

    async def _pick(self, title: str, typed: str) -> None:
        from me.app.screens.agents import AgentPicker, seats

        agent, workspace = self._app.loaded_agent, self._app.options.workspace
        choices = await asyncio.to_thread(seats, agent.home, agent.directory, workspace, every_talk=title != "agents")
        if seat := await self._app.push_screen_wait(AgentPicker(title, choices, typed)):
            self._require_rest()
            if not seat.workspace.is_dir():
                raise Problem(f"{seat.workspace} is gone. Run me-tui --agent {seat.agent.name} where it should work.")
            await asyncio.to_thread(_take, seat)
            self._reopen(seat.agent.name, seat.workspace)

    def _require_rest(self) -> None:
        if self._app.status.activity != "idle":
            raise Problem("The agent is at work, and leaving would end that. Interrupt it first.")

    def _reopen(self, name: str, workspace: Path) -> None:
        """A mode that was given for one agent loosens no other."""
        from me.app.start import reopen

        agent = self._app.loaded_agent
        mode = agent.options.mode if agent.options.mode == "plan" or name == agent.directory.name else None
        reopen(self._app, replace(agent.options, agent=name, workspace=workspace, resume=True, mode=mode))


def _take(seat: "Seat") -> None:
    from me.history.conversations import take_up

    if not seat.is_ours:
        seat.agent.own()
    try:
        if seat.talk:
            take_up(seat.agent, seat.talk)
    finally:
        seat.agent.release()
