"""How many recorded failures `me diagnose` classes as they are labelled. Takes other files of the same shape too."""

import json
import sys
import time
from pathlib import Path

from me.kernel.actions import Ran
from me.scaffold.diagnosis.classify import diagnose

RECORDED = Path(__file__).parents[1] / "tests/comprehension/failures"


def misses(path: Path) -> tuple[int, list[str]]:
    cases, wrong = [json.loads(line) for line in path.read_text().splitlines()], []
    for case in cases:
        found = diagnose(Ran(case["command"], case["exit_code"], tuple(case.get("pipestatus", ()))), case["output"])
        if found.trouble != case["expect"]:
            wrong.append(f"{case['command']!r}: {found.trouble}, not {case['expect']} ({found.evidence[:150]})")
    return len(cases), wrong


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:] or sorted(RECORDED.glob("*.jsonl"))):
        began = time.process_time()
        count, wrong = misses(file)
        each = (time.process_time() - began) / count * 1000
        print(f"{file.name}: {count - len(wrong)} of {count} right, {each:.2f} ms of CPU each", *wrong, sep="\n  ")
