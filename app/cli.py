"""The `me` and `me-tui` entry points."""

import io
import sys
from typing import Any

import click

from me.app.commands.agents import agents
from me.app.commands.body import body
from me.app.commands.gate import gate
from me.app.commands.held import held
from me.app.commands.library import library
from me.app.commands.memory import memory
from me.app.commands.permissions import permissions
from me.app.commands.run import run
from me.app.commands.undo import diff, redo, undo
from me.app.flags import launch_flags, launch_options, reports_problems

HELP = {"help_option_names": ["-h", "--help"]}


@click.group(
    commands=[run, agents, body, gate, held, permissions, undo, redo, diff, memory, library], context_settings=HELP
)
@click.version_option(package_name="me-tui")
def me() -> None:
    """The agent you can leave alone with a terminal. `me-tui` opens its cockpit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack a character that an answer has


@click.command(context_settings=HELP)
@click.argument("prompt", nargs=-1)
@click.option("--demo", is_flag=True, help="Take a tour in a throwaway project. Needs no key and no network.")
@launch_flags
@click.version_option(package_name="me-tui")
@reports_problems
def cockpit(prompt: tuple[str, ...], demo: bool, **flags: Any) -> None:
    """Open the cockpit in the current directory, and start on PROMPT if one is given."""
    from me.app.start import open_cockpit, open_demo

    if demo:
        open_demo()
    else:
        open_cockpit(launch_options(flags), " ".join(prompt))
