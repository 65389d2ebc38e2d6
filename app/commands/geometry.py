"""`me geometry`"""

import json
import shutil

import click

from me.app.flags import agent_flag, aside, reports_problems, require_agent

NARROWEST, WIDEST = 40, 110


@click.command()
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Only the latest N steps.")
@click.option("--layers", is_flag=True, help="Read the local model's hidden states instead.")
@click.option("--json", "as_json", is_flag=True, help="Print one object, with every turn's figures.")
@agent_flag
@reports_problems
def geometry(last: int | None, layers: bool, as_json: bool, agent: str | None) -> None:
    """Plot an agent's turns: registers, entropy, drift from the goal, recurrence, phases and who leads."""
    import asyncio

    from me.toolkits.geometry import picture
    from me.toolkits.geometry.client import Analysis, analyse

    found = require_agent(agent)

    async def measure() -> Analysis:
        asyncio.get_running_loop().call_later(5, aside, picture.WAITING)
        return await analyse("layers" if layers else "trajectory", found.home.path, found.agent.path, last)

    analysis, draw = asyncio.run(measure()), picture.layers if layers else picture.trajectory
    width = min(max(shutil.get_terminal_size().columns - 1, NARROWEST), WIDEST)
    click.echo(json.dumps(analysis) if as_json else draw(analysis, width))
