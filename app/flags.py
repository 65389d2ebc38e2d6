"""What every command shares: the launch flags, and how a Problem is reported."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

import click

from me.errors import Problem
from me.options import Options
from me.text import visible

if TYPE_CHECKING:
    from me.store.agent import AgentDirectory
    from me.store.home import Home

P = ParamSpec("P")


def _agent_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from me.store.home import Home

    return [agent.name for agent in Home().agents() if agent.name.startswith(typed)]


def _model_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from me.cortex.endpoint import CLAUDE_MODELS

    return [name for name in CLAUDE_MODELS if name.startswith(typed)]


agent_flag = click.option(
    "--agent", metavar="NAME", shell_complete=_agent_names, help="Use this agent instead of the workspace's own."
)
LAUNCH_FLAGS = (
    agent_flag,
    click.option("--continue", "resume", is_flag=True, help="Take up the agent's last conversation."),
    click.option("--model", metavar="NAME", shell_complete=_model_names, help="The model to use."),
    click.option(
        "--mode",
        type=click.Choice(["plan", "default", "unrestricted"], case_sensitive=False),
        help="What may run unasked.",
    ),
    click.option("--max-steps", type=click.IntRange(min=1), metavar="N", help="Stop a request after N steps."),
    click.option(
        "--max-cost",
        type=click.FloatRange(min=0, min_open=True),
        metavar="USD",
        help="Pause a request that has cost this much, and ask. Default: 25.",
    ),
)


def launch_flags(command: Callable[P, None]) -> Callable[P, None]:
    for flag in reversed(LAUNCH_FLAGS):
        command = flag(command)
    return command


def workspace() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise Problem("The current directory no longer exists. Change to your project first.") from None


def agent_here(name: str | None) -> "tuple[Home, AgentDirectory, Path]":
    """The agent that has worked in this directory or one above it, and that directory."""
    from me.store.home import Home

    home, here = Home(), workspace()
    for folder in (here, *here.parents):
        born_here = [it for it in home.agents() if it.identity.value.workspace == str(folder)]
        if born_here or home.workspace_folder(folder).exists():
            agent = home.find(folder, name) or (born_here[0] if len(born_here) == 1 and not name else None)
            if agent:
                return home, agent, folder
    raise Problem(
        f"No agent{f' named {name}' if name else ''} has worked in {here}. `me agents` lists them; --agent picks one."
    )


def launch_options(flags: dict[str, Any]) -> Options:
    return Options(workspace(), **flags)


def reports_problems(command: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(command)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> None:
        try:
            command(*arguments, **keywords)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has left
        except (Problem, OSError) as problem:
            click.echo(f"me: {visible(str(problem))}", err=True)
            sys.exit(1)

    return guarded
