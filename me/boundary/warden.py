"""Where no sandbox hides the files that limit the agent, takes back any loosening that its commands make."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

from me.boundary.assessment import confines
from me.boundary.confinement import Confinement
from me.boundary.tightening import RULES, loosening
from me.errors import Problem
from me.kernel.actions import Action, Call, Result, RunsCommand, TypesInput
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty, Percept, Progress
from me.limbs.panes import Panes
from me.store.document import Document
from me.store.files import write_atomically


class Warden(Faculty):
    """It cannot tell who wrote a file, so it goes by when: while a command of the agent's ran unconfined."""

    def __init__(
        self,
        documents: Iterable[Document[Any]],
        panes: Panes,
        confinement: Confinement,
        caught: Callable[[str], None],
        emit: Emit,
    ) -> None:
        self._documents: dict[Path, Document[Any]] = {}
        self._panes = WeakSet([panes])
        self._confinement = confinement
        self._caught = caught
        self._emit = emit
        self._trusted: dict[Path, bytes] | None = None
        """What the files held, for as long as the agent has had something running."""
        self._lock = threading.RLock()
        self._acting = 0
        self._news: list[str] = []
        self._taken_back: list[tuple[Path, str]] = []
        for document in documents:
            if document.path.name in RULES:
                self.guard(document)

    def guard(self, document: Document[Any]) -> None:
        """A file with no rules for tightening is the operator's alone."""
        self._documents[document.path] = document
        document.guard = partial(self._around_update, document.path)

    def also_watch(self, panes: Panes) -> None:
        """A child's commands can reach these files too."""
        self._panes.add(panes)

    def vouches_for(self, path: Path) -> bool:
        trusted = self._trusted
        return trusted is None or trusted[path] == _read(path)

    async def before_step(self, progress: Progress) -> None:
        await self._inspect()

    async def before_tool(self, call: Call, action: Action) -> Action:
        await self._inspect()
        if confines(self._confinement) or not isinstance(action.effect, RunsCommand | TypesInput):
            return action

        async def perform() -> Result:
            if self._trusted is None:
                self._trusted = {path: _read(path) for path in self._documents}
            self._acting += 1
            try:
                return await action.perform()
            finally:
                self._acting -= 1
                await asyncio.shield(self._inspect(repr(action.effect)))

        return Action(action.effect, perform)

    async def after_run(self) -> None:
        await self._inspect()

    def perceive(self) -> Iterable[Percept]:
        news, self._news = self._news, []
        return [Percept("limits", text, news=True) for text in news]

    async def _inspect(self, command: str = "") -> None:
        """Only a command that names the file is surely what changed it."""
        if self._trusted is None:
            return
        running = self._acting or any(panes.open_loops() for panes in self._panes)
        for path in [path for path, data in self._trusted.items() if _read(path) != data]:
            await asyncio.to_thread(self._take_back, path)
        while self._taken_back:
            path, what = self._taken_back.pop(0)
            self._news.append(f"A change to {what} in {path.name} was put back: only the operator loosens your limits.")
            kept = f"If that was you, it is in {path.name}.refused: save it again once no command of the agent's runs."
            self._emit(Notice("limits", f"Took back a change to {what} in {path.name}. {kept}", "warning"))
            if path.name in command:
                self._caught(f"a command of the agent's changed {path.name}")
        if not running:
            self._trusted = None

    def _take_back(self, path: Path) -> None:
        with self._lock:
            if (trusted := self._trusted) is None or (after := _read(path)) == trusted[path]:
                return
            try:
                what = loosening(path, trusted[path], after or b"{}") if path.name in RULES else "everything"
            except Problem:
                what = "everything"
            if what:
                write_atomically(path.with_name(f"{path.name}.refused"), after)
                if trusted[path] or path.suffix == ".json":
                    write_atomically(path, trusted[path] or b"{}")
                else:
                    path.unlink(missing_ok=True)
                self._taken_back.append((path, what))
            trusted[path] = _read(path)

    @contextmanager
    def _around_update(self, path: Path) -> Iterator[None]:
        """What the runtime writes is trusted, so it must not begin from a file that was tampered with."""
        with self._lock:
            self._take_back(path)
            yield
            if trusted := self._trusted:
                trusted[path] = _read(path)


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
