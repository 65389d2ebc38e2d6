import json
import os
import random
import threading

import pytest

from me.kernel.intents import PutGoal
from me.store.body_schemas import WorkingSet
from me.store.merging import MergingDocument
from tests.support.agents import attended
from tests.support.model import Raw, Refusal, call, run, use


def test_goals_are_completed_and_abandoned_with_their_reasons_and_survive_compaction(play, model, agent_folder):
    play(
        use("update_working_set", goals=["Fix the parser", "Port to Rust", "Write docs"], active_tasks=["Read it"]),
        run("false"),
        use("close_goal", goal="rust", abandoned_because="out of scope"),
        use("close_goal", goal="Write docs"),
        Refusal(400, "prompt is too long"),
    )
    for kept in ("[goals] - Fix the parser\n", "[tasks] - Read it", "Port to Rust (out of scope)", "✗ $ false"):
        assert kept in model.requests[-1].everything
    saved = json.loads((agent_folder / "working_set.json").read_text())
    assert (saved["completed_goals"], saved["abandoned_goals"][0]["attempt_count"]) == (["Write docs"], 1)


def test_the_runtime_opens_and_closes_loops(play, model):
    play(run("git init -q; touch a; git add a"), run("git commit -qm a"), run("sleep 99 &"), run("kill %1; wait"))
    news = [request.news for request in model.requests]
    assert "[open loops] - staged, not committed: a" in news[1]
    assert "[open loops] none" in news[2]
    assert "main: 1 background job" in news[3]
    assert "[open loops] none" in news[4]


def test_a_file_in_conflict_is_not_called_staged(play, model):
    sides = "echo 1 > a; git add a; git commit -qm 1; git switch -qc b; echo 2 > a; git commit -qam 2; git switch -q -"
    assert "CONFLICT" in play(run(f"git init -q; {sides}; echo 3 > a; git commit -qam 3; git merge b"))[0]
    assert "staged" not in model.requests[1].news


def test_a_calm_step_adds_under_100_tokens(play, model, workspace):
    (workspace / "sub").mkdir()
    play(
        *(run(f"echo {n} > {n}") for n in range(4)), *(run(f"echo {n}") for n in range(8)), run("false"), run("cd sub")
    )
    assert not any("[body]" in request.news for request in model.requests[1:])
    added = [len(request.news) - len(request.result) for request in model.requests[1:]]
    assert sorted(added)[len(added) // 2] == 0
    assert max(added[:-1]) < 300


def test_the_horizon_advises_wrapping_up_and_ends_with_a_summary(me, model):
    model.will(use("update_working_set", active_tasks=["Still this"]), *(run(f"echo {n}") for n in range(20)))
    outcome = me("run", "--max-steps", "10", "x")
    assert outcome.exit_code == 1
    assert "Final stretch: 2 steps left" in model.requests[8].news
    assert "Wrap up" in model.requests[8].news
    assert "To do: Still this" in outcome.stderr


def test_time_and_context_are_on_the_horizon(me, model, agent_folder):
    model.will(Raw([run("true")], input_tokens=160_000))
    me("run", "x")
    assert "soon be compacted" in model.requests[1].news
    (agent_folder / "config.json").write_text('{"max_minutes": 0.005}')
    model.will(run("sleep 0.4"))
    assert "Stopped after 0.005 minutes" in me("run", "x").stderr


@pytest.mark.parametrize(("topic", "warned"), [("wallpaper", True), ("invoices", False)])
def test_work_that_has_left_the_goals_is_noticed(play, model, topic, warned):
    play(
        use("update_working_set", goals=["Fix the invoice rounding"]),
        *([run(f"echo {topic} {n}{m}") for m in "ab"] for n in range(7)),
    )
    assert model.requests[-1].everything.count("seem far from the goal") == warned


def test_character_comes_from_what_was_done_and_answers_questions(play, me, model):
    def decide(value):
        return call(
            "record_decision", choice=f"Choose {value}", rationale="The migration needs it", values_invoked=[value]
        )

    for n in range(3):
        play(run(f"ls missing{n}"), run("ls"), call("write_file", path="f", content=str(n)))
    results = play(
        call("write_file", path="f", content="again"),
        *map(decide, ("safety", "speed", "safety", "speed")),
        use("what_do_i_do_when", situation="a command fails"),
        use("what_do_i_do_when", situation="doing a migration"),
    )
    assert "thoroughness 0.00" in model.requests[0].news
    assert "in only 0 of 3 requests" in model.requests[1].news
    assert "I read before acting: 3 of 3" in results[5]
    assert "Choose speed" in results[6]
    shown = me("body").stdout
    assert "safety 0.50 (2 of 4)" in shown
    assert "safety (step 16: Choose safety) against speed" in shown
    assert "When a command fails with an error, I read before acting" in shown


def edit_like_an_editor(path, n):
    """It takes no lock, and saves all that it opened: by renaming, in place, or after moving the file aside."""
    opened = json.loads(path.read_text())
    text = json.dumps(opened | {"goals": [*opened["goals"], f"editor {n}"]})
    if n % 3 == 0:
        path.with_suffix(".new").write_text(text)
        os.replace(path.with_suffix(".new"), path)
        return
    if n % 3 == 1:
        path.rename(path.with_suffix(".bak"))
    path.write_text(text)


async def test_with_operator_agent_and_runtime_editing_at_once_1000_edits_lose_none(workspace, model, agent_folder):
    file = agent_folder / "working_set.json"
    model.will(*([use("update_working_set", goals=[f"agent {step}.{n}"]) for n in range(30)] for step in range(10)))
    async with attended(workspace) as watched:
        editor = threading.Thread(target=lambda: [edit_like_an_editor(file, n) for n in range(400)])
        ran = watched.do()
        editor.start()
        for n in range(300):
            watched.send(PutGoal(f"panel {n}"))
        await ran
        editor.join()
    assert len(set(json.loads(file.read_text())["goals"])) == 1000


@pytest.mark.parametrize("seed", range(10))
def test_a_stale_save_keeps_both_sides_additions_and_removals(tmp_path, seed):
    chance, expected = random.Random(seed), set()
    document = MergingDocument(tmp_path / "set.json", WorkingSet)
    document.update(lambda it: None)
    buffer = json.loads(document.path.read_text())
    for n in map(str, range(60)):
        by_editor = chance.random() < 0.5
        goals = buffer["goals"] if by_editor else document.value.goals
        removed = chance.choice(goals) if goals and chance.random() < 0.3 else None
        expected = (expected | {n}) - {removed}
        if by_editor:
            buffer["goals"] = [it for it in goals if it != removed] + [n]
            document.path.write_text(json.dumps(buffer))
        else:
            document.update(
                lambda it, n=n, removed=removed: setattr(it, "goals", [g for g in it.goals if g != removed] + [n])
            )
        document.reconcile()
        if chance.random() < 0.2:
            buffer = json.loads(document.path.read_text())
    assert set(json.loads(document.path.read_text())["goals"]) == expected
