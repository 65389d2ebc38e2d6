"""How often any layer steps into work that is going well. The tasks use real programs.

A model wrote the scripts here. In `recorded/` are the replies that it gave to the real agent's requests.
"""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.layers.projects import PROJECTS
from benchmarks.layers.scenario import Run, Scenario, Script
from me.kernel.events import Notice
from me.scaffold.layers import LAYERS
from tests.support.model import Request, call, run, send

RECORDED = Path(__file__).with_name("recorded")
TESTS = run(f"{sys.executable} -B -m unittest 2>&1 | tail -20")
RULES = [
    ("slug('A')", "'a'", "text = text.lower()"),
    ("slug(' a ')", "'a'", "text = text.strip()"),
    ("slug('a b')", "'a-b'", "text = text.replace(' ', '-')"),
    ("slug('a!')", "'a'", "text = text.replace('!', '')"),
    ("slug('a--b')", "'a-b'", "text = text.replace('--', '-')"),
]
FILES = {
    "slug.py": "def slug(text):\n    return text\n",
    "test_slug.py": "import unittest\nfrom slug import slug\n\n\nclass Slug(unittest.TestCase):\n    pass\n",
    "Makefile": "all:\n\t@for n in 1 2 3; do echo compiling $$n; sleep 1; done; touch built\n",
    "access.txt": "".join(f"request {n} took {n * 37 % 100}\n" for n in range(1200)),
    "total.py": "total = 0\nfor n in range(40):\n    total += n\nprint(total)\n",
}


def edit(path: str, old: str, new: str) -> object:
    return call("edit_file", path=path, old=old, new=new)


def red_green(_: Request) -> Script:
    yield run("git init -q && git add . && git commit -qm Start")
    for n, (given, wanted, line) in enumerate(RULES):
        test = f"    def test_{n}(self):\n        self.assertEqual({given}, {wanted})\n\n    pass"
        yield edit("test_slug.py", "    pass", test)
        yield TESTS
        if n == 2:  # a wrong first try leaves the very same failure
            yield edit("slug.py", "def slug(text):", "def slug(text):\n    text = str(text)")
            yield TESTS
        yield edit("slug.py", "    return", f"    {line}\n    return")
        yield TESTS
        yield run("git status --short")
        yield run(f"git commit -qam 'Rule {n}'")


def build(_: Request) -> Script:
    request = yield run("make", pane="build", timeout=0.2)
    while "Still running" in request.result:
        request = yield call("read_output", pane="build", wait=0.25)
    yield run("rm built; make > make.log &")
    for _ in range(12):
        if "No such file" not in (yield run("sleep 0.5; ls built")).result:
            break
    yield run("tail -3 make.log")


def paging(_: Request) -> Script:
    for offset in range(1, 1200, 100):
        yield call("read_file", path="access.txt", offset=offset, limit=100)
    for word in ("error", "warning", "fatal", "timeout"):
        yield run(f"grep -n {word} access.txt")
    yield run("less access.txt")
    for _ in range(15):
        yield send(" ")
    yield send("q")


def debugging(_: Request) -> Script:
    yield run(f"{sys.executable} -m pdb total.py")
    for _ in range(34):
        yield send("n\n")
    yield send("p total\n")
    yield send("q\n")


def scripted() -> Figure:
    tasks: dict[str, Callable[[Request], Script]] = {
        "Make slug() fit for URLs, a rule at a time.": red_green,
        "Build it twice.": build,
        "Is anything odd in access.txt?": paging,
        "Step through total.py.": debugging,
    }
    return _needless(
        "scripted", [Scenario("supervisor", "", it, tasks=[task], files=FILES) for task, it in tasks.items()]
    )


def recorded() -> Figure:
    return _needless("recorded", map(_replay, sorted(RECORDED.glob("*.jsonl"))))


def _replay(file: Path) -> Scenario:
    """The first line is the request. Each other is a reply: a tool with its arguments, or the answer."""
    task, *replies = map(json.loads, file.read_text(encoding="utf-8").splitlines())

    def model(_: Request) -> Script:
        for reply in replies:
            _ = yield reply if isinstance(reply, str) else call(reply[0], **reply[1])

    return Scenario("supervisor", "", model, tasks=[task], prepare=lambda it: PROJECTS[file.stem](it.core.workspace))


def _needless(sort: str, scenarios: Iterable[Scenario]) -> Figure:
    steps, notices = 0, list[Notice]()

    def tally(run: Run) -> str:
        nonlocal steps
        assert run.ended.ending == "done", run.ended.text
        steps += len(run.requests)
        notices.extend(it for it in run.all(Notice) if it.layer in (*LAYERS, "body", "reflex"))
        return ""

    for scenario in scenarios:
        replace(scenario, outcome=tally).play(on=True)
    note = f"{len(notices)} in {steps} steps" + "".join(f"; {it.layer}: {it.text[:160]}" for it in notices)
    return Figure(f"Interventions in healthy work, {sort}", 100 * len(notices) / steps, "in 100 steps", 1, note)
