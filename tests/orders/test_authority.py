import json
import random
import shutil
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from me.society.orders.schedule import next_by_cron
from me.store.schemas import MOST_FINDINGS, Finding, Inbox
from tests.support.model import call, run, use

ORDER = {"every": "5m", "check": "touch ran"}


def test_the_agent_proposes_and_only_the_operator_grants(play, me, order, states, briefed, workspace, agent_folder):
    order("mine", **ORDER)
    results = play(
        call("find_tools", query="monitor something every hour"),
        use("scheduler", action="propose", name="watch", order=ORDER),
        use("scheduler", action="propose", name="mine", order=ORDER),
        use("scheduler", action="withdraw", name="mine"),
        use("scheduler", action="propose", name="../x", order=ORDER),
        call("write_file", path=str(agent_folder / "orders/mine.json"), content="{}"),
        use("scheduler", action="propose", name="spare", order=ORDER),
        use("scheduler", action="withdraw", name="spare"),
        use("scheduler", action="list"),
    )
    assert '"scheduler"' in results[0] and "waits in the operator's inbox" in results[1]
    assert all("operator's to change" in it for it in results[2:4]) and "cannot name" in results[4]
    assert "not yours" in results[5] and "watch: needs a grant" in results[8]
    assert [(it["kind"], it["order"]) for it in briefed()] == [("grant", "watch")]
    assert "no grant" in me("orders", "run", "watch").stderr and not (workspace / "ran").exists()
    assert me("orders", "grant", "watch", input="n\n").exit_code == 1
    assert "touch ran" in me("orders", "grant", "watch", input="y\n").stdout
    assert states() == {"mine": "active", "watch": "active"} and briefed() == []
    assert "all is well" in me("orders", "run", "watch").stdout and (workspace / "ran").exists()


def test_an_edit_or_a_copy_needs_a_new_grant(me, order, states, briefed, agent_folder):
    order("watch", **ORDER)
    shutil.copytree(agent_folder, agent_folder.with_name("twin"))
    assert states("--agent", "twin") == {"watch": "needs a grant"}
    assert [it["kind"] for it in briefed("--agent", "twin")] == ["grant"]
    file = agent_folder / "orders/watch.json"
    file.write_text("\ufeff" + file.read_text().replace("5m", "6m"))
    assert states() == {"watch": "needs a grant"} and "was edited" in briefed()[0]["title"]
    file.write_text('{\n"evry": "5m"}')
    assert "line 2: evry" in me("briefing").stdout and "line 2" in me("orders", "grant", "watch", "-y").stderr
    me("orders", "remove", "watch")
    assert states() == {} and briefed() == []


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ([], "exactly one of --every, --cron and --watch"),
        (["--every", "5ms"], "give an interval"),
        (["--cron", "0 0 30 2 *"], "never comes"),
        (["--cron", "* * * * * *"], "five fields"),
        (["--every", "1h", "--matches", "("], "no regular expression"),
        (["--every", "1h", "--level", "5"], "procedure"),
        (["--every", "1h", "--authority", "act"], "needs a task"),
        (["--every", "1h", "--timeout", "nan"], "timeout"),
    ],
)
def test_a_bad_order_is_refused_with_the_reason(me, flags, why):
    assert why in me("orders", "add", "bad", "--check", "true", *flags).stderr


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", (3, 27, 12), ["28 03:00 CEST", "29 02:30 CEST"]),
        ("30 2 * * *", (10, 30, 12), ["31 02:30 CEST", "01 02:30 CET"]),
        ("0 * * * *", (10, 31, 1), ["31 02:00 CEST", "31 02:00 CET", "31 03:00 CET"]),
    ],
)
def test_cron_keeps_local_time_when_the_clocks_change(monkeypatch, cron, start, expected):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    zone = ZoneInfo("Europe/Berlin")
    moment = datetime(2027, *start, tzinfo=zone).timestamp()
    for spelled in expected:
        moment = next_by_cron(cron, moment)
        assert datetime.fromtimestamp(moment, zone).strftime("%d %H:%M %Z") == spelled


def test_the_inbox_is_bounded_and_keeps_what_waits():
    chance, inbox, waiting = random.Random(1), Inbox(), {}
    inbox.file(urgent := Finding(order="a", level=5, title="t"))
    for _ in range(600):
        waits = chance.choice(["", "", "", "grant", "decision"])
        inbox.file(it := Finding(order=chance.choice("abcdef"), level=chance.randrange(5), title="t", waits=waits))
        waiting |= {it.order: it.id} if waits else {}
        assert {it.id for it in inbox.findings if it.waits} == set(waiting.values())
        assert len(inbox.findings) <= MOST_FINDINGS + 6
    assert urgent in inbox.findings


def test_an_inbox_from_before_orders_opens_and_a_full_one_loses_nothing(play, me, briefed, agent_folder, workspace):
    play()
    action = {"when": "2026-01-01T00:00:00+00:00", "title": "Run?", "subject": "x", "language": "bash", "facts": []}
    actions = [action | {"id": str(n), "key": str(n)} for n in range(200)]
    (agent_folder / "inbox.json").write_text(json.dumps({"actions": actions, "news": []}))
    (workspace / "notes.py").write_text("x")
    assert "no room" in play(run("rm notes.py"), status=3)[0]
    assert {it["id"] for it in briefed() if it["new"]} == {str(n) for n in range(200)}
    assert "me held --allow 0" in me("briefing").stdout and not any(it["new"] for it in briefed())
