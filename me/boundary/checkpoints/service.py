"""The checkpoints of one workspace, safe to use from any thread and beside other processes."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from me.boundary.checkpoints import past, undo
from me.boundary.checkpoints.coverage import REBUILDABLE, WHY, Limits, refusal
from me.boundary.checkpoints.diffs import diff_all
from me.boundary.checkpoints.entries import ancestors
from me.boundary.checkpoints.recorder import Recorder
from me.boundary.checkpoints.reports import FileDiff, Gap, Outcome, Plan, StepChanges
from me.boundary.checkpoints.store import Closed, Store, Unusable
from me.boundary.checkpoints.survey import Scope
from me.errors import Problem
from me.store.files import private_folder
from me.store.home import Home


class Checkpoints:
    """Every method may block and may raise Problem. Agents in one process share one instance.

    `leave_out` names me-tui's own folders, which may lie inside the workspace. A short-lived process passes
    `watch=False`.
    """

    def __init__(
        self,
        store_dir: Path,
        workspace: Path,
        *,
        leave_out: Iterable[Path] = (),
        limits: Limits | None = None,
        watch: bool = True,
    ) -> None:
        self._store_dir, self._workspace, self._watch = store_dir, workspace.resolve(), watch
        own = frozenset(path for folder in (store_dir, *leave_out) if (path := self._inside(folder.resolve())))
        self._scope = Scope(os.fsencode(self._workspace), own, limits or Limits(), threading.Event())
        self._refusal = refusal(self._workspace)
        self._lock = threading.Lock()
        self._recorder: Recorder | None = None

    @property
    def unavailable(self) -> str | None:
        """Why steps are not being checkpointed, as far as is known yet. Never blocks."""
        recorder = self._recorder
        return self._refusal or (recorder.tracker.too_large if recorder else None)

    @property
    def scan_reason(self) -> str | None:
        """Why each checkpoint has to scan the whole workspace, if it does. Never blocks."""
        recorder = self._recorder
        return recorder.tracker.scan_reason if recorder else None

    def prepare(self) -> int:
        """Take the first look ahead of the first step, and give the number of paths. Returns early on `close`."""
        with suppress(Closed, Unusable), self._using() as recorder:
            recorder.sync(find_mapped=True)
            return recorder.index.totals()[0]
        return 0

    def before(self, agent: str, step: int, request: int, *, background: bool = False) -> None:
        """Call before a tool that can write. `background`: a command of the agent's ran on since its last `after`."""
        if not self.unavailable:
            with suppress(Unusable), self._using() as recorder:
                recorder.before(agent, step, request, background)

    def after(self, agent: str, step: int) -> list[str]:
        """Call after that tool. Returns the paths that changed since `before`."""
        with suppress(Unusable), self._using() as recorder:
            return recorder.after(agent, step)
        return []

    def uncovered(self, paths: Iterable[str | Path]) -> list[Gap]:
        """What deleting or overwriting these would lose for good. A path that is a link means the link itself."""
        existing = [self._locate(path) for path in paths if os.path.lexists(os.path.join(self._workspace, path))]
        if existing and not self.unavailable:
            with suppress(Unusable), self._using() as recorder:
                recorder.sync()
                if not self.unavailable:
                    return sorted({gap for path in existing for gap in self._gaps(recorder, path)})
        why = f"there are no checkpoints: {self.unavailable}"
        return [Gap(os.fsdecode(self._inside(path) or path), why) for path in existing]

    def plan_undo(self, agent: str, step: int | None = None) -> Plan | None:
        """Preview going back to before `step`, or else the last request with changes. None: nothing to undo."""
        with self._using() as recorder:
            return undo.plan_undo(recorder, agent, step)

    def made_since(self, agent: str, step: int, path: str) -> list[str]:
        """The path and all below it, if going back to before `step` would plainly delete them. Else nothing."""
        with self._using() as recorder:
            return undo.made_since(recorder, agent, step, os.fsencode(path))

    def plan_redo(self, agent: str) -> Plan | None:
        """Preview taking back the last undo."""
        with self._using() as recorder:
            return undo.plan_redo(recorder, agent)

    def apply(self, plan: Plan, *, overwrite: Collection[str] = (), skip: Collection[str] = ()) -> Outcome:
        """Carry out a plan, but for the paths in `skip` and the conflicts that are not in `overwrite`."""
        with self._using() as recorder:
            return undo.apply(recorder, plan, set(overwrite), set(skip))

    def diff(self, agent: str, step: int | None = None) -> list[FileDiff]:
        """What one step changed, or else the last request that changed anything and is not undone."""
        with self._using() as recorder:
            return undo.diff(recorder, agent, step)

    def diff_plan(self, plan: Plan) -> list[FileDiff]:
        """What applying each row would change."""
        with self._using() as recorder:
            return diff_all(recorder.store, [(row.path, row.current, row.target) for row in plan.rows])

    def history(self, agent: str) -> list[StepChanges]:
        """The steps that changed anything, oldest first."""
        with self._using() as recorder:
            return undo.history(recorder, agent)

    def diff_steps(self, agent: str, first: int, last: int) -> list[FileDiff]:
        """What these steps changed together. It does not look at the workspace, so it is quick."""
        with self._using() as recorder:
            return past.diff_steps(recorder, agent, first, last)

    def mark(self) -> int:
        """The present, as a place in the history of changes."""
        with self._using() as recorder:
            recorder.sync()
            return recorder.journal.latest_change()

    def copy_as_of(self, agent: str, step: int, mark: int, folder: Path) -> list[Gap]:
        """Fill an empty folder with the files as they were after `step`, and no earlier than `mark`.

        Returns what is missing from it.
        """
        with self._using() as recorder:
            return past.copy_as_of(recorder, agent, step, mark, os.fsencode(folder))

    def close(self) -> None:
        """Cancel a scan in another thread, and release the store and the watches."""
        self._scope.closed.set()
        with self._lock:
            if self._recorder:
                self._recorder.close()
                self._recorder = None

    @contextmanager
    def _using(self) -> Iterator[Recorder]:
        with self._lock:
            if self._scope.closed.is_set():
                raise Closed
            try:
                if self._refusal:
                    raise Unusable(self._refusal)
                if self._recorder is None:
                    self._recorder = Recorder(self._scope, Store(self._store_dir, self._scope.closed), self._watch)
                with self._recorder.store.exclusive():
                    yield self._recorder
            except Unusable as problem:
                self._refusal = str(problem)
                raise Unusable(f"There are no checkpoints: {problem}.") from None
            except (OSError, sqlite3.OperationalError) as error:
                raise Problem(
                    f"The checkpoints could not do their work: {error}. Check that the disks of {self._store_dir} "
                    "and of the workspace have free space and are writable, then try again."
                ) from error
            except (sqlite3.DatabaseError, zlib.error) as error:
                self._refusal = f"the store is damaged; move {self._store_dir} away and start again"
                raise Unusable(f"There are no checkpoints: {self._refusal}.") from error

    def _locate(self, given: str | Path) -> Path:
        folder, name = os.path.split(os.path.join(self._workspace, given))
        return Path(os.path.normpath(os.path.join(os.path.realpath(folder), name)))

    def _inside(self, path: Path) -> bytes | None:
        if not path.is_relative_to(self._workspace):
            return None
        return b"/".join(map(os.fsencode, path.relative_to(self._workspace).parts))

    def _gaps(self, recorder: Recorder, location: Path) -> list[Gap]:
        path = self._inside(location)
        if path is None:
            return [Gap(str(location), "outside the workspace")]
        gaps = [(inner, record.gap) for inner, record in recorder.index.below(path, only_gaps=True)]
        gaps += [(path, recorder.index.get(holder).gap) for holder in (path, *ancestors(path))]
        return [Gap(os.fsdecode(inner), WHY[gap]) for inner, gap in gaps if gap and gap not in REBUILDABLE]


def open_checkpoints(home: Home, workspace: Path, *, watch: bool = True) -> Checkpoints:
    folder = private_folder(home.workspace_folder(workspace)) / "checkpoints"
    return Checkpoints(folder, workspace, leave_out=[home.path], watch=watch)
