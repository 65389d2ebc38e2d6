"""An agent's panes: opening and closing them, who holds each, and what happened in them unasked."""

import asyncio
import itertools
import re
from collections.abc import Callable, Coroutine, Iterable, Iterator
from pathlib import Path

from me.errors import Problem
from me.kernel.events import Emit, Notice, PanesChanged, PaneState
from me.kernel.faculty import Faculty, Percept
from me.kernel.intents import Away, ClosePane, HandBack, Intent, OpenPane, TakeOver
from me.limbs import reports
from me.limbs.launch import Launcher
from me.limbs.pane import Pane
from me.limbs.screen.interface import Screen
from me.limbs.shell import Phase
from me.limbs.whereabouts import FindGateway, Gateway
from me.text import counted

MOST_PANES = 16
PANE_NAME = re.compile(r"\w[\w .-]{0,31}")


class Panes(Faculty):
    def __init__(
        self,
        workspace: Path,
        launch: Launcher,
        launch_private: Launcher,
        open_screen: Callable[[int, int], Screen],
        find_gateway: FindGateway,
        emit: Emit,
        wake: Callable[[], None],
    ) -> None:
        self.active = "main"
        """The one that the agent used last."""
        self._size = (120, 40)
        self._workspace = workspace
        self._launch = launch
        self._launch_private = launch_private
        self._open_screen = open_screen
        self._find_gateway = find_gateway
        self._emit = emit
        self._wake = wake
        self._panes: dict[str, Pane] = {}
        self._news: list[Percept] = []
        self.has_an_end_to_tell = False
        self._recheck: asyncio.TimerHandle | None = None
        self._marks: object = None
        self._was_lone = False
        self._gateways_told: dict[str, Gateway | None] = {}
        self._inputs_at_takeover: dict[str, int] = {}
        self._shown: PanesChanged | None = None
        self._chores: set[asyncio.Task[None]] = set()

    def __iter__(self) -> Iterator[Pane]:
        """The agent's."""
        return iter([pane for pane in self._panes.values() if not pane.private])

    def all(self) -> list[Pane]:
        return list(self._panes.values())

    def get(self, name: str) -> Pane | None:
        return self._panes.get(name)

    def use(self, name: str | None, *, create: bool = False) -> Pane:
        """The pane of that name, or the last one used. It becomes the active one."""
        name = name or self.active
        if name not in self._panes and not create and name != self.active:
            raise Problem(f"There is no pane named {name!r}. There are: {', '.join(it.name for it in self) or 'none'}.")
        pane = self._panes.get(name) or self._open(name)
        if pane.private:
            raise Problem(f"{name} is the operator's own pane. Name another.")
        self.active = name
        self._show()
        return pane

    def resize(self, for_agent: tuple[int, int], for_operator: tuple[int, int]) -> None:
        self._size = for_agent
        for pane in self.all():
            pane.resize(*(for_operator if pane.held_by_operator else for_agent))

    async def close(self, name: str) -> None:
        pane = self._panes.pop(name)
        pane.open_job = None
        pane.hand_back()
        if self.active == name:
            self.active = next((it.name for it in self), "main")
        self._show()
        await pane.close()

    def gateway(self, pane: Pane | None = None) -> Gateway | None:
        """Of this pane or the active one. A call that was meant for one machine must not reach another, as it would
        after a connection dropped, so this refuses until the model has perceived where the pane is now."""
        pane = pane or self.get(self.active)
        gateway = pane.shell.gateway() if pane else None
        if pane and gateway != self._gateways_told.get(pane.name):
            where = gateway.name if gateway else "the operator's machine"
            raise Problem(f"Not done: {pane.name} is now on {where}. Send this again if it is meant for there.")
        return gateway

    def open_loops(self) -> list[str]:
        commands = [f"{pane.name}: {reports.title(pane.open_job)}" for pane in self if pane.open_job]
        jobs = [(pane.name, pane.shell.background_jobs) for pane in self if pane.shell.phase is not Phase.DEAD]
        return commands + [f"{name}: {counted(count, 'background job')}" for name, count in jobs if count]

    def perceive(self) -> Iterable[Percept]:
        news, self._news, self.has_an_end_to_tell = self._news, [], False
        panes = list(self)
        self._gateways_told = {pane.name: pane.shell.gateway() for pane in panes}
        # The location says where the active pane is, so a lone pane that merely moved is no news.
        is_lone = len(panes) == 1 and not reports.remarks(panes[0])
        only_moved, self._was_lone = is_lone and self._was_lone, is_lone
        return [*news, Percept("panes", "; ".join(map(reports.standing, panes)), update="" if only_moved else None)]

    def forget(self) -> None:
        for pane in self:
            pane.shell.job.told_screen = ""

    async def after_run(self) -> None:
        self.forget()  # an interrupt may have taken the last result's place

    def obey(self, intent: Intent) -> None:
        match intent:
            case TakeOver(name) if (pane := self.get(name)) and not pane.held_by_operator:
                self._inputs_at_takeover[name] = pane.operator_inputs
                pane.take_over()
                if pane.shell.phase is Phase.DEAD:
                    self._do(pane.restart())
            case HandBack(name) if (pane := self.get(name)) and pane.held_by_operator:
                seen = pane.hand_back()
                if pane.operator_inputs > self._inputs_at_takeover[name] and not pane.private:
                    self._news.append(Percept(f"pane {name}", reports.takeover(pane, seen), news=True))
            case Away():
                for waiting in self:
                    waiting.announce()
            case OpenPane():
                name = next(it for n in itertools.count(1) if (it := f"yours{n}") not in self._panes)
                self.obey(TakeOver(self._open(name, private=True).name))
            case ClosePane(name) if name in self._panes:
                if not self._panes[name].private:
                    self._news.append(Percept(f"pane {name}", "The operator closed it.", news=True))
                self._do(self.close(name))
        self._show()

    async def live(self) -> None:
        try:
            self.use(None)
        except Problem as problem:
            self._emit(Notice("panes", str(problem), "warning"))
        try:
            await asyncio.Future()
        finally:
            await asyncio.gather(*(pane.close() for pane in self.all()), *self._chores, return_exceptions=True)

    def _open(self, name: str, *, private: bool = False) -> Pane:
        if not PANE_NAME.fullmatch(name):
            raise Problem(f"{name!r} cannot name a pane. Use a short word, such as server.")
        if len(self._panes) >= MOST_PANES:
            raise Problem(f"There are {MOST_PANES} panes already. Use one of them, or close one with close_pane.")
        launch, screen = self._launch_private if private else self._launch, self._open_screen(*self._size)
        self._panes[name] = Pane(
            name, screen, launch, self._workspace, self._notice, self._find_gateway, private=private
        )
        return self._panes[name]

    def _notice(self) -> None:
        for pane in self:
            if (job := pane.open_job) and job.status is not None:
                pane.open_job = None
                self._news.append(Percept(f"pane {pane.name}", reports.late_end(job), news=True))
                self._emit(Notice("panes", f"{reports.title(job)} ended in {pane.name} with status {job.status}."))
                if not pane.held_by_operator:
                    self.has_an_end_to_tell = True
                    self._wake()
        # A flood calls this for every batch of output, and showing a pane takes a look at its processes.
        marks = [
            (it.shell.job, it.shell.phase, it.held_by_operator, it.needs_operator, it.open_job) for it in self.all()
        ]
        if marks != self._marks:
            self._marks = marks
            self._show()

    def _show(self) -> None:
        if self._recheck:
            self._recheck.cancel()
        if any(it.shell.job.status is None and reports.doing(it) is None for it in self.all()):
            self._recheck = asyncio.get_running_loop().call_later(reports.BRIEF, self._show)
        states = tuple(
            PaneState(
                it.name,
                it.shell.known_cwd if reports.doing(it) is not None else str(it.shell.cwd),
                reports.doing(it),
                it.held_by_operator,
                it.needs_operator,
                it.private,
            )
            for it in self.all()
        )
        if (state := PanesChanged(states, self.active)) != self._shown:
            self._shown = state
            self._emit(state)

    def _do(self, chore: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
