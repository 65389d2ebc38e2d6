"""`me workflows`"""

import json
import sys

import click

from me.app.flags import agent_flag, agent_folder, json_flag, reports_problems
from me.store.files import home_folder
from me.text import visible


@click.command()
@click.argument("name", required=False)
@json_flag
@agent_flag
@reports_problems
def workflows(name: str | None, as_json: bool, agent: str | None) -> None:
    """List the workflows, or show one. Faults in workflow, role and domain files are reported."""
    from me.scaffold.handbook import Handbook
    from me.scaffold.workflows.checks import spell

    handbook = Handbook(home_folder(), agent_folder(agent))
    handbook.refresh()
    found = handbook.with_nested(name.lower()) if name else handbook.workflows.valid
    paths = {it: str(handbook.workflows.entries[it].path) for it in found}
    if as_json:
        click.echo(json.dumps([{"name": it, "path": paths[it], **found[it].model_dump()} for it in found]))
    for title, workflow in () if as_json else found.items():
        click.echo(visible(f"{title:{max(map(len, found))}}  {workflow.about}"))
        for label, task in workflow.tasks.items() if name else ():
            what = f"{task.do}\n    passes when {spell(task.check)}" if task.check else f"the workflow {task.workflow}"
            edges = (
                f"success → {task.success}; failure → {task.failure}; past {task.retries} retries → {task.exhausted}"
            )
            click.echo(visible(f"  {label}{' (optional)' * task.optional}: {what}\n    {edges}"))
        if name:
            click.echo(visible(f"  from {paths[title]}"))
    if not name and (faults := handbook.faults()):
        click.echo(visible("\n".join(f"me: {fault}" for fault in faults)), err=True)
        sys.exit(1)
