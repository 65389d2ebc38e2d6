"""`me daemon`. It changes `control.json`, which a running cockpit follows."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from me.app.flags import agent_flag, agent_folder, agent_or_new, aside, json_flag, reports_problems, require_agent
from me.errors import Problem
from me.options import Options
from me.store.register import AgentFolder
from me.text import visible

if TYPE_CHECKING:
    from me.kernel.intents.daemons import Verb
    from me.store.daemon_schemas import Runlevel
    from me.unconscious.folder import Level
    from me.unconscious.remote import Remote

RUNLEVELS = click.Choice(["halt", "minimal", "normal", "full"], case_sensitive=False)


@click.group()
def daemon() -> None:
    """List and control the background daemons, with or without a cockpit."""


def _look(name: str | None) -> "Remote":
    """Where no agent has worked, this shows what a new one would have, and creates none."""
    from me.unconscious.remote import Remote

    if not (path := agent_folder(name)).exists():
        from tempfile import TemporaryDirectory

        path = Path(click.get_current_context().with_resource(TemporaryDirectory()))
    return Remote(AgentFolder(path))


def _reach(name: str | None, daemon: str | None = None) -> "Remote":
    """For a change, which needs an agent to keep it. A mistyped daemon leaves no new agent behind."""
    if not agent_folder(name).exists():
        if daemon:
            _look(name).definition(daemon)
        agent_or_new(name)
    return _look(name)


def _options(name: str | None) -> Options:
    found = require_agent(name)
    return Options(found.workspace, agent=found.agent.name)


@daemon.command("list")
@json_flag
@agent_flag
@reports_problems
def list_daemons(as_json: bool, agent: str | None) -> None:
    """Show each daemon's state, relevance, budget and last output."""
    from me.unconscious.listing import spell

    remote = _look(agent)
    for problem in remote.catalogue.problems:
        aside(f"me: {problem}")
    if as_json:
        click.echo(json.dumps(remote.rows()))
        return
    where = f"in process {remote.owner}" if remote.owner else "not running: `me-tui` or `me daemon boot` runs them"
    click.echo(
        visible("\n".join([f"Runlevel {remote.folder.control.value.runlevel}, {where}.", *spell(remote.rows())]))
    )


def _add_verb(verb: "Verb", summary: str) -> None:
    @daemon.command(verb, help=summary)
    @click.argument("name")
    @agent_flag
    @reports_problems
    def order(name: str, agent: str | None) -> None:
        click.echo(visible(_reach(agent, name).order(verb, name)))


_add_verb("start", "Start a daemon, also one above the runlevel.")
_add_verb("stop", "Stop a daemon until it is started, or the runlevel changes.")
_add_verb("restart", "Stop a daemon, forget its failures, and start it.")
_add_verb("enable", "Let a disabled daemon run again.")
_add_verb("disable", "Turn a daemon off so that the agent cannot start it.")


@daemon.command("run")
@click.argument("name")
@agent_flag
@reports_problems
def run_once(name: str, agent: str | None) -> None:
    """Run a pipeline now, and print its stream."""
    remote = _reach(agent, name)
    if remote.owner:
        click.echo(visible(remote.run(name)))
    else:
        from me.app.console.booting import run_alone

        click.echo(visible(run_alone(_options(agent), remote.permitted_to_run(name))))


@daemon.command()
@click.argument("level", type=RUNLEVELS, required=False)
@agent_flag
@reports_problems
def runlevel(level: "Runlevel | None", agent: str | None) -> None:
    """Show or set which daemons run. The agent cannot go above a level that you set."""
    remote = _reach(agent) if level else _look(agent)
    if level:
        remote.set_runlevel(level)
    click.echo(remote.folder.control.checked().runlevel)


@daemon.command()
@click.option("--level", type=RUNLEVELS, help="The runlevel. Default: as it was, or normal after halt.")
@click.option("--notify", metavar="COMMAND", help="Run this when you are needed, with the message on its input.")
@click.option("--wait", is_flag=True, help="If the agent is open elsewhere, take over when that ends.")
@agent_flag
@reports_problems
def boot(level: "Runlevel | None", notify: str | None, wait: bool, agent: str | None) -> None:
    """Run the daemons and the standing orders with no cockpit, until ctrl+c or `me daemon shutdown`.

    It steps aside while a cockpit or `me run` has the agent. Orders run at every runlevel.
    """
    remote = _reach(agent)
    remote.boot(level)
    if remote.owner and not wait:
        click.echo(f"The daemons run in process {remote.owner}, which has this agent open. --wait takes over after it.")
    else:
        from me.app.console.booting import boot as keep_running

        keep_running(_options(agent), notify)


@daemon.command()
@agent_flag
@reports_problems
def shutdown(agent: str | None) -> None:
    """End `me daemon boot`, and its standing orders with it. In a cockpit the daemons end, and the orders go on."""
    from me.store.standby import Standby

    remote = _look(agent)
    if Standby(remote.agent.path).end.ring():
        click.echo("`me daemon boot` is ending. Standing orders now run only while a cockpit is open.")
        with suppress(Problem):  # boot may end before it follows, and a cockpit may have the agent
            remote.shut_down()
    else:
        click.echo(remote.shut_down())


@daemon.command()
@click.option("--daemon", "name", metavar="NAME", help="Only this daemon's entries.")
@click.option(
    "--level",
    type=click.Choice(["debug", "info", "warn", "error", "critical"], case_sensitive=False),
    default="info",
    help="Only entries of this level or above.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", default=50, show_default=True)
@json_flag
@agent_flag
@reports_problems
def journal(name: str | None, level: "Level", limit: int, as_json: bool, agent: str | None) -> None:
    """Show the newest entries of the daemons' log."""
    from me.unconscious.folder import spell_entry

    remote = _look(agent)
    entries = remote.folder.read_journal(name, level, limit)
    if name and not entries:
        remote.definition(name)
    click.echo(json.dumps(entries) if as_json else visible("\n".join(map(spell_entry, entries))) or "No entries.")


@daemon.command()
@click.argument("verdict", type=click.Choice(["up", "down"], case_sensitive=False))
@agent_flag
@reports_problems
def reward(verdict: str, agent: str | None) -> None:
    """Give the last request a thumbs up or down. Daemons share it by their relevance."""
    import asyncio

    from me.store.home import Home
    from me.unconscious.rewards import rate_last_request

    click.echo(visible(asyncio.run(rate_last_request(_look(agent), Home().path, 1 if verdict == "up" else -1))))


@daemon.command()
@click.argument("name")
@agent_flag
@reports_problems
def export(name: str, agent: str | None) -> None:
    """Print a daemon's runs and rewards as JSON Lines, the oldest first."""
    remote = _look(agent)
    for entry in remote.folder.runs(remote.definition(name).name):
        click.echo(json.dumps(entry))
