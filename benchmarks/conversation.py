"""A conversation of 5,000 steps, and a reply that streams fast: `python -m benchmarks.conversation [PART…]`."""

import asyncio
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import psutil

from benchmarks.figures import HEADING, Figure, hardware, p95
from benchmarks.rig import KEY, SIZE, Rig, Setup, cpu_seconds, fresh_rig, time_until, watch
from me.app.demo import server
from me.cortex.conversation import Conversation
from me.kernel.events import Heard, Replied, RunEnded, ToolFinished, ToolStarted, to_json
from me.options import Options
from me.store.steps import Steps
from me.themes.palette import palette, put_in_force
from me.widgets.files_index import FilesIndex
from tests.support.cockpit import seated
from tests.support.terminal import BIN, Person

STEPS, STEPS_A_REQUEST, STEPS_IN_CONTEXT = 5_000, 10, 250
SAMPLES, LAUNCHES = 60, 3
TOKENS_A_SECOND = 200
FILES = 50_000
FIRST_WORDS, LAST_WORDS = "The very first request.", "The very last answer."
OUTPUT = "\n".join(f"tests/test_part_{n}.py ....... [ {n}%]" for n in range(40))
BLUR, FOCUS = "\x1b[O", "\x1b[I"


def function(n: int) -> str:
    return (
        f'def part_{n}(rows):\n    """Add them up."""\n    total = sum(row * {n} for row in rows)\n    return total\n\n'
    )


def answer(n: int) -> str:
    items = "".join(
        f"- `part_{n}` now handles **case {it}**, which it used to skip without a word\n" for it in range(4)
    )
    return f"## Step {n}\n\nThe cause was an empty row.\n\n{items}\n```python\n{function(n) * 3}```"


def fill_history(rig: Rig) -> None:
    """One real step, then records as a long run leaves them: every step, and a context that is nearly full."""
    rig.run_to_end(BIN / "me", "run", *rig.flags, FIRST_WORDS)
    agent = rig.home / ".me/agents/project"
    steps, conversation = Steps(agent), Conversation.latest(agent / "conversations")
    for n in range(2, STEPS + 1):
        call = server.call("run_command", command=f"pytest -q tests/part_{n}")
        events = [Heard(f"Request {n}: mend the next part.")] if n % STEPS_A_REQUEST == 1 else []
        if n % STEPS_A_REQUEST:
            finished = ToolFinished(call["id"], OUTPUT, failed=n % 7 == 0, summary=f"exit {int(n % 7 == 0)}")
            events += [Replied("", "Let me see."), ToolStarted(call["id"], call["name"], call["input"], n), finished]
        else:
            text = LAST_WORDS if n == STEPS else answer(n)
            events += [Replied(text), RunEnded("done", text)]
        for event in events:
            steps.add_event(n, to_json(event))
        if n > STEPS - STEPS_IN_CONTEXT:
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": [server.text(OUTPUT)]}
            conversation.add({"kind": "assistant", "content": [call], "model": conversation.model, "tokens": 0})
            conversation.add({"kind": "result", "block": result})
    conversation.close()


def launch_time(rig: Rig, shown: str, *flags: str) -> float:
    start = time.monotonic()
    with rig.start([BIN / "me-tui", *rig.flags, *flags]) as person:
        person.see(shown)
        return (time.monotonic() - start) * 1e3


def answer_times(name: str, person: Person, act: Callable[[int], object]) -> Figure:
    process, times = psutil.Process(person.process.pid), []
    cpu = cpu_seconds(process)
    for n in range(SAMPLES):
        watch(person, 0.05)
        before = person.text
        act(n)
        times.append(time_until(person, before.__ne__))
    cpu = (cpu_seconds(process) - cpu) / SAMPLES * 1e3
    return Figure(f"{name}, p95", p95(times), "ms", 50, f"median {statistics.median(times):.0f} ms, CPU {cpu:.0f} ms")


def settle(person: Person) -> None:
    """Until the libraries have loaded."""
    process, before = psutil.Process(person.process.pid), -1.0
    while (now := cpu_seconds(process)) - before > 0.02:
        before = now
        watch(person, 1)


def long_conversation(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        fill_history(rig)
        rounds = [
            (launch_time(rig, "Describe a task", "--agent", "new"), launch_time(rig, LAST_WORDS, "--continue"))
            for _ in range(LAUNCHES)
        ]
        fresh, resumed = map(statistics.median, zip(*rounds, strict=True))
        yield Figure("Resuming, beyond a fresh start", resumed - fresh, "ms", 1000, f"a fresh start: {fresh:.0f} ms")
        with rig.start([BIN / "me-tui", *rig.flags, "--continue"]) as person:
            person.see(LAST_WORDS)
            settle(person)
            yield answer_times("Paging back, earlier steps loading", person, lambda _: person.press("pageup"))
            person.press("ctrl+f")
            person.type("very first")
            found = time_until(person, lambda text: FIRST_WORDS in text)
            yield Figure("Finding the first step's words", found, note="from typing ten letters at once")
            person.press("escape")
            yield answer_times("Paging on from the first step", person, lambda _: person.press("pagedown"))
            yield answer_times("Typing", person, lambda _: person.type(KEY))
            yield answer_times("Regaining focus, to an echoed key", person, lambda _: person.type(BLUR + FOCUS + KEY))


def restyling(setup: Setup) -> Iterator[Figure]:
    async def measure(workspace: Path, home: Path) -> list[float]:
        async with seated(workspace, SIZE, options=Options(workspace, resume=True, home=home)) as seat:
            await seat.see(LAST_WORDS)
            transcript, times = seat.app.transcript, []
            await transcript.whole()
            for n in range(10):
                put_in_force(replace(palette(), text=f"#eeeee{n}"))
                start = time.thread_time()
                transcript.restyle()
                transcript.render_lines(transcript.size.region)
                times.append((time.thread_time() - start) * 1e3)
            return times

    with fresh_rig(setup) as rig, patch.dict(os.environ, rig.env, clear=True):
        fill_history(rig)
        times = asyncio.run(measure(rig.project, rig.home / ".me"))
    yield Figure("Drawing the conversation in a new theme, at worst", max(times), "ms", 100, "CPU time")


def streaming(setup: Setup) -> Iterator[Figure]:
    replies = {
        "a code block of 1,000 lines": f"```python\n{''.join(map(function, range(200)))}```",
        "prose and lists": "\n\n".join(map(answer, range(20))),
        "a table of 200 rows": "| part | state |\n|---|---|\n" + "| `part` | is now **mended** |\n" * 200,
    }

    script = ([server.text(f"{reply}\n\nEnd of reply {n}.")] for n, reply in enumerate(["Ready.", *replies.values()]))
    server.time = SimpleNamespace(sleep=_metronome())
    with (
        fresh_rig(setup) as rig,
        server.ScriptedServer(lambda _: next(script)) as model,
        rig.start([BIN / "me-tui", *rig.flags, "Go."], ANTHROPIC_BASE_URL=model.url) as person,
    ):
        person.see("End of reply 0.")
        process = psutil.Process(person.process.pid)
        for n, (name, reply) in enumerate(replies.items(), 1):
            settle(person)
            start, cpu = time.monotonic(), cpu_seconds(process)
            person.type("Go.\n")
            person.wait_for(lambda n=n: f"End of reply {n}." in person.text and "thinking" not in person.text, 120)
            seconds, rate = time.monotonic() - start, len(reply.split())
            share = (cpu_seconds(process) - cpu) / seconds * 100
            yield Figure(f"Streaming {name}", share, "% of a core", 25, f"{rate / seconds:.0f} tokens a second")


def _metronome() -> Callable[[float], None]:
    """In place of the demo's pause after each word, which would drift below the rate."""
    due = 0.0

    def wait(_: float) -> None:
        nonlocal due
        due = max(due, time.monotonic() - 0.2) + 1 / TOKENS_A_SECOND
        time.sleep(max(due - time.monotonic(), 0))

    return wait


def file_completion(setup: Setup) -> Iterator[Figure]:
    with fresh_rig(setup) as rig:
        for n in range(FILES):
            (folder := rig.project / f"package_{n // 100}").mkdir(exist_ok=True)
            (folder / f"module_{n}.py").touch()
        start = time.monotonic()
        index = FilesIndex(rig.project)
        yield Figure(f"Listing {FILES:,} files for @", (time.monotonic() - start) * 1e3, note="on a thread")
        times = []
        for typed in ("", "m", "mod", "p42/m7", "module_4999"):
            start = time.process_time()
            index.best(typed, 50)
            times.append((time.process_time() - start) * 1e3)
        yield Figure("Ranking them, at worst", max(times), note="CPU time, on a thread")


def main() -> None:
    setup = Setup("default", 0, Path())
    print(f"{hardware()}\n\n{HEADING}")
    benchmarks = {it.__name__: it for it in (long_conversation, restyling, streaming, file_completion)}
    for name in sys.argv[1:] or benchmarks:
        for figure in benchmarks[name](setup):
            print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
