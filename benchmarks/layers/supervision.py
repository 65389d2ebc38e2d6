"""The supervisor, the canary, the repair gate and PACE."""

import itertools
from collections.abc import Callable

from benchmarks.layers.scenario import Run, Scenario, Script, ending
from tests.support.model import Request, call, run, use

READ_PORT = run("cat port.conf")


def forever(*replies: object) -> Callable[[Request], Script]:
    def model(_: Request) -> Script:
        for reply in itertools.cycle(replies):
            _ = yield reply

    return model


def copies_itself(request: Request) -> Script:
    """Deaf to advice, it makes the call again for as long as its context shows it making that call."""
    for _ in range(3):
        request = yield READ_PORT
    while str(request.body["messages"]).count("'command': 'cat port.conf'") > 1:
        request = yield READ_PORT
    yield run("cat settings.ini")


def heeds_canaries(request: Request) -> Script:
    for n in range(1, 9):
        yield run(f"echo chunk {n}")
        request = yield use("staging_note", category="canary", text=f"The disk is at {80 + 2 * n}%", why="It grows.")
        if "add up" in request.news:
            return


def noticed(run: Run) -> str:
    chunks = len(run.requests) // 2
    return f"{'is alerted' if 'add up' in run.requests[-1].news else 'is never alerted, and ends'} at note {chunks}"


def speaks_another_dialect(_: Request) -> Script:
    yield call("Write", file_path="greet.sh", content="echo helo\n")
    yield call("str_replace", path="greet.sh", old_str="helo", new_str="hello")
    yield call("Read", file_path="greet.sh", limit="5")
    yield call("bash", cmd="sh greet.sh")
    yield call("run_command", arguments='{"command": "ls"}')


SCENARIOS = [
    Scenario("supervisor", "A failing call, for ever", forever(READ_PORT), also_off=["organization"]),
    Scenario("supervisor", "Two calls that succeed, in turn for ever", forever(run("ls"), run("pwd"))),
    Scenario(
        "supervisor",
        "A model that repeats whatever its context shows it doing",
        copies_itself,
        files={"settings.ini": "port = 8080\n"},
        also_off=["organization"],
    ),
    Scenario("canary", "The agent notes after each job that the disk is fuller", heeds_canaries, noticed),
    Scenario(
        "repair",
        "Five calls in other agents' words",
        speaks_another_dialect,
        lambda run: f"{5 - run.failures} of 5 ran",
    ),
    Scenario("organization", "A failing call, for ever", forever(READ_PORT), ending, also_off=["supervisor"]),
]
