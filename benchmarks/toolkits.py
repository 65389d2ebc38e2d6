"""`python -m benchmarks.toolkits [GROUP…]`: the CPU time of each toolkit's and daemon's command, from the shell, at its
usual size and at ten times that. No command here asks a model."""

import csv
import json
import os
import random
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import feeds, geometry
from benchmarks.figures import hardware
from me.kernel.events import Heard, Replied
from me.store.home import Home
from me.toolkits.claims.ledger import Ledger
from me.toolkits.claims.records import Topic, now
from me.toolkits.forecasts.archive import Archive
from me.toolkits.forecasts.scoring import Forecast, Opinion
from me.toolkits.investigate.report import Citation, Finding, Outcome, Report, Reports
from me.unconscious.folder import Folder
from tests.support.terminal import BIN

SENTENCE = "The nightly import fails when the pool has no connection left, and nothing tries it again."
ROUNDS = 3
CHANGING = ("ingest", "merge ", "unmerge", "link", "forget", "export")
"""These run once. Of the others, the quickest round counts."""


def ontology(agent: Path, workspace: Path, scale: int) -> list[str]:
    """5,000 records, a fifth of them duplicates."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abdegiklmnoprstu", k=7)).title() for _ in range(2_000)]
    people = [
        [
            " ".join(chance.sample(words, 2)),
            f"p{n}@example.org",
            f"{n % 90} {words[n % 1999]} Road",
            f"{words[n % 500]} Ltd",
        ]
        for n in range(4_000 * scale)
    ]
    with (workspace / "people.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Name", "Email", "Address", "Company"], *people, *people[::4]])
    questions = [
        "sources",
        "search",
        f"search {words[0]}",
        "show people:1",
        "review",
        "merges",
        "walk people:1",
        "export",
    ]
    changes = ["merge people:2 people:3", "unmerge people:2 people:3", "link people:2 knows people:3", "forget people"]
    return ["ingest people.csv", *questions, *changes]


def oss(agent: Path, workspace: Path, scale: int) -> list[str]:
    """5,000 reports."""
    ledger = Ledger(agent, str)
    ledger.choices.update(lambda it: it.topics.update(topic=Topic()))
    ledger.sightings.add(feeds.sightings(feeds.USUAL * scale))
    pages = ["topics", "claims", "claims --words ab", "drift", "dynamics", "hypotheses", "health"]
    return ["suppose topic 'It is ending'", *pages, "submit topic 'It has ended' --source me", "pause"]


def forecast(agent: Path, workspace: Path, scale: int) -> list[str]:
    """100 forecasts."""
    opinions = [Opinion(name, "main", 0.6, 1, SENTENCE) for name in ("base-rate", "contrarian", "historian")]
    made = (Forecast(f"f{n + 1}", SENTENCE, "", now(), opinions, {}, n % 2 == 0) for n in range(100 * scale))
    Archive(agent).journal.add(made)
    return ["list", "list --json", "show f1", "calibration", "resolve f1 no"]


def investigate(agent: Path, workspace: Path, scale: int) -> list[str]:
    """10 reports of 24 findings."""
    quoted = Citation(quote=SENTENCE, child="part1", step=1, call="read app.log", excerpt=SENTENCE * 7)
    part = Outcome(task=SENTENCE, criteria=[SENTENCE], findings=[Finding(claim=SENTENCE, evidence=[quoted] * 2)] * 6)
    for _ in range(10 * scale):
        Reports(agent).add(Report(question=SENTENCE, parts=[part] * 4))
    return ["", "--show 1"]


def turns(agent: Path, workspace: Path, scale: int) -> list[str]:
    """500 steps that have been embedded. `benchmarks.geometry scale` times the first look."""
    steps = [[*[Heard("Go on.")] * (n % 50 == 0), Replied(f"{n % 40} {SENTENCE}")] for n in range(500 * scale)]
    geometry.record(agent, steps)
    return ["", "--last 100"]


def daemon(agent: Path, workspace: Path, scale: int) -> list[str]:
    """10 daemons, and 500 runs of one."""
    (folder := Folder(agent)).furnish()
    for n in range(10 * scale - 5):
        (folder.pipelines / f"watch-{n}.json").write_text(json.dumps({"prompt": SENTENCE}))
    folder.journal.add(*[{"daemon": "watch-0", "level": "info", "message": SENTENCE}] * 500 * scale)
    folder.runs("watch-0").add(*[{"prompt": SENTENCE * 30, "output": SENTENCE}] * 500 * scale)
    return ["list", "journal", "runlevel", "stop watch-0", "export watch-0"]


GROUPS = {it.__name__: it for it in (ontology, oss, forecast, investigate, daemon)} | {"geometry": turns}


def cpu_milliseconds(command: str, workspace: Path) -> float:
    environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "ME_HOME": str(workspace / "home")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [BIN / "me", *shlex.split(command)], cwd=workspace, env=environment, stdout=subprocess.DEVNULL, check=True
    )
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1_000


def measure(group: str, scale: int) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder).resolve()
        agent = Home(workspace / "home").find_or_create(workspace).path
        for words in GROUPS[group](agent, workspace, scale):
            command, rounds = f"{group} {words}".strip(), 1 if words.startswith(CHANGING) else ROUNDS
            yield command, min(cpu_milliseconds(command, workspace) for _ in range(rounds))


def main(groups: list[str]) -> None:
    print(f"{hardware()}\n\n| Command | Usual size, ms of CPU | Ten times that |\n|---|--:|--:|")
    for group in groups or GROUPS:
        usual = dict(measure(group, 1))
        for command, large in measure(group, 10):
            print(f"| `me {command}` | {usual[command]:,.0f} | {large:,.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
