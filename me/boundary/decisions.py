"""The agent's written reasons for what it chose to do."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from me.kernel.actions import Action, Call, Result, RunsCommand
from me.kernel.faculty import Faculty, Progress
from me.kernel.tools import Tool
from me.store.files import append_line
from me.text import timestamp


class Decisions(Faculty):
    def __init__(self, path: Path) -> None:
        self.listeners: list[Callable[[dict[str, Any]], None]] = []
        self._step = 0
        self._path = path
        self.unused = ""
        """The reason last put on record, until a held action has used it or two more steps have begun."""
        self._steps_left = 0
        self._tools = (Tool(self.record_decision, core=True),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def record_decision(
        self,
        choice: str,
        rationale: str,
        context: str = "",
        options: list[str] | None = None,
        values_invoked: list[str] | None = None,
        confidence: float | None = None,
        trigger: str = "",
        revisit_trigger: str = "",
    ) -> Result:
        """Put on record why you chose something risky or hard to reverse, before you do it."""
        await self._record(
            choice=choice,
            rationale=rationale,
            context=context,
            options=options,
            values_invoked=values_invoked,
            confidence=confidence,
            trigger=trigger,
            revisit_trigger=revisit_trigger,
        )
        self.unused, self._steps_left = f"{choice}: {rationale}", 2
        return Result("Recorded.", summary="recorded")

    def take(self, inline: str) -> str:
        """The record for one held action."""
        decision, self.unused = inline.strip() or self.unused, ""
        return decision

    async def before_step(self, progress: Progress) -> None:
        self._step = progress.step
        self._steps_left -= 1
        if self._steps_left < 0:
            self.unused = ""

    async def before_tool(self, call: Call, action: Action) -> Action:
        if isinstance(action.effect, RunsCommand) and action.effect.decision:
            await self._record(choice=action.effect.command, rationale=action.effect.decision)
        return action

    async def _record(self, **fields: object) -> None:
        stamp = {"id": secrets.token_hex(4), "timestamp": timestamp()}
        given = {name: value for name, value in fields.items() if value not in (None, "")}
        record = {**stamp, "step": self._step, **given}
        await asyncio.to_thread(append_line, self._path, record)
        for listener in self.listeners:
            listener(record)
