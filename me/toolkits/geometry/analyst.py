"""Makes one analysis, in the process that `client.analyse` starts."""

import asyncio
import base64
import hashlib
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from me.cortex.local.client import LocalModel
from me.errors import Problem
from me.memory.client import Index
from me.store.document import Document, Schema
from me.store.files import encode_json, private_folder, write_atomically
from me.store.home import Home
from me.store.steps import Steps
from me.toolkits.apart import serve
from me.toolkits.geometry import measures
from me.toolkits.geometry.client import FOLDER, Analysis, Kind, saved_at
from me.toolkits.geometry.measures import Vectors
from me.toolkits.geometry.trajectory import Trajectory
from me.toolkits.geometry.turns import read_turns

EMBEDDED_AT_ONCE = 128
TURNS_PLACED = 12
"""By a local model's centroids. Each costs a pass through the model."""
Examples = Annotated[list[Annotated[str, Field(pattern=r"\S", max_length=2_000)]], Field(min_length=2, max_length=50)]


class Registers(Schema):
    registers: dict[str, Examples] = Field(default={}, min_length=2, max_length=12)


def registers_of(agent: Path) -> dict[str, list[str]]:
    own = Document(agent / FOLDER / "registers.json", Registers).checked().registers
    return own or Document(Path(__file__).with_name("registers.json"), Registers).checked().registers


async def embedded(texts: Iterable[str], home: Path, agent: Path) -> dict[str, Vectors]:
    path, found = private_folder(agent / FOLDER) / "vectors.sqlite", {}
    try:
        with closing(sqlite3.connect(path, timeout=30)) as cache, closing(Index(home, agent)) as index:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            keys = {text: hashlib.sha256(text.encode(errors="replace")).digest()[:16] for text in texts}
            for text, key in keys.items():
                for (vector,) in cache.execute("SELECT vector FROM vectors WHERE key = ?", [key]):
                    found[text] = vector
            new = [text for text in keys if text not in found]
            for start in range(0, len(new), EMBEDDED_AT_ONCE):
                some = new[start : start + EMBEDDED_AT_ONCE]
                found |= zip(some, map(base64.b64decode, await index.ask("embed", texts=some)), strict=True)
                with cache:
                    cache.executemany("REPLACE INTO vectors VALUES (?, ?)", [(keys[it], found[it]) for it in some])
    except sqlite3.Error as error:
        raise Problem(f"{path} cannot be used: {error}. It is only a cache, so delete it.") from None
    return {text: measures.unit(np.frombuffer(it, np.float16).astype(np.float32)) for text, it in found.items()}


async def trajectory(home: Path, agent: Path, last: int) -> Analysis:
    registers, turns = registers_of(agent), list(read_turns(Steps(agent), last))
    if not turns:
        raise Problem("The agent has taken no turn yet. Give it a task first.")
    texts = [text for it in turns for text in (it.text, *it.aims)] + [it for some in registers.values() for it in some]
    return Trajectory(turns, await embedded(texts, home, agent), registers).analysis()


async def layers(home: Path, agent: Path, last: int) -> Analysis:
    if not (path := Home(home).settings.checked().local_model):
        raise Problem("Hidden states need a local model. `me model setup` fetches one.")
    registers = registers_of(agent)
    names, labels = list(registers), [n for n, examples in enumerate(registers.values()) for _ in examples]
    turns = [it for it in read_turns(Steps(agent), min(last, TURNS_PLACED)) if it.speaker == "agent"]
    texts = [*(it for examples in registers.values() for it in examples), *(it.text for it in turns)]
    with closing(LocalModel(home, Path(path).expanduser())) as model:
        answers = [await model.hidden_states(text) for text in texts]
    raw = np.array([[np.frombuffer(layer, np.float32) for layer in answer] for answer in answers])
    # Every text shares a large offset, which would make all cosines nearly 1.
    states = measures.unit(raw - raw[: len(labels)].mean(axis=0)).swapaxes(0, 1)
    scores = [measures.separability(layer[: len(labels)], labels) for layer in states]
    best = max(range(len(scores)), key=scores.__getitem__)
    centres = measures.unit(measures.centroids(states[best, : len(labels)], labels))
    placed, _ = measures.nearest(states[best, len(labels) :], centres)
    return {
        "model": Path(path).name,
        "examples": len(labels),
        "layers": [{"layer": n, "separability": ratio, "accuracy": share} for n, (ratio, share) in enumerate(scores)],
        "best_layer": best,
        "centroids": dict(zip(names, centres.tolist(), strict=True)),
        "distances": [
            {"between": [names[a], names[b]], "distance": 1 - float(centres[a] @ centres[b])}
            for b in range(len(names))
            for a in range(b)
        ],
        "turns": [{"step": it.step, "register": names[n]} for it, n in zip(turns, placed, strict=True)],
    }


def _analyse(kind: Kind, home: str, agent: str, last: int) -> Analysis:
    analysis = asyncio.run({"trajectory": trajectory, "layers": layers}[kind](Path(home), Path(agent), last))
    private_folder(Path(agent, FOLDER))
    write_atomically(saved_at(Path(agent), kind), encode_json(analysis))
    return analysis


if __name__ == "__main__":
    serve(_analyse)
