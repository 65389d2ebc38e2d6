"""Carries edits to the agent's files, and to what its sensors watch, to the running agent."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from me.kernel.chores import Chores
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty, Percept
from me.store.document import Document
from me.store.merging import MergingDocument
from me.store.watch import watch_folders

UNWATCHED = (
    "Files cannot be watched, so edits show only at the next step, and set no order or daemon off: {cause} "
    "Raise fs.inotify.max_user_watches and max_user_instances, or close a program that watches many files."
)


class Watcher(Protocol):
    def folders(self) -> set[Path]:
        """Those that exist. Call `Nerves.look_again` when they change."""

    def changed(self, paths: set[Path]) -> None:
        """In these folders or in anyone else's."""


class Nerves(Faculty):
    def __init__(
        self,
        documents: Sequence[Document[Any]],
        reloads: Sequence[Callable[[], object]],
        chores: Chores,
        emit: Emit,
    ) -> None:
        self._documents = list(documents)
        self._reloads = list(reloads)
        self._watchers: list[Watcher] = []
        self._chores = chores
        self._emit = emit
        self._problems: set[str] = set()
        self._explained: set[Path] = set()
        self._watched: set[Path] = set()
        self._rewire = asyncio.Event()

    def carry(self, document: Document[Any], reload: Callable[[], object]) -> None:
        self._documents.append(document)
        self._reloads.append(reload)

    def serve(self, watcher: Watcher) -> None:
        self._watchers.append(watcher)

    def perceive(self) -> Iterable[Percept]:
        self._report_problems()
        yield Percept("invalid files", "\n".join(sorted(self._problems)))

    def look_again(self) -> None:
        """The folders to watch may have changed."""
        if self._folders() != self._watched:
            self._rewire.set()

    async def live(self) -> None:
        while True:
            self._rewire.clear()
            self._watched = self._folders()
            watching = asyncio.create_task(self._watch())
            self._reload()
            try:
                await self._rewire.wait()
            except asyncio.CancelledError:
                self._reconcile()
                raise
            finally:
                watching.cancel()

    async def _watch(self) -> None:
        try:
            await watch_folders(sorted(self._watched), self._changed, self._reload)
        except (OSError, RuntimeError) as error:
            self._emit(Notice("body", UNWATCHED.format(cause=str(error).partition(" about [")[0]), "warning"))

    def _folders(self) -> set[Path]:
        own = {folder for folder in {it.path.parent for it in self._documents} if folder.is_dir()}
        return own.union(*(it.folders() for it in self._watchers))

    def _changed(self, paths: set[Path]) -> None:
        if paths & self._watched:  # a watch ends with its folder, even if another takes the name
            self._rewire.set()
        self.look_again()
        if any(document.path in paths for document in self._documents):
            self._reload()
        for watcher in self._watchers:
            watcher.changed(paths)

    def _reload(self) -> None:
        self._report_problems()
        self._reconcile()
        for reload in self._reloads:
            reload()

    def _reconcile(self) -> None:
        for document in self._documents:
            if isinstance(document, MergingDocument) and document.value and document.behind and not document.problem:
                if document.path not in self._explained:
                    self._explained.add(document.path)
                    how = "To replace it outright, leave revision out."
                    self._emit(Notice("body", f"Your save of {document.path.name} was merged with newer edits. {how}"))
                self._chores.do(document.reconcile)

    def _report_problems(self) -> None:
        problems = {it.problem for it in self._documents if it.value and it.problem}
        for problem in problems - self._problems:
            self._emit(Notice("body", f"{problem} The last good value stays in force.", "warning"))
        self._problems = problems
