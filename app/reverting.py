"""Reviewing changes as they were made, and reverting single files. Both block."""

from collections.abc import Collection
from dataclasses import replace

from me.boundary import undoing
from me.boundary.checkpoints import Checkpoints, FileDiff, Outcome, Plan
from me.store.agent import AgentDirectory


def as_made(checkpoints: Checkpoints, plan: Plan) -> list[FileDiff]:
    """An undo's files, each from how it was to how it is."""
    rows = tuple(replace(it, current=it.target, target=it.current) for it in plan.rows if it.kind != "folder")
    return checkpoints.diff_plan(replace(plan, rows=rows))


def revert(checkpoints: Checkpoints, agent: AgentDirectory, plan: Plan, files: Collection[str]) -> Outcome:
    """With the folders that they need or leave empty. No step counts as undone, so undo still reaches the rest."""
    staying = [it.path for it in plan.rows if it.kind != "folder" and it.path not in files]

    def goes_along(folder: str, action: str) -> bool:
        holds = [any(path.startswith(f"{folder}/") for path in paths) for paths in (files, staying)]
        return holds[0] and (action == "recreate" or not holds[1])

    rows = tuple(it for it in plan.rows if it.path in files or (it.kind == "folder" and goes_along(it.path, it.action)))
    return undoing.carry_out(checkpoints, agent, replace(plan, rows=rows, changes=()), [it.path for it in rows])
