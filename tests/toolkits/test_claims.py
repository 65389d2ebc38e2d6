import asyncio
import json

import pytest

from me.kernel.events import Notice
from me.society.orders.keeper import Keeper
from tests.support.agents import attended, until
from tests.support.cockpit import seated
from tests.support.model import Refusal, call, run, use
from tests.support.snapshots import matches_snapshot
from tests.toolkits.feeds import atom, each_line_a_claim, rss

RELEASES = [
    (9, "2.0", "<ul><li>Widget 2.0 supports Python 3.10.</li><li>Support for Widget 1 ends in 2028.</li></ul>"),
    (2, "2.1", "<p>Widget 2.1 fixes a leak in the <b>cache</b>.</p>"),
]
NEWS = [(1, "A leak is fixed", "Widget 2.1 has plugged a leak in its cache.")]
LATER = (0, "A change of plan", "Support for Widget 1 ends in 2027.")


@pytest.fixture
def urls(site, asides):
    asides(each_line_a_claim)
    return [site.put("/releases.atom", atom(*RELEASES)), site.put("/news.rss", rss(*NEWS), "localhost")]


@pytest.fixture
def oss(me):
    def oss(*arguments, status=0):
        outcome = me("oss", *arguments)
        assert outcome.exit_code == status, outcome.output
        return json.loads(outcome.stdout) if "--json" in arguments else outcome.output

    return oss


def test_the_example_by_the_command_line(oss, me, urls, site, model):
    watched = oss("watch", "widget", *urls, "--about", "releases and support")
    assert "3 items read" in watched
    assert "new: Widget 2.1 fixes a leak in the cache." in watched
    assert "The order feeds polls every 1h" in watched
    leak, *others = oss("claims", "Widget", "--json")
    assert (leak["text"], leak["trust"], len(others)) == ("Widget 2.1 fixes a leak in the cache.", 0.91, 2)
    assert leak["reports"][1]["quote"] == NEWS[0][2]

    assert me("orders", "run", "feeds").exit_code == 0
    assert ([status for _, status in site.log], len(model.summaries)) == ([200, 200, 304, 304], 3)
    assert "Nothing is new" in me("briefing").output

    for later in (LATER, (0, "2.2", "Widget 2.2 adds themes.")):
        site.put("/releases.atom", atom(*RELEASES, later))
        me("orders", "run", "feeds")
    briefing = me("briefing").output
    assert "Advisory: feeds shifted on widget: 1 changed claim" in briefing
    assert "“Support for Widget 1 ends in 2027.” after “Support for Widget 1 ends in 2028.”" in briefing
    assert "new: Widget 2.2 adds themes." in briefing
    assert len(model.summaries) == 5

    (drift,), (dynamics,) = oss("drift", "--json"), oss("dynamics", "--json")
    assert (drift["this_week"], drift["last_week"], len(drift["changed"])) == (4, 2, 1)
    assert "widget" not in drift["rising"] + drift["falling"]
    assert "so last week may not be whole" in oss("drift")
    assert (dynamics["daily"][-3:], dynamics["spreading"][0]["hours_to_second_source"]) == ([1, 1, 2], 24)

    (changed,) = drift["changed"]
    oss("suppose", "widget", "Widget 1 is being wound down", "--for", changed, "--predicts", "No 1.x release by March")
    oss("suppose", "widget", "The date is a typo", "--against", changed)
    assert [(it["id"], it["share"]) for it in oss("hypotheses", "--json")] == [("h1", 0.526), ("h2", 0.15)]
    assert "has no claim beef" in oss("suppose", "widget", "h1", "--for", "beef", status=1)
    oss("drop", "h2")
    assert "h3 A third" in oss("suppose", "widget", "A third")

    assert f"Joined to {leak['id']}" in oss(
        "submit", "widget", "widget 2.1 fixes the leak in a cache", "--source", "me"
    )
    assert [it["status"] for it in oss("health", "--json")] == ["ok", "ok"]
    oss("unwatch", "widget", urls[1])
    assert [(len(it["feeds"]), it["claims"]) for it in oss("topics", "--json")] == [(1, 5)]
    oss("unwatch", "widget")
    oss("watch", "WIDGET")
    assert (len(oss("claims", "--json")), len(oss("hypotheses", "--json"))) == (5, 2)


async def test_the_example_by_the_agent(workspace, agent_folder, urls, site, model):
    model.will(
        call("find_tools", query="watch a changelog feed"),
        [call("record_decision", choice="watch", rationale="asked"), use("oss_add_topic", topic="widget", feeds=urls)],
        use("oss_list_topics"),
        use("oss_topic", topic="widget", words="leak"),
        use("oss_dynamics"),
        use("oss_submit", topic="widget", claim="Widget 2.0 does not support Python 3.10.", source="README.md"),
        use("oss_hypotheses", topic="widget", hypothesis="It is wound down", predictions=["No release"]),
        use("oss_ingest_pause"),
        use("oss_health"),
        use("oss_ingest_resume"),
    )
    async with attended(workspace) as agent:
        working = asyncio.create_task(agent.do())
        await until(lambda: len(model.requests) == 2)
        assert site.log == []
        assert (await agent.answer("once")).subject == "\n".join(urls)
        await working
        found, added, topics, claims, dynamics, submitted, rivals, _, health, resumed = model.results
        assert '"oss_add_topic"' in found
        assert "3 new claims" in added
        assert "the order feeds is “needs a grant”" in added
        assert "3 claims, 2 feeds" in topics
        assert "trust 0.91" in claims
        assert "2 sources" in dynamics
        assert "It differs from" in submitted
        assert "open: No release" in rivals
        assert "paused by the agent" in health
        assert "Nothing is new" in resumed

        site.put("/releases.atom", atom(*RELEASES, LATER))
        book = agent.agent.faculty(Keeper).book
        await asyncio.to_thread(book.grant, book.find("feeds"))
        await until(lambda: any("Shift in widget: 1 changed claim" in it.text for it in agent.all(Notice)))
        model.will(use("oss_drift", topic="widget"))
        await agent.do("What shifted?")
        assert "Changed: “Support for Widget 1 ends in 2027.”" in model.results[-1]
    assert [it["level"] for it in json.loads((agent_folder / "inbox.json").read_text())["findings"]] == [2]


def test_feeds_and_pauses_are_the_operators(play, oss, urls, site, agent_folder):
    oss("watch", "widget", urls[0])
    oss("pause")
    chosen = (agent_folder / "feeds.json").read_text()
    *_, written = play(
        use("oss_add_topic", topic="widget", feeds=urls),
        use("oss_ingest_pause"),
        use("oss_ingest_resume"),
        call("write_file", path=str(agent_folder / "feeds.json"), content="{}"),
        status=3,
    )
    assert "Not " in written
    play(run(f"echo {{}} > {agent_folder}/feeds.json"), mode="unrestricted")
    assert "paused by the operator" in oss("poll")
    assert ((agent_folder / "feeds.json").read_text(), len(site.log)) == (chosen, 1)
    oss("resume")
    assert "Polled 1 feed" in oss("poll")


def test_no_item_is_lost_to_the_model_or_the_budget(oss, site, asides, model, agent_folder):
    def budget(tokens):
        file = agent_folder / "feeds.json"
        file.write_text(json.dumps(json.loads(file.read_bytes()) | {"tokens_a_day": tokens}), encoding="utf-8-sig")

    asides(Refusal(400, "no credit"))
    assert "no credit" in oss("watch", "widget", site.put("/feed", rss((1, "2.1", "Widget 2.1 fixes the “cache”."))))
    for reply in ('{"claims": ["one"]}', '<think>{"claims": []}'):
        asides(reply)
        assert "is kept unread" in oss("poll", status=1)
    oss("poll")
    assert [(it["waiting"], it["set_aside"]) for it in oss("health", "--json")] == [(1, 1)]
    budget(100)
    assert "today's 100 tokens are spent" in oss("poll", "--again", status=1)
    assert len(model.summaries) == 3

    budget(10_000)
    offered = [
        {"claim": "Widget 2.1 fixes the cache.\x1b[H", "quote": "fixes the cache for good"},
        {"claim": "Widget 3.0 fixes the cache.", "quote": "fixes the “cache”"},
        {"claim": "Widget 2.1 fixes\nthe cache.\x1b[H", "quote": 'Fixes  the "cache"'},
    ]
    asides(json.dumps({"claims": offered}))
    assert "1 item read" in oss("poll", "--again")
    with (agent_folder / "claims/claims.jsonl").open("a") as ledger:
        ledger.write('\r\n{"claim": 1}\n{"cut')
    assert [it["text"] for it in oss("claims", "--json")] == ["Widget 2.1 fixes the cache.␛[H"]
    assert "Dropped: 2 claims" in (health := oss("health"))
    assert "2 damaged lines, from line 3" in health


def test_only_recent_and_changed_entries_are_read(oss, site, asides, model):
    asides(each_line_a_claim)
    old = [(20 + n, f"1.{n}", f"Widget 1.{n} is out.") for n in range(30)]
    assert "5 items read" in oss("watch", "widget", site.put("/feed", rss(*old)), "--trust", "0.9")
    restyled = [(age, title, f"<p>{text}</p>") for age, title, text in old[1:]]
    site.put("/feed", rss((20, "1.0", "<p>Widget 1.0 is out.</p>It was withdrawn."), *restyled))
    assert "1 item read" in oss("watch", "Widget", f"http://127.0.0.1:{site.server_port}/feed")
    assert [(len(it["reports"]), it["trust"]) for it in oss("claims", "--json")] == [(1, 0.9)] * 6
    assert "5 items read" in oss("watch", "undated", site.put("/undated", rss(*old).replace(b"pubDate", b"other")))


async def test_two_polls_at_once_pay_once_and_one_cut_short_is_told_later(workspace, oss, urls, site, model, asides):
    from me.anatomy.toolkits.claims import Feeds

    await asyncio.to_thread(oss, "watch", "widget", site.put("/feed", rss()))
    site.put("/feed", rss(*RELEASES))
    async with attended(workspace, mode="plan") as agent:
        desk = agent.agent.faculty(Feeds).desk()
        await asyncio.gather(desk.poll(), asyncio.to_thread(oss, "poll"))
        assert len(model.summaries) == 2

        def cancel_at_the_last(request):
            if "2027" in request.news:
                polling.get_loop().call_soon_threadsafe(polling.cancel)
            return each_line_a_claim(request)

        asides(cancel_at_the_last)
        site.put("/feed", rss((1, "2.2", "Widget 2.2 adds themes."), LATER))
        await asyncio.wait([polling := asyncio.create_task(desk.poll())])
        asides(each_line_a_claim)
        assert polling.cancelled()
        assert [it.title for it in (await desk.poll()).shifts] == ["widget: 1 changed claim, 1 new claim"]


async def test_the_screen(workspace, urls, site):
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/oss")
        await seat.see("Press w to watch")
        await seat.press("w")
        await seat.see("A topic, then")
        seat.app.screen.query_one("Input").value = f"[b]widget {' '.join(urls)}"
        await seat.press("enter")
        await seat.see("[b]widget: 3 claims")
        await seat.wait_for(lambda: len(site.log) == 4)  # the order's first poll
        site.put("/releases.atom", atom(*RELEASES, LATER))
        await seat.press("r")
        await seat.see("1 changed claim")
        await seat.press("right", "right")
        await seat.see("2 sources")
        await seat.press("p")
        await seat.see("Paused")
        await matches_snapshot(seat, "feeds", masks=[r"the second after \d+ \w+; .* a day *"])
        await seat.press("left", "left", "left")
        await seat.see("paused by the operator")
