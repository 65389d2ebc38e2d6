"""The `me` and `me-tui` entry points."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import click

from me.app.flags import launch_flags, launch_options, reports_problems
from me.collector import collect_seldom
from me.discovery import modules_in

COMMANDS = "me.app.commands"
HELP = {"help_option_names": ["-h", "--help"]}


class Commands(click.Group):
    """Those that the files in `commands/` define. One whose file bears its name is found without loading the rest."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        defined = [it for file in modules_in(COMMANDS) for it in vars(file).values()]
        below = [it for group in defined if isinstance(group, click.Group) for it in group.commands.values()]
        for command in defined:
            if isinstance(command, click.Command) and command not in below:
                self.add_command(command)
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name.isalpha() and find_spec(module := f"{COMMANDS}.{cmd_name}"):
            command = vars(import_module(module)).get(cmd_name)
            if isinstance(command, click.Command):
                return command
        if cmd_name not in self.commands:
            self.list_commands(ctx)
        return self.commands.get(cmd_name)


@click.group(cls=Commands, context_settings=HELP)
@click.version_option(package_name="me-tui")
def me() -> None:
    """The agent you can leave alone with a terminal. `me-tui` opens its cockpit."""
    collect_seldom()
    _skip_pydantic_plugins()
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

    _skip_pydantic_plugins()
    if demo:
        open_demo()
    else:
        open_cockpit(launch_options(flags), " ".join(prompt))


def _skip_pydantic_plugins() -> None:
    """The search for them takes 50 ms, and one would see the API key. Pydantic's own switch is an environment
    variable, which the agent's shells would inherit."""
    loader = sys.modules.setdefault("pydantic.plugin._loader", ModuleType("pydantic.plugin._loader"))
    vars(loader)["get_plugins"] = tuple
