"""`me body`"""

import json

import click

from me.app.flags import agent_flag, agent_here, find_agent, json_flag, reports_problems
from me.text import visible


@click.command()
@json_flag
@agent_flag
@reports_problems
def body(as_json: bool, agent: str | None) -> None:
    """Show an agent's place, signals, goals, sensors, mouth, route, character and decisions."""
    from me.body.portrait import portrait, spell

    picture = portrait((find_agent(agent) or agent_here(agent)).agent)
    click.echo(json.dumps(picture) if as_json else visible("\n".join(spell(picture))))
