import gzip
import random
import threading
from datetime import timedelta

import pytest

from me.toolkits.claims import fetching, trends
from me.toolkits.claims.entries import read_page
from me.toolkits.claims.fetching import BadFeed, Fetched, fetch, open_client
from me.toolkits.claims.records import Claim, Sighting, now
from me.toolkits.claims.sameness import Known
from tests.toolkits.feeds import atom, each_line_a_claim, rss

GOOD = rss((1, "Café", "The café opens & closes."))


def page_of(data, content_type="application/xml"):
    return read_page(Fetched(data, {"content-type": content_type}, {}))


def test_a_bad_feed_gets_a_clear_error_and_changes_nothing(me, site, model, agent_folder, tmp_path):
    (on_disk := tmp_path / "feed.xml").write_bytes(GOOD)
    bad = {
        "404 Not Found": (404, {}, b""),
        "not RSS or Atom. Give": b"<html><body>Hello</body></html>",
        "not RSS or Atom": bytes(on_disk),
        "cut short": GOOD[:-12],
        "declares XML entities": b'<!DOCTYPE rss [<!ENTITY a "aa">]>' + GOOD[21:],
        "over 5 MB": (200, {"content-encoding": "gzip"}, gzip.compress(b" " * (6 << 20))),
        "could not be fetched": (200, {"content-length": 9_999}, GOOD),
        "not http or https": (302, {"location": f"file://localhost{on_disk}"}, b""),
        "more than 5 times": (302, {"location": "/bad?token=s3cret"}, b""),
    }
    for cause, page in bad.items():
        refused = me("oss", "watch", "widget", site.put("/good", GOOD), site.put("/bad?token=s3cret", page))
        assert (refused.exit_code, cause in refused.stderr, "s3cret" in refused.output) == (1, True, False), cause
    for url in (str(on_disk), on_disk.as_uri(), "http://", "http://[", "http://127.0.0.1:99999/"):
        assert "Nothing was changed" in me("oss", "watch", "widget", url).stderr
    assert "such as 90s" in me("oss", "watch", "widget", site.put("/good", GOOD), "--every", "often").stderr
    assert not {"claims", "orders", "feeds.json"} & {it.name for it in agent_folder.iterdir()}
    assert model.summaries == []


def test_a_failing_feed_rests_longer_each_time_and_spoils_no_other(me, site, asides):
    asides(each_line_a_claim)
    me("oss", "watch", "widget", site.put("/a", rss()), site.put("/b", rss()))
    site.put("/a", (503, {}, b""))
    site.put("/b", GOOD)
    assert "1 new claim" in (polled := me("oss", "poll")).output
    assert (polled.exit_code, "/a: the server answered 503" in polled.output) == (1, True)
    assert "Polled 1 feed." in me("oss", "poll").output
    me("oss", "poll", "--again")
    assert "2 failures in a row, resting for 29 min" in me("oss", "health").output
    site.put("/a", (429, {"retry-after": "10000"}, b""))
    me("oss", "poll", "--again")
    assert "resting for 2 h" in me("oss", "health").output
    site.put("/a", rss())
    assert me("oss", "poll", "--again").exit_code == 0


@pytest.mark.parametrize("verdicts", [[True, True, False], [True, True, True, False]], ids=["by name", "by peer"])
async def test_a_public_host_cannot_redirect_to_a_private_one(site, monkeypatch, verdicts):
    """Both are this test's server. A hop's name is judged, and then the address that was reached."""
    assert [fetching.is_public(it) for it in ("8.8.8.8", "10.0.0.1", "::ffff:127.0.0.1")] == [True, False, False]
    url = site.put("/out", (302, {"location": site.put("/in", GOOD)}, b""))
    async with await open_client() as http:
        assert (await fetch(http, url, {})).data == GOOD
        site.log.clear()
        remaining = list(verdicts)
        monkeypatch.setattr(fetching, "_looks_public", lambda url: _judged(remaining))
        monkeypatch.setattr(fetching, "is_public", lambda address: remaining.pop(0))
        with pytest.raises(BadFeed, match="from a public host to a private one"):
            await fetch(http, url, {})
    assert (site.log, remaining) == ([("/out", 302)], [])


async def _judged(verdicts):
    return verdicts.pop(0)


async def test_a_server_that_stalls_is_left(site, monkeypatch):
    monkeypatch.setattr(fetching, "SECONDS", 0.1)
    over = threading.Event()
    async with await open_client() as http:
        with pytest.raises(BadFeed, match="did not arrive within"):
            await fetch(http, site.put("/slow", lambda handler: over.wait(5)), {})
    over.set()


def test_feeds_as_they_are_really_served_read_the_same():
    text = GOOD.decode()
    variants = [
        b"\xef\xbb\xbf" + GOOD,
        b"\r\n" + GOOD.replace(b"><", b">\r\n<"),
        text.encode("utf-16"),
        text.replace('"1.0"?', '"1.0" encoding="iso-8859-1"?').encode("latin-1"),
        GOOD.replace(b"&amp;", b"&"),
        atom((1, "Café", "<script>x()</script><p>The <i>caf&eacute;</i> opens &amp; closes.</p>")),
    ]
    for data in variants:
        for content_type in ("application/rss+xml", "text/xml", "text/html", ""):
            entries = page_of(data, content_type).entries
            assert [(it.title, it.text) for it in entries] == [("Café", "The café opens & closes.")], data
    odd = "<li>x" * 30_000 + f"<![x]>&#{'9' * 5_000};<td>a < 2</td>" + "<a " * 9_000
    assert page_of(rss((1, "Odd", odd))).entries[0].text.endswith("x\nx;a < 2 |")
    assert page_of(rss((-400, "From the future", ""))).entries[0].when <= now()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<p>A <a title="b > c">link</a><img alt="x>y"></p>R&D', "A link\nR&D"),
        ("Ends in <del>2028</del> 2027, at 10<sup>6</sup>", "Ends in [struck out: 2028] 2027, at 10^6"),
        (
            "A <script> tag runs in Vec<T> &amp; more. Fixed in 2.2.",
            "A <script> tag runs in Vec<T> & more. Fixed in 2.2.",
        ),
    ],
)
def test_an_entry_keeps_its_meaning_without_its_markup(markup, text):
    assert page_of(rss((1, "A", markup))).entries[0].text == text


def test_dates_as_sites_write_them_and_one_id_for_all():
    dates = ["March 4, 2025", "Tue, 03/04/2025 - 10:00", "04.03.2025", "2025/03/04", "4 Mar 2025 10:00 +0100"]
    dates += ["soon", "", "Mon, 01 Jan 0001 00:00:00 +0000"]
    items = (f"<item><guid>log</guid><title>{n}</title><pubDate>{it}</pubDate></item>" for n, it in enumerate(dates))
    entries = page_of(f'<rss version="2.0"><channel>{"".join(items)}</channel></rss>'.encode()).entries
    assert [it.is_dated and f"{it.when:%F}" for it in entries] == [False] * 3 + ["2025-03-04"] * 5
    assert len({it.key for it in entries}) == len(dates)


def test_a_damaged_feed_is_read_or_refused_and_nothing_else():
    chance, outcomes = random.Random(3), set()
    for _ in range(150):
        data = bytearray(chance.choice([GOOD, atom((1, "A", "<p>b</p>"))]))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 9)] = chance.choice([b"", b"<", b"&#xD800;", b"\xff", b"<![x", b"9999"])
        try:
            outcomes.add(all(isinstance(it.text, str) for it in page_of(bytes(data)).entries))
        except BadFeed:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("Widget v2.1 is out.", "Acme has released Widget 2.1", True),
        ("It has 1,000 users", "1000 users have it", True),
        ("Widget doesn't run on Windows", "Widget does not work under Windows", True),
        ("Widget 2.1 is out", "Widget 2.10 is out", False),
        ("Widget 2.1-rc1 is out", "Widget 2.1-rc2 is out", False),
        ("Widget 2.1-beta is out", "Widget 2.1 is out", False),
        ("It affects Widget < 3", "It affects Widget >= 3", False),
        ("The limit went from 2 to 3", "The limit went from 3 to 2", False),
        ("It has two flaws", "It has three flaws", False),
        ("Widget is affected", "Widget isn’t affected", False),
        ("Widget is affected", "Widget is unaffected", False),
        ("Telemetry is enabled", "Telemetry is disabled", False),
        ("Widget supports IE", "Widget no longer supports IE", False),
    ],
)
def test_a_model_that_calls_two_claims_one_is_checked(first, second, joined):
    known = Known("widget", {})
    earlier = known.place(first)[0]
    claim, rival = known.place(second, same_as=earlier)
    assert (claim == earlier, rival) == (joined, "" if joined else earlier)
    assert known.place(second) == (claim, "")
    assert known.place(first, same_as=claim) == (earlier, "" if joined else claim)


def test_drift_and_surges_on_ledgers_whose_answer_is_known():
    moment = now()

    def ledger(*reports):
        dated = [(str(n), text, moment - timedelta(days=age)) for n, (age, text) in enumerate(reports)]
        return {id: Claim([Sighting(id, "t", text, "", "s", "", when, 1, id, when)]) for id, text, when in dated}

    same, apart, half = (
        trends.drift("t", ledger((1, text), (8, "cache leak"), (20, "old")), moment)
        for text in ("the cache leak", "new themes", "cache themes")
    )
    assert (same.divergence, apart.divergence, half.divergence) == (0, 1, 0.5)
    assert (half.rising, half.falling, half.last_week_is_whole) == (["themes"], ["leak"], True)

    steady, burst = [(n / 2 + 0.1, "x") for n in range(20)], [(0.01, "x")] * 4
    surges = [trends.dynamics("t", ledger(*it), moment).surging for it in (steady, steady + burst, burst * 5)]
    assert surges == [False, True, False]
    (shift,) = trends.shifts({"t": ledger(*steady, *burst)}, moment - timedelta(hours=1))
    assert (shift.title, shift.notable) == ("t: 4 new claims, a surge of reports", True)
