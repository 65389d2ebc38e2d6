"""`me agents`"""

import json

import click

from me.app.flags import reports_problems
from me.text import visible


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one array.")
@reports_problems
def agents(as_json: bool) -> None:
    """List the agents and their children, with their workspaces and who is running them."""
    from me.store.home import Home

    rows = [
        {
            "name": path,
            "id": agent.identity.value.agent_id,
            "parent_id": agent.identity.value.parent_id,
            "generation": agent.identity.value.generation,
            "steps": agent.steps.last(),
            "pid": agent.owner(),
            "workspace": agent.identity.value.workspace,
            "path": str(agent.path),
            "problem": agent.identity.problem,
        }
        for path, agent in Home().lineages()
    ]
    if as_json:
        click.echo(json.dumps(rows))
    elif not rows:
        click.echo("No agents yet. Run me-tui in a project, and it gets its own.")
    else:
        names = [_in_tree(str(row["name"])) for row in rows]
        width = max(map(len, ["NAME", *names]))
        click.echo(f"{'NAME':{width}}  {'STEPS':>6}  {'STATE':12}  WORKSPACE")
        for name, row in zip(names, rows, strict=True):
            state = f"pid {row['pid']}" if row["pid"] else "idle"
            click.echo(visible(f"{name:{width}}  {row['steps']:>6}  {state:12}  {row['problem'] or row['workspace']}"))


def _in_tree(path: str) -> str:
    *elders, name = path.split("/")
    return f"{'  ' * (len(elders) - 1)}└ {name}" if elders else name
