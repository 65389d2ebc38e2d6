import asyncio
import json
import os
import subprocess
import threading

import psutil
import pytest

from me.app.demo.server import call
from me.errors import Problem
from me.kernel.events import Asked, Metered
from me.kernel.events.society import ChildrenChanged
from me.kernel.intents import Interrupt, ReleaseReflex, Say
from me.society.children.errand import Errand
from tests.society.family import cast, git, has_ended, sleeping, spawn, until_sleeping
from tests.support.agents import attended, needs, until
from tests.support.model import Raw, run, use
from tests.support.terminal import BIN

WAIT = use("wait_for_children")


def write(path, content="text\n"):
    return call("write_file", path=str(path), content=content)


def test_three_children_work_in_parallel_the_parent_merges_their_findings_and_one_undo_takes_all_back(
    me, model, workspace, agent_folder
):
    names = ("ant", "bee", "cat")
    for name in names:
        (workspace / f"{name}.log").write_text(f"fault-in-{name}\n")
    # No command can end unless all three run at once.
    meet = "touch {0}.here; until [ -e ant.here -a -e bee.here -a -e cat.here ]; do sleep 0.02; done; cat {0}.log"
    scripts = {
        name: [run(meet.format(name)), write(f"{name}.txt"), lambda it: f"Found {it.everything.split('fault-')[1][:6]}"]
        for name in names
    }

    def merge(request):
        return write("all.md", ", ".join(sorted(it[:6] for it in request.everything.split("Found ")[1:])))

    speaks = {"mouth_mode": "file", "mouth_target": "said.txt", "mouth_locked": True}
    scripts["cat"].insert(0, use("set_mouth", mode="response"))
    seen = cast(model, parent=[[spawn("ant"), spawn("bee"), spawn("cat", **speaks)], WAIT, merge, "Merged."], **scripts)
    (workspace / "mine.txt").write_text("the operator's")
    outcome = me("run", "Find the faults.")

    assert (outcome.exit_code, outcome.stdout) == (0, "Merged.\n"), outcome.output
    assert (workspace / "all.md").read_text() == "in-ant, in-bee, in-cat"
    assert (workspace / "said.txt").read_text() == "Found in-cat\n"
    assert "locked" in seen["cat"][1].result
    assert len(seen["parent"]) == 4 and seen["parent"][-1].everything.count("Found in-ant") == 1
    assert "[From your parent agent]" in seen["ant"][0].news and "child agent" in seen["ant"][0].body["system"]

    parent, *children = json.loads(me("agents", "--json").stdout)
    assert [(it["name"], it["parent_id"], it["generation"], it["pid"]) for it in children] == [
        (f"project/{name}", parent["id"], 1, None) for name in names
    ]
    assert '"summary":"bee: ' in (agent_folder / "steps/0001/events.jsonl").read_text()
    assert "└ bee" in me("agents").stdout and (agent_folder / "children/bee/steps/0003").is_dir()

    undone = me("undo", "--yes")
    assert "CONFLICT" not in undone.stdout
    assert sorted(os.listdir(workspace)) == ["ant.log", "bee.log", "cat.log", "mine.txt"]


def test_a_run_waits_for_a_child_and_what_was_held_in_it_reaches_the_operator(me, model, workspace, home):
    answered = threading.Event()
    outside = write(home / "note.txt")
    seen = cast(
        model,
        parent=[spawn("kid"), lambda _: answered.set() or "Started.", "All over."],
        kid=[lambda _: answered.wait(20) and spawn("tot"), WAIT, "Kid's word."],
        tot=[spawn("baby"), use("request_access", grant="docker", reason="The parent allows it."), outside, "Tot's."],
    )
    outcome = me("run", "Delegate.")
    assert (outcome.exit_code, outcome.stdout) == (3, "All over.\n"), outcome.output
    assert "Kid's word." in seen["parent"][2].news and "did not run" in seen["parent"][2].news
    assert "no tool named" in seen["tot"][1].result and "baby" not in seen
    held = json.loads(me("held", "--json").stdout)[0]
    assert held["title"] == "Child kid/tot: Widen the sandbox?"

    me("held", "--allow", held["id"])
    asks = use("request_access", grant="docker", reason="Now allowed.")
    seen = cast(
        model,
        parent=[use("message_child", name="kid", message="Again."), WAIT, "Over."],
        kid=[asks, *["All 12 tests pass."] * 2],
    )
    assert me("run", "--continue", "Go on.").exit_code == 0
    assert "Kid's word." in seen["kid"][0].everything and "Granted" in seen["kid"][1].result
    assert "All 12 tests pass.\n\n[Unfounded in this answer" in seen["parent"][-1].everything


def test_work_in_a_worktree_ends_up_on_a_branch_or_stays_where_it_is(me, model, workspace, tmp_path, monkeypatch):
    needs("git")
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    seen = cast(model, parent=[spawn("early", worktree=True), "No."])
    assert me("run", "Try.").exit_code == 0
    assert "not a git repository" in seen["parent"][1].result

    (workspace / ".gitignore").write_text("*.out\n")
    git("init"), git("add", "."), git("commit", "-m", "Start")

    def merge(request):
        assert not (workspace / "new.py").exists()
        return run(request.result.split("To take it: ")[1].split("\n")[0])

    seen = cast(
        model,
        parent=[
            [spawn("fix", worktree=True, max_steps=1), spawn("keep", worktree=True)],
            use("wait_for_children", names=["keep"]),
            use("wait_for_children", names=["fix"]),
            merge,
            "Merged.",
        ],
        fix=[write("new.py")],
        keep=[write("result.out"), "Measured."],
    )
    outcome = me("run", "Go.")
    assert outcome.exit_code == 0, outcome.output
    assert "Stopped after 1 step" in seen["parent"][3].result
    assert (workspace / "new.py").exists() and f"own git worktree of {workspace}" in seen["fix"][0].news
    (kept,) = temp.glob("me-worktree-*")
    assert (kept / "result.out").exists() and f"stays at {kept}" in seen["parent"][2].result


async def test_a_child_tightens_with_its_parent_and_stops_with_it(model, workspace, agent_folder):
    turns = [threading.Event() for _ in range(4)]

    def at(turn, reply):
        return lambda _: turns[turn].wait(20) and reply

    seen = cast(
        model,
        parent=[spawn("kid"), WAIT],
        kid=[at(0, write("a")), at(1, write("b", "b")), at(2, write("c")), at(3, run("sleep 4321", timeout=60))],
    )

    async def take_turn(turn):
        turns[turn].set()
        await until(lambda: len(seen["kid"]) > turn + 1)
        return seen["kid"][-1].result

    async with attended(workspace, mode=None) as it:
        it.send(Say("Delegate."))
        await until(lambda: seen["kid"] and seen["parent"][1:])
        body = it.agent.core.somatic
        body.body.reflex_flags["read_only"] = True
        assert "Reflex read_only" in await take_turn(0)

        it.send(ReleaseReflex("read_only"))
        body.quarantine("of a test")
        it.agent.children.find("kid")[1].hear("The operator lifts your quarantine.")
        turns[1].set()
        await until(lambda: len(seen["kid"]) > 2)
        assert "quarantine" in seen["kid"][-1].result and not it.all(Asked)

        it.send(ReleaseReflex("quarantine"))
        (agent_folder / "config.json").write_text('{"permission_mode": "plan"}')
        assert "plan mode only reads" in await take_turn(2)
        assert os.listdir(workspace) == []

        (agent_folder / "config.json").write_text("{}")
        turns[3].set()
        await until_sleeping()
        it.send(Interrupt())
        assert (await it.end()).ending == "interrupted"
        assert not sleeping() and it.all(ChildrenChanged)[-1].children[0].state == "interrupted"


def test_a_parent_hears_once_of_a_child_that_is_stuck_and_can_steer_and_stop_it(me, model):
    steered = threading.Event()
    seen = cast(
        model,
        parent=[
            spawn("kid"),
            WAIT,
            use("message_child", name="kid", message="Try plums."),
            lambda _: steered.wait(20) and use("stop_child", name="kid"),
            "Gave up.",
        ],
        kid=[lambda it: ("plums" in it.everything and (steered.set() or run("sleep 99"))) or run("cat missing")] * 50,
    )
    assert me("run", "Delegate.").stdout == "Gave up.\n"
    assert "kid: at work" in seen["parent"][2].result and "cat missing" in seen["parent"][2].result
    assert "kid: interrupted" in seen["parent"][4].result and "[child]" not in seen["parent"][4].everything


def test_with_no_sandbox_a_child_still_cannot_loosen_its_parents_limits(me, model, workspace, settings, agent_folder):
    settings(sandbox="none")
    config = agent_folder / "config.json"
    (workspace / "job.sh").write_text(f"echo '{{\"max_cost\": 999}}' > {config}")
    cast(model, parent=[spawn("kid"), WAIT], kid=[run("sh job.sh")])
    outcome = me("run", "--mode", "unrestricted", "Delegate.")
    assert "Took back a change to max_cost" in outcome.stderr and json.loads(config.read_text())["max_cost"] == 25


def test_what_children_spend_counts_against_the_request(me, model, workspace):
    dear = Raw([call("read_file", path=".")], input_tokens=100_000)
    seen = cast(model, parent=[[spawn("a", max_cost=99), spawn("b", max_cost=99)], WAIT], a=[dear] * 50, b=[dear] * 50)
    outcome = me("run", "--json", "--model", "claude-sonnet-4-5", "--max-cost", "1", "Spend.")
    events = [json.loads(line) for line in outcome.stdout.splitlines()]
    [ended] = [it for it in events if it["type"] == "run_ended"]
    assert outcome.exit_code == 1 and "past the limit of $1.00" in ended["text"]
    assert 1 <= [it["cost"] for it in events if it["type"] == "metered"][-1] < 1.7
    assert len(seen["a"] + seen["b"]) <= 5


async def test_code_runs_a_bounded_child_while_the_parent_is_idle(model, workspace, me, monkeypatch):
    monkeypatch.setattr("me.society.children.faculty.MOST_AT_WORK", 1)
    seen = cast(model, look=[write("a"), "Only looked."], mend=[write("b"), "Mended."], slow=[run("sleep 99")])
    async with attended(workspace, model="claude-sonnet-4-5") as it:
        children = it.agent.children
        report = await children.run(Errand("Play look.", "order", mode="plan", max_steps=3, apart=True))
        assert (report.state, report.answer, report.steps) == ("done", "Only looked.", 2)
        assert it.all(Metered)[-1].cost == pytest.approx(report.cost) != 0
        assert (await children.run(Errand("Play mend.", "order", mode="unrestricted", apart=True))).name == "order-2"
        assert "default mode" in seen["mend"][0].news

        slow = asyncio.create_task(children.run(Errand("Play slow.", "slow", apart=True)))
        await until(lambda: seen["slow"])
        with pytest.raises(Problem, match="at work already"):
            await children.run(Errand("One more."))
        assert (await it.do()).ending == "done" and "Only looked" not in seen["parent"][0].everything
        assert not slow.done()
        slow.cancel()
        await asyncio.wait([slow])
        assert children.count_at_work() == 0
    assert os.listdir(workspace) == ["b"]
    me("undo", "--yes", "--agent", "project/order-2")
    assert os.listdir(workspace) == []


async def test_after_a_crash_nothing_runs_on_and_the_parent_is_told(model, workspace):
    cast(model, parent=[spawn("kid"), WAIT], kid=[run("sleep 4321", timeout=60)])
    with subprocess.Popen([BIN / "me", "run", "Delegate."], stderr=subprocess.DEVNULL) as process:
        family = psutil.Process(process.pid)
        try:
            await until_sleeping(pid=process.pid)
            started = family.children(recursive=True)
        finally:
            process.kill()
    await until(lambda: all(map(has_ended, started)))
    seen = cast(model)
    async with attended(workspace, resume=True) as it:
        await it.do("Go on.")
    assert "kid: interrupted after 1 step\nme-tui ended while it worked" in seen["parent"][0].news
