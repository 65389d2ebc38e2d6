import json
import random

import pytest

from me.kernel.actions import Call, Result
from me.kernel.events import Notice
from me.kernel.ledger import Ledger
from me.scaffold.trail import Trail
from tests.support.agents import attended, needs
from tests.support.model import call, run, send

FAIL = run("ls missing")


def write(content, path="f"):
    return call("write_file", path=path, content=content)


@pytest.fixture
def supervised(me, model):
    """Play the replies, and give how the run ended and what the supervisor said."""

    def supervised(*replies):
        model.requests.clear()
        model.replies[:] = replies
        events = [json.loads(line) for line in me("run", "--json", "Do it.").stdout.splitlines()]
        ended = next(it for it in events if it["type"] == "run_ended")
        return ended, [it["text"] for it in events if it.get("layer") in ("supervisor", "organization")]

    return supervised


@pytest.mark.parametrize(
    ("loop", "most"),
    [
        ([run("echo same")], 9),
        ([run("touch a/b")], 7),  # the reflexes come to refuse it
        ([run("date +%N >> log; echo broken; false")], 8),
        ([FAIL, run("ls gone")], 20),
        ([run("echo a"), call("read_output", wait=0)], 20),
        ([write("a"), write("b")], 20),
        ([run("echo a > f"), run("echo b > f")], 20),
        ([[run("echo same")] * 10], 3),
        ([call("no_such_tool")], 7),
    ],
)
def test_a_loop_is_named_then_cut_and_then_stopped(supervised, model, loop, most):
    ended, said = supervised(*loop * 30)
    assert ended["ending"] == "stopped"
    assert ended["text"].startswith("Stopped in a loop: ")
    assert len(model.requests) <= most
    tiers = [it.split()[0] for it in said if not it.startswith("PACE")]
    assert tiers == ["Dead", "The", "Ended"]


def test_surgery_keeps_the_request_and_the_good_work_and_the_run_goes_on(supervised, model, agent_folder):
    same = run("echo $((6 * 7))")
    ended, _ = supervised(run("echo $((1000 + 1))"), *[same] * 3, [same, run("echo $((2000 + 2))")], same, same, "Out.")
    before, after = model.requests[-2:]
    assert ended["text"] == "Out."
    assert after.body["messages"][:4] == before.body["messages"][:4]
    assert len(after.body["messages"]) == 5
    assert all(it in after.everything for it in ("Do it.", "1001", "2002", "A loop was here"))
    assert "[workspace]" in after.news
    old, new = sorted((agent_folder / "conversations").glob("*.jsonl"))
    assert (old.read_text().count('"tool_use"'), new.read_text().count('"tool_use"')) == (8, 2)


def test_after_surgery_another_failure_or_a_real_change_is_no_relapse(supervised, me):
    me("layers", "off", "organization")
    change = run("echo x > f", decision="To try.")
    looks = [run(f"echo {n}") for n in range(4)]
    ended, _ = supervised(*[FAIL] * 6, run("ls other"), *looks[:3], change, change, FAIL, "Done.")
    assert ended["ending"] == "done"


def test_different_calls_that_meet_one_error_are_a_cascade(supervised, model):
    ended, said = supervised(*(run(f"echo no route; false # {n}") for n in range(20)))
    assert (ended["ending"], len(model.requests)) == ("stopped", 7)
    assert "3 calls in a row" in said[0]
    assert "spawn_child_agent" in said[0]


def test_healthy_work_is_left_alone(supervised, model, workspace):
    needs("less")
    (workspace / "long").write_text("".join(f"line {n}\n" for n in range(600)))
    red_green = [it for n in range(6) for it in (FAIL, write(str(n)), run("cat f"), run("pwd"))]
    paging = [call("read_file", path="long", offset=1 + 50 * n, limit=50) for n in range(10)]
    pager = [run("less long"), *[send(" ")] * 8, send("q")]
    polling = [run("sleep 60", pane="build", timeout=0), *[call("read_output", pane="build", wait=0)] * 12]
    probing = [run("test -e built", pane="main")] * 4 + [run("sleep 0; tail build.log")] * 3
    errors = [run(f"ls missing{n}") for n in range(4)]
    ended, said = supervised(*red_green, *[run("echo x >> f")] * 8, *paging, *pager, *errors, *polling, *probing)
    assert (ended["ending"], said) == ("done", [])


async def test_new_words_from_the_operator_give_a_fresh_start(workspace, model):
    model.will(*[FAIL] * 7, FAIL, FAIL, "Still missing.")
    async with attended(workspace) as watched:
        assert ((await watched.do()).ending, len(model.requests)) == ("stopped", 7)
        said = [it for it in watched.all(Notice) if it.layer == "supervisor"]
        assert (avoid := watched.agent.core.layers.avoid) and avoid in said[0].text
        assert (await watched.do("Try again.")).ending == "done"
    assert [it for it in watched.all(Notice) if it.layer == "supervisor"] == said
    assert "Your last turn was ended" in model.requests[7].news


def deepest(names):
    ledger, trail, found = Ledger(), Trail(), []
    ledger.listeners.append(lambda *it: found.append(trail.add(*it, job_alive=False, stuck=0, suspicious=False)))
    for name in names:
        ledger.record(Call("", "read_file", {"path": name}), Result(f"text of {name}"))
    return max(filter(None, found), key=lambda it: it.depth, default=None)


def test_long_cycles_and_aimless_rereading_are_seen_and_rereading_among_new_work_is_not():
    chance = random.Random(7)
    assert (deepest("abc" * 9).kind, deepest("abc" * 9).depth) == ("cycle", 9)
    assert deepest("abcdefghijkl" * 4).kind == "stall"
    for _ in range(50):
        assert deepest([*"abcdefgh", *chance.choices("abcdefgh", k=36)]).depth >= 9
        assert deepest(name for n in range(100) for name in (f"new{n}", chance.choice("abc"))).depth < 3
