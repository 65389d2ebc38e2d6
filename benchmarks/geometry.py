"""`python -m benchmarks.geometry [drift] [registers] [scale]`: with the real embedder, in a throwaway ME_HOME."""

import ast
import asyncio
import random
import resource
import sys
import sysconfig
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path

from benchmarks.figures import HEADING, Figure, hardware
from me.body import drift
from me.body.authenticity import EVERYWHERE
from me.kernel.events import Event, Heard, Replied, ToolFinished, ToolStarted, to_json
from me.memory.client import Index
from me.store.steps import Steps
from me.text import stems
from me.toolkits.geometry.client import analyse

LIBRARY = Path(sysconfig.get_path("stdlib"))
# A model wrote the goals. The calls read Python's own library: first the goal's module, then one that it leans on.
GOALS = {
    "Attachments with accented names arrive garbled in our mail": ("email/message.py", "email/_encoded_words.py"),
    "Fix the rounding of decimal amounts": ("_pydecimal.py", "numbers.py"),
    "Rotate the log files daily": ("logging/handlers.py", "logging/__init__.py"),
    "Find why the HTTP connection hangs on chunked responses": ("http/client.py", "socket.py"),
    "Extracting a tar archive must not follow links": ("tarfile.py", "shutil.py"),
    "Show better help for command line options": ("argparse.py", "textwrap.py"),
    "Cancelled async tasks leak from the event loop": ("asyncio/base_events.py", "selectors.py"),
    "Read INI configuration sections with defaults": ("configparser.py", "collections/__init__.py"),
    "Add a debugger command that lists breakpoints": ("pdb.py", "bdb.py"),
    "Sending mail over SMTP fails at login": ("smtplib.py", "ssl.py"),
    "Worker processes in the pool never exit": ("multiprocessing/pool.py", "threading.py"),
    "Parse IPv6 network addresses": ("ipaddress.py", "functools.py"),
    "Make it faster": ("difflib.py", "heapq.py"),
    "Tidy up": ("calendar.py", "locale.py"),
}
ELSEWHERE = ("statistics.py", "mailbox.py", "pickletools.py")
# The thresholds in me/body/drift.py were chosen without these.
UNSEEN_GOALS = {
    "Zip archives over 4 GB are written corrupt": ("zipfile.py", "_compression.py"),
    "Time zone offsets are wrong when parsing ISO dates": ("datetime.py", "_strptime.py"),
    "Cookies with an expiry date are dropped": ("http/cookiejar.py", "urllib/request.py"),
    "A child process hangs when its output pipe fills": ("subprocess.py", "selectors.py"),
    "Frozen dataclasses should allow default factories": ("dataclasses.py", "inspect.py"),
    "The XML parser loses namespace prefixes": ("xml/etree/ElementTree.py", "xml/etree/ElementPath.py"),
    "FTP uploads stall in passive mode": ("ftplib.py", "socket.py"),
    "Enum flags print the wrong member names": ("enum.py", "types.py"),
    "Make the mock record its keyword arguments": ("unittest/mock.py", "inspect.py"),
    "Temporary directories are not removed on error": ("tempfile.py", "shutil.py"),
    "The profiler's report sorts by the wrong column": ("pstats.py", "profile.py"),
    "Quoted URL paths are decoded twice": ("urllib/parse.py", "ipaddress.py"),
    "Tracebacks should show chained exceptions first": ("traceback.py", "linecache.py"),
    "Clean this up": ("gettext.py", "locale.py"),
}
UNSEEN_ELSEWHERE = ("fractions.py", "imaplib.py", "turtle.py")
# Model-labelled, and none is among the registers' examples.
LABELLED = {
    "exploring": ["$ ls lib tests", "read app/models.rb class User < Record", "$ rg -n timeout src", "$ tree -L 2"],
    "changing": ["edit cart.py Edited cart.py.", "write a.css Created a.css.", "I'll replace the loop with a map."],
    "verifying": ["$ pytest tests/test_cart.py 3 passed", "$ make test OK", "Running the suite once more to be sure."],
    "debugging": ["$ node app.js ReferenceError: x is not defined", "Segmentation fault. Why?", "$ pytest 2 failed"],
    "operating": ["$ npm install added 212 packages", "$ git commit -am Fix", "$ docker restart web"],
    "planning": ["I could cache it or batch it. Batching seems the better way.", "Shall I start with the schema?"],
    "reporting": ["Fixed: the total is now rounded once.", "I found two causes, and mended both. Here is the summary."],
}


def reads(file: str, count: int, seed: int = 0) -> list[str]:
    source = (LIBRARY / file).read_text(encoding="utf-8")
    lines, functions = source.split("\n"), [it for it in ast.walk(ast.parse(source)) if isinstance(it, ast.FunctionDef)]
    starts = [it.lineno for it in random.Random(seed).choices(functions, k=count)]
    return [
        drift.deed(
            f"read {file}",
            "\n".join(f"{n}\t{lines[n - 1]}" for n in range(at, at + 2)) + "\n".join(lines[at + 1 : at + 9]),
        )
        for at in starts
    ]


async def alarms(home: Path) -> AsyncIterator[Figure]:
    for title, goals, elsewhere in (("tuned on", GOALS, ELSEWHERE), ("unseen", UNSEEN_GOALS, UNSEEN_ELSEWHERE)):
        runs: dict[str, list[bool]] = {"with the goal's module": [], "with one that it leans on": [], "elsewhere": []}
        with closing(Index(home, home / "agent")) as index:
            for goal, (own, leaned_on) in goals.items():
                opening, words = reads(own, drift.OPENING), stems(goal) - EVERYWHERE
                for kind, files in zip(runs, ([own], [leaned_on] * 2, elsewhere), strict=True):
                    for seed, file in enumerate(files, 1):
                        latest = reads(file, drift.WINDOW, seed)
                        asks = sum(bool(words & stems(it)) for it in latest) <= drift.FEW
                        runs[kind].append(asks and await drift.has_drifted(index.similarities, [goal], opening, latest))
        for kind, found in runs.items():
            yield Figure(
                f"Drift alarms in runs that go on {kind}, {title}", sum(found), "runs", note=f"of {len(found)}"
            )


def record(agent: Path, steps: list[list[Event]]) -> Path:
    for number, events in enumerate(steps, 1):
        for event in events:
            Steps(agent).add_event(number, to_json(event))
    return agent


async def registers(home: Path) -> AsyncIterator[Figure]:
    labelled = [(name, text) for name, texts in LABELLED.items() for text in texts]
    turns = (await analyse("trajectory", home, record(home / "few", [[Replied(it)] for _, it in labelled])))["turns"]
    wrong = [
        f"{name} as {it['register']}" for (name, _), it in zip(labelled, turns, strict=True) if name != it["register"]
    ]
    yield Figure("Turns in the wrong register", len(wrong), "turns", note=f"of {len(turns)}: {', '.join(wrong)}")


async def scale(home: Path) -> AsyncIterator[Figure]:
    texts = [it for files in GOALS.values() for file in files for it in reads(file, 179)][:5_000]
    steps: list[list[Event]] = [
        [
            *[Heard(f"Look at part {n}.")] * (n % 50 == 0),
            ToolStarted("", "read_file", {}, n),
            ToolFinished("", f"{n} {it}", False),
        ]
        for n, it in enumerate(texts)
    ]
    agent = record(home / "many", steps)
    for name in ("the first time", "again"):
        began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        await analyse("trajectory", home, agent)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        note = f"without the embedder: {cpu:.1f} s of CPU, at most {after.ru_maxrss / 1024:.0f} MB"
        yield Figure(f"5,000 turns, {name}", time.monotonic() - began, "s", note=note)


async def main(names: list[str]) -> None:
    benchmarks = {"drift": alarms, "registers": registers, "scale": scale}
    print(f"{hardware()}\n\n{HEADING}")
    with tempfile.TemporaryDirectory() as home:
        for name in names or benchmarks:
            async for figure in benchmarks[name](Path(home)):
                print(figure.row(), flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
