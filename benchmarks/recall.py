"""How much of the evidence recall finds, through the command line: `python -m benchmarks.recall [FILE…]`.

A FILE has one corpus a line: {"memories": [lines for `me memory import`], "questions": [{"query", "evidence"}]}.
The engineer's set beside this file is always measured.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from me.memory.client import Index
from me.memory.helper.ranking import WEIGHTS

Corpus = dict[str, list[dict[str, Any]]]
DEPTH = 300


def engineers_set() -> Corpus:
    corpus: Corpus = {"memories": [], "questions": [], "unrelated": []}
    episode = when = ""
    for line in Path(__file__).with_name("recall_engineer.txt").read_text().partition("\n\n")[2].splitlines():
        mark, _, rest = line.partition(" ")
        left, _, right = (part.strip() for part in rest.partition("|"))
        if mark == "#":
            episode, when = left, right
        elif mark == "?":
            corpus["questions" if left else "unrelated"].append({"query": right, "evidence": left.split()})
        else:
            corpus["memories"].append({"id": mark, "text": rest, "episode": episode, "when": when})
    return corpus


@contextmanager
def throwaway_home() -> Iterator[Path]:
    """The helper ends by itself once its folder is gone."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["ME_HOME"] = folder
        yield Path(folder)


def me(*arguments: str, given: str = "") -> str:
    command = [Path(sys.executable).with_name("me"), *arguments]
    return subprocess.run(command, input=given, text=True, stdout=subprocess.PIPE, check=True).stdout


def answers(agent: str, corpus: Corpus, limit: int) -> list[tuple[set[str], list[dict[str, Any]]]]:
    queries = "\n".join(" ".join(question["query"].split()) for question in corpus["questions"])
    lines = me("memory", "search", "-", "--json", f"--limit={limit}", f"--agent={agent}", given=queries).splitlines()
    return [(set(it["evidence"]), json.loads(line)) for it, line in zip(corpus["questions"], lines, strict=True)]


def recall(answered: list[tuple[set[str], list[dict[str, Any]]]], at: int, without: str = "") -> float:
    def best(hits: list[dict[str, Any]]) -> set[str]:
        return {hit["id"] for hit in sorted(hits, key=lambda it: it["why"].get(without, 0) - it["score"])[:at]}

    return statistics.mean(len(evidence & best(hits)) / len(evidence) for evidence, hits in answered)


def report(name: str, corpora: list[Corpus]) -> None:
    shallow, deep = [], []
    for number, corpus in enumerate(corpora):
        me("memory", "import", "-", f"--agent={name}{number}", given="\n".join(map(json.dumps, corpus["memories"])))
        shallow += answers(f"{name}{number}", corpus, 10)
        deep += answers(f"{name}{number}", corpus, DEPTH)
    print(f"{name}: recall@10 {recall(shallow, 10):.3f}, @3 {recall(shallow, 3):.3f}, {len(shallow)} questions")
    for signal in ("", *WEIGHTS):
        label = f"without {signal}" if signal else f"from {DEPTH} candidates"
        print(f"  {label:22} @10 {recall(deep, 10, signal):.3f}  @3 {recall(deep, 3, signal):.3f}")


async def unasked(index: Index, corpus: Corpus) -> None:
    async def offered(question: dict[str, Any]) -> set[str]:
        return {hit["id"] for hit in (await index.ask("offer", request=question["query"], limit=3, patience=30))[0]}

    helped = [bool(await offered(it) & set(it["evidence"])) for it in corpus["questions"]]
    bothered = [bool(await offered(it)) for it in corpus["unrelated"]]
    print(
        f"unasked: evidence for {sum(helped)} of {len(helped)}; noise for {sum(bothered)} of {len(bothered)} unrelated"
    )
    index.close()


def main() -> None:
    with throwaway_home() as home:
        for path in map(Path, sys.argv[1:]):
            report(path.stem, [json.loads(line) for line in path.read_text().splitlines()])
        report("engineer", [engineers_set()])
        asyncio.run(unasked(Index(home, home / "agents/engineer0"), engineers_set()))


if __name__ == "__main__":
    main()
