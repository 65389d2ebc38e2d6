import json
import os
import time

from me.kernel.events import Notice
from me.kernel.intents import SetFocus
from me.kernel.intents.daemons import ControlDaemon, Reward
from me.memory.client import Index
from tests.memory.support import wait_for
from tests.support.agents import until
from tests.support.model import call, run, use

DATABASE = {"description": "Schemas, migrations and SQL queries", "prompt": "Check the queries. {actions}"}
STYLES = {"description": "Front-end layout and CSS", "prompt": "Check the styling. {actions}"}


async def test_budgets_favour_priority_spare_the_critical_daemon_and_survive_a_restart(mind, model, workspace):
    (workspace / "in").write_text("word " * 5000)
    mind.budget(run=1000, hour=1700)
    for priority, name in enumerate(["first", "second", "third", "danger-assessment"]):
        mind.add(name, "every_step", sources=["in"], priority=priority, max_tokens=100)
    async with mind.awake() as watched:
        await watched.do()
        await mind.sees("third", note="tokens for this hour are spent")
        await mind.sees("danger-assessment", runs="1")
        assert [it for it in mind.order() if it != "danger-assessment"] == ["first", "second"]
        assert all(it.size // 4 + it.body["max_tokens"] <= 1000 for it in model.asides)
    model.will(use("run_pipeline", name="third"), call("write_file", path=str(mind.path / "groups.json"), content="{}"))
    async with mind.awake() as watched:
        await watched.do()
    assert "this hour are spent" in model.results[-2] and "not yours to change" in model.results[-1]
    assert not mind.asked("third")


async def test_a_group_runs_only_so_many_at_once_and_so_much_in_a_step(mind, model, workspace):
    (workspace / "in").write_text("word " * 5000)
    mind.budget(max_concurrent=1, run=1000, step=1700)
    for priority, name in enumerate("abc"):
        mind.add(name, "every_step", sources=["in"], priority=priority, max_tokens=100)
    async with mind.awake() as watched:
        await watched.do()
        await mind.sees("c", note="this step are spent")
        await watched.do()
        await mind.sees("c", runs="1")
    assert mind.order() == ["a", "b", "c"]
    assert all(one.answered <= other.arrived for one, other in zip(model.asides, model.asides[1:], strict=False))


async def test_editing_the_focus_moves_tokens_between_daemons_and_rewards_follow_relevance(mind, model, meaning, me):
    mind.add("database", "every_step", **DATABASE)
    mind.add("styles", "every_step", **STYLES)
    mind.add("danger-assessment", "on_demand", description="Risks")

    async def work(favoured, other):
        await mind.sees(favoured, relevance="1.0")
        await mind.sees(other, relevance="0.1")
        assert mind.view("danger-assessment").relevance == 1
        model.asides.clear()

        def step(number):
            wait_for(lambda: len(mind.asked(favoured)) >= number)
            return run(f"seq {number} 200")

        model.will(*(lambda request, number=number: step(number) for number in range(10)))
        await watched.do("Speed up the orders query in Postgres.")
        await until(lambda: mind.asked(other))
        assert len(mind.asked(favoured)) >= 9 and len(mind.asked(other)) == 1
        assert [mind.asked(name)[-1].body["max_tokens"] for name in (favoured, other)] == [300, 32]
        assert mind.asked(favoured)[-1].size > 1.5 * mind.asked(other)[0].size

    async with mind.awake() as watched:
        watched.send(SetFocus("Adding an index for a slow Postgres query"))
        await work("database", "styles")
        mind.focus(description="The navbar overlaps the logo on phones")
        await work("styles", "database")
        watched.send(Reward(-1))
        await until(lambda: any("Credited: database -1.00" in it.text for it in watched.all(Notice)))
        model.will(use("attribute_reward", reward=0.5, task_description="Restyle the page's CSS", source="operator"))
        await watched.do()
    entries = [json.loads(line) for line in me("daemon", "export", "styles").stdout.splitlines()]
    rewards = [(it["source"], it["weighted_reward"]) for it in entries if it["type"] == "reward"]
    assert rewards == [("operator", -0.1), ("agent: operator", 0.5)]


async def test_only_definitions_of_running_daemons_dim_others_and_the_dimmest_still_runs(
    mind, model, meaning, workspace
):
    focus = "Adding an index for a slow Postgres query"
    for number in range(20):
        (workspace / f"page_{number}.css").write_text("a { color: red }\n" * 100)
    mind.add("database", "on_demand", **DATABASE)
    mind.add("twin", "on_demand", description=f"{focus}. Slow Postgres queries", runlevel="full")
    mind.add("updater", "on_demand", auto_apply_focus=True)
    mind.add("styles", "on_demand", "Check the styling of each page. " * 60, sources=["*.css"])
    model.daemon = focus
    async with mind.awake() as watched:
        watched.send(ControlDaemon("run", "updater"))
        await mind.sees("updater", relevance="1.0")
        assert [mind.view(it).relevance for it in ("database", "styles", "twin")] == [1, 0.1, None]
        watched.send(ControlDaemon("run", "styles"))
        await mind.sees("styles", runs="1")
    assert "color: red" in mind.asked("styles")[0].news


async def test_an_unrelated_focus_does_not_slow_the_daemon_that_would_replace_it(mind, model, meaning):
    mind.add("updater", "every_step", auto_apply_focus=True)
    mind.focus(description="Baking sourdough")
    os.utime(mind.agent / "perception/focus.json", (time.time() - 400,) * 2)
    async with mind.awake() as watched:
        await mind.sees("updater", relevance="0.1")
        await watched.do()
        await mind.sees("updater", runs="1")


def test_the_focus_updater_leaves_a_recent_manual_focus_alone(mind, me, model):
    mind.add("updater", "on_demand", "{focus.description}", auto_apply_focus=True)
    file = mind.agent / "perception/focus.json"
    mind.focus(description="Mine")
    assert "set by hand" in me("daemon", "run", "updater").stderr and not model.asides
    os.utime(file, (time.time() - 400,) * 2)
    me("daemon", "run", "updater")
    assert (json.loads(file.read_text())["description"], json.loads(file.read_text())["changed_by"]) == (
        "note 1",
        "updater",
    )
    assert "no call was made" in me("daemon", "run", "updater").stdout


async def test_a_daemons_focus_starts_no_embedder_for_the_shipped_ones_alone(mind, model, meaning, monkeypatch):
    embedded = []

    async def similarities(self, query, texts):
        embedded.append(query)
        return await real(self, query, texts)

    real = Index.similarities
    monkeypatch.setattr(Index, "similarities", similarities)
    mind.ship()
    model.daemon = "A slow Postgres query"
    model.will(run("true"), use("run_pipeline", name="focus-updater"))
    async with mind.awake() as watched:
        await watched.do()
        await mind.sees("focus-updater", runs="1")
        assert "Postgres" in (mind.agent / "perception/focus.json").read_text() and not embedded
        mind.add("database", "on_demand", description="SQL queries and migrations")
        await mind.sees("database", relevance="1.0")
