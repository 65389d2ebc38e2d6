"""`me body`"""

import json

import click

from me.app.flags import agent_flag, reports_problems, workspace
from me.errors import Problem
from me.text import visible


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one object.")
@agent_flag
@reports_problems
def body(as_json: bool, agent: str | None) -> None:
    """Show an agent's place, signals, goals, sensors, mouth, route, character and decisions."""
    from me.body.portrait import portrait, spell
    from me.store.home import Home

    home, here = Home(), workspace()
    directory = next(filter(None, (home.find(folder, agent) for folder in (here, *here.parents))), None)
    if directory is None:
        raise Problem(f"There is no agent {f'named {agent}' if agent else 'here yet'}. `me agents` lists them.")
    picture = portrait(directory)
    click.echo(json.dumps(picture) if as_json else visible("\n".join(spell(picture))))
