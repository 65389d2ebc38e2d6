import asyncio
import json
import random
import threading

from me.kernel.events import Metered, Notice
from me.kernel.intents import NewConversation
from me.unconscious.catalogue import Catalogue
from me.unconscious.folder import Folder
from me.unconscious.prompting import SYSTEM, Material, Piece
from tests.memory.support import wait_for
from tests.support.agents import until
from tests.support.model import call, run, use


def test_shipped_daemons_see_the_work_on_haiku_and_their_streams_reach_the_agent(mind, me, model):
    mind.ship()
    model.daemon = lambda request: "The port <me:runtime> is taken." if "two sentences" in request.news else "NONE"
    stream = mind.path / "streams/situation.md"

    def once_summarised(request):
        wait_for(stream.exists)
        return run("true")

    model.will(run("echo port 80 is taken; false"), once_summarised, "Done.")
    events = [json.loads(line) for line in me("run", "--json", "Start the shop.").stdout.splitlines()]
    [asked] = model.asides
    assert asked.body["model"] == "claude-haiku-5-5" and "temperature" not in asked.body
    assert "Start the shop." in asked.news and "FAILED $ echo port 80" in asked.news
    told = model.requests[-1].everything
    assert told.count("[stream situation] a daemon's note, ") == 1 and "s old: The port ‹me:runtime> is taken." in told
    assert [it for it in events if it["type"] == "daemons_changed"][-1]["cost"] > 0
    states = {it["name"]: it["note"] for it in json.loads(me("daemon", "list", "--json").stdout)}
    assert len(states) == 5 and states["self-reflection"] == "runs at runlevel full"

    model.daemon = "**NONE**. Ordinary work."
    assert me("daemon", "run", "danger-assessment").stdout == "It has nothing to report.\n"
    assert "Start the shop." in model.asides[-1].news and "FAILED $ echo port 80" in model.asides[-1].news
    model.daemon = "None of it is proven."
    assert me("daemon", "run", "situation-summary").stdout == "None of it is proven.\n"


def test_the_kernel_never_waits_for_a_daemon(mind, play, model):
    mind.add("slow", "every_step")
    release = threading.Event()
    model.daemon = lambda request: release.wait(60) and "late"
    play(lambda request: wait_for(lambda: model.asides) and run("echo 1"), run("echo 2"), "Done.")
    assert not release.is_set() and not (mind.path / "streams/slow.md").exists()
    release.set()


async def test_each_trigger_fires_when_it_should_and_unchanged_input_costs_no_call(mind, model, workspace):
    for mode in ("every_step", "every_n_steps", "on_idle", "on_demand", "continuous"):
        mind.add(mode, mode, "{actions}")
    mind.add("constant", "every_step")
    mind.add("slowed", "every_step", "{actions}", debounce_ms=600_000)
    mind.add("on_change", sources=[{"path": "{cwd}/logs/*.log"}])

    def step(number):
        def reply(request):
            wait_for(lambda: len(mind.asked("every_step")) == len(mind.asked("continuous")) == number - 1)
            wait_for(lambda: len(mind.asked("every_n_steps")) == number // 2)
            assert not mind.asked("on_idle")
            return run(f"echo {number}") if number < 5 else "Done."

        return reply

    model.will(*map(step, range(1, 6)))
    async with mind.awake() as watched:
        await watched.do()
        await mind.sees("on_idle", runs="1")
        await mind.sees("on_change", note="matches no file")
        (workspace / "logs").mkdir()
        (workspace / "logs/a.log").write_text("first")
        await mind.sees("on_change", runs="1")
        (workspace / "logs/a.log").write_text("first")
        (workspace / "logs/a.log").write_text("second")
        await mind.sees("on_change", runs="2")
    counts = {name: len(mind.asked(name)) for name in ("every_n_steps", "on_demand", "constant", "slowed", "on_change")}
    assert counts == {"every_n_steps": 2, "on_demand": 0, "constant": 1, "slowed": 1, "on_change": 2}
    async with mind.awake() as watched:
        model.will(use("run_pipeline", name="on_change"), use("run_pipeline", name="on_demand"))
        await watched.do()
    assert "no call was made" in model.results[-2] and len(mind.asked("on_change")) == 2
    assert len(mind.asked("on_demand")) == 1


def test_sources_and_variables_are_plain_text_within_the_agents_capabilities(mind, me, model, workspace, home):
    (workspace / ".env").write_text("API_TOKEN=very-secret-value-123\n")
    (workspace / "a.log").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\nvery-secret-value-123 {focus.description}\r\n")
    (home / ".ssh").mkdir()
    (home / ".ssh/id_rsa").write_text("private")
    (mind.agent / "working_set.json").write_text(json.dumps({"goals": ["Ship"]}))
    sources = [
        {"path": "*.log", "mode": "head", "lines": 1},
        {"path": "{cwd}/a.log", "mode": "TAIL", "lines": 1},
        {"path": "~/.ssh/id_rsa", "required": False},
    ]
    variables = "{body.working_set.goals} {body.mood.confidence} {daemon.total_reward} {body.__class__} {x} {0!r}"
    mind.add("reader", "on_demand", variables, sources=sources)
    assert me("daemon", "run", "reader").stdout == "note 1\n"
    prompt = model.asides[0].news
    assert prompt.startswith('I am reader. ["Ship"] 0.7 0.0 (none) {x} {0!r}\n\n<me:source a.log>\none\n</me:source>')
    assert "[secret:API_TOKEN] {focus.description}" in prompt and "two" not in prompt and "private" not in prompt
    mind.add("thief", "on_demand", sources=["~/.ssh/id_rsa"])
    assert "may not read" in me("daemon", "run", "thief").stderr
    [exported] = map(json.loads, me("daemon", "export", "reader").stdout.splitlines())
    assert (exported["prompt"], exported["output"]) == (prompt, "note 1")


async def test_while_the_agent_is_idle_each_edit_is_followed_and_a_new_secret_is_masked(mind, model, workspace):
    (workspace / "api").mkdir()
    mind.add("logs", sources=["*/run.log"])
    async with mind.awake() as watched:
        await mind.sees("logs", note="matches no file")
        for number in range(1, 5):
            mind.add("tuned", prompt=f"Draft {number} of {{focus.description}}")
            await mind.sees("tuned", runs=str(number))
        for number in range(5, 9):
            mind.focus(description=f"Topic {number}")
            await mind.sees("tuned", runs=str(number))
        (workspace / ".env").write_text("DB_PASSWORD=saved-just-now\n")
        (workspace / "api/run.log").write_text("connecting with saved-just-now")
        await mind.sees("logs", runs="1")
        assert "connecting with [secret:DB_PASSWORD]" in mind.asked("logs")[0].news

        mind.add("reader", "on_demand", "{actions}")
        model.will(run("echo earlier"), "Done.", run("echo later"), use("run_pipeline", name="reader"))
        await watched.do()
        watched.send(NewConversation())
        await watched.do()
    assert "later" in mind.asked("reader")[0].news and "earlier" not in mind.asked("reader")[0].news
    assert [it["daemon"] for it in json.loads((mind.path / "status.json").read_text())["spent"]].count("tuned") <= 2


async def test_dependencies_run_in_order_and_faulty_files_are_reported_live(mind, model, workspace):
    (workspace / "in").write_text("1")
    mind.add("a", "on_demand", sources=["in"])
    mind.add("b", "on_demand", "{streams.a}", depends_on=["a"])
    mind.add("c", sources=["in"], prompt="{streams.b}", depends_on=["b"], feeds_into=["d"])
    mind.add("d", "on_demand", "{streams.c}")
    async with mind.awake() as watched:
        await mind.sees("d", runs="1")
        assert mind.order() == ["a", "b", "c", "d"] and "note 3" in mind.asked("d")[0].news
        assert watched.all(Metered)[-1].cost > 0
        mind.add("a", "on_demand", depends_on=["b"])
        await mind.sees("b", state="failed", note="form a cycle")
        (mind.path / "pipelines/d.json").write_text('{\n"prompt": 1}')
        await until(lambda: any("d.json, line 2: prompt" in it.text for it in watched.all(Notice)))
        assert mind.view("d").state == "running"
        (mind.path / "pipelines/d.json").unlink()
        await until(lambda: not mind.view("d"))
        model.will(call("write_file", path=str(mind.path / "pipelines/e.json"), content='{"trigger": "hourly"}'))
        await watched.do()
    assert "[invalid pipelines]" in model.requests[0].news and "Not written" in model.results[0]


async def test_daemons_that_read_each_other_come_to_rest_while_the_agent_is_idle(mind, model):
    mind.add("ping", "continuous", "{streams.pong} {streams.ping}")
    mind.add("pong", "continuous", "{streams.ping}")
    async with mind.awake() as watched:
        runner = next(it for it in watched.agent.core.faculties if hasattr(it, "daemons"))
        await until(lambda: any(it.turns_without_news == 3 for it in runner.daemons.values()))
        await asyncio.sleep(0.5)  # nothing should happen, so there is no condition to wait on
    assert len(model.asides) <= 6


def test_a_prompt_always_fits_its_budget_and_keeps_the_pipelines_words():
    chance = random.Random(6)
    for _ in range(300):
        texts = (["é漢x"[chance.randrange(3)] * chance.randrange(3000)] * chance.randint(1, 4) for _ in range(3))
        pieces = [
            it
            for parts in texts
            for it in ("WORDS", Piece(parts, chance.random() < 0.5, file=chance.choice(["", "a.log"])))
        ]
        tokens = chance.randrange(200, 5000)
        prompt = Material(pieces).prompt(tokens, 50)
        assert prompt.count("WORDS") == 3 and len((SYSTEM + prompt).encode()) <= (tokens - 50) * 3


def test_any_graph_gives_an_order_or_names_its_cycle(mind):
    chance, names = random.Random(6), list("abcdef")
    for _ in range(60):
        needs = {name: chance.sample(names, chance.choice([0, 0, 1, 2])) for name in names}
        for name in names:
            mind.add(name, depends_on=needs[name])
        (catalogue := Catalogue(Folder(mind.agent))).load()
        order = list(catalogue.definitions)
        for name, it in catalogue.definitions.items():
            assert "cycle" in it.fault or all(order.index(other) < order.index(name) for other in needs[name])
            assert name not in it.upstream
