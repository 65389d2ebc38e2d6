"""Keep the store under its cap, giving up the least useful copies first."""

from collections.abc import Iterator

from me.boundary.checkpoints.index import Index
from me.boundary.checkpoints.journal import DROPPED, THINNED, Checkpoint, Journal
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
        groups: dict[object, list[Checkpoint]] = {}
        newest_request = None
        for checkpoint in self._journal.find("pruned < ? ORDER BY id", DROPPED):
            is_step = checkpoint.kind == "step"
            group = groups.setdefault((checkpoint.agent, checkpoint.request) if is_step else checkpoint.id, [])
            group.append(checkpoint)
            newest_request = group if is_step else newest_request

        for batch in _oldest_first([group for group in groups.values() if group[0].kind == "step"]):
            db.executemany(f"UPDATE checkpoints SET pruned = {THINNED} WHERE id = ?", batch)
            yield
        ended = [group for group in groups.values() if group is not newest_request and not group[-1].open]
        for batch in _oldest_first(ended):
            db.executemany(f"UPDATE checkpoints SET pruned = {DROPPED} WHERE id = ?", batch)
            db.executemany("DELETE FROM changes WHERE checkpoint = ?", batch)
            yield


def _oldest_first(groups: list[list[Checkpoint]]) -> Iterator[list[tuple[int]]]:
    """Checkpoint ids in at most eight batches, since each costs a sweep."""
    size = len(groups) // 8 + 1
    for start in range(0, len(groups), size):
        yield [(checkpoint.id,) for group in groups[start : start + size] for checkpoint in group]
