"""`me agents`"""

import json

import click

from me.app.flags import reports_problems
from me.text import visible


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one array.")
@reports_problems
def agents(as_json: bool) -> None:
    """List the agents, with their workspaces and who is running them."""
    from me.store.home import Home

    rows = [
        {
            "name": agent.name,
            "id": agent.identity.value.agent_id,
            "steps": agent.steps.last(),
            "pid": agent.owner(),
            "workspace": agent.identity.value.workspace,
            "path": str(agent.path),
            "problem": agent.identity.problem,
        }
        for agent in Home().agents()
    ]
    if as_json:
        click.echo(json.dumps(rows))
    elif not rows:
        click.echo("No agents yet. Run me-tui in a project, and it gets its own.")
    else:
        width = max(len("NAME"), *(len(str(row["name"])) for row in rows))
        click.echo(f"{'NAME':{width}}  {'STEPS':>6}  {'STATE':12}  WORKSPACE")
        for row in rows:
            state = f"pid {row['pid']}" if row["pid"] else "idle"
            click.echo(
                visible(f"{row['name']:{width}}  {row['steps']:>6}  {state:12}  {row['problem'] or row['workspace']}")
            )
