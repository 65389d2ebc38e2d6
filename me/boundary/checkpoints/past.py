"""The workspace as it was after a step. Nothing here writes to the workspace."""

import os

from me.boundary.checkpoints.coverage import WHY
from me.boundary.checkpoints.diffs import diff_all, kind_of
from me.boundary.checkpoints.entries import Entry, split
from me.boundary.checkpoints.journal import DROPPED, Journal, NetChange
from me.boundary.checkpoints.recorder import Recorder
from me.boundary.checkpoints.reports import FileDiff, Gap, Row
from me.boundary.checkpoints.restore import restore
from me.errors import Problem

OWN_STEPS = "agent = ? AND kind = 'step'"


def diff_steps(recorder: Recorder, agent: str, first: int, last: int) -> list[FileDiff]:
    steps = recorder.journal.find(f"{OWN_STEPS} AND step BETWEEN ? AND ?", agent, first, last)
    if dropped := [it.step for it in steps if it.pruned == DROPPED]:
        raise Problem(f"The changes of step {max(dropped)} were pruned to keep the store small. Choose a later step.")
    return diff_net(recorder, recorder.journal.net(steps))


def diff_net(recorder: Recorder, changes: dict[bytes, NetChange]) -> list[FileDiff]:
    pairs = [(os.fsdecode(path), it.old, it.new) for path, it in changes.items() if it.old != it.new]
    return diff_all(recorder.store, pairs)


def copy_as_of(recorder: Recorder, agent: str, step: int, mark: int, root: bytes) -> list[Gap]:
    recorder.sync()
    if recorder.tracker.too_large:
        raise Problem(f"No copy can be made: {recorder.tracker.too_large}.")
    mark = max(mark, _mark_after(recorder.journal, agent, step))
    if recorder.journal.find("pruned AND mark > ? LIMIT 1", mark):
        raise Problem(f"The files of step {step} were pruned to keep the store small. Choose a later step.")
    then = {path: record.entry for path, record in recorder.index.below(b"")} | recorder.journal.as_of(mark)
    rows, gaps, folders = [], [], {b""}
    for path, entry in sorted(then.items()):
        name = os.fsdecode(path)
        if not entry.mode or entry.gap == "cache" or split(path)[0] not in folders:
            continue
        if entry.gap or (entry.digest and not recorder.store.has(entry.digest)):
            gaps.append(Gap(name, WHY.get(entry.gap, "its copy was pruned")))
            continue
        if entry.is_folder:
            folders.add(path)
        rows.append(Row(name, "recreate", kind_of(entry), 0, 0, None, None, Entry(), entry))
    return gaps + [Gap(*failure) for failure in restore(recorder.store, root, rows).items()]


def _mark_after(journal: Journal, agent: str, step: int) -> int:
    """The last change that is known to have come before the step ended."""
    before = journal.find(f"{OWN_STEPS} AND step <= ? ORDER BY step DESC LIMIT 1", agent, step)
    after = journal.find(f"{OWN_STEPS} AND step > ? ORDER BY step LIMIT 1", agent, step)
    if before and (
        before[0].step == step or not after or after[0].request > step or before[0].request >= after[0].request
    ):
        return before[0].mark
    if after and after[0].request <= step:  # Its request had yet to write, so the operator's edits came before.
        return (journal.first_change(after[0].id) or after[0].mark + 1) - 1
    return 0
