"""Reviewing changes as they were made, and reverting single files. All block."""

from collections.abc import Collection
from dataclasses import replace

from me.boundary import undoing
from me.boundary.checkpoints import Checkpoints, FileDiff, Outcome, Plan
from me.store.agent import AgentDirectory

SHARED = "another conversation changed it too"


def as_made(checkpoints: Checkpoints, plan: Plan) -> list[FileDiff]:
    """An undo's files, each from how it was to how it is."""
    rows = tuple(replace(it, current=it.target, target=it.current) for it in plan.rows if it.kind != "folder")
    return checkpoints.diff_plan(replace(plan, rows=rows))


def without(checkpoints: Checkpoints, agent: AgentDirectory, plan: Plan, steps: set[int]) -> Plan:
    """Leaves out the files that only these steps changed, and marks those that they changed too."""
    history = [it for it in checkpoints.history(agent.id) if it.step >= plan.step]
    theirs = {path for it in history if it.step in steps for path in it.paths}
    ours = {path for it in history if it.step not in steps for path in it.paths}
    rows = (
        replace(it, uncertain=it.uncertain or SHARED) if it.path in theirs else it
        for it in plan.rows
        if it.path in ours or it.kind == "folder"
    )
    return replace(plan, rows=tuple(rows))


def revert(checkpoints: Checkpoints, agent: AgentDirectory, plan: Plan, files: Collection[str]) -> Outcome:
    """With the folders that they need or leave empty. No step counts as undone, so undo still reaches the rest."""
    staying = [it.path for it in plan.rows if it.kind != "folder" and it.path not in files]

    def goes_along(folder: str, action: str) -> bool:
        holds = [any(path.startswith(f"{folder}/") for path in paths) for paths in (files, staying)]
        return holds[0] and (action == "recreate" or not holds[1])

    rows = tuple(it for it in plan.rows if it.path in files or (it.kind == "folder" and goes_along(it.path, it.action)))
    return undoing.carry_out(checkpoints, agent, replace(plan, rows=rows, changes=()), [it.path for it in rows])
