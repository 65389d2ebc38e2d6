"""Take checkpoints: look at the workspace, and book each change to whoever was at work."""

import os
from collections.abc import Collection, Mapping

from me.boundary.checkpoints.entries import Entry
from me.boundary.checkpoints.git_head import git_head
from me.boundary.checkpoints.index import Index
from me.boundary.checkpoints.journal import BACKGROUND, Journal, changed_paths, is_running
from me.boundary.checkpoints.pruning import Pruner
from me.boundary.checkpoints.store import Store
from me.boundary.checkpoints.survey import Scope
from me.boundary.checkpoints.tracker import Tracker

FIRST_SCAN_BATCH = 2000


class Recorder:
    """The caller holds the store exclusively."""

    def __init__(self, scope: Scope, store: Store, watch: bool) -> None:
        self.scope, self.store = scope, store
        self.index, self.journal = Index(store.db), Journal(store.db)
        self.tracker = Tracker(scope, store, self.index, watch)
        self._pruner = Pruner(store, self.index, self.journal, scope.limits.history_bytes)

    def sync(
        self, suspects: Collection[bytes] = (), booked: Mapping[bytes, Entry] | None = None, find_mapped: bool = False
    ) -> None:
        """Record all that changed since any process last looked, except what is `booked` already."""
        running = self.journal.find("open")
        owners = [step.id for step in running]
        has_history = bool(running or self.journal.find("1 LIMIT 1"))
        for count, (path, old, new) in enumerate(self.tracker.changes(suspects, find_mapped), 1):
            if has_history and not (booked and booked.get(path) == new):
                self.journal.record(owners, path, old, new)
            elif not has_history and count % FIRST_SCAN_BATCH == 0:
                self.store.db.commit()  # A first scan that is cut short need not start over.
        for step in running:
            if not is_running(step.pid):
                self.journal.abandon(step)
        self.store.db.commit()
        self.tracker.committed()

    def before(self, agent: str, step: int, request: int, background: bool) -> None:
        self.sync()
        previous = self.journal.last_step(agent)
        if previous and previous.open:
            if previous.step == step:
                return  # Tool calls that overlap.
            self.journal.abandon(previous)
        elif previous and background and previous.pid == os.getpid():
            self.journal.claim(previous, BACKGROUND)
        if not self.tracker.too_large:
            known = self.journal.step(agent, step)
            checkpoint = (
                known.id if known else self.journal.add("step", agent, step, request, git_head(self.scope.root))
            )
            self.journal.set_open(checkpoint, True)

    def after(self, agent: str, step: int) -> list[str]:
        checkpoint = self.journal.step(agent, step)
        if checkpoint is None or (self.tracker.too_large and not checkpoint.open):
            return []
        self.sync(find_mapped=True)
        if not checkpoint.open:  # An overlapping tool call ended first.
            self.journal.claim(checkpoint, None)
        paths = changed_paths(self.journal.net([checkpoint], "id > ?", checkpoint.mark))
        self.journal.set_open(checkpoint.id, False)
        self.store.db.commit()
        self._pruner.prune()
        return paths

    def close(self) -> None:
        self.tracker.stop_watching("closed")
        self.store.close()
