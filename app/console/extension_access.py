"""What `me tools`, `me skills` and `me mcp` share. They own no agent, so they work beside a cockpit."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from me.app.console.memory_access import Access, aside
from me.app.flags import workspace
from me.boundary.confinement import Confinement
from me.boundary.secrets import Masker
from me.limbs.launch import find_shell
from me.society.mcp.launch import Launcher
from me.society.mcp.registry import Registries
from me.society.mcp.servers import Servers
from me.store.home import Home
from me.text import one_line, visible


def agent_folder(name: str | None) -> Path:
    """It need not exist."""
    return Access(name).layout.agent


async def open_servers(agent: str | None) -> Servers:
    home, masker = Home(), Masker()
    confinement = Confinement(home, workspace(), find_shell(home.settings.value.shell), lambda: "default", masker)
    servers = Servers(Registries(home.path, agent_folder(agent), workspace()), Launcher(home.path, confinement, masker))
    await servers.reconcile()
    for file in servers.registries.files.values():
        if file.problem:
            aside(file.problem)
    return servers


def print_rows(rows: Sequence[Mapping[str, object]], columns: Sequence[str], *, as_json: bool) -> None:
    """The last column takes what is left of the line."""
    if as_json:
        click.echo(json.dumps(rows))
        return
    table = [[it.upper() for it in columns], *([one_line(str(row[it]), 400) for it in columns] for row in rows)]
    widths = [max(len(line[n]) for line in table) for n in range(len(columns) - 1)]
    room = max(shutil.get_terminal_size((400, 0)).columns - sum(widths) - 2 * len(widths), 20)
    for line in table:
        click.echo(visible("  ".join([*map(str.ljust, line, widths), one_line(line[-1], room)])))
