"""Undo and redo as the command line and the cockpit both put them to the operator."""

from collections.abc import Collection
from typing import Literal

from me.boundary.checkpoints import Checkpoints, FileDiff, Outcome, Plan, Row
from me.boundary.losses import some_of, spell_gaps
from me.errors import Problem
from me.store.agent import AgentDirectory
from me.text import counted

VERBS = {"restore": "restore", "delete": "delete", "recreate": "bring back", "mode": "reset mode"}


def plan_for(checkpoints: Checkpoints, agent: AgentDirectory, kind: Literal["undo", "redo"], step: int | None) -> Plan:
    plan = checkpoints.plan_undo(agent.id, step) if kind == "undo" else checkpoints.plan_redo(agent.id)
    if plan is None:
        raise Problem(f"There is nothing to {kind}{f' from step {step} on' if step else ''}.")
    return plan


def preamble(plan: Plan) -> list[str]:
    what = "Go back to before" if plan.kind == "undo" else "Take back the undo of"
    lines = [
        f"{what} step {plan.step}. A file that you saved during a step looks like the agent's work: check the list."
    ]
    if plan.head_moved:
        lines.append(
            f"Git's HEAD has moved from {plan.head_then or 'nothing'} to {plan.head_now or 'nothing'}. It stays there."
        )
    if plan.unrestorable:
        lines.append(f"Cannot be restored: {spell_gaps(plan.unrestorable)}.")
    return lines


def spell_row(row: Row) -> str:
    size = f"  +{row.added} −{row.removed}" if row.added or row.removed else ""
    doubt = f"  CONFLICT: {row.conflict}" if row.conflict else f"  uncertain: {row.uncertain}" if row.uncertain else ""
    return f"{VERBS[row.action]:10}  {row.path}{'/' * (row.kind == 'folder')}{size}{doubt}"


def spell_diff(diff: FileDiff) -> str:
    heading = f"{diff.change} {diff.path}{'/' * (diff.kind == 'folder')}" + (f" ({diff.note})" if diff.note else "")
    return f"{heading}\n{diff.text}".rstrip("\n")


def carry_out(checkpoints: Checkpoints, agent: AgentDirectory, plan: Plan, chosen: Collection[str]) -> Outcome:
    """Restore the chosen paths, conflicts among them, and leave word for the agent."""
    outcome = checkpoints.apply(plan, overwrite=chosen, skip={row.path for row in plan.rows} - set(chosen))
    if outcome.restored:
        what = "undid your changes" if plan.kind == "undo" else "brought your changes back"
        paths = some_of(outcome.restored).encode(errors="replace").decode()
        agent.inbox.update(lambda it: it.news.append(f"The operator {what}, from step {plan.step} on, in: {paths}"))
    return outcome


def spell_outcome(outcome: Outcome) -> str:
    parts = [
        f"Restored {counted(len(outcome.restored), 'path')}.",
        f"Left as they are: {some_of(outcome.kept)}." if outcome.kept else "",
        f"Failed: {spell_gaps(outcome.failed)}." if outcome.failed else "",
    ]
    return " ".join(filter(None, parts))
