"""The ontology for the tools, the cockpit and the command line: questions on a thread, changes in a process."""

import asyncio
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from me.errors import Problem
from me.store.spawning import plain_environment, python
from me.toolkits.ontology.graph import EMPTY, Graph, reading
from me.toolkits.ontology.layout import Layout

T = TypeVar("T")


class Ontology:
    def __init__(self, agent: Path, censor: Callable[[str], str]) -> None:
        self.layout, self._censor = Layout(agent), censor
        self._in_order = asyncio.Lock()
        self._refresh: asyncio.Task[str] | None = None

    @property
    def is_empty(self) -> bool:
        return not any(self.layout.sources.glob("*.jsonl"))

    async def ask(self, question: Callable[[Graph], T]) -> T:
        def answer() -> T:
            with reading(self.layout) as graph:
                return question(graph)

        self._require_sources()
        if not await asyncio.to_thread(self.layout.is_indexed):
            # The next key in a search cancels this question, and must not start the work all over.
            if not self._refresh or self._refresh.done():
                self._refresh = asyncio.create_task(self.change("refresh"))
            await asyncio.shield(self._refresh)
        return await asyncio.to_thread(answer)

    async def change(self, change: str, **arguments: object) -> str:
        """`ingest`, `check`, which only reads the file, or a method of the Keeper."""
        if change not in ("check", "ingest"):
            self._require_sources()
        async with self._in_order:
            return await self._work(
                {"agent": str(self.layout.agent.absolute()), "change": change, "arguments": arguments}
            )

    async def _work(self, message: object) -> str:
        pipe, command = asyncio.subprocess.PIPE, python("me.toolkits.ontology.worker")
        worker = await asyncio.create_subprocess_exec(
            *command,
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.DEVNULL,
            cwd="/",
            env=plain_environment(),
            limit=sys.maxsize,
        )
        assert worker.stdin and worker.stdout
        try:
            while True:
                worker.stdin.write(json.dumps(message).encode() + b"\n")
                match json.loads(await worker.stdout.readline() or "null"):
                    case {"mask": str(text)}:
                        message = await asyncio.to_thread(self._censor, text)
                    case {"done": str(text)}:
                        return text
                    case {"problem": str(text)}:
                        raise Problem(text)
                    case _:
                        raise Problem("Resolving ended early, perhaps for lack of memory. Try a smaller file.")
        finally:
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.wait()

    def _require_sources(self) -> None:
        if self.is_empty:
            raise Problem(EMPTY)
