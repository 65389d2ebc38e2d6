"""What every command shares: its flags, the agent that it means, and how a Problem is reported."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec

import click

from me.errors import Problem
from me.options import Options
from me.store.register import AgentFolder, Register
from me.text import visible

if TYPE_CHECKING:
    from me.store.agent import AgentDirectory
    from me.store.home import Home

P = ParamSpec("P")


def _agent_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [agent.name for agent in Register().eldest() if agent.name.startswith(typed)]


def _model_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from me.cortex.endpoint import CLAUDE_MODELS

    return [name for name in CLAUDE_MODELS if name.startswith(typed)]


agent_flag = click.option(
    "--agent", metavar="NAME", shell_complete=_agent_names, help="Use this agent instead of the workspace's own."
)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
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
        help="Limit the cost of a request. The cockpit then asks; others stop. Default: 25.",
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


class Found(NamedTuple):
    home: "Home"
    agent: "AgentDirectory"
    workspace: Path


def agent_here(name: str | None) -> Found:
    """The agent that has worked in this directory or one above it, and that directory."""
    return _opened(*Register().require_nearest(workspace(), name))


def find_agent(name: str | None) -> Found | None:
    """Like `agent_here`, but a name finds its agent from anywhere, and it is no fault if there is none here yet."""
    return _opened(*found) if (found := _meant(name)) else None


def require_agent(name: str | None) -> Found:
    return find_agent(name) or agent_here(name)


def agent_or_new(name: str | None) -> Found:
    """For a command that stores something, which must not end up with another project's agent, such as that of `~`."""
    from me.store.home import Home

    here, found = workspace(), None if name else find_agent(None)
    repository = next((it for it in (here, *here.parents) if it != Path.home() and (it / ".git").exists()), here)
    if not (found and found.workspace.is_relative_to(repository)):
        Home().find_or_create(here, name)
    return require_agent(name)


def agent_folder(name: str | None) -> Path:
    """If no agent has worked here, where the first one would be."""
    if found := _meant(name):
        return found[0].path
    from me.store.home import Home

    return Home().path / "agents" / Home().free_name(workspace())


def _meant(name: str | None) -> tuple[AgentFolder, Path] | None:
    register, here = Register(), workspace()
    if (found := register.nearest(here, name)) or name is None:
        return found
    if not (agent := register.locate(here, name)):
        raise Problem(f"There is no agent named {name}. `me agents` lists them.")
    return agent, Path(str(agent.papers().get("workspace", here)))


def _opened(agent: AgentFolder, folder: Path) -> Found:
    from me.store.agent import AgentDirectory
    from me.store.home import Home

    return Found(Home(), AgentDirectory(agent.path), folder)


def aside(text: str) -> None:
    click.echo(visible(text), err=True)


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
            aside(f"me: {problem}")
            sys.exit(1)

    return guarded
