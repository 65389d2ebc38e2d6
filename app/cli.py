"""The `me` and `me-tui` entry points."""

import io
import sys
from typing import Any

import click

from me.app.flags import launch_flags, launch_options, reports_problems
from me.collector import collect_seldom
from me.discovery import modules_in

HELP = {"help_option_names": ["-h", "--help"]}


class Commands(click.Group):
    """Those that the files in `commands/` define. The cockpit's launch loads none of them."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        if not self.commands:
            defined = [it for file in modules_in("me.app.commands") for it in vars(file).values()]
            below = [it for group in defined if isinstance(group, click.Group) for it in group.commands.values()]
            for command in defined:
                if isinstance(command, click.Command) and command not in below:
                    self.add_command(command)
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands[cmd_name] if cmd_name in self.list_commands(ctx) else None


@click.group(cls=Commands, context_settings=HELP)
@click.version_option(package_name="me-tui")
def me() -> None:
    """The agent you can leave alone with a terminal. `me-tui` opens its cockpit."""
    collect_seldom()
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
