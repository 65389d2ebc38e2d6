"""`me skills`"""

import click

from me.app.console.rows import print_rows
from me.app.flags import agent_flag, agent_folder, aside, json_flag, reports_problems, workspace
from me.store.files import home_folder


@click.command()
@json_flag
@agent_flag
@reports_problems
def skills(as_json: bool, agent: str | None) -> None:
    """List the skills that the agent has here: its own, the project's, yours and those shipped."""
    from me.society.skills.shelf import Shelf

    found, faults = Shelf(home_folder(), [agent_folder(agent)], workspace()).scan()
    for fault in faults:
        aside(fault)
    rows = [
        {"name": it.name, "source": it.source, "description": it.description, "path": str(it.path)}
        for it in found.values()
    ]
    print_rows(rows, ("name", "source", "description"), as_json=as_json)
