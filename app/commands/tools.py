"""`me tools`"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from me.app.console.rows import print_rows
from me.app.flags import agent_flag, agent_folder, aside, json_flag, reports_problems

Row = dict[str, Any]


@click.command()
@json_flag
@agent_flag
@reports_problems
def tools(as_json: bool, agent: str | None) -> None:
    """List every tool: those built in, the agent's own, MCP servers' and the installed programs."""
    from me.app.console.extension_access import known_servers
    from me.society.mcp.listing import READY, tool_name
    from me.society.tools.folder import read_folders
    from me.store.home import Home
    from me.store.tool_manifest import manifest_of

    folder = agent_folder(agent)
    rows, reserved = _built_in(Home().path / "tools.cache")
    own, faults = read_folders([folder / "tools"], set(reserved))
    rows += [_row(it.name, f"tools/{it.path.name}", it.description, it.schema) for it in own.values()]
    for server, offers in known_servers(agent):
        name = server["name"]
        rows += [_row(tool_name(name, it.name), f"mcp:{name}", it.description, it.input_schema) for it in offers]
        if server["state"] == READY and server["tools"] is None:
            faults.append(f"The tools of {name} are not known until it has run. `me mcp list --check` starts it.")
    manifest = manifest_of(folder)
    rows += [_row(name, "program", use, None) for name, use in manifest.value.programs.items()]
    for fault in filter(None, [*faults, manifest.problem]):
        aside(fault)
    print_rows(rows, ("name", "source", "description"), as_json=as_json)


def _row(name: str, source: str, description: str, input_schema: object) -> Row:
    return {"name": name, "source": source, "description": description, "input_schema": input_schema}


def _built_in(cache: Path) -> tuple[list[Row], list[str]]:
    """The tools, and the names that no other may take. They are kept until me-tui's own files change."""
    import me
    from me.store.files import encode_json, write_atomically

    sources = (f"{place}/{name}" for place, _, names in os.walk(me.__path__[0]) for name in names if name[-3:] == ".py")
    edition = zlib.crc32(encode_json(sorted((path, os.stat(path).st_ctime_ns) for path in sources)))
    with suppress(OSError, ValueError, TypeError):
        kept_for, rows, reserved = json.loads(cache.read_bytes())
        if kept_for == edition:
            return rows, reserved
    rows, reserved = _ask_a_newborn()
    with suppress(OSError):
        write_atomically(cache, encode_json([edition, rows, reserved]))
    return rows, reserved


def _ask_a_newborn() -> tuple[list[Row], list[str]]:
    """It takes a second."""
    import asyncio

    from me.app.console.newborn import newborn_toolbox

    with newborn_toolbox() as toolbox:
        asyncio.run(toolbox.load_kits())
        rows = [
            _row(it.name, "core" if it.core else it.source, it.description, it.schema["input_schema"])
            for it in toolbox.all().values()
        ]
        return rows, sorted(toolbox.built_in_names())
