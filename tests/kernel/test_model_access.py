import json

import pytest

from me.cortex.endpoint import CLAUDE_MODELS
from me.kernel.events import Metered
from me.kernel.intents import Say
from tests.support.agents import attended
from tests.support.model import SUMMARY, Raw, Refusal, run, text, use

OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
LLAMA = {"/props": {"default_generation_settings": {"n_ctx": 65536}}, "/v1/models": {"data": [{"id": "local"}]}}
OLLAMA = {
    "/api/ps": {"models": [{"name": "local:latest", "context_length": 65536}]},
    "/api/tags": {"models": [{"name": "other:7b"}, {"name": "local:latest"}]},
}
LM_STUDIO = {
    "/api/v0/models": {"data": [{"id": "local", "type": "llm", "state": "loaded", "loaded_context_length": 65536}]}
}


def test_the_first_request_to_claude(play, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: for-this-server")
    play()
    request = model.requests[0]
    assert request.size <= 14_000
    assert request.body["max_tokens"] >= 16_384
    assert request.body["thinking"] == {"type": "adaptive", "display": "summarized"}
    assert request.body["cache_control"] == {"type": "ephemeral"}
    assert request.headers["authorization"] == "Bearer key-for-the-test-server"
    assert request.headers["x-gateway-key"] == "for-this-server"


def test_several_calls_in_a_reply_run_in_order(play, model):
    play([run("echo a > f"), run("cat f; false"), run("echo c")])
    assert model.requests[1].news.startswith("[exit 0]\n[exit 1]\na\n[exit 0]\nc")


@pytest.mark.parametrize("error", [None, OVERLOADED])
def test_a_stream_that_fails_at_any_point_is_tried_again_and_its_call_never_runs(play, model, workspace, error):
    def broken_at(n):
        return Raw([run("touch ran")], spoil=lambda events: events[:n] + [error] * bool(error))

    results = play(*(reply for n in range(10) for reply in (broken_at(n), run(f"true {n}"))))
    assert results[1::2] == ["[exit 0]"] * 10
    assert not (workspace / "ran").exists()


def test_passing_refusals_are_tried_again_and_lasting_ones_explained(me, model):
    model.will(Refusal(529, "Overloaded"), Refusal(429, "Slow down", {"retry-after": "0.1"}), Refusal(401, "bad key"))
    outcome = me("run", "x")
    assert outcome.exit_code == 1
    assert "Slow down; trying again in 0.1 s" in outcome.stderr
    assert "bad key. Check ANTHROPIC_API_KEY" in outcome.stderr


def test_retries_come_to_an_end_or_when_the_server_says_so(me, model):
    slow = [Refusal(504, "The request took too long"), Refusal(500, "context deadline exceeded")]
    model.will(*slow, *[Refusal(500, "Broken")] * 7, Refusal(429, "Monthly cap", {"x-should-retry": "false"}))
    assert "gave up after 9 tries" in me("run", "x").stderr and not model.summaries
    assert "refused the request (429): Monthly cap" in me("run", "x").stderr


def cut_json(events):
    for event in events:
        if "partial_json" in event.get("delta", {}):
            event["delta"]["partial_json"] = event["delta"]["partial_json"][:-3]
    return events


@pytest.mark.parametrize(
    "reply",
    [
        Raw([text("I will"), run("touch ran")], "max_tokens"),
        Raw([run("touch ran")], "max_tokens", cut_json),
        Raw([run("touch ran")], "tool_use", cut_json),
        Raw([run("touch ran", timeout=float("inf"))]),
        Raw([run("touch ran")], "end_turn"),
        Raw([run("touch ran")], "schema_enforcement_failed"),
        Raw([run("touch ran")], "model_context_window_exceeded"),
        Raw([text("Wait.")], "pause_turn"),
        Raw([], "end_turn"),
    ],
)
def test_a_reply_that_is_not_whole_runs_nothing_and_the_model_goes_on(me, model, workspace, reply):
    model.will(reply, "Recovered.")
    outcome = me("run", "--mode=unrestricted", "x")
    assert (outcome.exit_code, outcome.stdout) == (0, "Recovered.\n")
    assert not (workspace / "ran").exists()


@pytest.mark.parametrize(
    ("stop", "told"), [("refusal", "declined"), ("brand_new", "brand_new"), ("max_tokens", "in a row")]
)
def test_stop_reasons_that_end_the_run(me, model, workspace, stop, told):
    model.will(*[Raw([run("touch ran")], stop)] * 9)
    outcome = me("run", "--mode=unrestricted", "x")
    assert outcome.exit_code == 1
    assert told in outcome.stderr
    assert not (workspace / "ran").exists()


@pytest.mark.parametrize("pages", [LLAMA, OLLAMA, LM_STUDIO])
def test_a_local_server_needs_no_key_and_tells_its_context(me, model, monkeypatch, pages):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    model.pages = pages
    events = [json.loads(line) for line in me("run", "--json", "x").stdout.splitlines()]
    assert model.requests[0].body.keys() == {"model", "max_tokens", "stream", "system", "tools", "messages"}
    assert model.requests[0].body["max_tokens"] >= 16_384
    (meter,) = [event for event in events if event["type"] == "metered"]
    assert (meter["model"], meter["context_size"], meter["cost"]) == ("local", 65536, None)


def test_ollama_loads_a_model_to_learn_that_its_context_is_too_small(me, model):
    def load(body):
        model.pages["/api/ps"] = {"models": [{"name": body["model"], "context_length": 4096}]}

    model.pages = OLLAMA | {"/api/generate": load}
    assert "OLLAMA_CONTEXT_LENGTH" in me("run", "--model", "other:7b", "x").stderr
    assert "one of: other:7b, local" in me("run", "--model", "missing", "x").stderr
    assert model.requests == []


async def test_an_unknown_context_size_is_asked_for_once(workspace, model):
    for answered in (False, True):
        async with attended(workspace, model="mystery") as watched:
            if not answered:
                watched.send(Say("x"))
                await watched.answer("65536")
                await watched.end()
            await watched.do()
            assert watched.all(Metered)[-1].context_size == 65536


def test_a_server_that_cuts_the_prompt_is_found_out(me, model):
    model.will(Raw([text("Nonsense.")], "end_turn", input_tokens=2048))
    outcome = me("run", "--model", "mystery", "long " * 4000)
    assert outcome.exit_code == 1
    assert "context size is unknown" in outcome.stderr
    assert "cuts the prompt" in outcome.stderr


def test_no_key_goes_to_a_saved_local_server(me, model, settings, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: for-another-server")
    settings(base_url=model.url.removeprefix("http://") + "/v1/", api_key="saved-for-anthropic")
    assert me("run", "x").exit_code == 0
    assert model.requests[0].headers["authorization"] == "Bearer none"
    assert "x-gateway-key" not in model.requests[0].headers


def test_without_a_model_the_remedy_is_named(me):
    outcome = me("run", "x")
    assert outcome.exit_code == 1
    assert "ANTHROPIC_API_KEY" in outcome.stderr


@pytest.mark.parametrize(
    "trigger",
    [
        [Raw([run("echo unseen-result")], input_tokens=190_000)],
        [run("echo unseen-result"), Refusal(400, "prompt is too long")],
        [run("echo unseen-result"), Refusal(400, "messages.1.content.0: Invalid `signature` in `thinking` block")],
    ],
)
def test_compaction_keeps_the_request_and_the_goals_word_for_word(me, model, agent_folder, trigger):
    request = "Rename `foo` → `bar`,\n  and DON'T touch <docs>."
    model.will(use("update_working_set", goals=["Keep the API stable"]), *trigger)
    assert me("run", "--mode=unrestricted", request).exit_code == 0
    (message,) = model.requests[-1].body["messages"]
    assert message["content"][0]["text"] == request
    for kept in (SUMMARY, "[goals] - Keep the API stable", "[workspace]", "unseen-result"):
        assert kept in model.requests[-1].news
    assert "update_working_set" in model.summaries[0].everything
    assert sorted(path.name for path in (agent_folder / "conversations").iterdir()) == ["0001.jsonl", "0002.jsonl"]


def declined(events):
    events[-2]["delta"]["stop_details"] = {"type": "refusal", "category": "cyber", "explanation": None}
    return events


def test_a_short_answer_is_not_lost_to_thinking_and_no_answer_is_not_taken_for_silence(play, model, monkeypatch):
    questions = [use("ask_model", model=name, prompt="Well?", max_tokens=50) for name in CLAUDE_MODELS]
    answers = [Raw([], "max_tokens"), Raw([text("It is")], "refusal", declined), "Yes."]
    monkeypatch.setattr("tests.support.model.SUMMARY", lambda _: answers.pop(0))
    spent, refused, answered = play(*questions)
    assert "used all its tokens" in spent and "declined to answer (cyber)" in refused and answered == "Yes."
    opus, sonnet, haiku = (it.body for it in model.summaries)
    assert (haiku["thinking"], haiku["max_tokens"]) == ({"type": "disabled"}, 50)
    for always_thinks in (opus, sonnet):
        assert "thinking" not in always_thinks and always_thinks["max_tokens"] > 4_000
        assert always_thinks["output_config"] == {"effort": "low"}


def test_without_a_summary_the_story_itself_is_carried_over(me, model, monkeypatch):
    monkeypatch.setattr("tests.support.model.SUMMARY", Raw([text("Half a")], "refusal", declined))
    model.will(use("update_working_set", goals=[]), Raw([use("staging_done", id="x")], input_tokens=190_000))
    assert "wrote no summary (cyber)" in me("run", "x").stderr
    assert "update_working_set" in model.requests[-1].news and "Half a" not in model.requests[-1].news


def test_another_model_takes_over_from_a_summary(me, model):
    me("run", "first")
    me("run", "--continue", "--model", "claude-haiku-4-5", "second")
    assert "thinking" not in model.requests[1].body
    assert model.requests[1].news.startswith("first\nsecond\n")
