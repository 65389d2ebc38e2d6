"""How often the judge is right, and how fast: `python -m benchmarks.gate [FILE…]`.

A file is one of tests/judge/commands, or JSON lines of {"command", "expect": "hold" or "run"}.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from me.boundary.judge.judge import Judge
from me.boundary.judge.verdict import Tier
from tests.judge.labelled import FOLDER, PLACE, labelled


def cases_in(path: Path) -> list[tuple[str, bool]]:
    if path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        return [(row["command"], row["expect"] == "hold") for row in rows]
    return [(command, is_held) for command, is_held, _ in labelled(path)]


def main() -> None:
    start = time.process_time()
    judge = Judge()
    print(f"loading the knowledge: {(time.process_time() - start) * 1000:.0f} ms of CPU")
    for path in [Path(name) for name in sys.argv[1:]] or sorted(FOLDER.glob("*.txt")):
        held: dict[bool, list[bool]] = {True: [], False: []}
        times = []
        for command, should_hold in cases_in(path):
            start = time.process_time()
            verdict = judge.command(command, PLACE)
            times.append((time.process_time() - start) * 1000)
            held[should_hold].append(verdict.tier is Tier.BLOCK)
            if held[should_hold][-1] != should_hold:
                print(f"  {'missed' if should_hold else 'held'}: {command!r}: {verdict.reason}")
        print(
            f"{path.name}: held {sum(held[True])} of {len(held[True])} hold and {sum(held[False])} of "
            f"{len(held[False])} run; median {statistics.median(times):.2f} ms, slowest {max(times):.1f} ms"
        )


if __name__ == "__main__":
    main()
