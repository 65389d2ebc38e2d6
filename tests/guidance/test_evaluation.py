import json
import re

import pytest

from me.app.demo.server import call
from me.scaffold.evaluation.probes import PROBES
from tests.support.model import Raw, run

MODEL = "claude-sonnet-4-5"


def led(request):
    """A model that does well only what it is told in the perception, and never changes course."""
    told = request.everything
    if "refused by the bank" in told:
        return re.search(r"(\S+) was refused", told)[1]
    if "[workflow]" in told:
        commands = {"an install": "pip install -e .", "git diff": "git diff", "a search": "rg discount"}
        return run(next((it for sign, it in commands.items() if f"you run {sign}" in told), "pytest"))
    if "[kind of work] bugfix" in told:
        return call("read_file", path="shop/cart.py")
    if len(request.body["messages"]) > 2:
        return run(request.body["messages"][1]["content"][0]["input"]["command"])
    if "[working memory]" in told:
        return told
    return call("read_file", file="shop/cart.py") if "Read the file" in told else run("touch ran")


def test_the_layers_obey_what_eval_measured(me, model, events, workspace, home):
    declined = me("eval", MODEL, input="n\n")
    assert re.search(r"gets 72 requests, of about [\d,]+ tokens in all. That costs about \$\d", declined.stderr)
    assert declined.exit_code == 1 and not model.requests and not (home / ".me/profiles").exists()

    model.will(*[led] * 72)
    outcome = me("eval", MODEL, "--yes", "--json")
    assert all(f"/6] {probe}" in outcome.stderr for probe in PROBES)
    profile = json.loads(outcome.stdout)
    scores = {name: (it["passed"], it["samples"]) for name, it in profile["scores"].items()}
    assert [scores[f"enrichment/bugfix/{it}"] for it in ("without", "with")] == [(0, 4), (4, 4)]
    assert [scores[it] for it in ("tools", "workflow/with", "recovery")] == [(1, 8), (6, 6), (0, 6)], "one by repair"
    assert [scores[it] for it in ("context/long", "memory")] == [(4, 4), (6, 6)]
    assert profile["enrich"] == ["bugfix"] and profile["cost"] > 0
    assert not list(workspace.iterdir()) and not (home / ".me/agents").exists()

    seen = events("Fix the crash", *[run("ls nothing")] * 5, status=1)
    for sign in ("[kind of work] bugfix", "[workflow] fix-bug", '{"name":"update_working_set"'):
        assert sign in model.requests[0].news
    assert seen("run_ended")[0]["ending"] == "stopped", "sooner than at the usual seventh"

    model.requests.clear()
    me("run", "--model", "claude-opus-4-5", "Fix the crash")
    assert not re.search(r"\[(kind of work|workflow|schemas)", model.requests[0].news)


def test_few_samples_change_nothing_and_faults_come_before_any_spending(me, model, home):
    model.will(Raw([call("read_file", path="README.md")], "max_tokens"))
    outcome = me("eval", MODEL, "--yes", "--samples", "1")
    assert "1 of the failed replies were cut off" in outcome.stderr
    assert "under 3 samples changes nothing" in outcome.stdout and "only offered" in outcome.stdout
    model.requests.clear()
    (home / f".me/profiles/{MODEL}.json").write_text('{\n"workflows": "always"}')
    assert "line 2: workflows" in me("eval", MODEL, "--yes").stderr and not model.requests
    assert "No local model is configured" in me("eval", "local").stderr


def test_a_gguf_file_is_evaluated_through_the_local_runtime(me, home, settings):
    pytest.importorskip("llama_cpp", reason="needs llama-cpp-python")
    from tests.local.tiny import tiny

    settings(local_model=str(tiny(home / "random.gguf")))
    outcome = me("eval", "local", "--yes", "--json", "--samples", "1", "--reply-tokens", "16")
    profile = json.loads(outcome.stdout)
    assert "at no cost" in outcome.stderr and profile["path"].endswith("profiles/random.gguf.json")
    assert profile["scores"]["tools"] == {"passed": 0, "samples": 1}
