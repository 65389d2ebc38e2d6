"""Keep the store under its cap, giving up the least useful copies first."""

import math
from collections.abc import Iterator

from me.boundary.checkpoints.index import Index
from me.boundary.checkpoints.journal import DROPPED, THINNED, Checkpoint, Journal, changed_paths
from me.boundary.checkpoints.store import Store

# Of a thinned request, only each path's first and last version stay. With min() or max(), SQLite takes a group's
# other columns from that very row.
SWEEP = """
WITH owned AS (SELECT changes.*, kind, agent, request, pruned FROM changes JOIN checkpoints c ON c.id = checkpoint)
DELETE FROM blobs WHERE digest NOT IN (
    SELECT digest FROM files
    UNION SELECT old_digest FROM owned WHERE NOT pruned
    UNION SELECT new_digest FROM owned WHERE NOT pruned
    UNION SELECT old_digest FROM (
        SELECT old_digest, min(id) FROM owned WHERE pruned GROUP BY agent, request, path, undone_by
    )
    UNION SELECT new_digest FROM (
        SELECT new_digest, max(id) FROM owned WHERE pruned GROUP BY agent, request, path, undone_by
    )
)
"""


class Pruner:
    def __init__(self, store: Store, index: Index, journal: Journal, history_bytes: int) -> None:
        self._store, self._index, self._journal, self._history_bytes = store, index, journal, history_bytes
        self._irreducible = 0

    def prune(self) -> None:
        cap, slack = self._index.totals()[1] + self._history_bytes, self._history_bytes // 4
        if self._store.size() <= max(cap, self._irreducible + slack):
            return
        for _ in self._sacrifices():
            self._store.db.execute(SWEEP)
            if self._store.size() <= cap - slack:  # Well under, so that the next step need not prune again.
                self._irreducible = 0
                break
        else:
            self._irreducible = self._store.size()
        self._store.db.executescript("PRAGMA incremental_vacuum")

    def _sacrifices(self) -> Iterator[None]:
        db = self._store.db
        db.execute("DELETE FROM changes WHERE checkpoint IS NULL")
        yield
        groups = _requests(self._journal)
        newest_request = max((it for it in groups if it[0].kind == "step"), key=lambda it: it[-1].id, default=None)
        for batch in _oldest_first([group for group in groups if group[0].kind == "step"]):
            db.executemany(f"UPDATE checkpoints SET pruned = {THINNED} WHERE id = ?", batch)
            yield
        ended = [group for group in groups if group is not newest_request and not group[-1].open]
        for batch in _oldest_first(ended):
            _drop(self._store, batch)
            yield


def drop_before(store: Store, when: float, *, for_real: bool) -> tuple[int, int]:
    """Gives how many checkpoints that is, and their bytes. What a plain undo would take back stays."""
    journal, size = Journal(store.db), store.size()
    groups = _requests(journal)
    last: dict[str, int] = {}
    for group in reversed(groups):
        first = group[0]
        if first.kind == "step" and first.agent not in last and changed_paths(journal.net(group, "undone_by IS NULL")):
            last[first.agent] = first.id
    ended = (group for group in groups if group[-1].time < when and not group[-1].open)
    old = [it for group in ended if group[0].id < last.get(group[0].agent, math.inf) for it in group]
    if not old:
        return 0, 0
    _drop(store, [(it.id,) for it in old])
    store.db.execute("DELETE FROM changes WHERE checkpoint IS NULL AND id <= ?", (max(it.mark for it in old),))
    store.db.execute(SWEEP)
    freed = size - store.size()
    if for_real:
        store.db.executescript("PRAGMA incremental_vacuum")
    else:
        store.db.rollback()
    return len(old), freed


def _requests(journal: Journal) -> list[list[Checkpoint]]:
    """The steps of each request that is not dropped. An undo stands alone."""
    groups: dict[object, list[Checkpoint]] = {}
    for it in journal.find("pruned < ? ORDER BY id", DROPPED):
        groups.setdefault((it.agent, it.request) if it.kind == "step" else it.id, []).append(it)
    return list(groups.values())


def _drop(store: Store, ids: list[tuple[int]]) -> None:
    store.db.executemany(f"UPDATE checkpoints SET pruned = {DROPPED} WHERE id = ?", ids)
    store.db.executemany("DELETE FROM changes WHERE checkpoint = ?", ids)


def _oldest_first(groups: list[list[Checkpoint]]) -> Iterator[list[tuple[int]]]:
    """Checkpoint ids in at most eight batches, since each costs a sweep."""
    size = len(groups) // 8 + 1
    for start in range(0, len(groups), size):
        yield [(checkpoint.id,) for group in groups[start : start + size] for checkpoint in group]
