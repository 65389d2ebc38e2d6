"""`merges.jsonl`: each merge with its reasons, and each that came undone."""

from pathlib import Path

from me.store.files import append_lines, read_lines
from me.text import timestamp
from me.toolkits.ontology.graph import Graph


def bring_up_to_date(log: Path, graph: Graph) -> None:
    logged = {frozenset(it.get("records", ())): it.get("event") for it in read_lines(log)}
    standing = {frozenset(merge["records"]): merge for merge in graph.merges()}
    undone = [pair for pair, event in logged.items() if event == "merged" and pair not in standing]
    events = [{"event": _fate(graph, pair), "records": sorted(pair)} for pair in undone]
    events += [{"event": "merged", **merge} for pair, merge in standing.items() if logged.get(pair) != "merged"]
    if events:
        when = {"when": timestamp()}
        append_lines(log, (event | when for event in events))


def _fate(graph: Graph, merge: frozenset[str]) -> str:
    """Its records may still be one entity, by other merges."""
    entities = {None if (n := graph.number_of(record)) is None else graph.entity_of(n) for record in merge}
    return "superseded" if len(entities) == 1 and None not in entities else "unmerged"
