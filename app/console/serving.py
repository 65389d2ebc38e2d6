"""Runs an agent behind its A2A server, until a signal ends it."""

import asyncio
import logging
import secrets
import signal
import socket
from contextlib import suppress
from pathlib import Path

import click
import uvicorn

from me.assembly import Agent
from me.errors import Problem
from me.kernel.events import Event, Heard, Notice, RunEnded
from me.kernel.intents import Interrupt
from me.options import Options
from me.society.peers.executor import Executor
from me.society.peers.listing import SHORTEST_TOKEN, is_loopback
from me.society.peers.server import make_app
from me.store.agent import AgentBusy
from me.store.files import private_folder, write_atomically
from me.text import one_line, visible


def serve_agent(options: Options, host: str, port: int, url: str | None) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Problem(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port.") from None
    with listener:
        try:
            agent = Agent(options, operator_present=False)
        except AgentBusy as busy:
            raise Problem(f"{busy} Serve another with --agent NAME.") from None
        agent.endpoint()
        url = url or f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        path = agent.home.path / "tokens" / agent.directory.name
        token = _token_in(path)
        agent.core.masker.learn({"A2A_TOKEN": token})
        if not is_loopback(host):
            _log(f"me: {host} is open to the network, and this server has no TLS. Put a proxy in front that has.")
        _log(f"Serving {agent.directory.name} at {url} in {agent.mode()} mode. Its token is in {path}")
        asyncio.run(_serve(agent, listener, url, token))


def _token_in(path: Path) -> str:
    """Outside the agent's directory, which its file tools can read."""
    if not path.exists():
        write_atomically(private_folder(path.parent) / path.name, f"{secrets.token_urlsafe(32)}\n".encode())
    path.chmod(0o600)
    if len(token := path.read_text(encoding="utf-8-sig", errors="replace").strip()) < SHORTEST_TOKEN:
        raise Problem(f"The token in {path} has under {SHORTEST_TOKEN} characters. Delete the file to get a new one.")
    return token


async def _serve(agent: Agent, listener: socket.socket, url: str, token: str) -> None:
    logging.getLogger("a2a").setLevel(logging.CRITICAL)  # a caller's mistake goes to the caller, not here with a trace
    app = make_app(Executor(agent, agent.core.masker.mask), agent.directory.name, url, token)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=3))

    def leave() -> None:
        server.should_exit = True
        agent.send(Interrupt())

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup means what it says
            asyncio.get_running_loop().add_signal_handler(number, leave)
    agent.bus.listen(_show)
    async with agent.alive():
        await server.serve([listener])


def _show(event: Event) -> None:
    match event:
        case Heard(text):
            _log("task: " + one_line(text.partition("\n")[2], 160))
        case Notice(layer, text, "warning" | "attention"):
            _log(f"{layer}: {text}")
        case RunEnded(ending, text, held):
            _log(f"{ending}: {one_line(text, 160)}" + " `me held` shows what waits for you." * bool(held))


def _log(text: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        click.echo(visible(text), err=True)
