"""From scored passages to memories: what is replaced or repeated goes, and use and age have their small say."""

import re

from me.memory import doubts, wording
from me.memory.helper.meaning import Meaning
from me.memory.helper.ranking import CANDIDATES, Scored, Search
from me.memory.helper.shelf import AMONG, Row, Shelf
from me.memory.helper.terms import terms
from me.memory.helper.usage import Usage
from me.memory.layout import Layout
from me.memory.schemas import Hit

FRESHNESS, UTILITY, LATEST = 0.02, 0.02, 0.8
RELEVANT, RELEVANT_BY_KEYWORDS, CLOSE_TO_BEST = 0.36, 0.4, 0.65
"""What is offered unasked must fit this well, and nearly as well as the best."""
DORMANT = 0.05
ASKS_FOR_LATEST = re.compile(r"(?i)\b(?:last time|last session|most recent\w*|recently|latest|left off)\b")
ASKS_FOR_HERE = re.compile(r"(?i)\b(?:here|this (?:repo\w*|project|folder|directory|workspace))\b")
CORRECTS = re.compile(r"(?i)\b(?:correction|actually|no longer|was wrong|(?:changed|moved) to)\b")
SIMILAR = 0.6


class Recall:
    def __init__(self, layout: Layout, own: Shelf, history: Shelf, meaning: Meaning) -> None:
        self.usage = Usage(layout)
        self._layout, self._own, self._history, self._meaning = layout, own, history, meaning

    def replaced(self) -> set[str]:
        """With those that sleep set aside, which themselves replace nothing."""
        checksums = self._layout.consolidated.value.set_aside
        aside = {it for it, checksum in checksums.items() if checksum == doubts.checksum(self.text_of(it))}
        pointing = [row for row in self._own.rows("pointing") if row.id not in aside]
        return aside | {old for row in pointing for old in row.entry.replaces if old != row.id}

    def text_of(self, memory_id: str) -> str:
        return " ".join(row.text for row in self._own.rows("id = ? ORDER BY part", memory_id))

    def intentions(self) -> list[Row]:
        replaced = self.replaced()
        return [row for row in self._own.rows("pointing") if row.entry.triggers and row.id not in replaced]

    def search(self, query: str, limit: int, kind: str, workspace: str) -> list[Hit]:
        if not query.strip():
            newest = self._own.rows("part = 0 AND ? IN ('', kind) ORDER BY moment DESC LIMIT ?", kind, limit * 2)
            return self._hits([Scored(row, {}) for row in newest], limit)
        found = self._found(self._own, query, limit, kind)
        latest = self._latest(query, workspace)
        for record in self._found(self._history, query, limit, kind, latest):
            if record.row.row in latest:
                record.more["latest"] = LATEST / (1 + latest.index(record.row.row) / 4)
            found.append(record)
        return self._hits(found, limit)

    def relevant(self, request: str, limit: int) -> list[Hit]:
        """The agent's own memories that are worth offering unasked. Often there are none."""
        replaced = self.replaced()
        found = [it for it in self._found(self._own, request, limit) if it.row.id not in replaced]
        found = [it for it in found if not it.row.entry.triggers] if terms(request) else []
        if any(it.signals["meaning"] for it in found):
            fits = [_relevance(it) for it in found]
            least = max(RELEVANT, CLOSE_TO_BEST * max(fits))
            return self._hits([it for it, fit in zip(found, fits, strict=True) if fit >= least], limit)
        return self._hits([it for it in found if it.signals["keywords"] >= RELEVANT_BY_KEYWORDS], limit)

    def compare(self, text: str) -> tuple[list[Row], list[Row], list[Row]]:
        """The memories that a new text repeats, those that it corrects, and those that it resembles.

        It corrects one only when it says so and differs in one figure alone. The rest is the writer's to judge.
        """
        replaced, words, signature = self.replaced(), _words(text), wording.signature(text)
        rows = [it.row for it in self._found(self._own, text, 5) if it.row.id not in replaced][:5]
        similar = [row for row in rows if len(words & _words(row.text)) > SIMILAR * len(_words(row.text))]
        corrected = [row for row in similar if CORRECTS.search(text) and _differs_in_one_figure(row.text, text)]
        return [row for row in rows if wording.signature(row.text) == signature], corrected, similar

    def _found(
        self, shelf: Shelf, query: str, limit: int, kind: str = "", also: list[int] | None = None
    ) -> list[Scored]:
        if not shelf.size:
            return []
        search, count = Search(shelf, self._meaning, query, kind), max(CANDIDATES, limit)
        rows = search.with_neighbours([*search.nearest(count), *search.matching(count), *(also or [])])
        return search.score(rows)

    def _latest(self, query: str, workspace: str) -> list[int]:
        if not ASKS_FOR_LATEST.search(query):
            return []
        newest = self._history.rows("part = 0 AND kind != 'sitting' ORDER BY moment DESC, row DESC LIMIT 300")
        if ASKS_FOR_HERE.search(query):
            newest = [row for row in newest if f"{workspace}/".startswith(f"{row.entry.place}/")]
        return [row.row for row in newest[:5]]

    def _hits(self, found: list[Scored], limit: int) -> list[Hit]:
        replaced, concluded = self.replaced(), self._layout.consolidated.value
        found = sorted((it for it in found if it.row.id not in replaced), key=lambda it: -it.score)[: limit * 4 + 40]
        load_bearing = set(concluded.load_bearing)
        for it in found:
            if it.signals:
                it.more |= {
                    "fresh": FRESHNESS * self.usage.freshness(it.row),
                    "useful": UTILITY * (it.row.id in load_bearing),
                }
        hits: list[Hit] = []
        seen: set[object] = set()
        for it in sorted(found, key=lambda it: -it.score):
            if len(hits) == limit:
                break
            row, entry = it.row, it.row.entry
            marks = {(row.file, row.id), wording.signature(row.text)}
            if marks & seen:
                continue
            seen |= marks
            axes = {
                "validity": "confirmed"
                if entry.author == "operator"
                else "inferred"
                if row.kind == "theory"
                else "stated",
                "relevance": "dormant" if self.usage.freshness(row) < DORMANT else "active",
                "utility": "load_bearing" if row.id in load_bearing else "tactical",
                "source": entry.author,
                "salience": entry.salience,
            }
            links = [link for link in (*entry.links, *concluded.links.get(row.id, ())) if link not in replaced]
            linked = self._own.rows(f"id {AMONG} AND part = 0", links) if links else []
            hits.append(
                Hit(
                    id=row.id,
                    score=round(it.score, 4),
                    text=row.text,
                    gist=entry.gist or wording.gist(row.text),
                    kind=row.kind,
                    file=row.file,
                    when=entry.when,
                    standing="written during a loop" if row.id in concluded.doubted else entry.standing,
                    why={name: round(share, 3) for name, share in it.why.items() if share >= 0.005},
                    axes=axes,
                    recalls=self.usage.counts[row.id],
                    related=[f"{link.id}: {link.entry.gist or wording.gist(link.text)}" for link in linked[:3]],
                )
            )
        return hits


def _relevance(passage: Scored) -> float:
    """A bare question tells nothing, but vouches for what follows it."""
    signals, text = passage.signals, passage.row.text
    if text.endswith("?") and len(wording.sentences(text)) == 1:
        return 0.0
    return max(signals["meaning"] + (signals["keywords"] + signals["exact"]) / 4, signals["answer"] * 0.75)


def _words(text: str) -> set[str]:
    return set(filter(str.isalpha, terms(CORRECTS.sub(" ", text))))


def _differs_in_one_figure(old: str, new: str) -> bool:
    """A name with a digit in it, as `pg2`, is no figure."""
    before, after = (set(re.findall(r"\w+(?:\.\d+)*", CORRECTS.sub(" ", it).lower())) for it in (old, new))
    changed = {word for word in before ^ after if re.search(r"\d", word)}
    return _words(old) == _words(new) and len(changed) == 2 and not any(re.search(r"[a-z]", it) for it in changed)
