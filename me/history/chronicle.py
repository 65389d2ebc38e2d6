"""Adds to each step's folder what its events do not tell: the request, the screens and the working set."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from me.boundary.checkpoints import Checkpoints
from me.cortex.conversation import conversation_files
from me.errors import Problem, describe
from me.history.past import MOMENT
from me.history.screens import Camera, Negative, Picture
from me.history.summaries import CACHED_EVERY, cache_summaries
from me.kernel.actions import Action, Call, ReadsFile, Result
from me.kernel.events import Emit, Event, Notice, PanesChanged, StepEnded
from me.kernel.faculty import Faculty, Progress
from me.limbs.pane import Pane
from me.store.agent import AgentDirectory
from me.store.document import Schema
from me.store.files import encode_json

LOOK_AFTER, SAVE_AFTER = 0.02, 0.15
"""Seconds. By then the next request is on its way, and the loop has nothing to do."""


@dataclass
class Ended:
    step: int
    moment: dict[str, Any]
    documents: dict[str, Schema]
    panes: list[Pane]
    negatives: list[Negative] = field(default_factory=list)


class Chronicle(Faculty):
    def __init__(
        self, agent: AgentDirectory, workspace: Path, camera: Camera, checkpoints: Checkpoints, emit: Emit
    ) -> None:
        self._agent, self._workspace, self._camera = agent, workspace, camera
        self._checkpoints, self._emit = checkpoints, emit
        self._writer = ThreadPoolExecutor(1, "chronicle")
        self._conversation: tuple[object, str] = None, ""
        self._sent: dict[str, Any] | None = None
        self._marking: asyncio.Task[None] | None = None
        self._mark, self._mark_is_due = 0, False
        self._began = time.time()
        self._unexposed: list[Ended] = []
        self._unsaved: list[Ended] = []
        self._exposed: Future[None] | None = None
        self._pictures: dict[str, tuple[Negative, Picture]] = {}
        self._warned = False

    def overhear(self, request: dict[str, Any]) -> None:
        """The conversation's file only grows, so a request is known by how much of it there was."""
        messages = request["messages"]
        if messages is not self._conversation[0]:
            self._conversation = messages, conversation_files(self._agent.conversations)[-1].name
        self._sent = {
            "conversation": self._conversation[1],
            "messages": len(messages),
            "blocks": len(messages[-1]["content"]),
            "parameters": {k: v for k, v in request.items() if k not in ("system", "tools", "messages")},
        }
        if self._mark_is_due and not self._marking and not self._checkpoints.unavailable:
            self._marking, self._mark_is_due = asyncio.create_task(self._take_mark()), False

    async def before_step(self, progress: Progress) -> None:
        self._sent, self._began = None, time.time()
        self._mark_is_due |= progress.step == progress.first_step

    async def before_tool(self, call: Call, action: Action) -> Action:
        """What the last step left must be on record before this one changes it."""
        if isinstance(action.effect, ReadsFile):
            return action

        async def perform() -> Result:
            if self._exposed and not self._exposed.done():
                await asyncio.shield(asyncio.wrap_future(self._exposed))
            if self._marking:
                await asyncio.shield(self._marking)
            return await action.perform()

        self._look()
        return replace(action, perform=perform)

    async def after_run(self) -> None:
        self._save()

    def follow(self, event: Event) -> None:
        if isinstance(event, PanesChanged):
            self._camera.note_typing()
        elif isinstance(event, StepEnded):
            panes = self._camera.panes
            moment = {"began": self._began, "ended": time.time(), "workspace": str(self._workspace)}
            moment |= {"mark": self._mark, "sent": self._sent, "pane": panes.active}
            documents: dict[str, Schema] = {
                it.path.name: it.value for it in (self._agent.working_set, self._agent.focus)
            }
            ended, loop = Ended(event.step, moment, documents, list(panes)), asyncio.get_running_loop()
            for waiting, delay, then in (
                (self._unexposed, LOOK_AFTER, self._look),
                (self._unsaved, SAVE_AFTER, self._save),
            ):
                if not waiting:
                    loop.call_later(delay, then)
                waiting.append(ended)

    async def live(self) -> None:
        try:
            await asyncio.Future()
        finally:
            self._save()
            await asyncio.to_thread(self._writer.shutdown)

    async def _take_mark(self) -> None:
        """What the operator changed before a request belongs to its steps' past, even if none of them writes."""
        with suppress(Problem):
            self._mark = await asyncio.to_thread(self._checkpoints.mark)
        self._marking = None

    def _look(self) -> None:
        steps, self._unexposed = self._unexposed, []
        self._exposed = self._hand_over(self._expose, steps) or self._exposed

    def _save(self) -> None:
        self._look()
        steps, self._unsaved = self._unsaved, []
        self._hand_over(self._write, steps)

    def _hand_over(self, work: Callable[[Ended], None], steps: list[Ended]) -> Future[None] | None:
        loop = asyncio.get_running_loop()

        def attempt() -> None:
            try:
                for ended in steps:
                    work(ended)
            except Exception as error:
                if not self._warned:
                    self._warned = True
                    warning = Notice("store", f"The timeline is not saved: {describe(error)}", "warning")
                    loop.call_soon_threadsafe(self._emit, warning)

        with suppress(RuntimeError):  # closed
            return self._writer.submit(attempt) if steps else None
        return None

    def _expose(self, ended: Ended) -> None:
        ended.negatives = [self._camera.expose(pane) for pane in ended.panes]

    def _write(self, ended: Ended) -> None:
        files = {name: value.model_dump_json() for name, value in ended.documents.items()}
        for negative in ended.negatives:
            name = negative.picture.pane
            if name not in self._pictures or self._pictures[name][0] is not negative:
                self._pictures[name] = negative, self._camera.develop(negative)
            files[f"screens/{name}.json"] = encode_json(vars(self._pictures[name][1])).decode()
        self._agent.steps.save(ended.step, files | {MOMENT: encode_json(ended.moment).decode()})
        if ended.step % CACHED_EVERY == 0:
            cache_summaries(self._agent.steps, before=ended.step)
