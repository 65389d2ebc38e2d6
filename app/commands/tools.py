"""`me tools`"""

import click

from me.app.console.rows import print_rows
from me.app.flags import agent_flag, agent_folder, aside, json_flag, reports_problems, workspace


@click.command()
@json_flag
@agent_flag
@reports_problems
def tools(as_json: bool, agent: str | None) -> None:
    """List every tool: those built in, the agent's own, MCP servers' and the installed programs."""
    import asyncio
    import tempfile
    from pathlib import Path

    from me.app.console.extension_access import open_servers
    from me.assembly import Agent
    from me.options import Options
    from me.society.mcp.calls import tool_name
    from me.society.tools.folder import read_folders
    from me.store.tool_manifest import manifest_of

    rows: list[dict[str, object]] = []

    def add(name: str, source: str, description: str, input_schema: object) -> None:
        rows.append({"name": name, "source": source, "description": description, "input_schema": input_schema})

    async def collect(scratch: Path) -> None:
        # A newborn agent knows what is built in. The real one may be at work.
        newborn = Agent(Options(workspace(), mode="unrestricted", home=scratch), operator_present=False)
        await newborn.core.toolbox.load_kits()
        reserved = newborn.core.toolbox.built_in_names()
        for tool in newborn.core.toolbox.all().values():
            add(tool.name, "core" if tool.core else tool.source, tool.description, tool.schema["input_schema"])
        newborn.directory.release()
        own, faults = read_folders([folder / "tools"], reserved)
        for it in own.values():
            add(it.name, f"tools/{it.path.name}", it.description, it.schema)
        for name, server in (await open_servers(agent)).usable.items():
            for offer in server.offers or ():
                add(tool_name(name, offer.name), f"mcp:{name}", offer.description, offer.input_schema)
            if server.offers is None:
                faults.append(f"The tools of {name} are not known until it has run. `me mcp list --check` starts it.")
        manifest = manifest_of(folder)
        for name, use in manifest.value.programs.items():
            add(name, "program", use, None)
        for fault in filter(None, [*faults, manifest.problem]):
            aside(fault)

    folder = agent_folder(agent)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(collect(Path(scratch)))
    print_rows(rows, ("name", "source", "description"), as_json=as_json)
