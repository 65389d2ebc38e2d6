import json
import random

import pytest

from me.app.demo.server import call
from me.errors import Problem
from me.scaffold.handbook.definitions import Check, Workflow
from me.scaffold.workflows.checks import Changed, Exited, verdict
from me.scaffold.workflows.run import Run
from tests.support.cockpit import seated
from tests.support.model import Refusal, run, use

TASK = "tasks:\n  one:\n    do: It\n    check: {exists: x}\n"


def marks(event):
    return {it["task"]: it["mark"] for it in event["items"]}


@pytest.mark.parametrize(
    ("command", "failed", "expected"),
    [
        ("cd app && FOO=1 uv run python -m pytest -q 2>&1 | tail -5", False, True),
        (".venv/bin/pytest tests", True, False),
        ("timeout 60 npm run test:unit", False, True),
        ("./gradlew clean test", False, True),
        ("python3 tests/test_cart.py", False, True),
        ("pytest || true", False, None),
        ("pytest; echo done", False, None),
        ("pytest | tail && echo ok", False, None),
        ("! pytest", False, None),
        ("pytest &", False, None),
        ("echo pytest", False, None),
        ("pytest --version", False, None),
        ("cat test_cart.py", False, None),
        ("pip install pytest", False, None),
        ("pytest 'open", False, None),
    ],
)
def test_a_check_believes_only_an_exit_status_that_is_the_commands_own(command, failed, expected):
    assert verdict(Check(ran=["tests"]), Exited(command, failed), ()) is expected


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("tasks:\n  one: [\n", "line 3: expected"),
        ("", "line 1: tasks: Field required"),
        (TASK + "    retrys: 2\n", "line 5: tasks.one.retrys: no such key"),
        (TASK + "    retries: many\n", "line 5: tasks.one.retries"),
        (TASK + "    failure: two\n", "line 5: tasks.one.failure: it must be one of one, done, failed"),
        (TASK + "    success: one\n", "line 5: tasks.one.success: success leads back"),
        (TASK + "  one:\n    do: Again\n", "line 5: one is given twice"),
        (TASK.replace("x}", "../x}"), "line 4: tasks.one.check.exists.0: give a path inside"),
        ("tasks:\n  one:\n    do: Trust me\n", "line 2: tasks.one: a task has either"),
        ("tasks:\n  one:\n    workflow: mine\n", "line 3: workflows nest in a circle: mine → mine"),
        ("tasks:\n  one:\n    workflow: other\n", "line 3: there is no workflow named 'other'"),
        ("a: &a [x]\ntasks: *a\n", "line 2: a value that starts with *"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(handbook, tmp_path, put, text, fault):
    assert handbook.faults() == []
    put(tmp_path / "workflows/mine.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    handbook.refresh()
    with pytest.raises(Problem) as problem:
        handbook.with_nested("mine")
    assert f"mine.yaml, {fault}" in str(problem.value)
    assert handbook.faults() == [str(problem.value)]


def test_every_graph_ends_and_no_task_passes_without_its_check():
    chance = random.Random(7)

    def template(inner):
        names = [f"t{n}" for n in range(chance.randint(1, 4))]
        tasks = {
            name: {
                **({"workflow": inner} if inner and chance.random() < 0.3 else {"do": "x", "check": {"run": name}}),
                "optional": chance.random() < 0.3,
                "retries": chance.randint(0, 2),
                **{edge: chance.choice([*names, "done", "failed"]) for edge in ("failure", "exhausted")},
            }
            for name in names
        }
        return Workflow.model_validate({"tasks": tasks})

    for _ in range(150):
        walk, succeeded = Run.start("outer", {"outer": template("inner"), "inner": template("")}, "agent"), set()
        for _ in range(1_000):
            if walk.ending:
                break
            happening = Exited(f"t{chance.randrange(4)}", chance.random() < 0.6)
            succeeded |= set() if happening.failed else {happening.command}
            walk.witness(happening)
            for frame in walk.frames:
                tasks = walk.templates[frame.workflow].tasks
                assert {it for it, mark in frame.marks.items() if mark == "passed" and tasks[it].check} <= succeeded
            assert walk.ending or any(it.mark == "current" for it in walk.checklist())
        assert walk.ending


def test_work_may_run_ahead_but_an_edit_needs_the_tests_again(handbook):
    walk = Run.start("add-feature", handbook.with_nested("add-feature"), "agent")
    walk.witness(Exited("pytest", False))
    assert walk.here.task == "look"
    for happening, task in [
        (Changed(("a.py",)), "add a test"),
        (Exited("pytest", False), "review"),
        (Changed(("a.py",)), "tests pass"),
    ]:
        walk.witness(happening)
        assert task == "review" or walk.wind_up().here.task == "tests pass"
        assert (walk.here.task, walk.ending) == (task, None)
    walk.witness(Exited("pytest", False))
    walk.wind_up()
    assert [it.mark for it in walk.checklist()] == ["skipped", "passed", "skipped", "passed"]


def test_a_workflow_rides_on_ordinary_work_through_compaction_and_restart(events, model, buggy, profile):
    profile(workflows="start")
    assert not events("Fix the typo in answer", "Done.")("workflow_changed")

    steps = [run("sh test.sh"), run("sh test.sh"), Refusal(400, "prompt is too long"), run("echo 40 > answer")]
    seen = events("Fix the failing test", *steps, flags=["--max-steps", "3"], status=1)
    assert "[workflow] fix-bug > reproduce" in model.requests[0].news
    assert "[workflow] fix-bug > fix: " in model.requests[3].news, "what the tests leave behind is no fix"
    assert marks(seen("workflow_changed")[-1])["confirm"] == "current"

    slow_pass = [run("sleep 0.3; sh test.sh", timeout=0.05), call("read_output", wait=20)]
    steps = ["It is fixed.", run("sh test.sh"), call("write_file", path="answer", content="42\n"), slow_pass, "Done."]
    seen = events("Go on", *steps, flags=["--continue"])
    assert "still needs “confirm”" in model.requests[1].news
    assert "[workflow] fix-bug > fix: " in model.requests[2].news
    assert "confirm (try 2 of 6)" in model.requests[3].news
    last = seen("workflow_changed")[-1]
    assert (last["ending"], list(marks(last).values())) == ("done", ["passed", "passed", "passed", "skipped"])


def test_an_own_workflow_nests_and_its_checks_pass_the_boundary(events, me, model, home, workspace, put):
    put(home / "precious", "mine")
    put(
        home / ".me/workflows/release.yaml",
        """
        tasks:
          prepare: {workflow: notes}
          build: {do: Build it, check: {run: test -e built}, retries: 1, exhausted: clean}
          clean: {do: Clean up, check: {run: rm ~/precious}}
        """,
    )
    put(home / ".me/workflows/notes.yml", "tasks: {write: {do: Write notes, check: {exists: NOTES.*}}}")
    check = use("check_workflow")
    steps = [use("start_workflow", name="Release"), run("touch NOTES.md"), check, check, check]
    seen = events("Use the release workflow", *steps, use("leave_workflow", reason="held"), "Stuck.", status=3)
    assert '{"name":"start_workflow"' in model.requests[0].news
    assert "release > prepare > write: Write notes" in model.requests[1].news
    assert "Held" in model.results[4] and (home / "precious").exists()
    last = seen("workflow_changed")[-1]
    assert (last["ending"], marks(last)) == ("left", {"prepare": "passed", "build": "failed", "clean": "current"})

    assert {"release", "fix-bug"} <= {it["name"] for it in json.loads(me("workflows", "--json").stdout)}
    assert "passes when NOTES.* exists" in me("workflows", "release").stdout
    put(home / ".me/roles/mine.yaml", "domains: data\nworkflows: nope\n")
    outcome = me("workflows")
    assert outcome.exit_code == 1 and "mine.yaml, line 2: there is no workflow named 'nope'" in outcome.stderr


async def test_the_operator_sees_and_steers_it_all(model, buggy, agent_folder):
    async with seated(buggy) as seat:
        model.will(run("sh test.sh"), call("write_file", path="answer", content="42\n"), "Done.", "Not yet.")
        await seat.say("/workflow fix-bug Fix the failing test")
        for text in ("Not yet.", "work: bugfix", "✓ reproduce", "▸ confirm", "2 changed: answer"):
            await seat.see(text)
        await seat.say("/domain Operations")
        await seat.see("work: operations (yours)")
        assert seat.app.agent.core.layers.thresholds.emergency == 6
        await seat.say("/domain nonsense")
        await seat.see("no domain named")
        await seat.say("/domain auto")
        await seat.see("work: bugfix")
        await seat.say("/workflow leave")
        await seat.wait_for(lambda: "▸ confirm" not in seat.text)
