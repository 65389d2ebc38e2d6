"""Library search in two stages: which books, then which passages of those."""

import numpy as np

from me.memory.helper.meaning import Meaning
from me.memory.helper.ranking import CANDIDATES, Scored, Search
from me.memory.helper.shelf import AMONG, Shelf, unpacked
from me.memory.schemas import Book, Passage

BOOKS_READ = 5


def search_library(
    shelf: Shelf, meaning: Meaning, books: dict[str, Book], query: str, limit: int, collection: str, most_books: int
) -> list[Passage]:
    search = Search(shelf, meaning, query, collection)
    nominated = search.score(shelf.rows(f"row {AMONG}", [*search.nearest(), *search.matching()]))
    ranked = dict.fromkeys([*(it.row.file for it in sorted(nominated, key=_merit, reverse=True)), *books])
    chosen = [book for book in ranked if book in books and collection in ("", books[book].collection)][:most_books]

    rows = [it.row.row for it in nominated if it.row.file in chosen]
    if search.vector is not None and chosen:
        inside = shelf.query(f"SELECT row, vector FROM passages WHERE file {AMONG}", chosen)
        likeness = unpacked(vector for _, vector in inside) @ search.vector
        rows += [inside[n][0] for n in np.argsort(-likeness)[: max(CANDIDATES, limit)]]
    best = sorted(search.score(shelf.rows(f"row {AMONG}", rows)), key=_merit, reverse=True)
    return [
        Passage(
            book=book.id,
            title=book.title,
            collection=book.collection,
            page=int(it.row.id),
            citation=f"{book.title}, {book.unit} {it.row.id}",
            score=round(_merit(it), 4),
            text=it.row.text,
        )
        for it in best[:limit]
        if (book := books.get(it.row.file))
    ]


def _merit(passage: Scored) -> float:
    return passage.fit + passage.why["exact"]
