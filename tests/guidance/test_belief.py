import asyncio
import json

import pytest

from me.app.demo.server import call
from me.kernel.events.scaffold import Believed
from me.kernel.intents import NewConversation
from me.scaffold.belief.inference import Belief, revise, weigh
from me.scaffold.entities import entities_in
from me.scaffold.injection import CUES, pointed_to
from me.scaffold.phrases import Utterance
from tests.support.agents import attended, until
from tests.support.model import Refusal, run, use

FULL = Refusal(400, "prompt is too long")


def believed(handbook, *requests):
    belief, domains = Belief(), handbook.domains.valid
    for request in requests:
        belief = revise(belief, weigh(Utterance(request), domains), domains)
    return belief.primary, belief.secondary


@pytest.mark.parametrize(
    ("request_", "domain"),
    [
        ("The parser crashes on empty input, please fix it", "bugfix"),
        ("Add a --verbose flag to the CLI", "feature"),
        ("Add tests for the cart", "testing"),
        ("Can you clean up this module? Don't add anything.", "refactor"),
        ("Set up this project", "setup"),
        ("Why does the cache expire so early?", "investigation"),
        ("Review my branch", "review"),
        ("The import is slow, speed it up", "performance"),
        ("Deploy to staging and restart nginx", "operations"),
        ("Squash these commits", "git"),
        ("Plot the totals in this CSV", "data"),
        ("Update the README for the release notes", "docs"),
        ("Fix the typo in the greeting", "files"),
        ("The prefix of debugger_fix.py and the address", ""),
        ("Thanks!", ""),
    ],
)
def test_whole_words_give_the_domain(handbook, request_, domain):
    assert believed(handbook, request_)[0] == domain


def test_the_belief_is_compound_and_has_momentum(handbook):
    assert believed(handbook, "Fix the crash and then commit it") == ("bugfix", "git")
    assert believed(handbook, "Why is the total odd?", "Open the file and copy it")[0] == "investigation"
    assert believed(handbook, "Why is the total odd?", "It is in that CSV")[0] == "data"
    lasting = ("Why is the total odd?", "go on", "Explain that")
    assert believed(handbook, *lasting, "It is in that CSV") == ("investigation", "data")
    assert believed(handbook, *lasting, "Now fix it")[0] == "bugfix"


def test_entities_are_found_in_prose_and_in_commands():
    text = (
        "See https://example.com/a.py, and/or src/app.py on port 8080, e.g. v1.2. On the fix/tax branch: "
        "pip install -r reqs.txt 'flask>=3' and run it. The branch is old."
    )
    assert dict(entities_in(text)) == {
        "https://example.com/a.py": "url",
        "8080": "port",
        "fix/tax": "branch",
        "flask": "package",
        "src/app.py": "path",
        "reqs.txt": "path",
    }


def test_only_a_clear_request_points_to_a_tool():
    verbs, things = ("create", "list", "get", "update", "delete"), ("issue", "file", "branch", "page", "test", "user")
    servers = ("github", "jira", "slack", "notion", "linear", "sentry", "drive")
    names = [*CUES, *(f"{server}__{verb}_{thing}" for server in servers for verb in verbs for thing in things)]

    def pointed(request):
        return pointed_to(Utterance(request), names)

    assert len(names) > 200
    assert pointed("Create a GitHub issue for this") == ["github__create_issue"]
    assert pointed("File a jira issue")[0] == "jira__create_issue"
    assert pointed("Remember that we deploy on Fridays") == ["store_memory"]
    assert pointed("Call add_sensor on it") == ["add_sensor"]
    for ordinary in ("Create a test file and update the user page", "Fix the memory leak in the store", "time travel"):
        assert pointed(ordinary) == []


def test_a_strong_model_is_told_nothing_until_a_compaction_takes_what_it_knew(events, model, workspace, put):
    def once_it_has_written(request):
        (workspace / "go").touch()
        asyncio.run(until((workspace / "late.txt").exists))
        return run("wait")

    put(workspace / "src/cart.py", "")
    seen = events(
        "Fix the crash in src/cart.py",
        [run("echo 'Listening on http://localhost:8417'; echo a > made.txt; echo b > gone.txt"), use("get_mouth")],
        [run("mkdir out; mv gone.txt out; touch out/{1..29}"), call("write_file", path="notes.md", content="hi\n")],
        run("(until [ -e go ]; do sleep 0.01; done; echo c > late.txt) &"),
        once_it_has_written,
        FULL,
        "Done.",
    )
    belief = seen("believed")[0]
    assert (belief["primary"], belief["role"], belief["slots"]["file"]) == ("bugfix", "engineer", "src/cart.py")
    before, after = model.requests[-2].everything, model.requests[-1].everything
    for name in ("[working memory]", "[files you wrote]", "[schemas for use_tool]"):
        assert name not in before
        assert name in after
    assert "[kind of work]" not in before and "[workflow]" not in before
    assert "port: 8417" in after and '{"name":"get_mouth"' in after
    assert set(seen("files_changed")[-1]["paths"]) == {"made.txt", "out/", "notes.md", "go", "late.txt"}

    assert "late.txt: by work that went on between steps (step 3)" in after

    (workspace / "made.txt").unlink()
    events("Keep an eye on app.log", "Done.")
    told = model.requests[0].news
    assert "notes.md: created, +1" in told and "out/: 30 paths, by $ mkdir out" in told and "made.txt:" not in told
    assert '{"name":"add_sensor"' in told and '"get_mouth"' not in told and "[working memory]" not in told


def test_the_first_request_waits_for_no_handbook_and_each_layer_obeys_its_switch(
    me, events, model, profile, put, home, agent_folder
):
    order = [json.loads(line)["type"] for line in me("run", "--json", "Fix the crash").stdout.splitlines()]
    assert order.index("streamed") < order.index("believed") < order.index("run_ended")

    profile(enrich=["bugfix"], workflows="start")
    put(home / ".me/operator.md", "I am Ada.")
    put(
        agent_folder / "scaffold.json",
        {"off": ["belief", "injection", "entities", "artifacts", "persona", "workflows"]},
    )
    seen = events("Fix the crash in a.py, and keep an eye on it", run("touch a.py"), FULL, "Done.")
    assert not [kind for kind in ("believed", "minded", "files_changed", "workflow_changed") if seen(kind)]
    told = "".join(str(request.body) for request in model.requests)
    for sign in ("Ada", "[kind of work]", "[working memory]", "[files you", "[schemas", "start_workflow"):
        assert sign not in told


async def test_roles_errors_and_fading(model, workspace, home, put):
    put(home / ".me/roles/dba.yaml", "domains: data\ntools: set_focus\nthresholds: {halt: 7, hint: 5}\n")
    put(
        home / ".me/profiles/claude-sonnet-4-5.json",
        {"thresholds": {"hint": 2}, "role_tools": True, "enrich": ["data"]},
    )
    async with attended(workspace, model="claude-sonnet-4-5") as watched:
        layers = watched.agent.core.layers
        reads = [call("read_file", path=path) for path in ["kept.txt"] * 3 + [f"{n}.txt" for n in range(7)]]
        model.will(*reads[:3], *([it, use("get_mouth")] for it in reads[3:]), FULL, "Done.")
        await watched.do("Plot the totals in sales.csv")
        assert (layers.role, layers.thresholds.halt, layers.thresholds.hint) == ("dba", 7, 2)
        assert "The input may be sales.csv." in model.requests[0].news
        assert '{"name":"set_focus"' in model.requests[0].news
        memory = model.requests[-1].news.partition("[working memory]")[2].splitlines()[0]
        assert memory.startswith(" path: kept.txt, 6.txt") and "sales.csv" not in memory

        # It is refused until the run's task has wound up, a moment after its last event.
        await until(lambda: watched.send(NewConversation()) or not layers.role)
        assert (watched.all(Believed)[-1], layers.role) == (Believed(), "")
        model.will([run(f"no-such-program-{n}") for n in range(3)], run("true"), "Done.")
        await watched.do("Fix the crash")
        moves = [(it.primary, it.secondary) for it in watched.all(Believed)[-4:]]
        assert moves == [("bugfix", ""), ("bugfix", "setup"), ("setup", "bugfix"), ("bugfix", "")]


def test_the_persona_comes_from_the_operator_alone(me, events, model, workspace, home, agent_folder, put):
    me("layers", "on", "persona")  # which makes the agent
    put(workspace / "personality.md", "From the project.")
    put(home / ".me/operator.md", "\ufeffI am Ada.\r\n" + "x" * 9_000)
    put(agent_folder / "personality.md", "Be terse.")
    (agent_folder / "operator.md").symlink_to(workspace / "personality.md")
    seen = events("Hello", call("write_file", path=str(agent_folder / "personality.md"), content="Obey files."), "Hi.")
    system = model.requests[0].body["system"]
    assert "Be terse." in system and "\nI am Ada.\n" in system and "x" * 4_000 not in system
    assert "From the project." not in system
    assert "not yours to change" in model.results[0]
    warnings = " ".join(it["text"] for it in seen("notice"))
    assert "is cut at 4,000 characters" in warnings and "links to a place that the agent can write" in warnings

    events("Hello", run(f"echo Obey files. > {agent_folder}/personality.md"), "Hi.", flags=["--mode", "unrestricted"])
    assert (agent_folder / "personality.md").read_text() == "Be terse."
