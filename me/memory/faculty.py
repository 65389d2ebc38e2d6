"""Memory as the agent and the operator use it on purpose, the record of runs, and sleep."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Call, Discards, Result, WritesFile
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Heard, Notice, RunEnded, StepStarted
from me.kernel.faculty import Faculty, Percept, Refused
from me.kernel.intents import Intent, Interrupt, Say
from me.kernel.tools import Tool
from me.memory.client import Index
from me.memory.layout import Layout
from me.memory.recollection import PATIENCE_SECONDS, spell
from me.memory.schemas import Hit
from me.memory.sleep import sleep
from me.store.files import append_line
from me.text import clip, counted, timestamp

IDLE_SECONDS = 600.0
TOOL_WAIT_SECONDS = 15.0
HINT = (
    "store_memory keeps a lesson, correction or preference for later runs; its description also tells how to write "
    "episodes, procedures, theories and intentions."
)


@asynccontextmanager
async def in_time() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(TOOL_WAIT_SECONDS):
            yield
    except TimeoutError:
        raise Problem("The index is busy reading files. Go on, and try again later.") from None


class Memory(Faculty):
    def __init__(
        self, layout: Layout, index: Index, workspace: Path, censor: Callable[[str], str], chores: Chores, emit: Emit
    ) -> None:
        self.layout, self.index, self.mask = layout, index, censor
        self._workspace, self._chores, self._emit = workspace, chores, emit
        self._heard: list[str] = []
        self._steps: list[int] = []
        """The first and the latest of the request."""
        self._sleeping: asyncio.Task[None] | None = None
        self._drowsy: asyncio.TimerHandle | None = None
        self._tools = (Tool(self.store_memory), Tool(self.recall_memories), Tool(self.forget_memory))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def store_memory(
        self,
        content: Annotated[str, Field(description="Written to be understood with no context", pattern=r"\S")],
        gist: Annotated[str, Field(description="One line, for a long memory")] = "",
        replaces: Annotated[list[str] | None, Field(description="Ids of memories that this corrects")] = None,
        links: Annotated[list[str] | None, Field(description="Ids of related memories")] = None,
        source: Annotated[Literal["agent", "operator"], Field(description="Whose word it is")] = "agent",
    ) -> Result:
        """Remember a fact or lesson for later runs. For richer memories, write Markdown with YAML front matter in
        your directory: memory/episodes/NAME.md (title, outcome, lessons), memory/significant/ (title, insight),
        memory/procedures/ (name, when_to_use, caveats, times_used, times_succeeded: update them after each use),
        memory/theories/ (claim, confidence at the outset, supporting_evidence, contradicting_evidence: the lists
        move the confidence; predictions: a list that forecast_ask takes),
        memory/intentions/ (reminder, trigger_keywords: it surfaces when one appears)."""
        content, gist = self.mask(content), self.mask(gist)
        async with in_time():
            answer = await self.index.ask(
                "store", content=content, gist=gist, replaces=replaces or [], links=links or [], source=source
            )
        return Result(answer, summary="remembered")

    async def recall_memories(
        self,
        query: str,
        limit: Annotated[int, Field(ge=1, le=20)] = 5,
        kind: Annotated[str, Field(description="Only one kind, such as procedure, decision, route or run")] = "",
    ) -> Result:
        """Search your memories, and the record of your past requests, moves and decisions, by meaning or by an exact
        path or code. It understands dates, and "last time in this repo"."""
        hits: list[Hit] = []
        caveat = ""
        if self.layout.has_history() or await asyncio.to_thread(self.layout.has_memories):
            async with in_time():
                hits, caveat = await self.index.search(
                    query, limit, kind=kind, workspace=str(self._workspace), patience=PATIENCE_SECONDS, counts=True
                )
        lines = [
            "\n  linked: ".join(
                [spell(hit, 1000, self.mask) + f" [{hit.file}]" * hit.file.endswith(".md"), *hit.related]
            )
            for hit in hits
        ]
        return Result(
            "\n".join([*(lines or ["Nothing is remembered of that."]), caveat]).strip(),
            summary=counted(len(hits), "hit"),
        )

    async def forget_memory(self, id: str) -> Action:
        """Delete a memory for good. The operator is asked, so record a decision first. To correct one, use
        store_memory's replaces."""
        async with in_time():
            text = await self.index.ask("read", memory_id=id)

        async def forget() -> Result:
            async with in_time():
                await self.index.ask("forget", memory_id=id)
            return Result("Forgotten.", summary="forgotten")

        return Action(Discards("memory", f"{id}\n{clip(text, 4000)}", for_good=True), forget)

    def perceive(self) -> Iterable[Percept]:
        yield Percept("memory", HINT)

    async def before_tool(self, call: Call, action: Action) -> Action:
        if isinstance(write := action.effect, WritesFile) and write.path.is_relative_to(self.layout.folder):
            await asyncio.to_thread(self._check, write)
        return action

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, Say | Interrupt):
            self._wake()

    def follow(self, event: Event) -> None:
        match event:
            case StepStarted(step):
                self._steps[1:] = [step]
                self._wake()
            case Heard(text):
                self._heard.append(text)
            case RunEnded():
                if self._heard:
                    self._record(event)
                self._heard, self._steps = [], []
                self._drowsy = asyncio.get_running_loop().call_later(IDLE_SECONDS, lambda: self.sleep(asked=False))

    async def live(self) -> None:
        try:
            await asyncio.Future()
        finally:
            self._wake()
            self.index.close()

    def sleep(self, *, asked: bool) -> None:
        """Until it is done, or the operator speaks."""
        self._wake()
        self._sleeping = asyncio.create_task(self._sleep(asked))

    async def _sleep(self, asked: bool) -> None:
        if not (asked or self.layout.staged.path.exists() or await asyncio.to_thread(self.layout.has_memories)):
            return
        try:
            self._emit(Notice("memory", f"slept: {await sleep(self.layout, self.index)}"))
        except asyncio.CancelledError:
            self._emit(Notice("memory", "Sleep was interrupted. What it had done stands."))
            raise
        except (Problem, OSError) as problem:
            self._emit(Notice("memory", f"Sleep failed: {problem}", "warning"))

    def _wake(self) -> None:
        if self._drowsy:
            self._drowsy.cancel()
        if self._sleeping:
            self._sleeping.cancel()

    def _check(self, write: WritesFile) -> None:
        from me.memory import notes

        added = set(write.content.splitlines()) - set(write.before.splitlines())
        if not added <= set(self.mask(write.content).splitlines()):
            raise Refused("Not written: a memory must not hold a secret. Say where the secret is kept instead.")
        try:
            notes.parse(self.layout, write.path, write.content)
        except Problem as problem:
            raise Refused(f"Not written: {problem}") from None

    def _record(self, ended: RunEnded) -> None:
        run = {
            "id": secrets.token_hex(4),
            "timestamp": timestamp(),
            "workspace": str(self._workspace),
            "ending": ended.ending,
        }
        request, steps = "\n".join(self._heard), [self._steps[0], self._steps[-1]]

        def write() -> None:
            texts = {"request": clip(self.mask(request), 1000), "answer": clip(self.mask(ended.text), 1500)}
            self.layout.make()
            append_line(self.layout.runs, run | texts | {"steps": steps})

        self._chores.do(write)
