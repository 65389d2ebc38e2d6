"""How library search scales, and what routing costs: `python -m benchmarks.library [FILE]`.

For the timing the books are made up: 200 passages each, mixed from the engineer's notes. To save CPU a passage gets the
blend of its notes' real vectors, with noise. For the cost of routing all is real: each episode of the engineer's set,
and of a FILE as `benchmarks.recall` takes it, is a book, and each of its memories a page.
"""

import asyncio
import functools
import json
import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.figures import HEADING, Figure, hardware, median_of
from benchmarks.recall import Corpus, engineers_set, throwaway_home
from benchmarks.recall_speed import fill, made_up_words, milliseconds, settle
from me.memory.client import FOLDER, Index
from me.memory.helper.embedder import from_hub
from me.memory.helper.routing import BOOKS_READ
from me.memory.helper.service import open_shelf
from me.memory.helper.sources import Sources
from me.memory.layout import Layout
from me.memory.schemas import Book
from me.store.files import encode_json, private_folder
from me.store.home import Home

PAGES, FEW, MANY = 200, 14, 360


def shelve(home: Path, name: str, books: list[list[str]]) -> Layout:
    layout = Layout(Home(home).find_or_create(home, name).path)
    private_folder(layout.catalogue.path.parent)
    listed = [Book(id=str(n), title="", collection="all", source="", pages=len(it)) for n, it in enumerate(books)]
    for book, pages in zip(listed, books, strict=True):
        lines = (encode_json({"page": n, "text": page}) + b"\n" for n, page in enumerate(pages, 1))
        layout.book(book.id).write_bytes(b"".join(lines))
    layout.catalogue.update(lambda catalogue: catalogue.books.extend(listed))
    return layout


def made_up(home: Path, count: int) -> Layout:
    chance, notes = random.Random(0), [memory["text"] for memory in engineers_set()["memories"]]
    real, words = from_hub(print).embed(notes), made_up_words(chance, 30_000)
    blends: dict[str, list[int]] = {}

    def page() -> str:
        mixed = chance.sample(range(len(notes)), 4)
        blends[text := " ".join([*(notes[n] for n in mixed), *chance.sample(words, 30)])] = mixed
        return text

    layout = shelve(home, f"books{count}", [[page() for _ in range(PAGES)] for _ in range(count)])
    shelf = open_shelf(home / FOLDER, layout, "library")
    Sources(layout).sync_library(shelf)
    fill(shelf, lambda text: np.mean(real[blends[text]], axis=0))
    return layout


async def cost_of_routing(home: Path, corpora: list[Corpus]) -> Figure:
    books, questions = defaultdict(list), []
    for number, corpus in enumerate(corpora):
        texts = {memory["id"]: memory["text"].strip() for memory in corpus["memories"]}
        for memory in corpus["memories"]:
            books[number, memory["episode"]].append(memory["text"])
        questions += [(it["query"], {texts.get(name) for name in it["evidence"]}) for it in corpus["questions"]]
    index = Index(home, shelve(home, "real", list(books.values())).agent)
    await settle(index, "library")

    async def recall(most_books: int) -> float:
        shares = []
        for query, evidence in questions:
            found, _ = await index.search_library(query, 10, most_books=most_books)
            shares.append(len(evidence & {it.text for it in found}) / len(evidence))
        return statistics.mean(shares) * 100

    routed, whole = await recall(BOOKS_READ), await recall(len(books))
    index.close()
    return Figure(f"Recall@10 in {len(books)} books", routed, "%", note=f"{whole:.1f}% when every book is read")


async def main() -> None:
    queries = [question["query"] for question in engineers_set()["questions"]]
    given = [json.loads(line) for name in sys.argv[1:] for line in Path(name).read_text().splitlines()]
    print(f"{hardware()}\n\n{HEADING}")
    with throwaway_home() as home:
        indexes = {count: Index(home, made_up(home, count).agent) for count in (FEW, MANY)}
        print((await cost_of_routing(home, [engineers_set(), *given])).row(), flush=True)
        for index in indexes.values():
            await settle(index, "library")
        times = defaultdict(list)
        for _ in range(3):  # in turns, so that both meet the same load
            for count, index in indexes.items():
                times[count] += await milliseconds(functools.partial(index.search_library, limit=10), queries)
        for count, index in indexes.items():
            print(median_of(f"Search in {count} books", times[count]).row())
            index.close()
        print(
            Figure(
                f"{MANY} books ÷ {FEW}", statistics.median(times[MANY]) / statistics.median(times[FEW]), "×", 2
            ).row()
        )


if __name__ == "__main__":
    asyncio.run(main())
