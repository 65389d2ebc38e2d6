"""The agent's way to ask another model. Nothing switches models by itself."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from pydantic import Field

from me.cortex.roster import Question, Roster
from me.kernel.actions import Action, Reaches, Result
from me.kernel.faculty import Faculty, Percept
from me.kernel.tools import Tool
from me.text import one_line


class Consulting(Faculty):
    def __init__(self, roster: Roster, censor: Callable[[str], str]) -> None:
        self._roster = roster
        self._censor = censor
        self._tools = (Tool(self.ask_model),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def perceive(self) -> Iterable[Percept]:
        names = (f"{name} ({one_line(what, 60)})" for name, what in self._roster.listed().items())
        yield Percept("models for ask_model", ", ".join(names))

    async def ask_model(
        self,
        model: Annotated[str, Field(description="From the operator's list: main, local, haiku, sonnet, opus, or more")],
        prompt: Annotated[str, Field(min_length=1, description="All that it needs: it sees nothing else")],
        max_tokens: Annotated[int, Field(ge=1, le=16_000)] = 2_000,
    ) -> Action:
        """Put one question to another model, for a second opinion or for bulk reading. It has no tools."""
        text = self._censor(prompt)

        async def ask() -> Result:
            said = await self._roster.ask(model, Question("", text, max_tokens))
            cut = "\n[cut off at max_tokens]" * said.cut_off
            return Result(said.text + cut, summary=f"{said.output_tokens} tokens")

        reason = "It asks a model from the operator's list."
        return Action(Reaches(f"Ask {model}?", text, f"model:{model}", reason, held=False, only_reads=True), ask)

    async def live(self) -> None:
        try:
            await asyncio.Future()
        finally:
            await self._roster.close()
