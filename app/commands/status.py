"""`me status`"""

import json

import click

from me.app.flags import agent_flag, agent_here, find_agent, json_flag, reports_problems
from me.text import visible


@click.command()
@json_flag
@agent_flag
@reports_problems
def status(as_json: bool, agent: str | None) -> None:
    """Show an agent's latest report: status, activity, location, unit, time and environment."""
    from me.scaffold.layers import Layers
    from me.scaffold.salute import UNDER_WAY, salute_file, spell

    directory = (find_agent(agent) or agent_here(agent)).agent
    file, pid, reports = salute_file(directory.path), directory.owner(), Layers(directory.path).on("organization")
    salute = file.checked() if file.path.exists() else None
    state = "not running" if pid is None else "running"
    if salute and salute.status.state in UNDER_WAY and pid != salute.unit.pid:
        state += f"; its process ended while it was {salute.status.state}"
        salute.status.state = "interrupted"
    elif salute and salute.status.state in UNDER_WAY and reports:
        state = salute.status.state
    elif salute:
        state = f"{'idle' if pid is not None and reports else state}; last report: {salute.status.state}"
    if as_json:
        facts = {"agent": directory.name, "running": pid is not None, "pid": pid, "reporting": reports}
        click.echo(json.dumps(facts | (salute.model_dump(mode="json") if salute else {})))
        return
    lines = spell(salute, state) if salute else [f"{directory.name} is {state}, and has made no report yet."]
    lines += ["It makes no new reports: `me layers on organization` turns them on."] * (not reports)
    click.echo(visible("\n".join(lines)))
