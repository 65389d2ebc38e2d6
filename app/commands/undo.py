"""`me undo`, `me redo` and `me diff`"""

import json
import sys
from contextlib import closing
from typing import Literal

import click

from me.app.flags import agent_flag, agent_here, json_flag, reports_problems
from me.text import visible

step_argument = click.argument("step", type=click.IntRange(min=1), required=False)
yes_flag = click.option("--yes", "-y", is_flag=True, help="Do not ask. A file in conflict stays as it is.")
skip_flag = click.option("--skip", multiple=True, metavar="PATH", help="Leave this path, as the preview spells it.")


@click.command()
@step_argument
@yes_flag
@skip_flag
@agent_flag
@reports_problems
def undo(step: int | None, yes: bool, skip: tuple[str, ...], agent: str | None) -> None:
    """Restore the workspace as it was before STEP, or before the last request."""
    _restore("undo", step, yes, skip, agent)


@click.command()
@yes_flag
@skip_flag
@agent_flag
@reports_problems
def redo(yes: bool, skip: tuple[str, ...], agent: str | None) -> None:
    """Take the last undo back."""
    _restore("redo", None, yes, skip, agent)


@click.command()
@step_argument
@json_flag
@agent_flag
@reports_problems
def diff(step: int | None, as_json: bool, agent: str | None) -> None:
    """Show what STEP, or the last request, changed in the workspace."""
    from me.boundary.checkpoints import open_checkpoints
    from me.boundary.undoing import spell_diff

    home, directory, workspace = agent_here(agent)
    with closing(open_checkpoints(home, workspace, watch=False)) as checkpoints:
        diffs = checkpoints.diff(directory.id, step)
        if step and not diffs:
            from me.history.past import Past

            Past(directory, workspace, checkpoints).require(step)
    if as_json:
        click.echo(json.dumps([vars(it) for it in diffs]))
    else:
        click.echo(visible("\n".join(map(spell_diff, diffs))) or "Nothing changed.")


def _restore(
    kind: Literal["undo", "redo"], step: int | None, yes: bool, skip: tuple[str, ...], name: str | None
) -> None:
    from me.boundary import undoing
    from me.boundary.checkpoints import open_checkpoints

    home, agent, workspace = agent_here(name)
    with closing(open_checkpoints(home, workspace, watch=False)) as checkpoints:
        plan = undoing.plan_for(checkpoints, agent, kind, step)
        click.echo(visible("\n".join([*undoing.preamble(plan), *(f"  {undoing.spell_row(row)}" for row in plan.rows)])))
        if strangers := set(skip) - {row.path for row in plan.rows}:
            raise click.UsageError(visible(f"--skip names what is not in the list: {', '.join(sorted(strangers))}"))
        if not yes:
            click.confirm("Go ahead?", abort=True)
        chosen = [
            row.path
            for row in plan.rows
            if row.path not in skip
            and (not row.conflict or (not yes and click.confirm(visible(f"Overwrite your change to {row.path}?"))))
        ]
        outcome = undoing.carry_out(checkpoints, agent, plan, chosen)
    click.echo(visible(undoing.spell_outcome(outcome)) + (" `me redo` takes this back." if kind == "undo" else ""))
    if outcome.failed:
        sys.exit(1)
