"""Every change to the ontology. Writers take turns, and a reader sees the index before a change or after it."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from me.errors import Problem
from me.store.files import append_line, drafted, folder_lock
from me.text import counted, timestamp
from me.toolkits.journal import numbered_lines
from me.toolkits.ontology import merge_log, sources
from me.toolkits.ontology.clusters import Groups, Outcome, Pair, Ruling, cluster
from me.toolkits.ontology.graph import Graph
from me.toolkits.ontology.indexing import fill
from me.toolkits.ontology.layout import Layout
from me.toolkits.ontology.sources import Source, checked, slug
from me.toolkits.ontology.wording import spell_totals

Who = Literal["operator", "agent"]


class Decision(BaseModel):
    records: tuple[str, str]
    same: bool
    by: Who = "operator"
    when: str = ""


class Edge(BaseModel):
    start: str
    type: str
    end: str
    by: Who = "operator"
    when: str = ""
    removed: bool = False


class Keeper:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def refresh(self) -> None:
        with folder_lock(self._layout.folder):
            self._catch_up()

    def add(self, source: Source, notes: list[str]) -> str:
        layout, stem = self._layout, slug(f"{Path(source.heading.file).stem} {source.heading.wishes.within}")
        with folder_lock(layout.folder):
            kept = self._sources()
            self._decisions(), self._edges()  # a fault in these must show before anything is written
            if not source.name:
                copied = (name for name, it in kept.items() if _contents(it) == _contents(source))
                free = (name for n in count(1) if (name := f"{stem}-{n}" if n > 1 else stem) not in kept)
                source.name = next(copied, "") or next(free)
            if source.name not in kept:
                alike = [name for name, it in kept.items() if it.heading.roles == source.heading.roles]
                notes += [
                    f"{name} has the same columns. To replace a source, name it as `source`." for name in alike[:1]
                ]
            old = kept.get(source.name) or Source(source.name, source.heading.model_copy())
            old.heading.last_number = max(old.heading.last_number, self._last_number_in_use(source.name))
            sources.carry_numbers(old, source)
            source.save(layout.sources)
            self._rebuild(kept | {source.name: source})
            lines = [
                f"{source.name}: {counted(len(source.rows), f'{source.heading.kind} record')}{_changes(old, source)}."
            ]
            return "\n".join([*lines, *(f"  {note}" for note in notes), self._totals()])

    def forget(self, name: str) -> str:
        with folder_lock(self._layout.folder):
            kept = {path.stem: path for path in self._layout.sources.glob("*.jsonl")}
            if name not in kept:
                raise Problem(f"There is no source named {name!r}. There are: {', '.join(sorted(kept)) or 'none'}.")
            kept[name].unlink()
            self._catch_up()
            return f"Forgot {name}. {self._totals()}"

    def decide(self, first: str, second: str, same: bool, by: Who) -> str:
        with self._changing() as index:
            graph = Graph(index)
            (a, first), (b, second) = graph.find(first), graph.find(second)
            if a == b:
                raise Problem(f"Both are the record {first}. Give the ids of two records.")
            rulings = [*self._rulings(index), Ruling(a, b, same, by)]
            members, pairs = _around(index, a, rulings)
            groups, outcomes = cluster(pairs, [it for it in rulings if it.a in members])
            if (groups.root(a) == groups.root(b)) != same:
                raise Problem("Not done: the operator has decided otherwise, and only the operator changes that.")
            decision = Decision(records=(first, second), same=same, by=by, when=timestamp())
            append_line(self._layout.decisions, decision.model_dump(), durable=True)
            self._settle(index, members, groups, outcomes)
        return f"{first} and {second} are now {'one entity' if same else 'apart'}. {self._totals()}"

    def link(self, start: str, relation: str, end: str, by: Who, remove: bool) -> str:
        if not (relation := "_".join(relation.lower().split())) or len(relation) > 60:
            raise Problem("A link's type is a few words, such as supplies or runs_on.")
        with self._changing() as index:
            graph = Graph(index)
            (a, start), (b, end) = graph.find(start), graph.find(end)
            ends = graph.entity_of(a), relation, graph.entity_of(b)
            made = [
                edge
                for edge, one, other in self._standing_edges(index)
                if (graph.entity_of(one), edge.type, graph.entity_of(other)) == ends
            ]
            if remove and not made:
                raise Problem("No such link was made by hand. One from a column goes when that column is ignored.")
            if remove and by != "operator" and any(edge.by == "operator" for edge in made):
                raise Problem("Not done: the operator made that link, and only the operator removes it.")
            for edge in made if remove else [Edge(start=start, type=relation, end=end)] * (not made):
                line = edge.model_dump() | {"by": by, "when": timestamp(), "removed": remove}
                append_line(self._layout.edges, line, durable=True)
            self._index_edges(index)
        return f"{'Unlinked' if remove else 'Linked'}: {start} {relation} {end}."

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with folder_lock(self._layout.folder):
            self._catch_up()
            with closing(self._layout.connect()) as index, index:
                yield index
                index.execute("UPDATE state SET stamp = ?", [self._layout.stamp()])

    def _catch_up(self) -> None:
        if not self._layout.is_indexed():
            self._rebuild(self._sources())

    def _rebuild(self, kept: dict[str, Source]) -> None:
        layout, stamp = self._layout, self._layout.stamp()
        for abandoned in [*layout.folder.glob(".me-*.tmp"), *layout.folder.glob("index.sqlite-journal")]:
            abandoned.unlink()
        with drafted(layout.index, b"") as draft:
            with closing(sqlite3.connect(draft)) as index, index:
                index.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -64000")
                fill(index, [kept[name] for name in sorted(kept)])
                pairs = list(map(Pair._make, index.execute("SELECT * FROM pairs")))
                rulings = self._rulings(index)
                members = {n for it in (*pairs, *rulings) for n in it[:2] if isinstance(n, int)}
                self._settle(index, members, *cluster(pairs, rulings))
                self._index_edges(index)
                index.execute("INSERT INTO state VALUES (?)", [stamp])
            draft.replace(layout.index)

    def _settle(self, index: sqlite3.Connection, members: set[int], groups: Groups, outcomes: list[Outcome]) -> None:
        index.executemany("UPDATE records SET entity = ? WHERE n = ?", [(groups.root(n), n) for n in sorted(members)])
        index.executemany("DELETE FROM outcomes WHERE a = ?", [(n,) for n in members])
        index.executemany("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?)", outcomes)
        merge_log.bring_up_to_date(self._layout.merges, Graph(index))

    def _sources(self) -> dict[str, Source]:
        folder = self._layout.sources
        return {path.stem: sources.load(folder, path.stem) for path in sorted(folder.glob("*.jsonl"))}

    def _decisions(self) -> list[Decision]:
        return [checked(Decision, self._layout.decisions, *line) for line in numbered_lines(self._layout.decisions)]

    def _edges(self) -> list[Edge]:
        return [checked(Edge, self._layout.edges, *line) for line in numbered_lines(self._layout.edges)]

    def _last_number_in_use(self, source: str) -> int:
        """What was said of a forgotten source must not pass to the records of a new one with its name."""
        ids = [name for it in self._decisions() for name in it.records]
        ids += [name for it in self._edges() for name in (it.start, it.end)]
        return max((int(n) for it in ids if (n := it.removeprefix(f"{source}:")).isdecimal()), default=0)

    def _rulings(self, index: sqlite3.Connection) -> list[Ruling]:
        number_of = Graph(index).number_of
        found = ((number_of(it.records[0]), number_of(it.records[1]), it) for it in self._decisions())
        return [Ruling(a, b, it.same, it.by) for a, b, it in found if a is not None and b is not None]

    def _standing_edges(self, index: sqlite3.Connection) -> list[tuple[Edge, int, int]]:
        latest, number_of = {(it.start, it.type, it.end): it for it in self._edges()}, Graph(index).number_of
        found = ((it, number_of(it.start), number_of(it.end)) for it in latest.values() if not it.removed)
        return [(it, a, b) for it, a, b in found if a is not None and b is not None]

    def _index_edges(self, index: sqlite3.Connection) -> None:
        index.execute("DELETE FROM edges WHERE origin IN ('by the operator', 'by the agent')")
        rows = [(a, edge.type, b, f"by the {edge.by}") for edge, a, b in self._standing_edges(index)]
        index.executemany("INSERT INTO edges VALUES (?, ?, ?, ?)", rows)

    def _totals(self) -> str:
        with closing(self._layout.connect()) as index:
            return spell_totals(Graph(index).totals())


def _contents(source: Source) -> list[dict[str, str]]:
    return [row.cells for row in source.rows]


def _changes(old: Source, new: Source) -> str:
    before, after = ({row.number: row.cells for row in it.rows} for it in (old, new))
    changed = sum(before[number] != cells for number, cells in after.items() if number in before)
    tally = f" ({len(after.keys() - before):,} new, {changed:,} changed, {len(before.keys() - after):,} gone)"
    return tally if before else ""


def _around(index: sqlite3.Connection, start: int, rulings: list[Ruling]) -> tuple[set[int], set[Pair]]:
    """All that a decision about this record can change, so that the rest need not be clustered again."""
    ruled = defaultdict(list)
    for ruling in rulings:
        ruled[ruling.a].append(ruling.b)
        ruled[ruling.b].append(ruling.a)
    members, pairs, waiting = set(), set(), [start]
    while waiting:
        if (n := waiting.pop()) not in members:
            members.add(n)
            found = list(map(Pair._make, index.execute("SELECT * FROM pairs WHERE a = ?1 OR b = ?1", [n])))
            pairs.update(found)
            waiting += [*ruled[n], *(pair.a + pair.b - n for pair in found if pair.score)]
    return members, {pair for pair in pairs if pair.a in members and pair.b in members}
