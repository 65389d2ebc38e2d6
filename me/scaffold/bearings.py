"""`bearings.json`: what the guiding layers know, kept for the next launch."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from me.errors import Problem
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty
from me.kernel.intents import Intent, NewConversation
from me.scaffold.belief.inference import Belief
from me.scaffold.handbook.definitions import EntityKind
from me.scaffold.workflows.run import Run
from me.store.document import Document, Schema

DELAY = 2.0


@dataclass
class Entity:
    kind: EntityKind
    mentions: int
    step: int
    """Of its last mention."""


@dataclass(frozen=True)
class Artifact:
    how: str
    step: int


class State(Schema):
    belief: Belief = Field(default_factory=Belief)
    entities: dict[str, Entity] = {}
    used_tools: list[str] = []
    workflow: Run | None = None
    artifacts: dict[str, Artifact] = {}
    """The newest last. They alone outlast a conversation that is not continued."""


class Bearings(Faculty):
    """The layers change `state` and then `touch` it. No step waits for the disk."""

    def __init__(self, agent: Path, emit: Emit, *, resume: bool) -> None:
        self.file = Document(agent / "bearings.json", State)
        saved = self.file.value.model_copy(deep=True)
        self.state = saved if resume else State(artifacts=saved.artifacts)
        self._emit = emit
        self._touched = asyncio.Event()

    def touch(self) -> None:
        self._touched.set()

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self.state = State(artifacts=self.state.artifacts)
            self.touch()

    async def live(self) -> None:
        warned = False
        try:
            while await self._touched.wait():
                await asyncio.sleep(DELAY)
                try:
                    await self._save()
                except OSError as error:
                    if not warned:
                        self._emit(Notice("store", f"{self.file.path.name} is not saved: {error}", "warning"))
                    warned = True
        finally:
            if self._touched.is_set():
                await self._save()

    async def _save(self) -> None:
        self._touched.clear()
        now = self.state.model_copy(deep=True)
        with suppress(Problem):  # an invalid file is reported like any other, and left as it is
            await asyncio.to_thread(self.file.update, lambda it: vars(it).update(vars(now)))
