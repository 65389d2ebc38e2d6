"""Keeps the daemons as their files and the focus say that they should be. No step waits for anything here."""

import asyncio
import os
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from pathlib import Path

from me.errors import Problem, describe
from me.kernel.events import Emit, Event, Metered, Notice, StepStarted
from me.kernel.events.daemons import DaemonsChanged, DaemonState, DaemonView
from me.kernel.faculty import Faculty, Percept
from me.memory.client import Index
from me.store.body_schemas import Focus
from me.store.daemon_schemas import Record, Switch
from me.store.document import Document
from me.text import one_line
from me.unconscious.catalogue import CRITICAL, Catalogue
from me.unconscious.control import why_down
from me.unconscious.daemon import Daemon
from me.unconscious.folder import Folder, Level
from me.unconscious.relevance import Profile, relevance
from me.unconscious.triggers import Triggers
from me.unconscious.turns import NoDaemonModel, Turns

ROUTING_PATIENCE = 3.0
"""Seconds that a run waits for a new focus to be embedded."""


class Runner(Faculty):
    def __init__(
        self, folder: Folder, focus: Document[Focus], turns: Turns, places: dict[str, str], index: Index, emit: Emit
    ) -> None:
        self.daemons: dict[str, Daemon] = {}
        self.catalogue = Catalogue(folder)
        self.triggers = Triggers(self.daemons, places, lambda: turns.accounts.next_step())
        self.view = DaemonsChanged()
        self.folder = folder
        self._focus, self._turns, self._index, self._emit = focus, turns, index, emit
        self._stirred = asyncio.Event()
        self._aligning = asyncio.Lock()
        self._loaded = self._stale = self._unsaved = self._met = False
        self._terms: dict[str, object] = {}
        self._runs_asked: dict[str, int] = {}
        self._routed: object = ("", {})
        self._routing: asyncio.Task[None] | None = None
        self._errands: set[asyncio.Task[None]] = set()
        self._entries: list[dict[str, object]] = []
        self._outputs: dict[str, str] = {}
        self._told: set[str] = set()

    @property
    def shut_down(self) -> bool:
        return self.folder.control.value.shut_down_in == os.getpid()

    def reload(self) -> None:
        self._stirred.set()

    def folders(self) -> set[Path]:
        return self.triggers.folders() | ({self.folder.pipelines, self.folder.streams} if self._loaded else set())

    def changed(self, paths: set[Path]) -> None:
        if any(path.parent == self.folder.pipelines or path == self.folder.groups.path for path in paths):
            self._stale = True
            self.reload()
        self.triggers.changed(paths)

    def follow(self, event: Event) -> None:
        self._turns.recent.follow(event)
        self.triggers.follow(event)
        if isinstance(event, StepStarted):
            self._turns.step = event.step
        elif isinstance(event, Metered) and not self._met:
            self._met = True
            self.reload()

    def perceive(self) -> Iterable[Percept]:
        faults = (f"{name}: {it.fault}" for name, it in self.catalogue.definitions.items() if it.fault)
        yield Percept("invalid pipelines", "\n".join([*self.catalogue.problems, *faults]))

    async def live(self) -> None:
        try:
            while True:
                self._stirred.clear()
                try:
                    await self.align()
                except (Problem, OSError) as error:
                    self._warn(f"Daemons cannot be kept up: {describe(error)}")
                await self._stirred.wait()
        finally:
            for task in (tasks := [*self._errands]):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await asyncio.gather(*(it.stop("stopped", "") for it in self.daemons.values() if it.up))
            with suppress(OSError):
                await self._write()

    async def align(self, *, afresh: bool = False) -> None:
        async with self._aligning:
            if afresh or self._stale or not self._loaded:
                self._stale = False
                await asyncio.to_thread(self._load)
            for problem in self.catalogue.problems:
                self._warn(problem)
            for name in self.daemons.keys() - self.catalogue.definitions.keys():
                await self.daemons.pop(name).stop("stopped", "its file is gone")
                self._terms.pop(name, None)
                self._turns.status.daemons.pop(name, None)
            if any([await self._align(name) for name in self.catalogue.definitions]):
                self.triggers.rewire()
            self._route()
            self._show()
            await self._write()

    async def run_now(self, daemon: Daemon) -> str:
        """Whatever its trigger, within its budget. Gives what its stream then holds."""
        if fault := daemon.definition.fault:
            raise Problem(fault)
        runs = daemon.record.runs
        self.triggers.news()
        await daemon.take_turn()
        same = "Its input has not changed, so no call was made.\n" * (daemon.record.runs == runs)
        return same + (self._outputs.get(daemon.name) or "It has nothing to report.")

    async def run(self, daemon: Daemon) -> None:
        for needed in filter(None, map(self.daemons.get, daemon.definition.upstream)):
            if needed.up and needed.state != "failed":
                with suppress(Problem):
                    await needed.take_turn()
        if self._routing:
            await asyncio.wait([self._routing], timeout=ROUTING_PATIENCE)
        try:
            said = await self._turns.take(daemon, self.show)
        except NoDaemonModel:
            self.reload()
            raise
        finally:
            self.show()
        if said:
            daemon.turns_without_news += 1
            self._outputs[daemon.name] = output = await asyncio.to_thread(self.folder.stream, daemon.definition.output)
            spent = {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens}
            self.log(daemon.name, "info", one_line(output, 200) or "nothing to report", seconds=round(said.seconds, 2), **spent)
            for fed in filter(None, map(self.daemons.get, daemon.definition.pipeline.feeds_into)):
                fed.wake()

    async def is_superseded(self, daemon: Daemon) -> bool:
        return await self._turns.is_superseded(daemon)

    def log(self, daemon: str, level: Level, message: str, **metadata: object) -> None:
        self._entries.append({"daemon": daemon, "level": level, "message": message, "metadata": metadata})
        self.show()

    def show(self) -> None:
        self._unsaved = True
        self.reload()

    def profiles(self) -> dict[str, Profile]:
        return {name: Profile.of(it.definition, it.record.recent_outputs) for name, it in self.daemons.items()}

    def _load(self) -> None:
        self.folder.furnish()
        self.catalogue.load()
        self._outputs = {name: self.folder.stream(it.output) for name, it in self.catalogue.definitions.items()}
        if not self._loaded:
            self._turns.restore()
            self._runs_asked = {name: it.runs for name, it in self.folder.control.value.daemons.items()}
            self._loaded = True

    async def _align(self, name: str) -> bool:
        """Whether it was started or stopped."""
        definition, control = self.catalogue.definitions[name], self.folder.control.value
        if name not in self.daemons:
            self.daemons[name] = Daemon(definition, self._turns.status.daemons.setdefault(name, Record()), self)
        daemon, switch = self.daemons[name], control.daemons.get(name) or Switch()
        down: tuple[DaemonState, str] | None = ("stopped", "shut down") if self.shut_down else why_down(definition, control)
        try:
            model = self._turns.identify(definition.pipeline.model)
        except NoDaemonModel as why:
            model, down = None, down or ("stopped", str(why))
        terms = (definition, switch.restarts, down, model)
        before, self._terms[name] = self._terms.get(name), terms
        if model and before == (*terms[:3], None) and daemon.state == "starting":
            daemon.become("running")
        elif before != terms:
            if daemon.up or down:
                await daemon.stop(*down or ("stopping", ""))
            daemon.definition = definition
            if not down:
                daemon.start(ready=model is not None)
            elif down[0] == "failed":
                self._warn(f"{name}: {down[1]}")
        if daemon.state == "failed" and daemon.record.last_error:
            self._warn(f"A daemon failed. {daemon.record.last_error}")
        if switch.runs != self._runs_asked.get(name, 0):
            self._runs_asked[name] = switch.runs
            self._aside(self._answer(daemon, switch.runs))
        return before != terms

    async def _answer(self, daemon: Daemon, request: int) -> None:
        record = daemon.record
        try:
            record.answer, record.refused = await self.run_now(daemon), False
        except Problem as problem:
            record.answer, record.refused = f"{daemon.name} did not run: {problem}", True
            self.log(daemon.name, "warn", record.answer)
        record.answered = request
        self.show()

    def _route(self) -> None:
        async def route(focus: str, profiles: dict[str, Profile]) -> None:
            try:
                shares = await relevance(self._index, focus, profiles) | {CRITICAL: 1.0} if focus else {}
            except Problem as problem:
                shares = {}
                self._warn(f"The focus does not route the daemons' budgets: {problem}")
            for name, daemon in self.daemons.items():
                daemon.relevance = shares.get(name)
            self.show()

        focus = self._focus.value.description if any(it.up for it in self.daemons.values()) else ""
        if (terms := (focus, self.profiles() if focus else {})) != self._routed:
            self._routed = terms
            if self._routing:
                self._routing.cancel()
            self._routing = self._aside(route(*terms))

    def _aside(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._errands.add(task := asyncio.create_task(work))
        task.add_done_callback(self._errands.discard)
        return task

    def _warn(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._emit(Notice("daemons", text, "warning"))

    def _show(self) -> None:
        turns, views, model, why_off = self._turns, [], "", ""
        claims = {daemon: turns.claim(daemon) for daemon in self.daemons.values()}
        for it in sorted(claims, key=lambda it: (claims[it].group.priority, it.definition.pipeline.group, claims[it].priority)):
            used, output = turns.accounts.used(it.name), one_line(self._outputs.get(it.name, ""), 200)
            state = it.name, it.definition.pipeline.group, it.state, it.note, it.reading is not None, it.relevance
            views.append(DaemonView(*state, used, claims[it].hourly, it.record.runs, output))
        try:
            model = turns.default_model() or ""
        except NoDaemonModel as why:
            why_off = str(why)
        runlevel = "halt" if self.shut_down else self.folder.control.value.runlevel
        speed = (turns.last_local.device, round(turns.last_local.tokens_a_second, 1)) if turns.last_local else ("", 0.0)
        if (view := DaemonsChanged(runlevel, model, why_off, *speed, round(turns.cost, 6), tuple(views))) != self.view:
            self.view = view
            self._emit(view)

    async def _write(self) -> None:
        if not (self._unsaved and self._loaded):
            return
        entries, self._entries, self._unsaved = self._entries, [], False
        for it in self.daemons.values():
            it.record.state, it.record.note, it.record.relevance = it.state, it.note, it.relevance
        await asyncio.to_thread(lambda: [self.folder.journal.add(entry) for entry in entries])
        await self._turns.save()
