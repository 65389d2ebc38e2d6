"""Questions to the index. Each answer is plain data, which `--json` prints as it is."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from me.errors import Problem
from me.text import one_line
from me.toolkits.ontology.layout import Layout
from me.toolkits.ontology.words import company_name, fold, words

Data = dict[str, Any]
MOST_SHOWN = 50
READ = "id NOT GLOB '@*'"
"""A record that is a file's row, and no mere mention in a link column."""
LINKS = """
    SELECT there.entity, type, '{direction}', min(origin) FROM records here
    JOIN edges ON edges.{here} = here.n JOIN records there ON there.n = edges.{there}
    WHERE here.entity = ?1 AND there.entity != ?1 GROUP BY 1, 2
"""
ALL_LINKS = " UNION ALL ".join(
    [LINKS.format(direction="out", here="a", there="b"), LINKS.format(direction="in", here="b", there="a")]
)
OUTCOMES = """
    SELECT one.id, other.id, round(score, 3), why, merged_by FROM outcomes
    JOIN records one ON one.n = a JOIN records other ON other.n = b
"""


@contextmanager
def reading(layout: Layout) -> "Iterator[Graph]":
    try:
        with closing(layout.connect()) as index:
            index.execute("BEGIN")
            yield Graph(index)
    except sqlite3.DatabaseError as error:
        raise Problem(f"{layout.index} cannot be read ({error}). Delete it, and it is built again.") from None


class Graph:
    def __init__(self, index: sqlite3.Connection) -> None:
        self._index = index

    def _ask(self, query: str, *values: object) -> list[Any]:
        return self._index.execute(query, values).fetchall()

    def number_of(self, record: str) -> int | None:
        record = record.encode(errors="replace").decode()
        return next((n for (n,) in self._ask("SELECT n FROM records WHERE id = ?", record)), None)

    def entity_of(self, n: int) -> int:
        return int(self._ask("SELECT entity FROM records WHERE n = ?", n)[0][0])

    def find(self, text: str) -> tuple[int, str]:
        """A record by its id, or the first record of the one entity that the words fit."""
        if (n := self.number_of(text.strip())) is not None:
            return n, text.strip()
        source, colon, _ = text.partition(":")
        is_id = colon and self._ask("SELECT 1 FROM sources WHERE source = ?", fold(source).replace(" ", "-"))
        found = self._matching(text, 6, whole_words=True) if words(text) and not is_id else []
        found = [it for it in found if it[1] == found[0][1]]
        if not found:
            raise Problem(f"No record or entity is {one_line(text)!r}. A search lists them with their ids.")
        briefs = [self._brief(entity) for entity, _ in found]
        if len(found) > 1:
            listed = ", ".join(f"{it['id']} ({it['name']})" for it in briefs)
            raise Problem(f"Several entities fit {one_line(text)!r}, such as {listed}. Give an id.")
        return found[0][0], briefs[0]["id"]

    def totals(self) -> Data:
        [(records, entities, everything)] = self._ask(
            f"""SELECT count(*) FILTER (WHERE {READ}), count(DISTINCT entity) FILTER (WHERE {READ}),
            count(DISTINCT entity) FROM records"""
        )
        [(doubtful,)] = self._ask("SELECT count(*) FROM outcomes WHERE merged_by IS NULL")
        return {"records": records, "entities": entities, "mentioned": everything - entities, "doubtful": doubtful}

    def sources(self) -> list[Data]:
        return [
            {"source": source, "file": file, "records": records, "roles": json.loads(roles)}
            for source, file, records, roles in self._ask("SELECT * FROM sources ORDER BY source")
        ]

    def search(self, query: str, limit: int) -> list[Data]:
        """The entities that have all these words, each with those one link away."""
        n = self.number_of(query.strip())
        found = [entity for entity, _ in self._matching(query, limit)] if n is None else [self.entity_of(n)]
        return [self._brief(entity) | self._links(entity, 5) for entity in found]

    def named_in(self, text: str, limit: int) -> list[Data]:
        """The entities whose whole name is in a text, each with those one link away."""
        said = words(text)[:400]
        phrases = {" ".join(said[at : at + size]) for size in range(1, 6) for at in range(len(said))}
        rows = self._ask(
            """SELECT entity FROM records WHERE called IN (SELECT value FROM json_each(?))
            AND length(called) > 3 AND (kind != 'person' OR instr(called, ' '))
            GROUP BY entity ORDER BY max(length(called)) DESC, entity LIMIT ?""",
            json.dumps(list(phrases)),
            limit,
        )
        return [self._brief(entity) | self._links(entity, 5) for (entity,) in rows]

    def entity(self, text: str, most: int = MOST_SHOWN) -> Data:
        return self._whole(self.entity_of(self.find(text)[0]), most)

    def entities(self) -> Iterator[Data]:
        return (self._whole(entity, -1) for (entity,) in self._ask("SELECT DISTINCT entity FROM records ORDER BY 1"))

    def doubtful(self, limit: int) -> list[Data]:
        rows = self._ask(f"{OUTCOMES} WHERE merged_by IS NULL ORDER BY score DESC, a, b LIMIT ?", limit)
        return [
            {"records": [self.record(a), self.record(b)], "score": score, "why": why} for a, b, score, why, _ in rows
        ]

    def merges(self, entity: int | None = None, most: int = -1) -> list[Data]:
        where, values = ("", []) if entity is None else ("AND one.entity = ?", [entity])
        rows = self._ask(f"{OUTCOMES} WHERE merged_by NOT NULL {where} ORDER BY score, a, b LIMIT ?", *values, most)
        return [{"records": [a, b], "score": score, "why": why, "by": by} for a, b, score, why, by in rows]

    def record(self, record: str) -> Data:
        [(name, file, place, cells, roles)] = self._ask(
            "SELECT name, file, place, cells, roles FROM records JOIN sources USING (source) WHERE id = ?", record
        )
        details = {"cells": json.loads(cells), "roles": json.loads(roles)}
        return {"id": record, "name": name, "file": file, "place": place, **details}

    def walk(self, text: str, depth: int, relation: str, limit: int) -> list[Data]:
        """Breadth first, along links in either direction. Each entity comes once, with the link that led to it."""
        start = self.entity_of(self.find(text)[0])
        reached, waiting = {start: self._brief(start) | {"depth": 0}}, [start]
        for here in waiting:
            steps = self._ask(ALL_LINKS, here) if reached[here]["depth"] < depth else []
            for there, kind, direction, origin in steps:
                if there not in reached and relation in ("", kind) and len(reached) < limit:
                    how = {"from": reached[here]["id"], "type": kind, "direction": direction, "origin": origin}
                    reached[there] = self._brief(there) | how | {"depth": reached[here]["depth"] + 1}
                    waiting.append(there)
        return list(reached.values())

    def _matching(self, query: str, limit: int, *, whole_words: bool = False) -> list[tuple[int, int]]:
        """Each with its rank: 2 for the very name, 1 for part of the name. Among equals the largest comes first."""
        wanted = [f" {it} " if whole_words and it.isascii() else it for it in words(query)[:20]]
        has_all = " AND ".join(["1", *["instr(words, ?)"] * len(wanted)])
        return self._ask(
            f"""SELECT entity, max((called != '' AND called IN (?1, ?2)) + (instr(called, ?2) OR instr(called, ?1)))
            FROM records WHERE (called != '' AND called = ?2) OR {has_all}
            GROUP BY entity ORDER BY 2 DESC, sum({READ}) DESC, entity LIMIT ?""",
            fold(query),
            " ".join(company_name(query)[0]),
            *wanted,
            limit,
        )

    def _brief(self, entity: int) -> Data:
        [(record, kind)] = self._ask("SELECT id, kind FROM records WHERE n = ?", entity)
        [(name, size, _)] = self._ask(
            f"SELECT name, sum({READ}), min((called = '') * 1e9 + n) FROM records WHERE entity = ?", entity
        )
        return {"id": record, "name": name, "kind": kind, "size": size}

    def _links(self, entity: int, most: int) -> Data:
        rows = self._ask(ALL_LINKS, entity)
        links = [
            self._brief(there) | {"type": kind, "direction": direction, "origin": origin}
            for there, kind, direction, origin in (rows if most < 0 else rows[:most])
        ]
        return {"links": links, "more_links": len(rows) - len(links)}

    def _whole(self, entity: int, most: int) -> Data:
        ids = self._ask("SELECT id FROM records WHERE entity = ? ORDER BY n LIMIT ?", entity, most)
        details = {"records": [self.record(record) for (record,) in ids], "merges": self.merges(entity, most)}
        return self._brief(entity) | details | self._links(entity, most)
