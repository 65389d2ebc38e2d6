import json
import random
import threading

import pytest

from benchmarks.forecasts import simulate
from me.memory import notes
from me.memory.layout import Layout
from me.toolkits.claims.ledger import Ledger
from me.toolkits.forecasts.scoring import Record
from me.toolkits.forecasts.subjects import find_subject
from me.toolkits.replies import Unreadable, answer_in
from tests.support.cockpit import seated
from tests.support.model import Model, Refusal, call, use
from tests.support.snapshots import matches_snapshot

THEORY = """\
---
claim: The timeouts come from the connection pool  # seen on Monday
confidence: 0.5
supporting_evidence:
  - They cluster at peak load
predictions:
  - Doubling the pool halves the timeouts by Friday
---
Notes stay as they are.
"""
SAID = {"frequencies": 0.7, "overlooks": 0.3, "precedent": 0.8}


def by_persona(replies=SAID):
    def reply(request):
        said = next(it for word, it in replies.items() if word in request.body["system"])
        return json.dumps({"reason": f"About {said}.", "probability": said}) if isinstance(said, float) else said

    return reply


@pytest.fixture
def forecast(me, asides):
    asides(by_persona())

    def forecast(*arguments, status=0):
        outcome = me("forecast", *arguments)
        assert outcome.exit_code == status, outcome.output
        return json.loads(outcome.stdout) if "--json" in arguments else outcome.output

    return forecast


def test_the_example_by_the_command_line(forecast, me, asides, model, agent_folder):
    together = threading.Barrier(3, timeout=20)
    asides(lambda request: (together.wait(), by_persona()(request))[1])
    (made,) = forecast("ask", "Will Widget 3 ship by June?", "--context", "Two betas are out.", "--json")
    assert (made["probability"], made["spread"]) == pytest.approx((0.6, 0.216), abs=0.001)
    assert (made["dissent"], "Two betas" in model.summaries[0].news) == (["contrarian", "historian"], True)
    assert "for a Brier score of 0.16" in forecast("resolve", "f1", "YES")
    assert "for a Brier score of 0.36" in forecast("resolve", "f1", "no", "--evidence", "It was a beta.")
    scores = [(it["persona"], it["outcomes"], round(it["brier"], 2)) for it in forecast("calibration", "--json")]
    assert scores == [(None, 1, 0.36), ("contrarian", 1, 0.09), ("base-rate", 1, 0.49), ("historian", 1, 0.64)]
    assert "Resolved as no by the operator. It was a beta." in forecast("show", "f1")

    me("oss", "watch", "widget")
    me("oss", "submit", "widget", "Support ends early.", "--source", "a talk")
    me("oss", "suppose", "widget", "It is wound down", "--predicts", "No release by March")
    for _ in range(2):
        assert "f2 No release by March" in forecast("ask", "--about", "h1")
    assert "Support ends early." in model.summaries[-1].news
    assert [it["id"] for it in forecast("list", "--open", "--json")] == ["f2"]
    for outcome, share in (("yes", "67%"), ("open", "50%"), ("no", "25%")):
        assert f"h1 now has {share}" in forecast("resolve", "f2", outcome)
    assert "failed: No release by March" in me("oss", "hypotheses").output
    assert "no open prediction" in forecast("ask", "--about", "h1", status=1)
    me("oss", "drop", "h1")
    assert "h1 no longer exists" in forecast("resolve", "f2", "yes")
    assert "There is no forecast f9" in forecast("resolve", "f9", "yes", status=1)
    assert "no theory or hypothesis named ../x" in forecast("ask", "--about", "../x", status=1)
    (agent_folder / "forecasts/forecasts.jsonl").write_text("[]\n")
    assert "1 damaged line" in forecast("calibration") and "1 damaged line" in me("forecast", "list", "--json").stderr


def test_the_example_by_the_agent(play, forecast, agent_folder):
    theory = agent_folder / "memory/theories/pool.md"
    _, found, made, resolved, corrected, listed, scored = play(
        call("write_file", path=str(theory), content=THEORY),
        call("find_tools", query="how likely is this prediction"),
        use("forecast_ask", about="pool"),
        use("forecast_resolve", id="f1", outcome="yes", evidence="The log shows half."),
        use("forecast_resolve", id="f1", outcome="no", evidence="That was the wrong log."),
        use("forecast_list"),
        use("forecast_calibration"),
    )
    assert '"name": "forecast_ask"' in found
    assert "f1 Doubling the pool halves the timeouts by Friday\n60% likely" in made
    assert "confidence 0.80" in resolved
    assert "confidence 0.40" in corrected
    assert ("f1    60% no" in listed, "●" in scored) == (True, True)
    assert theory.read_text().count("Predicted") == 1
    assert "# seen on Monday" in theory.read_text()
    forecast("resolve", "f1", "yes")
    assert "only they correct it" in play(use("forecast_resolve", id="f1", outcome="no", evidence="I say so."))[0]


def test_a_reply_that_cannot_be_read_is_reported_and_left_out(forecast, asides):
    asides(
        by_persona(
            {"frequencies": '{"probability": "90%"}', "overlooks": "Hard to say.", "precedent": Refusal(400, "busy")}
        )
    )
    told = forecast("ask", "Will it?")
    assert all(it in told for it in ("90% likely", "contrarian is left out", "Hard to say.", "historian is left out"))
    for odd in ("70", "true", "NaN", "null", '"likely"', "-0.1"):
        asides(f'{{"probability": {odd}}}')
        assert "is no number from 0 to 1" in forecast("ask", "Will it?", status=1)
    assert "Give a question" in forecast("ask", " ", status=1)
    assert "No model named 'other'" in forecast("ask", "Will it?", "--model", "other", status=1)
    assert len(forecast("list", "--json")) == 1


def test_personas_are_files_and_may_use_any_listed_model(forecast, settings, agent_folder):
    with Model() as other:
        settings(models={"second": {"model": "small", "base_url": other.url}})
        forecast("ask", "Will it?", "--model", "second")
        personas = agent_folder / "forecasts/personas"
        (personas / "contrarian.md").unlink()
        (personas / "insider.md").write_bytes(
            b"\xef\xbb\xbf---\r\nmodel: second\r\n---\r\nYou know each precedent.\r\n"
        )
        (made,) = forecast("ask", "Will it?", "--json")
        other.shutdown()
    heard = [(it["persona"], it["model"]) for it in made["opinions"]]
    assert (heard, len(other.summaries)) == ([("base-rate", "main"), ("historian", "main"), ("insider", "second")], 4)
    (personas / "insider.md").write_text("")
    assert "insider.md is empty" in forecast("ask", "Will it?", status=1)


async def test_the_weights_move_to_the_better_forecaster(tmp_path):
    assert [Record(*it).weight for it in ((9, 0.1), (10, 0.2), (10, 0.0), (10, 0.9))] == [1, 1.25, 2, 0.5]
    trial = await simulate(tmp_path, seed=0, events=80)
    assert {weight for it in trial.weights[:10] for weight in it.values()} == {1}
    assert trial.weights[-1]["sharp"] > trial.weights[-1]["middling"] > trial.weights[-1]["wild"]
    assert trial.weighted_brier < trial.equal_brier


def test_outcomes_reach_a_theory_however_it_is_laid_out_and_leave_the_rest(tmp_path):
    layout, chance = Layout(tmp_path), random.Random(2)
    (path := layout.folder / "theories/t.md").parent.mkdir(parents=True)
    layouts = ["[old]", "old", "\n- old", "\n  # why\n  - old\n", "[\n  old\n]", ">-\n  old", "\n- old\n# aside"]
    for evidence in layouts:
        path.write_text(f"---\nSupporting_evidence: {evidence}\npredictions: 'x: [y]'\n---\nBody\n", newline="\r\n")
        theory = find_subject("theories/t", layout, Ledger(tmp_path, str))
        for outcome in chance.choices([True, False, None], k=5):
            theory.settle("x: [y]", outcome)
            entry = notes.read(layout, path)
            assert entry.standing == f"confidence { {True: 0.8, False: 0.4, None: 0.67}[outcome]:.2f}"
            assert (theory.predictions(), "old" in entry.text, entry.text[-4:]) == ({"x: [y]": outcome}, True, "Body")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('<think>{"p": 1}</think>Sure: ```json\n{"p": 2}\n```', 2),
        ('{"p": 1} or so</think>{"p": 2}', 2),
        ('[THINK]{"p": 1}[/THINK] {"broken" {"q": 1} {"p": 2}', 2),
        ('{"p": "strips <think> and </think> tags"}', "strips <think> and </think> tags"),
        ('<thinking>{"p": 1}', None),
        ('{"p": 1} perhaps</think>No idea.', None),
        ('{"p": 0.7', None),
    ],
)
def test_an_answer_is_never_taken_from_the_thoughts(reply, answer):
    if answer:
        assert answer_in(reply, "p")["p"] == answer
    else:
        with pytest.raises(Unreadable):
            answer_in(reply, "p")


async def test_the_screen(workspace, asides):
    asides(by_persona())
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/forecasts")
        await seat.see("Press a to put")
        await seat.press("y", "escape")
        await seat.say("/forecasts Will [b]Widget 3 ship by June?")
        await seat.see("contrarian dissents")
        await seat.press("a", *"Rain?", "enter")
        await seat.see("f2 Rain?")
        await seat.press("down", "n")
        await seat.see("Resolved as no")
        await seat.press("right")
        await seat.see("A coin gets")
        await matches_snapshot(seat, "forecasts")
