"""How fast recall is among many memories: `python -m benchmarks.recall_speed [COUNT]`.

The texts are the engineer's notes, mixed, with made-up words. To save CPU they are not embedded: each gets the blend of
its two notes' real vectors, with noise. Queries, keywords, Chroma and the socket are real.
"""

import asyncio
import random
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.figures import HEADING, Figure, hardware, median_of, p95
from benchmarks.recall import engineers_set, throwaway_home
from me.memory import imports
from me.memory.client import FOLDER, Index
from me.memory.helper.embedder import from_hub
from me.memory.helper.service import open_shelf
from me.memory.helper.shelf import DIMENSIONS, Shelf, Vectors
from me.memory.helper.sources import Sources
from me.memory.layout import Layout
from me.store.home import Home

NOISE = np.random.default_rng(0)


def blurred(vectors: Vectors, by: float) -> Vectors:
    moved = vectors + NOISE.normal(0, by / DIMENSIONS**0.5, vectors.shape)
    return (moved / np.linalg.norm(moved, axis=1, keepdims=True)).astype(np.float32)


def made_up_words(chance: random.Random, count: int) -> list[str]:
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aiou"]
    return ["".join(chance.choices(syllables, k=3)) for _ in range(count)]


def fill(shelf: Shelf, vector_of: Callable[[str], Vectors]) -> None:
    while texts := shelf.unembedded(5000):
        shelf.keep_vectors(list(texts), blurred(np.array([vector_of(text) for text in texts.values()]), 0.6))
    while words := shelf.unembedded_words(5000):
        shelf.keep_word_vectors(list(words), blurred(np.zeros((len(words), DIMENSIONS), np.float32), 1))


async def settle(index: Index, part: str) -> None:
    while (state := await index.ask("progress", parts=[part], patience=5))["caveat"]:
        if state["failed"]:
            sys.exit(state["caveat"])


async def milliseconds(search: Callable[[str], Awaitable[object]], queries: Sequence[str]) -> list[float]:
    times = []
    for query in queries:
        began = time.perf_counter()
        await search(query)
        times.append((time.perf_counter() - began) * 1000)
    return times


def prepare(home: Path, count: int) -> Layout:
    layout, chance = Layout(Home(home).find_or_create(home, "many").path), random.Random(0)
    notes = [memory["text"] for memory in engineers_set()["memories"]]
    real, words = from_hub(print).embed(notes), made_up_words(chance, 30_000)
    pairs = {}
    for _ in range(count):
        one, other = chance.sample(range(len(notes)), 2)
        pairs[f"{notes[one]} {notes[other][:40]} {' '.join(chance.sample(words, 3))}"] = [one, other]
    imports.add(layout, [{"id": f"m{n}", "text": text, "episode": f"e{n // 25}"} for n, text in enumerate(pairs)])
    shelf = open_shelf(home / FOLDER, layout, "own")
    Sources(layout).sync_own(shelf, surely=True)
    fill(shelf, lambda text: np.array([0.8, 0.4]) @ real[pairs[text]])
    return layout


async def main(count: int) -> None:
    with throwaway_home() as home:
        index = Index(home, prepare(home, count).agent)
        await settle(index, "own")
        queries = [question["query"] for question in engineers_set()["questions"]] * 3
        times = await milliseconds(lambda query: index.search(query, 10), queries)
        print(f"{hardware()}\n\n{HEADING}\n{median_of(f'Recall among {count:,}', times).row()}")
        print(Figure(f"Recall among {count:,}, p95", p95(times), target=50).row())
        index.close()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
