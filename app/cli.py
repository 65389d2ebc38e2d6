"""The `me` and `me-tui` entry points."""

import click


@click.group()
def me() -> None:
    """The agent you can leave alone with a terminal."""
