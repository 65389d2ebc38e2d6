"""The tools with which the model delegates."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Reaches, Result
from me.kernel.faculty import Faculty
from me.kernel.tools import Tool
from me.society.children.child import Child
from me.society.children.errand import Errand
from me.society.children.faculty import Children
from me.store.body_schemas import Mouth, MouthMode
from me.text import counted, one_line

Words = Annotated[str, Field(pattern=r"\S", max_length=100_000)]


class Delegation(Faculty):
    def __init__(self, children: Children) -> None:
        self._children = children
        self._spawning = (Tool(self.spawn_child_agent),)
        self._minding = (Tool(self.wait_for_children), Tool(self.message_child), Tool(self.stop_child))

    def tools(self) -> Sequence[Tool]:
        if not self._children.may_beget:
            return ()
        return self._spawning + self._minding

    async def spawn_child_agent(
        self,
        task: Annotated[Words, Field(description="All that it needs: it has not seen your conversation")],
        name: str = "child",
        read_only: bool = False,
        worktree: Annotated[bool, Field(description="Its own git branch and checkout of HEAD, to merge later")] = False,
        max_steps: Annotated[int, Field(gt=0)] | None = None,
        max_cost: Annotated[float, Field(gt=0, description="USD, out of your budget")] | None = None,
        mouth_mode: MouthMode = "response",
        mouth_target: str = "",
        mouth_locked: bool = False,
    ) -> Action:
        """Delegate a subtask to a child agent (subagent) with its own terminal and a fresh context, within your
        limits. It returns at once, so several work in parallel; give them separate files, or worktrees. Each one's
        answer reaches you unasked."""
        if mouth_mode != "response" and not mouth_target.strip():
            raise Problem(f"The mouth_mode {mouth_mode} needs a mouth_target.")
        mouth = Mouth(mode=mouth_mode, target=mouth_target, locked=mouth_locked)
        errand = Errand(task, name, "plan" if read_only else None, max_steps, max_cost, worktree, mouth)

        async def perform() -> Result:
            record = (await self._children.start(errand)).record
            where = f" on the branch {record.branch}, without your uncommitted changes" * bool(record.branch)
            return Result(
                f"{record.name} is at work{where}, with up to ${record.max_cost:.2f}. Go on, or use wait_for_children.",
                summary=one_line(f"{record.name}: {record.task}", 60),
            )

        reads = (read_only or self._children.parent.mode() == "plan") and not worktree
        return Action(_sets_to_work(name, task, only_reads=reads), perform)

    async def wait_for_children(
        self,
        names: Annotated[list[str] | None, Field(description="Default: all")] = None,
        timeout: Annotated[float, Field(ge=0, description="Seconds. 0 only checks on them")] | None = None,
    ) -> Result:
        """Wait until your child agents have ended, and get their answers. For one still at work you get its status
        report. It returns early if one fails or is stuck."""
        children = [self._named(it) for it in names or ()]
        children = children or [it for it in self._children.own() if it.at_work or not it.record.told]
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._children.wait_for(children)
        ended = sum(not it.at_work for it in children)
        reports = "\n\n".join(map(self._children.take_report, children))
        return Result(
            reports or "No child is at work, and you have all their answers.",
            summary=f"{ended} of {counted(len(children), 'agent')} ended",
        )

    async def message_child(self, name: str, message: Words) -> Action:
        """Steer a child agent at work, or give one that has ended a follow-up: it remembers its conversation."""
        child = self._named(name)

        async def perform() -> Result:
            await self._children.tell(child, message)
            return Result(f"{name} has it, and is at work.", summary="sent")

        checks_out = child.record.branch and not child.at_work
        reads = "plan" in (child.record.mode, self._children.parent.mode()) and not checks_out
        return Action(_sets_to_work(name, message, only_reads=reads), perform)

    async def stop_child(self, name: str) -> Result:
        """Stop a child agent, and end what runs in its terminals. What it has done stays."""
        child = self._named(name)
        child.stop("Its parent stopped it.")
        await child.end()
        return Result(self._children.take_report(child), summary=child.record.state)

    def _named(self, name: str) -> Child:
        children = {it.record.name: it for it in self._children.own()}
        if name not in children:
            raise Problem(f"You have no child named {name!r}. You have: {', '.join(children) or 'none'}.")
        return children[name]


def _sets_to_work(name: str, words: str, *, only_reads: bool) -> Reaches:
    reason = "It sets a child agent to work."
    return Reaches(f"Send this to the child {name}?", words, "children", reason, held=False, only_reads=only_reads)
