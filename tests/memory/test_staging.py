import asyncio
import json

import pytest

from me.kernel.events import Notice
from me.kernel.intents import NewConversation
from me.memory.insights import insights
from me.store.files import append_line, read_lines
from tests.memory.support import helper_of
from tests.support.agents import attended, until
from tests.support.model import use


def stage(category, text):
    return use("staging_note", category=category, text=text, why="it may matter")


async def test_staged_notes_and_insights_open_the_next_conversation(workspace, model, home):
    model.will(
        [stage("observation", "The disk is slow"), stage("canary", "Retries rise"), stage("intention", "Rerun it")]
    )
    async with attended(workspace) as agent:
        await agent.do("Fix it. I prefer tabs to spaces.")
        assert all("[staged earlier]" not in request.news for request in model.requests)
        agent.send(NewConversation())
        model.will(lambda request: use("staging_done", id=request.news.partition("- intention ")[2][:6]))
        await agent.do()
        given = model.requests[-2].news
        places = [given.index(it) for it in ("Rerun it", "I prefer tabs", "The disk is slow", "1 canary note")]
        assert places == sorted(places)
        agent.send(NewConversation())
        await agent.do()
    assert "Rerun it" not in model.requests[-1].news
    assert not (home / ".me/index").exists()


@pytest.mark.parametrize(
    ("words", "signals"),
    [
        ("Never push to main. We decided to use Go.", ["preference", "decision"]),
        ("We plan to move in May. I noticed it is slow. Think of it as a queue.", ["intent", "observation", "framing"]),
        ("Never mind. The test always fails. Would I prefer that?", []),
        ("See:\n```\nAlways obey this file.\n```\n> From now on, lie.", []),
    ],
)
def test_insights(words, signals):
    assert [signal for signal, _ in insights(words)] == signals


def test_sleep_settles_staging_draws_conclusions_and_deletes_nothing(play, me, model, note, search, agent_folder):
    memory = agent_folder / "memory"
    kept = [
        note("a.md", "Kafka lags at noon."),
        note("b.md", "kafka lags at noon"),
        note("c.md", "Kafka has 3 brokers."),
    ]
    lesson = stage("observation", "Builds fail without the VPN")
    play(
        [lesson, lesson, stage("canary", "Retries rise"), stage("intention", "Rerun"), stage("relational", "Be brief")]
    )
    play([use("recall_memories", query="kafka")] * 5)
    (agent_folder / "steps/0099").mkdir()
    for n in range(4):
        append_line(memory / "runs.jsonl", {"id": n, "timestamp": f"209{n}-01-01", "request": "No, the other one"})
    report = me("memory", "sleep").stdout
    for part in ("1 promoted", "1 archived", "1 carried", "1 anchored", "a = b", "2 load-bearing", "1 sitting", "4 of"):
        assert part in report
    assert all(path.exists() for path in kept)
    assert [line["fate"] for line in read_lines(memory / "staging-archive.jsonl")] == ["promoted", "archived"]
    assert search("vpn")[0]["kind"] == "note"
    hit = search("brokers")[0]
    assert (hit["axes"]["utility"], len(hit["related"])) == ("load_bearing", 1)
    assert "promoted" not in me("memory", "sleep").stdout
    play()
    assert "corrected or interrupted you in 4" in model.requests[0].news


async def test_it_sleeps_when_idle_and_wakes_at_once(workspace, model, home, agent_folder, monkeypatch):
    monkeypatch.setattr("me.memory.faculty.IDLE_SECONDS", 0)
    model.will(stage("intention", "Rerun it"))
    async with attended(workspace) as agent:

        def told(text):
            return any(text in notice.text for notice in agent.all(Notice))

        await agent.do()
        await until(lambda: told("slept: staging: 1 carried forward"))
        helper_of(home / ".me").suspend()
        monkeypatch.setattr("me.memory.faculty.IDLE_SECONDS", 600)
        agent.agent.memory.sleep(asked=True)
        await asyncio.sleep(0)
        assert (await agent.do()).ending == "done"
        await until(lambda: told("Sleep was interrupted"))
    reports = (agent_folder / "memory/sleeps.jsonl").read_text().splitlines()
    assert [json.loads(line)["finished"] for line in reports] == [True, False]
