"""Joins an agent's anatomy to a kernel and a model, and runs it.

The cockpit and `me run` differ only in who listens and who answers.
"""

import asyncio
import dataclasses
import functools
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from me import anatomy
from me.anatomy.core import Core
from me.cortex.cortex import Cortex
from me.cortex.endpoint import Endpoint, choose_endpoint
from me.cortex.link import Link
from me.errors import Problem, describe
from me.kernel.events import Bus, Event, Notice, RunEnded
from me.kernel.faculty import Faculty, overriding
from me.kernel.intents import Intent, Interrupt, NewConversation, Say
from me.kernel.loop import Kernel
from me.kernel.operator import Operator
from me.kernel.perception import as_data
from me.kernel.recorder import Recorder
from me.kernel.records import retell
from me.options import TIGHTEST_FIRST, Mode, Options
from me.society.children.faculty import Children
from me.society.children.heritage import Relay
from me.store.agent import AgentDirectory
from me.store.home import Home

STEPS_RETOLD = 300
F = TypeVar("F", bound=Faculty)


async def _cancel(tasks: list[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class Agent:
    """Constructing one reads files and takes the agent's lock; nothing runs before `alive`."""

    def __init__(self, options: Options, *, operator_present: bool = False, parent: "Agent | None" = None) -> None:
        self.options = options
        self._parent = parent
        self._elders: list[Core] = [parent.core, *parent._elders] if parent else []
        self._saved_model_only = options.home is not None
        self.home = Home(options.home, permissions_of=self._elders[-1].workspace if parent else None)
        self.home.settings.checked()
        if parent:
            self.directory: AgentDirectory = parent.directory.child(options.lineage[-1])
            self.directory.own()
        else:
            self.directory = self.home.open(options.workspace, options.agent)
        try:
            self._assemble(operator_present)
        except BaseException:
            self.directory.release()
            raise

    def _assemble(self, operator_present: bool) -> None:
        options, parent, directory = self.options, self._parent, self.directory
        self.bus = Bus()
        emit = self.bus.emit
        operator = Operator(emit, present=operator_present)
        if parent:
            operator = Relay(emit, parent.operator, "/".join(options.lineage))
        self.operator: Operator = operator
        self.link = Link(self.endpoint, self.home.settings, operator, emit)
        core = Core(options, self.home, directory, operator, self.mode, self.link, emit, self._elders)
        self.core: Core = core
        self.panes, self.confinement, self.checkpoints = core.panes, core.confinement, core.checkpoints
        self.memory = core.memory
        self._chores, faculties, toolbox, ledger = core.chores, core.faculties, core.toolbox, core.ledger
        self._recorder = Recorder(directory.steps, emit)
        faculties += [*anatomy.faculties(core), toolbox, self._recorder]
        self._faculties = faculties
        self.children: Children = core.faculty(Children)
        self.children.breed = functools.partial(Agent, parent=self)
        self.children.eldest = parent.children.eldest if parent else self.children
        self._cortex = Cortex(
            directory.conversations, self.link, toolbox.listed, lambda: [it.brief() for it in faculties], emit
        )
        last_step = directory.steps.last()
        first_step = self._cortex.resume() if options.resume else None
        self.past: list[Event] = []
        """The transcript of the conversation that was taken up."""
        if first_step is not None:
            self.past = list(retell(directory.steps, max(first_step, last_step - STEPS_RETOLD + 1), last_step))
        self._kernel = Kernel(self._cortex, self._faculties, toolbox, ledger, operator, emit, last_step)
        self.bus.listen(self._recorder.record)
        for faculty in overriding(Faculty.follow, faculties):
            self.bus.listen(faculty.follow)
        self._run: asyncio.Task[RunEnded] | None = None
        self._last: RunEnded | None = None

    def faculty(self, kind: type[F]) -> F:
        return self.core.faculty(kind)

    def mode(self) -> Mode:
        saved = self.directory.config.value.permission_mode
        if self._parent is None:
            return self.options.mode or saved
        modes: list[Mode | None] = [self._parent.mode(), self.options.mode, "plan" if saved == "plan" else None]
        return next(mode for mode in TIGHTEST_FIRST if mode in modes)

    def endpoint(self) -> Endpoint:
        if self._parent:
            return self._parent.endpoint()
        if self._saved_model_only:
            return choose_endpoint(self.home.settings.value, None, {})
        model = self.options.model or self.directory.config.value.model
        return choose_endpoint(self.home.settings.value, model, os.environ)

    def use_saved_model(self) -> None:
        """A choice made in the cockpit outranks the flags and the environment that it was launched with."""
        self._saved_model_only = bool(self.home.settings.value.api_key or self.home.settings.value.base_url)
        self.options = dataclasses.replace(self.options, model=self.home.settings.value.model)

    @asynccontextmanager
    async def alive(self) -> AsyncIterator[None]:
        """On the way out, everything is saved and every process is ended."""
        lives = [asyncio.create_task(self._live(it)) for it in overriding(Faculty.live, self._faculties)]
        try:
            await asyncio.sleep(0)
            yield
        finally:
            await _cancel([self._run] if self._run else [])
            await self.children.close()
            await _cancel(lives)
            await self._chores.done()
            await self.link.close()
            await self._recorder.close()
            await asyncio.to_thread(self._save)

    async def work(self) -> RunEnded:
        """One run: from what the operator has said to the model's answer."""
        self._run = asyncio.create_task(self._kernel.run())
        try:
            self._last = await asyncio.shield(self._run)
        finally:
            self._run = self._run if not self._run.done() else None
        return self._last

    async def serve(self) -> None:
        while True:
            await self.operator.called()
            # News wakes an agent that had finished, never one that was stopped.
            if self.operator.has_words or (
                self.panes.has_an_end_to_tell and self._last and self._last.ending == "done"
            ):
                await self.work()

    def send(self, intent: Intent) -> None:
        try:
            match intent:
                case Interrupt() if self._run:
                    asyncio.get_running_loop().call_soon(self._run.cancel)
                case Say(text) if (masked := self._kernel.censor(text)) != text:
                    intent = Say(masked)
                    self.bus.emit(
                        Notice(
                            "secrets",
                            "A secret in your message is masked. To share one, use a file or /grant env:NAME.",
                        )
                    )
                case NewConversation():
                    self._start_afresh()
            self.operator.obey(intent)
            for faculty in self._faculties:
                faculty.obey(intent)
        except Problem as problem:
            self.bus.emit(Notice("cockpit", str(problem), "warning"))

    def hear(self, text: str, speaker: str) -> None:
        """Words that set a task and are not the operator's: unlike `Say`, they release nothing."""
        self.operator.obey(Say(f"[From {speaker}]\n{as_data(self._kernel.censor(text))}"))

    async def _live(self, faculty: Faculty) -> None:
        try:
            await faculty.live()
        except Exception as error:
            self.bus.emit(Notice("body", f"{type(faculty).__name__} has stopped: {describe(error)}", "warning"))

    def _start_afresh(self) -> None:
        if self._run and not self._run.done():
            raise Problem("The agent is at work. Interrupt it first.")
        self._cortex.leave()
        self._kernel.forget()
        self._last = None

    def _save(self) -> None:
        self._cortex.leave()
        self.directory.release()
