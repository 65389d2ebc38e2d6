"""`me agents`"""

import json
from typing import TYPE_CHECKING, Any

import click

from me.app.flags import reports_problems
from me.text import visible

if TYPE_CHECKING:
    from me.store.register import AgentFolder


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one array.")
@reports_problems
def agents(as_json: bool) -> None:
    """List the agents and their children, with their workspaces and who is running them."""
    from me.store.register import Register

    rows = [_row(name, agent) for name, agent in Register().lineages()]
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


def _row(name: str, agent: "AgentFolder") -> dict[str, Any]:
    from me.store.agent import AgentDirectory

    document = AgentDirectory(agent.path).identity
    identity = document.value
    return {
        "name": name,
        "id": identity.agent_id,
        "parent_id": identity.parent_id,
        "generation": identity.generation,
        "steps": agent.steps.last(),
        "pid": agent.owner(),
        "workspace": identity.workspace,
        "path": str(agent.path),
        "problem": agent.too_new() or document.problem,
    }


def _in_tree(path: str) -> str:
    *elders, name = path.split("/")
    return f"{'  ' * (len(elders) - 1)}└ {name}" if elders else name
