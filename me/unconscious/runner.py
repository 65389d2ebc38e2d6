"""Keeps the daemons as their files and the focus say that they should be. No step waits for anything here."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from me.cortex.roster import LOCAL
from me.errors import Problem, describe
from me.kernel.events import Emit, Event, Metered, Notice
from me.kernel.events.daemons import DaemonsChanged, DaemonView
from me.kernel.faculty import Faculty, Percept
from me.kernel.intents import Intent, NewConversation
from me.memory.client import Index
from me.store.body_schemas import Focus
from me.store.daemon_schemas import Record
from me.store.document import Document
from me.unconscious import listing
from me.unconscious.catalogue import Catalogue
from me.unconscious.control import switch_of, why_down
from me.unconscious.daemon import Daemon
from me.unconscious.folder import Folder, Level
from me.unconscious.recent import Recent
from me.unconscious.routing import Routing
from me.unconscious.triggers import Triggers
from me.unconscious.turns import NoDaemonModel, Turns


class Runner(Faculty):
    def __init__(
        self, folder: Folder, focus: Document[Focus], turns: Turns, places: dict[str, str], index: Index, emit: Emit
    ) -> None:
        self.daemons: dict[str, Daemon] = {}
        self.catalogue = Catalogue(folder)
        self.triggers = Triggers(self.daemons, places, lambda: turns.accounts.next_step())
        self.view = DaemonsChanged()
        self.folder = folder
        self.keeps_down = False
        """For a single run on request, beside which nothing should start."""
        self.routing = Routing(self.daemons, index, self.show, self._warn)
        self._focus, self._turns, self._emit = focus, turns, emit
        self._stirred = asyncio.Event()
        self._aligning = asyncio.Lock()
        self._loaded = self._unsaved = self._met = False
        self._terms: dict[str, object] = {}
        self._runs_asked = {name: it.runs for name, it in folder.control.value.daemons.items()}
        self._errands: set[asyncio.Task[None]] = set()
        self._entries: list[dict[str, object]] = []
        self._told: set[str] = set()
        if self.shut_down:  # that was an earlier process with this id, as is usual in containers
            with suppress(Problem):
                folder.control.update(lambda it: setattr(it, "shut_down_in", None))

    @property
    def shut_down(self) -> bool:
        return self.folder.control.value.shut_down_in == os.getpid()

    def reload(self) -> None:
        self._stirred.set()

    def folders(self) -> set[Path]:
        return self.triggers.folders() | ({self.folder.pipelines, self.folder.streams} if self._loaded else set())

    def changed(self, paths: set[Path]) -> None:
        if any(path.parent == self.folder.pipelines for path in paths):
            self.reload()
        if self._focus.path in paths and self._focus.value.description != self._turns.status.applied_focus:
            self.triggers.news()
        self.triggers.changed(paths)

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self._turns.recent = Recent()

    def follow(self, event: Event) -> None:
        self._turns.follow(event)
        self.triggers.follow(event)
        if isinstance(event, Metered) and not self._met:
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
            self.routing.cancel()
            for task in (tasks := [*self._errands]):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await asyncio.gather(*(it.stop("stopped", "") for it in self.daemons.values() if it.up))
            self._unsaved = True
            with suppress(OSError):
                await self._write()

    async def align(self) -> None:
        async with self._aligning:
            if self.catalogue.stale:
                await asyncio.to_thread(self._load)
            for problem in self.catalogue.problems:
                self._warn(problem)
            for name in self.daemons.keys() - self.catalogue.definitions.keys():
                await self.daemons.pop(name).stop("stopped", "its file is gone")
                self._terms.pop(name, None)
                self._turns.status.daemons.pop(name, None)
            if self._turns.status.followed != (changes := self.folder.control.value.changes):
                self._turns.status.followed, self._unsaved = changes, True
            default, why_off = self._default_model()
            if any([await self._align(name, default, why_off) for name in self.catalogue.definitions]):
                self.triggers.rewire()
            focus = self._focus.value.description
            self.routing.follow(focus, by_a_daemon=focus == self._turns.status.applied_focus)
            self._show(default, why_off)
            await self._write()

    async def run_now(self, daemon: Daemon) -> str:
        """Whatever its trigger, within its budget. Gives what its stream then holds."""
        await self._turns.recall()
        runs = daemon.record.runs
        self.triggers.news()
        try:
            if daemon.definition.fault:
                raise Problem(daemon.definition.fault)
            await daemon.take_turn()
        except Problem as problem:
            raise Problem(f"{daemon.name} did not run: {problem}") from None
        same = "Its input has not changed, so no call was made.\n" * (daemon.record.runs == runs)
        stream = await asyncio.to_thread(self.folder.stream, daemon.definition.output)
        return same + (stream or "It has nothing to report.")

    async def run(self, daemon: Daemon) -> None:
        for needed in filter(None, map(self.daemons.get, daemon.definition.upstream)):
            if (needed.up or self.keeps_down) and needed.record.state not in ("failed", "disabled"):
                with suppress(Problem):
                    await needed.take_turn()
        await self.routing.settled()
        try:
            said = await self._turns.take(daemon, self.show)
        except NoDaemonModel:
            self.reload()
            raise
        finally:
            self.show()
        if said:
            daemon.turns_without_news += 1
            spent = {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens}
            self.log(daemon.name, "info", daemon.record.output or "nothing to report", seconds=said.seconds, **spent)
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

    def _load(self) -> None:
        self.folder.furnish()
        self.catalogue.load()
        if not self._loaded:
            self._turns.restore()
            self._loaded = True

    def _default_model(self) -> tuple[str, str]:
        """Or why there is none. Both are empty until the main model's server has been asked."""
        try:
            return self._turns.default_model() or "", ""
        except NoDaemonModel as why:
            return "", str(why)

    async def _align(self, name: str, default: str, why_off: str) -> bool:
        """Whether it was started or stopped."""
        definition, control = self.catalogue.definitions[name], self.folder.control.value
        if name not in self.daemons:
            self.daemons[name] = Daemon(definition, self._turns.status.daemons.setdefault(name, Record()), self)
        daemon, switch = self.daemons[name], switch_of(name, control)
        down = why_down(definition, control)
        if not down and (self.shut_down or self.keeps_down):
            down = "stopped", "shut down"
        model = self._turns.identify(named) if (named := definition.pipeline.model or default) else None
        if not down and not model and why_off:
            down = "stopped", why_off
        terms = (definition, switch.restarts, down, model)
        before, self._terms[name] = self._terms.get(name), terms
        if model and before == (*terms[:3], None) and daemon.record.state == "starting":
            daemon.become("running", daemon.record.note)
        elif before != terms:
            if daemon.up or down:
                await daemon.stop(*down or ("stopping", ""))
            daemon.definition = definition
            if not down:
                self.triggers.news()
                daemon.start(ready=model is not None)
            elif down[0] == "failed":
                self._warn(f"{name}: {down[1]}")
        if daemon.record.state == "failed" and daemon.record.last_error:
            self._warn(f"A daemon failed. {daemon.record.last_error}")
        if switch.runs != self._runs_asked.get(name, 0):
            self._runs_asked[name] = switch.runs
            self._errands.add(errand := asyncio.create_task(self._answer(daemon, switch.runs)))
            errand.add_done_callback(self._errands.discard)
        return before != terms

    async def _answer(self, daemon: Daemon, request: int) -> None:
        record = daemon.record
        try:
            record.answer, record.refused = await self.run_now(daemon), False
        except Problem as problem:
            record.answer, record.refused = str(problem), True
            self.log(daemon.name, "warn", record.answer)
        record.answered = request
        self.show()

    def _warn(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._emit(Notice("daemons", text, "warning"))

    def _show(self, model: str, why_off: str) -> None:
        turns = self._turns
        busy = [name for name, it in self.daemons.items() if it.reading is not None]
        rows = listing.rows(self.catalogue.definitions.values(), self.folder.groups.value.groups, turns.status, busy)
        daemons = tuple(DaemonView(**it) for it in rows)
        runlevel = "halt" if self.shut_down else self.folder.control.value.runlevel
        local = turns.last_local if model == LOCAL else None
        speed = (local.device, round(local.tokens_a_second, 1)) if local else ("", 0.0)
        cost, problems = round(turns.cost, 6), tuple(self.catalogue.problems)
        if (view := DaemonsChanged(runlevel, model, why_off, *speed, cost, daemons, problems)) != self.view:
            self.view = view
            self._emit(view)

    async def _write(self) -> None:
        if not (self._unsaved and self._loaded):
            return
        entries, self._entries, self._unsaved = self._entries, [], False
        await self._turns.save(*entries)
