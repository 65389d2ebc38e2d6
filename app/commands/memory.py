"""`me memory`"""

import json
import sys
from typing import TYPE_CHECKING, BinaryIO

import click

from me.app.flags import agent_flag, agent_folder, json_flag, reports_problems
from me.text import one_line, visible

if TYPE_CHECKING:
    from me.app.console.memory_access import Access
    from me.memory.schemas import Hit

limit_flag = click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, metavar="N")


def access_to(agent: str | None, *, create: bool = False) -> "Access":
    from me.app.console.memory_access import Access

    return Access(agent, create=create)


@click.group()
def memory() -> None:
    """Search, import and look after what the agent remembers."""


@memory.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", default="", help="Only one kind, such as procedure, imported, decision, route or run.")
@limit_flag
@json_flag
@agent_flag
@reports_problems
def search(query: tuple[str, ...], kind: str, limit: int, as_json: bool, agent: str | None) -> None:
    """Search by meaning and keyword. With - as QUERY, read a query a line, and answer each."""
    from me.app.console.memory_access import SEARCH_WAITS_SECONDS

    access = access_to(agent)
    lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer) if query == ("-",) else [" ".join(query)]

    async def answer() -> None:
        if searchable := access.layout.has_memories() or access.layout.has_history():
            await access.embed("own", "history", at_most=SEARCH_WAITS_SECONDS)
        for line in map(str.strip, lines):
            hits: list[Hit] = []
            if line and (searchable := searchable or access.layout.has_memories()):
                hits, caveat = await access.index.search(
                    line, limit, kind=kind, workspace=str(access.workspace), patience=access.patience
                )
                access.mention(caveat)
            if as_json:
                click.echo(json.dumps([vars(hit) for hit in hits]))
            else:
                rows = [f"{it.score:.2f}  {it.id}  {one_line(it.text, 200)}\n      {it.explain()}" for it in hits]
                click.echo(visible("\n".join(rows) or "Nothing is remembered of that."))

    access.run(answer())


@memory.command("import")
@click.argument("file", type=click.File("rb"))
@agent_flag
@reports_problems
def import_(file: BinaryIO, agent: str | None) -> None:
    """Add the lines of FILE, each {"id", "text", "episode"?, "when"?}. It returns once all is embedded."""
    from me.memory import imports

    memories = imports.read(file, access_to(None).censor())
    access = access_to(agent, create=True)
    new, updated = imports.add(access.layout, memories)
    if memories:
        access.run(access.embed("own"))
    unchanged = len(memories) - new - updated
    click.echo(f"Imported into {access.layout.agent.name}: {new:,} new, {updated:,} updated, {unchanged:,} unchanged.")


@memory.command()
@click.argument("memory_id", metavar="ID")
@agent_flag
@reports_problems
def forget(memory_id: str, agent: str | None) -> None:
    """Delete a memory from the files and the indexes."""
    access = access_to(agent)
    access.run(access.index.ask("forget", memory_id=memory_id))
    click.echo("Forgotten.")


@memory.command()
@json_flag
@agent_flag
@reports_problems
def stats(as_json: bool, agent: str | None) -> None:
    """Count what is remembered, and name the files that cannot be read."""
    access = access_to(agent)
    found = access.run(access.index.ask("stats")) if access.exists else {"memories": 0}
    if as_json:
        click.echo(json.dumps(found))
        return
    for name, value in found.items():
        parts = [f"{kind} {count:,}" for kind, count in value.items()] if isinstance(value, dict) else value
        spelled = f"{parts:,}" if isinstance(parts, int) else f"\n{'':14}".join(parts) or "none"
        click.echo(visible(f"{name.replace('_', ' '):14}{spelled}"))


@memory.command()
@limit_flag
@json_flag
@agent_flag
@reports_problems
def runs(limit: int, as_json: bool, agent: str | None) -> None:
    """List the latest requests, with how they ended."""
    from me.memory.layout import Layout
    from me.store.files import read_lines

    latest = list(read_lines(Layout(agent_folder(agent)).runs))[-limit:]
    rows = [
        f"{run.get('timestamp')}  {run.get('ending')!s:11}  {one_line(str(run.get('request')))}\n"
        f"    {one_line(str(run.get('answer')), 110)}"
        for run in latest
    ]
    click.echo(json.dumps(latest) if as_json else visible("\n".join(rows)) or "No runs yet.")


@memory.command()
@agent_flag
@reports_problems
def reindex(agent: str | None) -> None:
    """Build the indexes again from the agent's files."""
    access = access_to(agent)

    async def rebuild() -> int:
        await access.index.ask("clear")
        await access.embed("own", "history", "library")
        return int((await access.index.ask("stats"))["memories"])

    click.echo(f"Reindexed. Memories: {access.run(rebuild()) if access.exists else 0:,}.")


@memory.command()
@agent_flag
@reports_problems
def sleep(agent: str | None) -> None:
    """Consolidate now, as the agent does when idle."""
    from me.memory.sleep import sleep

    access = access_to(agent)
    report = access.run(sleep(access.layout, access.index)) if access.exists else "no agent has worked here"
    click.echo(visible(f"Slept: {report}."))
