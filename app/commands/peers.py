"""`me serve` and `me peers`"""

import json
from typing import IO, Any

import click

from me.app.flags import json_flag, launch_flags, launch_options, reports_problems
from me.errors import Problem
from me.store.register import AGENT_NAME, Register
from me.text import visible

DEFAULT_PORT = 8642


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=DEFAULT_PORT, show_default=True, help="0 picks one.")
@click.option("--url", help="The address that callers use, if a proxy stands between.")
@launch_flags
@reports_problems
def serve(host: str, port: int, url: str | None, **flags: Any) -> None:
    """Take tasks for this workspace's agent from other agents, over A2A."""
    from me.society.peers.listing import checked_url

    options = launch_options(flags)
    if options.resume:
        raise click.UsageError("Leave out --continue: a caller does not get your conversation.")
    if not host or (host in ("0.0.0.0", "::") and not url):
        raise click.UsageError("Give an address that callers can use, as --host or as --url.")
    try:
        url = url and checked_url(url)
    except ValueError as error:
        raise click.UsageError(f"--url: {error}.") from None
    from me.app.console.serving import serve_agent

    serve_agent(options, host, port, url)


@click.group()
def peers() -> None:
    """The A2A agents that yours may call."""


@peers.command()
@click.argument("name")
@click.argument("url")
@click.option("--token-file", type=click.File(encoding="utf-8-sig", errors="replace"), help="Its token; - is stdin.")
@click.option("--description", default="", help="Tells your agent what to ask it.")
@click.option("--unasked", is_flag=True, help="Send messages to it without asking you.")
@reports_problems
def add(name: str, url: str, token_file: IO[str] | None, description: str, unasked: bool) -> None:
    """List a peer, or replace the one of that name."""
    from pydantic import ValidationError

    from me.society.peers.listing import Peers, peers_file

    if not AGENT_NAME.fullmatch(name):
        raise Problem(f"{name!r} cannot name a peer. Use up to 64 letters, digits, dots and dashes.")
    token = token_file.read(10_000).strip() if token_file else ""
    if token_file and not token:
        raise Problem(f"Not added: {token_file.name} holds no token.")
    peer = {"url": url, "token": token, "description": description, "unasked": unasked}

    def put(listed: Peers) -> None:
        listed.peers = Peers.model_validate({"peers": {**listed.peers, name: peer}}).peers

    try:
        peers_file(Register()).update(put)
    except ValidationError as error:
        raise Problem(f"Not added: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    click.echo(f"Added {name}. " + ("Messages to it go unasked." if unasked else "You are asked before each message."))


@peers.command("list")
@json_flag
@reports_problems
def list_peers(as_json: bool) -> None:
    """List the peers, without their tokens."""
    from me.society.peers.listing import peers_file

    listed = peers_file(Register()).checked().peers
    if as_json:
        shown = {"url", "description", "unasked"}
        rows = [{"name": name, **it.model_dump(include=shown), "token": bool(it.token)} for name, it in listed.items()]
        click.echo(json.dumps(rows))
        return
    for name, it in listed.items():
        notes = ["with a token" * bool(it.token), "unasked" * it.unasked, it.description]
        click.echo(visible("  ".join(filter(None, [name, it.url, *notes]))))
    if not listed:
        click.echo("No peers yet. Add one with: me peers add NAME URL")


@peers.command()
@click.argument("name")
@reports_problems
def remove(name: str) -> None:
    """Take a peer off the list."""
    from me.society.peers.listing import peers_file

    file = peers_file(Register())
    if name not in file.checked().peers:
        raise Problem(f"There is no peer named {name!r}. `me peers list` shows them.")
    file.update(lambda it: it.peers.pop(name, None))
    click.echo(f"Removed {name}.")
