"""Finds the passages that might answer a query, and scores them."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from me.errors import Problem
from me.memory.helper.meaning import Meaning
from me.memory.helper.shelf import AMONG, Row, Shelf, Vectors, unpacked
from me.memory.helper.terms import identifiers, named_dates, terms

WEIGHTS = {
    "meaning": 0.30,
    "keywords": 0.10,
    "context": 0.20,
    "episode": 0.25,
    "answer": 0.07,
    "subject": 0.10,
    "date": 0.38,
    "exact": 0.30,
}
"""docs/memory.md says what each is, and `benchmarks.recall` what each is worth."""
NEIGHBOURS = {-2: 0.8, -1: 1.0, 1: 0.8, 2: 0.6}
"""How much a word counts when it is found this many places later in the episode."""
CANDIDATES = 40
MOST_POSTINGS = 4_000
"""Ranking by keyword takes time for each match, so the commonest words do not nominate. They still score."""
LONGEST_QUERY, MOST_TERMS, MOST_EXPANDED = 4_000, 48, 16
SYNONYMS, UNRELATED = 12, 0.4
SUBJECT = re.compile(r"([\w .-]{1,30}):\s")


@dataclass
class Scored:
    row: Row
    signals: dict[str, float]
    """Each from 0 to about 1."""
    more: dict[str, float] = field(default_factory=dict)
    """Parts of the score that are already weighed."""

    @property
    def why(self) -> dict[str, float]:
        return {name: WEIGHTS[name] * value for name, value in self.signals.items()} | self.more

    @property
    def score(self) -> float:
        return self._weighed + sum(self.more.values())

    @cached_property
    def _weighed(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.signals.items())

    @property
    def fit(self) -> float:
        """How well the passage answers by itself."""
        return self.signals["meaning"] + self.signals["keywords"] / 2


class Search:
    def __init__(self, shelf: Shelf, meaning: Meaning, query: str, kind: str = "") -> None:
        self._shelf, self._meaning, self._kind = shelf, meaning, kind
        self._query = query = query[:LONGEST_QUERY]
        words = terms(query)
        self._counts: dict[str, int] = dict(
            shelf.query(f"SELECT stem, count FROM stems WHERE stem {AMONG}", list(words))
        )
        self._stems = sorted(words, key=lambda it: self._counts.get(it, math.inf))[:MOST_TERMS]
        rarity = np.array([self._rarity(stem) for stem in self._stems])
        self._shares = rarity / (rarity.sum() or 1)
        self._stands_for: dict[str, dict[int, float]] = defaultdict(dict)
        """For a stem, which of the query's it can stand for, and how well."""
        self.vector: Vectors | None = None
        if parts := meaning.ready_for(shelf):
            self.vector = parts[0].embed([query])[0]
            known, vectors = shelf.words()
            if known and self._stems:
                asked = parts[0].embed([words[stem] for stem in self._stems[:MOST_EXPANDED]])
                self._expand(known, (vectors @ asked.T).T)
        for n, stem in enumerate(self._stems):
            self._stands_for[stem][n] = 1.0

    def nearest(self, count: int = CANDIDATES) -> list[int]:
        if self.vector is not None and (parts := self._meaning.ready_for(self._shelf)):
            try:
                return parts[1].nearest(self._shelf, self.vector, count, self._kind)
            except Problem as problem:
                self._meaning.fail(problem)
        return []

    def matching(self, count: int = CANDIDATES) -> list[int]:
        stems: list[str] = []
        postings = 0
        for stem in filter(self._counts.get, self._stems):
            if (postings := postings + self._counts[stem]) > MOST_POSTINGS and stems:
                break
            stems.append(f'"{stem}"')
        order = "keywords.rowid DESC" if self._counts and min(self._counts.values()) > MOST_POSTINGS else "rank"
        source = "keywords CROSS JOIN passages ON row = keywords.rowid AND kind = ?3" if self._kind else "keywords"
        sql = f"SELECT keywords.rowid FROM {source} WHERE keywords MATCH ?1 ORDER BY {order} LIMIT ?2"
        values = [" OR ".join(stems), count, *filter(None, [self._kind])]
        return [row for (row,) in self._shelf.query(sql, *values)] if stems else []

    def with_neighbours(self, rows: list[int]) -> list[Row]:
        return self._shelf.rows(
            "row IN (SELECT near.row FROM passages seed CROSS JOIN passages near ON near.episode = seed.episode "
            f"AND near.position BETWEEN seed.position - 2 AND seed.position + 2 WHERE seed.row {AMONG})",
            rows,
        )

    def score(self, rows: list[Row]) -> list[Scored]:
        """Best first."""
        if not rows:
            return []
        # One row more than there are passages: it stays zero, and stands for a neighbour that is not there.
        held = np.zeros((len(rows) + 1, len(self._stems)))
        for n, row in enumerate(rows):
            for stem in self._stands_for.keys() & row.stems.split():
                for asked, strength in self._stands_for[stem].items():
                    held[n, asked] = max(held[n, asked], strength)
        places = {(row.episode, row.position): n for n, row in enumerate(rows)}
        beside = {step: [places.get((row.episode, row.position + step), -1) for row in rows] for step in NEIGHBOURS}
        around = np.max([held[:-1], *(held[beside[step]] * share for step, share in NEIGHBOURS.items())], axis=0)
        keywords = held[:-1] @ self._shares
        meaning = (
            np.zeros(len(rows)) if self.vector is None else (unpacked(it.vector for it in rows) @ self.vector).clip(0)
        )
        fits = (meaning + keywords / 2).tolist()
        best: dict[str, float] = defaultdict(float)
        for row, fit in zip(rows, fits, strict=True):
            best[row.episode] = max(best[row.episode], fit)
        dates, codes, query = named_dates(self._query), identifiers(self._query)[:MOST_TERMS], self._query.casefold()
        exact = [re.compile(rf"(?<![^\W_]){re.escape(code)}(?![^\W_])", re.IGNORECASE) for code in codes]
        signals = {
            "meaning": meaning.tolist(),
            "keywords": keywords.tolist(),
            "context": (around @ self._shares).tolist(),
            "episode": [best[row.episode] for row in rows],
            "answer": [fits[n] if n >= 0 and "?" in rows[n].text else 0.0 for n in beside[-1]],
            "subject": [float(_names_subject(query, row.text)) for row in rows],
            "date": [max(it.fit(row.moment) for it in dates) if dates and row.moment else 0.0 for row in rows],
            "exact": [sum(bool(it.search(row.text)) for it in exact) / len(exact) if exact else 0.0 for row in rows],
        }
        scored = [
            Scored(row, dict(zip(signals, values, strict=True)))
            for row, *values in zip(rows, *signals.values(), strict=True)
            if self._kind in ("", row.kind)
        ]
        return sorted(scored, key=lambda it: -it.score)

    def _rarity(self, stem: str) -> float:
        count = self._counts.get(stem, 2)
        return math.log(1 + (max(self._shelf.size - count, 0) + 0.5) / (count + 0.5))

    def _expand(self, known: list[str], likeness: Vectors) -> None:
        """Words of the shelf that mean nearly the same stand in for the query's, in part."""
        for n, alike in enumerate(likeness):
            close = np.flatnonzero(alike > UNRELATED)
            for found in close[np.argsort(-alike[close])[:SYNONYMS]]:
                self._stands_for[known[found]][n] = float(alike[found] - UNRELATED) / (1 - UNRELATED)


def _names_subject(query: str, text: str) -> bool:
    """Whether the text opens with a label, such as a speaker or a system, that the query has as a word."""
    label = SUBJECT.match(text)
    name = label[1].casefold() if label else ""
    return bool(name and name in query and re.search(rf"\b{re.escape(name)}\b", query))
