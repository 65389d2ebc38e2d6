"""The `me` and `me-tui` entry points."""

import click

from me.app.commands.gate import gate


@click.group()
def me() -> None:
    """The agent you can leave alone with a terminal."""


me.add_command(gate)
