"""Work out what taking back a set of changes would do to the workspace as it is now."""

import os
import stat

from me.boundary.checkpoints.coverage import WHY
from me.boundary.checkpoints.diffs import diff_file
from me.boundary.checkpoints.entries import Entry, join, split
from me.boundary.checkpoints.index import Index
from me.boundary.checkpoints.journal import NetChange
from me.boundary.checkpoints.reports import Action, Gap, Row
from me.boundary.checkpoints.store import Store


def plan_rows(store: Store, index: Index, changes: dict[bytes, NetChange]) -> tuple[list[Row], list[Gap]]:
    """The paths that can be put back, and those that cannot."""
    rows: dict[bytes, Row] = {}
    gaps = []
    for path in sorted(changes, reverse=True):  # A folder's fate depends on that of its contents.
        change, current, name = changes[path], index.get(path).entry, os.fsdecode(path)
        target = change.old
        if current == target or (change.new == target and not change.interrupted):
            continue
        if obstacle := _obstacle(index, path, current, target, rows):
            gaps.append(Gap(name, obstacle))
            continue
        diff = diff_file(store, name, current, target, room=0)
        rows[path] = Row(
            path=name,
            action=_action(current, target),
            kind=diff.kind,
            added=diff.added,
            removed=diff.removed,
            conflict=_conflict(index, path, current, changes),
            uncertain=change.doubt,
            current=current,
            target=target,
        )
    return list(rows.values())[::-1], gaps[::-1]


def _action(current: Entry, target: Entry) -> Action:
    if not target.mode:
        return "delete"
    if not current.mode:
        return "recreate"
    return "mode" if current.same_content(target) else "restore"


def _obstacle(index: Index, path: bytes, current: Entry, target: Entry, rows: dict[bytes, Row]) -> str | None:
    if target.gap and not (stat.S_ISREG(target.mode) and current.same_content(target)):
        return f"it was {WHY[target.gap]}"
    if current.gap and (stat.S_ISDIR(current.mode) or current.gap in ("history", "own")):
        return f"it stays: it is {WHY[current.gap]}"
    if current.is_folder and not target.is_folder:
        for name, inner in index.children(path).items():
            row = rows.get(join(path, name))
            if inner.gap != "cache" and (row is None or row.target.mode):
                return f"it stays: it holds {os.fsdecode(name)}"
    return None


def _conflict(index: Index, path: bytes, current: Entry, changes: dict[bytes, NetChange]) -> str | None:
    change, folder = changes[path], split(path)[0]
    if current != change.new:
        return "changed again afterwards" if current.mode else "deleted afterwards"
    if change.interrupted:
        return "also changed between the steps"
    if current.gap and not current.same_content(change.old):
        return f"it is {WHY[current.gap]}, and redo could not bring it back"
    if folder and not index.get(folder).entry.is_folder and not (folder in changes and changes[folder].old.is_folder):
        return "its folder was removed or replaced afterwards"
    return None
