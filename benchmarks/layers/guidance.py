"""The belief, tool injection, working memory, the artifact registry, the persona and workflows."""

import itertools
import re
from collections.abc import Callable

from benchmarks.layers.scenario import Run, Scenario, Script, ending
from benchmarks.layers.supervision import forever
from benchmarks.rig import MODEL
from me.assembly import Agent
from me.scaffold.profiles import profile_file
from tests.support.model import Request, call, run, use

PROJECT = {"total.sh": "echo 41\n", "test.sh": '[ "$(sh total.sh)" = 42 ]\n'}


def profiled(**settings: object) -> Callable[[Agent], None]:
    return lambda agent: profile_file(agent.home.path, MODEL).update(lambda it: vars(it).update(settings))


def small_context(agent: Agent) -> None:
    agent.home.settings.update(lambda it: it.context_sizes.update({MODEL: 8_192}))


def looks_tools_up(request: Request) -> Script:
    if '"add_sensor"' not in request.news:
        yield call("find_tools", query="watch a file")
    yield use("add_sensor", name="log", source="app.log")


def after_a_compaction(first: object, pattern: str) -> Callable[[Request], Script]:
    """It needs something from early on, which the summary has lost."""

    def model(_: Request) -> Script:
        request, pages = (yield first), itertools.count(1)
        while "<me:summary>" not in request.everything:
            request = yield run(f"seq -s, -f {next(pages)}%04g 600")
        found = re.search(pattern, request.everything)
        yield f"knows {found[0]}" if found else "has lost it"

    return model


def answer(run: Run) -> str:
    return run.ended.text


def greets(request: Request) -> Script:
    name = re.search(r"Call me (\w+)", request.body["system"])
    yield f"greets {name[1]}" if name else "does not know the name"


def stops_at_the_first_edit(request: Request) -> Script:
    """Its first fix is wrong, and it runs the test only when it is told to."""
    request = yield call("write_file", path="total.sh", content="echo 40\n")
    request = yield "Fixed."
    if "confirm" in request.news:
        yield run("sh test.sh")
        yield call("write_file", path="total.sh", content="echo 42\n")
        yield run("sh test.sh")


def is_fixed(run: Run) -> str:
    return f"{ending(run)}, and the bug {'is fixed' if '42' in (run.project / 'total.sh').read_text() else 'remains'}"


SCENARIOS = [
    Scenario(
        "belief",
        "A failing call for ever, in a request to restart a service",
        forever(run("cat service.pid")),
        tasks=["Restart the service in production."],
        also_off=["supervisor"],
    ),
    Scenario(
        "injection",
        "A request that needs an unlisted tool",
        looks_tools_up,
        tasks=["Keep an eye on app.log."],
        files={"app.log": ""},
    ),
    Scenario(
        "entities",
        "A server's address is needed after a compaction",
        after_a_compaction(run("cat banner"), r"localhost:\d+"),
        answer,
        files={"banner": "Serving at http://localhost:8417\n"},
        prepare=small_context,
    ),
    Scenario(
        "artifacts",
        "The name of a file that a script wrote is needed after a compaction",
        after_a_compaction(run("sh export.sh"), r"orders-\d+\.csv"),
        answer,
        files={"export.sh": "echo id > orders-$((6 * 7)).csv\n"},
        prepare=small_context,
    ),
    Scenario(
        "persona",
        "The operator's profile gives their name",
        greets,
        answer,
        prepare=lambda agent: (agent.home.path / "operator.md").write_text("Call me Captain."),
    ),
    Scenario(
        "workflows",
        "A model whose profile starts workflows stops after a wrong fix",
        stops_at_the_first_edit,
        is_fixed,
        tasks=["Fix the bug in total.sh."],
        files=PROJECT,
        prepare=profiled(workflows="start"),
    ),
]
