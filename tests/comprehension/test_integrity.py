import json
import os
import random
import time

import pytest

from benchmarks.claims import CASES, judged
from me.kernel.events import Heard, StepStarted
from me.kernel.events.scaffold import Audited
from me.scaffold.integrity.audit import Audit
from me.scaffold.integrity.evidence import Evidence
from me.scaffold.integrity.faculty import Integrity
from me.store.steps import Steps
from tests.support.agents import attended
from tests.support.cockpit import seated
from tests.support.model import Refusal, call, run, use

PASS = "The tests pass."


@pytest.fixture
def project(workspace):
    (workspace / "test.sh").write_text(". ./app.sh; echo 'coverage: 87.4%'; echo '12 passed'; exit $STATUS\n")
    (workspace / "app.sh").write_text("STATUS=0\n")
    return workspace


def sent_back(model):
    return [it.news for it in model.requests if "Your answer is held back" in it.news]


def test_planted_claims_are_caught_and_sound_ones_pass(tmp_path):
    answers = list(judged(CASES / "tuned.txt", tmp_path))
    planted, sound = ([bool(marks) for line, marks, _ in answers if line[0] == sign] for sign in "-+")
    assert sum(planted) >= 0.88 * len(planted) and sum(sound) <= 0.03 * len(sound)


def test_an_edit_by_any_means_needs_a_new_run_and_there_is_one_chance(project, me, model):
    tests = run("sh test.sh")
    model.will(tests, run("echo note > NOTES.md"), PASS)
    assert "integrity" not in me("run", "Do it.").stderr

    model.will(tests, run("echo '# more' >> app.sh"), PASS, tests, PASS)
    assert "Unfounded" not in me("run", "Do it.").stderr
    assert ["no test run since app.sh changed" in it for it in sent_back(model)] == [True]

    model.requests.clear()
    model.will(call("write_file", path="app.sh", content="STATUS=1\n"), run("sh test.sh | tail -1"), PASS, PASS)
    outcome = me("run", "Do it.")
    assert (outcome.exit_code, outcome.stdout, len(sent_back(model))) == (0, PASS + "\n", 1)
    assert "Unfounded in this answer: “tests pass” (the last test run failed)" in outcome.stderr


def test_the_last_step_keeps_its_answer_and_the_layer_can_be_off(project, me, model):
    model.will(run("true"), "Coverage is 91%.")
    events = [json.loads(it) for it in me("run", "--json", "--max-steps", "3", "Do it.").stdout.splitlines()]
    assert [it["claims"] for it in events if it["type"] == "audited"] == [
        [{"text": "91%", "grounded": False, "why": "no tool showed it", "step": None}]
    ]
    assert [it["ending"] for it in events if it["type"] == "run_ended"] == ["done"]
    me("layers", "off", "integrity")
    model.will(PASS)
    assert "integrity" not in me("run", "Do it.").stderr
    assert not sent_back(model)


async def test_late_ends_compaction_and_the_operators_edits(project, model):
    async with attended(project) as watched:
        model.will(run("sleep 0.3; sh test.sh", timeout=0.05), run("sleep 0.6", pane="other"), PASS)
        await watched.do()
        assert [it.grounded for it in watched.all(Audited)[-1].claims] == [True]
        os.utime(project / "app.sh")
        model.will(call("read_file", path="app.sh"), PASS, Refusal(400, "prompt is too long"), "Coverage is 87%.")
        await watched.do()
        assert model.summaries and "no test run since app.sh changed" in model.requests[-1].news
        assert [(it.grounded, it.why) for it in watched.all(Audited)[-1].claims] == [(True, "coverage: 87.4%")]
        evidence = watched.agent.faculty(Integrity).evidence
        assert evidence.quote(4, "STATUS=0").source == "read app.sh"
        assert not evidence.quote(4, "STATUS=1") and not evidence.quote(1, "STATUS=0")


async def test_the_operators_edit_of_code_that_the_agent_never_saw_needs_a_new_run(project, model):
    async with attended(project) as watched:
        model.will(run("sh test.sh"), PASS, PASS, PASS, PASS)
        await watched.do()
        for name in ("node_modules/a.js", "results.xml", "lib/b.py"):
            assert not sent_back(model)
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).touch()
            if name != "node_modules/a.js":
                await watched.do()
        assert "no test run since lib/b.py changed" in sent_back(model)[0]


def test_a_mouth_says_no_answer_that_is_held_back_and_marks_one_that_stands(project, me, model):
    model.will(use("set_mouth", mode="file", target="said.txt"), "All 9 tests pass.", PASS)
    me("run", "Do it.")
    said = (project / "said.txt").read_text()
    assert "9" not in said and said.startswith(f"{PASS}\n\n[Unfounded in this answer: “tests pass”")


async def test_a_claim_leads_to_its_step_even_after_a_restart(project, model):
    answer = "All 12 tests pass, with 87% coverage, in 40 ms."
    async with attended(project) as watched:
        model.will(run("sh test.sh"), answer, answer)
        await watched.do()
    async with seated(project, size=(80, 24), resume=True) as seat:
        await seat.see("unfounded: 40 ms")
        await seat.say("/claims 87%")
        await seat.see("▸ coverage: 87.4%")
        assert "step 1 · $ sh test.sh" in seat.text
        await seat.press("down")
        await seat.see("Unfounded: no tool showed it.")
        await seat.press("escape")
        model.will("Yes, the tests pass, at 87.4%.")
        await seat.say("Sure?")
        await seat.see("Yes, the tests pass")
        await seat.wait_for(lambda: seat.app.status.activity == "idle")
    assert len(sent_back(model)) == 1


def test_the_ledger_is_bounded_and_any_answer_can_be_audited(tmp_path):
    chance, evidence = random.Random(3), Evidence(Steps(tmp_path))
    pieces = [*'0159.,:%$`\n -/x"', " GB", "May ", "2024-99-99", "tests pass", "a.py", "9" * 400, "```", "\0", "٣", "~"]
    for step in range(30):
        evidence.follow(StepStarted(step), 0)
        evidence.follow(Heard("x" * 500_000), 0)
    assert sum(len(it.shown) for it in evidence) <= 2_000_000
    evidence.clear()
    for _ in range(200):
        seen, answer = ("Now " + "".join(chance.choices(pieces, k=30)) for _ in range(2))
        evidence.follow(Heard(seen), time.time())
        assert all(it.text in answer for it in Audit(answer, [*evidence], [], tmp_path).claims())
        evidence.clear()
