"""`me ontology`"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from me.app.flags import agent_flag, agent_folder, json_flag, reports_problems
from me.errors import Problem
from me.text import visible

if TYPE_CHECKING:
    from me.toolkits.ontology.client import Ontology
    from me.toolkits.ontology.graph import Graph

limit_flag = click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N")


def _open(agent: str | None, *, create: bool = False) -> "Ontology":
    from me.app.console.memory_access import Access
    from me.toolkits.ontology.client import Ontology

    access = Access(agent, create=create)
    return Ontology(access.layout.agent, access.censor())


def _change(ontology: "Ontology", change: str, **arguments: object) -> None:
    import asyncio

    def with_flags(text: str) -> str:
        return re.sub(r"`(dates|encoding|source|within|map)(ping)?`", r"--\1", text)

    try:
        if report := asyncio.run(ontology.change(change, **arguments)):
            click.echo(visible(with_flags(report)))
    except Problem as problem:
        raise Problem(with_flags(str(problem))) from None


def _print(
    agent: str | None,
    as_json: bool,
    question: "Callable[[Graph], Any]",
    spell: Callable[[Any], str],
    *,
    lists: bool = True,
) -> None:
    from me.toolkits.ontology.graph import reading
    from me.toolkits.ontology.layout import Layout

    layout = Layout(agent_folder(agent))
    if as_json and lists and layout.is_empty:
        click.echo("[]")
        return
    layout.require_sources()
    if not layout.is_indexed():
        _change(_open(agent), "refresh")
    with reading(layout) as graph:
        answer = question(graph)
    click.echo(json.dumps(answer) if as_json else visible(spell(answer)))


@click.group()
def ontology() -> None:
    """Find which customers, vendors or hosts in your files are the same, and how they are linked."""


@ontology.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--kind", type=click.Choice(["person", "company", "host"]), help="What it lists. Default: a guess.")
@click.option("--map", "roles", multiple=True, metavar="COLUMN=ROLE", help="Say what a column holds, or `ignore` it.")
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/1990.")
@click.option("--source", default="", metavar="NAME", help="The source that it is, or is a newer export of.")
@click.option("--encoding", default="", metavar="NAME", help="For a file that is not Unicode, such as cp1252.")
@click.option("--within", default="", metavar="KEY", help="The JSON key that holds the records.")
@agent_flag
@reports_problems
def ingest(file: Path, roles: tuple[str, ...], agent: str | None, **wishes: str | None) -> None:
    """Read a CSV, TSV, JSON or JSON Lines FILE, and resolve. The same path again replaces its records.

    Roles: name, other_name, given, family, email, phone, website, ip, mac, identifier, identifier:SCHEME, key,
    address, place, date, context, link:TYPE:KIND, ignore.
    """
    if bare := [it for it in roles if "=" not in it]:
        raise Problem(f"--map takes COLUMN=ROLE, such as 'Kunde=name', and not {bare[0]!r}.")
    request = {"path": str(file.resolve()), "mapping": dict(it.rsplit("=", 1) for it in roles), **wishes}
    if not (ontology := _open(agent, create=bool(agent))).layout.agent.exists():
        _change(ontology, "check", **request)  # a bad file leaves no new agent behind
        ontology = _open(agent, create=True)
    _change(ontology, "ingest", **request)


@ontology.command()
@click.argument("query", nargs=-1)
@limit_flag
@json_flag
@agent_flag
@reports_problems
def search(query: tuple[str, ...], limit: int, as_json: bool, agent: str | None) -> None:
    """Find entities by a name or any value, each with its links. Alone, it lists those with the most records."""
    from me.toolkits.ontology.wording import spell_hits

    _print(agent, as_json, lambda graph: graph.search(" ".join(query), limit), spell_hits)


@ontology.command()
@click.argument("entity")
@json_flag
@agent_flag
@reports_problems
def show(entity: str, as_json: bool, agent: str | None) -> None:
    """Show an entity's records, merges and links. ENTITY is a record's id, or a name."""
    from me.toolkits.ontology.wording import spell_entity

    _print(agent, as_json, lambda graph: graph.entity(entity, -1), spell_entity, lists=False)


@ontology.command()
@limit_flag
@json_flag
@agent_flag
@reports_problems
def review(limit: int, as_json: bool, agent: str | None) -> None:
    """List the doubtful pairs, likeliest first. `merge` and `unmerge` settle one."""
    from me.toolkits.ontology.wording import spell_doubtful

    _print(agent, as_json, lambda graph: graph.doubtful(limit), spell_doubtful)


@ontology.command()
@click.argument("first")
@click.argument("second")
@agent_flag
@reports_problems
def merge(first: str, second: str, agent: str | None) -> None:
    """Say that two records are the same."""
    _change(_open(agent), "decide", first=first, second=second, same=True, by="operator")


@ontology.command()
@click.argument("first")
@click.argument("second")
@agent_flag
@reports_problems
def unmerge(first: str, second: str, agent: str | None) -> None:
    """Undo the merge of two records, or reject a doubtful pair."""
    _change(_open(agent), "decide", first=first, second=second, same=False, by="operator")


@ontology.command()
@limit_flag
@json_flag
@agent_flag
@reports_problems
def merges(limit: int, as_json: bool, agent: str | None) -> None:
    """List the merges in force: those decided by hand, then the least certain."""
    from me.toolkits.ontology.wording import spell_merge

    _print(
        agent, as_json, lambda graph: graph.merges(most=limit), lambda it: "\n".join(map(spell_merge, it)) or "None."
    )


@ontology.command()
@click.argument("start")
@click.argument("relation", metavar="TYPE")
@click.argument("end")
@click.option("--remove", is_flag=True, help="Take the link away.")
@agent_flag
@reports_problems
def link(agent: str | None, **arguments: object) -> None:
    """Link two entities, as in: me ontology link Acme supplies Globex."""
    _change(_open(agent), "link", by="operator", **arguments)


@ontology.command()
@click.argument("entity")
@click.option("--depth", type=click.IntRange(1, 50), default=2, show_default=True, metavar="N")
@click.option("--type", "relation", default="", metavar="TYPE", help="Follow only links of this type.")
@click.option("--limit", type=click.IntRange(1), default=200, show_default=True, metavar="N")
@json_flag
@agent_flag
@reports_problems
def walk(entity: str, depth: int, relation: str, limit: int, as_json: bool, agent: str | None) -> None:
    """Follow an entity's links, in both directions."""
    from me.toolkits.ontology.wording import spell_walk

    _print(agent, as_json, lambda graph: graph.walk(entity, depth, relation, limit), lambda it: spell_walk(it, limit))


@ontology.command()
@json_flag
@agent_flag
@reports_problems
def sources(as_json: bool, agent: str | None) -> None:
    """List the files that were ingested."""
    from me.toolkits.ontology.wording import spell_sources

    _print(agent, as_json, lambda graph: graph.sources(), spell_sources)


@ontology.command()
@click.argument("source")
@agent_flag
@reports_problems
def forget(source: str, agent: str | None) -> None:
    """Take out a source's records. The file that they came from is left alone."""
    _change(_open(agent), "forget", name=source)


@ontology.command()
@agent_flag
@reports_problems
def export(agent: str | None) -> None:
    """Print every entity as a line of JSON, with its records, merges and links."""
    _print(agent, False, lambda graph: list(map(json.dumps, graph.entities())), "\n".join)
