"""`me mcp`"""

import os
import shutil
import sys
from typing import TYPE_CHECKING

import click

from me.app.console.rows import print_rows
from me.app.flags import agent_flag, json_flag, reports_problems, workspace
from me.errors import Problem
from me.text import counted, visible

if TYPE_CHECKING:
    from me.society.mcp.servers import Servers


@click.group()
def mcp() -> None:
    """Give the agent the tools of MCP servers."""


class Add(click.Command):
    """Our options may come before or after the name or a URL. All that follows a command is that command's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {name for it in self.params if isinstance(it, click.Option) for name in it.opts}
        operands = [n for n, word in enumerate(args) if word[:1] != "-" and (n == 0 or args[n - 1] not in valued)]
        if len(operands) > 1 and "--" not in args[: operands[1]] and not _is_url(args[operands[1]]):
            args = [*args[: operands[1]], "--", *args[operands[1] :]]
        return super().parse_args(ctx, args)


@mcp.command(cls=Add)
@click.argument("name")
@click.argument("target", nargs=-1, required=True, metavar="COMMAND [ARGUMENT]... | URL")
@click.option("--env", "-e", multiple=True, metavar="NAME=VALUE", help="For a command. NAME alone passes yours on.")
@click.option("--header", "-H", multiple=True, metavar="'NAME: VALUE'", help="For a URL.")
@click.option(
    "--timeout", type=click.FloatRange(0, 3600, min_open=True), metavar="SECONDS", help="For a call. Default: 120."
)
@click.option("--transport", type=click.Choice(["stdio", "http", "sse"]), help="Needed only for the older sse.")
@reports_problems
def add(
    name: str,
    target: tuple[str, ...],
    env: tuple[str, ...],
    header: tuple[str, ...],
    timeout: float | None,
    transport: str | None,
) -> None:
    """Add a server for all your agents, and start it once to learn its tools.

    It runs as you, outside the sandbox. In any value, ${NAME} is your variable when the server starts, and
    ${WORKSPACE} is the agent's workspace.
    """
    from me.app.console.extension_access import open_servers
    from me.society.mcp.registry import Entry, Spec

    if any(":" not in it for it in header) or (_is_url(target[0]) and target[1:]):
        raise Problem("Nothing follows a URL but options, such as --header 'Authorization: Bearer ${TOKEN}'.")
    spec = Spec(
        env={key: value if has else f"${{{key}}}" for key, has, value in (it.partition("=") for it in env)},
        headers={key.strip(): value.strip() for key, _, value in (it.partition(":") for it in header)},
        type=transport or "",
    )
    spec.timeout_seconds = timeout or spec.timeout_seconds
    if _is_url(target[0]):
        spec.url = target[0]
    else:
        program = shutil.which(target[0]) or ""
        is_here = (
            os.path.abspath(program).startswith(os.path.join(workspace(), "")) and workspace() != workspace().home()
        )
        spec.command = os.path.abspath(program) if program and is_here else _in_full(target[0])
        spec.args = [_in_full(word) for word in target[1:]]
    entry = Entry(name, spec, "user", workspace())
    entry.check()

    servers = open_servers(None)
    known = servers.registries.entries().get(name)
    if known and known.source == "user" and known.id != entry.id:
        raise Problem(f"You have another server named {name}. `me mcp remove {name}` makes way for this one.")
    servers.registries.add(entry)
    click.echo(f"Added {name}.")
    _start_once(servers, name)
    if (offers := servers.usable[name].offers) is not None:
        click.echo(f"It has {counted(len(offers), 'tool')}.")
    if problem := servers.usable[name].problem:
        click.echo(visible(f"{problem}\n`me mcp list --check` tries it again."), err=True)


@mcp.command("list")
@click.option(
    "--check", is_flag=True, help="Start each approved one, and list its tools afresh. Status 1 if one fails."
)
@json_flag
@agent_flag
@reports_problems
def list_(check: bool, as_json: bool, agent: str | None) -> None:
    """List your servers, the agent's and those of the project's .mcp.json."""
    from me.app.console.extension_access import known_servers, open_servers

    if check:
        _start_once(servers := open_servers(agent))
        rows = servers.rows()
    else:
        rows = [row for row, _ in known_servers(agent)]
    if rows or as_json:
        counts = [{**row, "tools": "?" if row["tools"] is None else len(row["tools"])} for row in rows]
        print_rows(rows if as_json else counts, ("name", "source", "state", "tools", "target"), as_json=as_json)
    else:
        click.echo("No servers yet. `me mcp add NAME COMMAND...` or `me mcp add NAME URL` adds one.")
    if problems := [row["problem"] for row in rows if row["problem"]]:
        click.echo(visible("\n".join(problems)), err=True)
        sys.exit(1)


@mcp.command()
@click.argument("name")
@agent_flag
@reports_problems
def remove(name: str, agent: str | None) -> None:
    """Remove a server of yours or the agent's. A running agent stops it at its next step."""
    from me.app.console.extension_access import open_registries

    registries = open_registries(agent)
    if (entry := registries.named(name)).source == "workspace":
        raise Problem(
            f"{name} is the project's. Take it out of .mcp.json, or withdraw its approval in `me permissions`."
        )
    registries.remove(entry)
    click.echo(visible(f"Removed {name}."))


@mcp.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@agent_flag
@reports_problems
def approve(name: str, yes: bool, agent: str | None) -> None:
    """Let a server of the project's or the agent's start in this workspace, for as long as its command is the same."""
    from me.app.console.extension_access import open_servers

    servers = open_servers(agent)
    if not servers.approved(entry := servers.registries.named(name)):
        start = servers.start_effect(entry)
        click.echo(visible(f"{start.reason}\n{servers.launcher.masker.mask(start.content)}"))
        if yes or click.confirm(start.question, abort=True):
            servers.approve_for_good(entry)
    click.echo(visible(f"{name} is approved."))


def _start_once(servers: "Servers", only: str = "") -> None:
    import asyncio

    async def start() -> None:
        await servers.reconcile()
        starts = [server.connected() for name, server in servers.usable.items() if only in ("", name)]
        try:
            await asyncio.gather(*starts, return_exceptions=True)
        finally:
            await servers.close()

    asyncio.run(start())


def _is_url(word: str) -> bool:
    return word.startswith(("http://", "https://"))


def _in_full(word: str) -> str:
    """The server will not run in this directory."""
    return os.path.abspath(word) if {".", "/"} & set(word) and os.path.exists(word) else word
