"""The ontology for the tools, the cockpit and the command line: questions on a thread, changes in a process."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from me.toolkits.apart import run_apart
from me.toolkits.ontology.graph import Graph, reading
from me.toolkits.ontology.layout import Layout

T = TypeVar("T")


class Ontology:
    def __init__(self, agent: Path, censor: Callable[[str], str]) -> None:
        self.layout, self._censor = Layout(agent), censor
        self._in_order = asyncio.Lock()
        self._refresh: asyncio.Task[str] | None = None

    async def ask(self, question: Callable[[Graph], T]) -> T:
        def answer() -> T:
            with reading(self.layout) as graph:
                return question(graph)

        self.layout.require_sources()
        if not await asyncio.to_thread(self.layout.is_indexed):
            # The next key in a search cancels this question, and must not start the work all over.
            if not self._refresh or self._refresh.done():
                self._refresh = asyncio.create_task(self.change("refresh"))
            await asyncio.shield(self._refresh)
        return await asyncio.to_thread(answer)

    async def change(self, change: str, **arguments: object) -> str:
        """`ingest`, `check`, which only reads the file, or a method of the Keeper."""
        if change not in ("check", "ingest"):
            self.layout.require_sources()
        async with self._in_order:
            job = {"agent": str(self.layout.agent.absolute()), "change": change, "arguments": arguments}
            return str(await run_apart("me.toolkits.ontology.worker", job, self._censor))
