"""Undo, redo and the views of history. The caller holds the store exclusively."""

import os
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Literal

from me.boundary.checkpoints.entries import Entry
from me.boundary.checkpoints.git_head import git_head
from me.boundary.checkpoints.journal import DROPPED, Checkpoint, NetChange, changed_paths
from me.boundary.checkpoints.past import OWN_STEPS, diff_net, diff_steps
from me.boundary.checkpoints.planning import plan_rows
from me.boundary.checkpoints.recorder import Recorder
from me.boundary.checkpoints.reports import FileDiff, Gap, Outcome, Plan, StepChanges
from me.boundary.checkpoints.restore import restore
from me.errors import Problem

IN_FORCE = "undone_by IS NULL"


def plan_undo(recorder: Recorder, agent: str, step: int | None) -> Plan | None:
    recorder.sync()
    if step is None:
        plans = (_plan(recorder, "undo", first, changes) for first, changes in _requests_in_force(recorder, agent))
        return next(filter(None, plans), None)
    steps = recorder.journal.steps(agent, step)
    if any(checkpoint.pruned == DROPPED for checkpoint in steps):
        raise Problem(f"The checkpoint before step {step} was pruned to keep the store small. Choose a later step.")
    # Naming a step offers again the paths that an earlier undo left alone.
    return _plan(recorder, "undo", steps[0], recorder.journal.net(steps, f"{IN_FORCE} OR kept")) if steps else None


def made_since(recorder: Recorder, agent: str, step: int, path: bytes) -> list[str]:
    recorder.sync()
    within = "(path = ? OR (path > ? AND path < ?))"
    bounds = path, path + b"/", path + b"0"  # "0" is the byte after "/"
    condition = f"{OWN_STEPS} AND step >= ? AND id IN (SELECT checkpoint FROM changes WHERE {within})"
    steps = recorder.journal.find(condition, agent, step, *bounds)
    changes = recorder.journal.net(steps, f"{IN_FORCE} AND {within}", *bounds)
    rows, unrestorable = plan_rows(recorder.store, recorder.index, changes)
    is_plain = not unrestorable and all(it.action == "delete" and not (it.conflict or it.uncertain) for it in rows)
    return [it.path for it in rows] if is_plain and rows and rows[0].path == os.fsdecode(path) else []


def plan_redo(recorder: Recorder, agent: str) -> Plan | None:
    recorder.sync()
    undos = recorder.journal.find("agent = ? AND kind = 'undo' ORDER BY id DESC", agent)
    plans = (_plan(recorder, "redo", undo, recorder.journal.net([undo], IN_FORCE)) for undo in undos)
    return next(filter(None, plans), None)


def apply(recorder: Recorder, plan: Plan, overwrite: Collection[str], skip: Collection[str]) -> Outcome:
    journal, store = recorder.journal, recorder.store
    rows = {
        os.fsencode(row.path): row
        for row in plan.rows
        if row.path not in skip and (not row.conflict or row.path in overwrite)
    }
    recorder.sync(suspects=rows)
    for path, row in rows.items():
        if recorder.index.get(path).entry != row.current or _is_pruned(recorder, row.target):
            raise Problem(f"{row.path!r} changed since the preview, so nothing was restored. Preview again.")

    # The record comes first, so that whatever part is written before a crash can be taken back.
    checkpoint = journal.add(plan.kind, plan.agent, plan.step, plan.step, git_head(recorder.scope.root))
    for path, row in rows.items():
        journal.record([checkpoint], path, row.current, row.target)
    store.db.commit()
    failures = restore(store, recorder.scope.root, list(rows.values()))

    restored = {path: row.target for path, row in rows.items() if row.path not in failures}
    journal.forget(checkpoint, rows.keys() - restored.keys())
    journal.mark_undone(plan.changes, checkpoint, kept={os.fsencode(row.path) for row in plan.rows} - restored.keys())
    if plan.kind == "redo":
        journal.revive(plan.checkpoint)
    recorder.sync(suspects=rows, booked=restored)
    return Outcome(
        restored=tuple(map(os.fsdecode, restored)),
        kept=tuple(row.path for row in plan.rows if os.fsencode(row.path) not in rows),
        failed=tuple(Gap(*failure) for failure in sorted(failures.items())),
    )


def diff(recorder: Recorder, agent: str, step: int | None) -> list[FileDiff]:
    recorder.sync()
    if step is not None:
        return diff_steps(recorder, agent, step, step)
    return diff_net(recorder, next((net for _, net in _requests_in_force(recorder, agent) if changed_paths(net)), {}))


def history(recorder: Recorder, agent: str) -> list[StepChanges]:
    recorder.sync()
    journal = recorder.journal
    steps = journal.find(f"{OWN_STEPS} AND id IN (SELECT checkpoint FROM changes) ORDER BY step", agent)
    return [
        StepChanges(it.step, it.request, tuple(paths)) for it in steps if (paths := changed_paths(journal.net([it])))
    ]


def _requests_in_force(recorder: Recorder, agent: str) -> Iterator[tuple[Checkpoint, dict[bytes, NetChange]]]:
    """Each request's first checkpoint and its changes that are not undone, newest request first."""
    for _, group in groupby(reversed(recorder.journal.steps(agent)), lambda checkpoint: checkpoint.request):
        steps = list(group)
        yield steps[-1], recorder.journal.net(steps, IN_FORCE)


def _plan(
    recorder: Recorder, kind: Literal["undo", "redo"], first: Checkpoint, changes: dict[bytes, NetChange]
) -> Plan | None:
    if not changes:
        return None
    recorder.sync(suspects=changes)
    rows, unrestorable = plan_rows(recorder.store, recorder.index, changes)
    if any(_is_pruned(recorder, row.target) for row in rows):
        raise Problem(
            f"The checkpoint before step {first.step} was pruned to keep the store small. "
            f"Its request can still be undone whole: choose step {first.request}."
        )
    if not rows and not unrestorable:
        return None
    return Plan(
        kind=kind,
        agent=first.agent,
        step=first.step,
        rows=tuple(rows),
        unrestorable=tuple(unrestorable),
        head_then=first.head,
        head_now=git_head(recorder.scope.root),
        checkpoint=first.id,
        changes=tuple(change_id for change in changes.values() for change_id in change.ids),
    )


def _is_pruned(recorder: Recorder, entry: Entry) -> bool:
    return bool(entry.digest) and not entry.gap and not recorder.store.has(entry.digest)
