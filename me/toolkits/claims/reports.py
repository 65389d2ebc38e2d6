"""The ledger in words and as data. Each function blocks, and covers every topic unless it is given one."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from me.text import ago, counted
from me.toolkits.claims import trends
from me.toolkits.claims.ledger import NO_TOPICS, Ledger
from me.toolkits.claims.records import Claim, now
from me.toolkits.claims.trends import DAYS_PLOTTED, LISTED, WEEK, Claims, at_most, contrast
from me.toolkits.plots import bars, sparkline
from me.toolkits.views import View, day, flat

Part = tuple[list[dict[str, Any]], list[str]]
OUTCOMES = {True: "came true", False: "failed", None: "open"}


def _by_topic(ledger: Ledger, only: str, part: Callable[[str, Claims], Part], between: str = "\n\n") -> View:
    names, claims = ledger.topics(only), ledger.claims()
    parts = [part(name, claims[name]) for name in names]
    text = between.join("\n".join(lines) for _, lines in parts) or NO_TOPICS
    return View([row for rows, _ in parts for row in rows], text, ledger.sightings.problem)


def topics(ledger: Ledger) -> View:
    def part(name: str, claims: Claims) -> Part:
        topic, daily = ledger.choices.value.topics[name], trends.dynamics(name, claims, now()).daily[-14:]
        feeds = [it.name for it in topic.feeds]
        row = {"topic": name, "about": topic.about, "feeds": feeds, "claims": len(claims), "daily": daily}
        counts = f"{counted(len(claims), 'claim')}, {counted(len(feeds), 'feed')}"
        return [row], [f"{name:<14} {_daily(daily)}  {counts}  {flat(topic.about)}".rstrip()]

    return _by_topic(ledger, "", part, "\n")


def claims(ledger: Ledger, topic: str = "", words: str = "", limit: int = 20) -> View:
    def fits(claim: Claim) -> bool:
        said = " ".join(f"{it.claim} {it.text} {it.quote} {it.source}" for it in claim.sightings).casefold()
        return all(word in said for word in words.casefold().split())

    def part(name: str, claims: Claims) -> Part:
        found = sorted(filter(fits if words else None, claims.values()), key=lambda it: it.last.when, reverse=True)
        rows, lines = [], [f"{name}: {counted(len(found), 'claim')}" + f", the latest {limit}" * (len(found) > limit)]
        for claim in found[:limit]:
            first, last = claim.first, claim.last
            rivals = sorted({it.differs_from for it in claim.sightings if it.differs_from})
            reports = [
                {
                    "source": it.source,
                    "link": it.link,
                    "quote": it.quote,
                    "when": it.when.isoformat(),
                    "trust": it.trust,
                }
                for it in claim.sightings
            ]
            trust, sources = round(claim.trust, 3), list(dict.fromkeys(it.source for it in claim.sightings))
            rows.append(
                {"id": first.claim, "topic": name, "text": first.text, "trust": trust}
                | {"differs_from": rivals, "reports": reports}
            )
            facts = [day(last.when), f"trust {trust:.2f}", ", ".join(at_most(2, sources))]
            lines += [f"{first.claim} {flat(first.text)}", f"  {flat(' · '.join(facts))}"]
            lines += [f"  {it}" for it in (first.quote and f"“{flat(first.quote)}”", flat(first.link)) if it]
            lines += [f"  differs from {', '.join(rivals)}"] * bool(rivals)
        return rows, lines

    return _by_topic(ledger, topic, part)


def drift(ledger: Ledger, topic: str = "") -> View:
    unread = Counter(it.topic for it in ledger.waiting()[0].values() if now() - it.when < 2 * WEEK)

    def part(name: str, claims: Claims) -> Part:
        it = trends.drift(name, claims, now())
        lines = [f"{name}: reports", bars([("this week", it.this_week), ("last week", it.last_week)])]
        if claims and not it.last_week_is_whole:
            began = min(claim.first.when for claim in claims.values())
            lines.append(f"The ledger begins on {day(began)}, so last week may not be whole.")
        if unread[name]:
            lines.append(f"Not counted: {counted(unread[name], 'unread item')}.")
        if it.divergence is not None:
            lines.append(f"Their words differ by {it.divergence:.2f}, on a scale of 0 to 1.")
        named = {"Rising": it.rising, "Falling": it.falling}
        named |= {"New sources": it.new_sources, "Gone silent": it.silent_sources}
        lines += [f"{label}: {flat(', '.join(at_most(LISTED, names)))}" for label, names in named.items() if names]
        lines += at_most(LISTED, [f"Changed: {contrast(claims, *pair)}" for pair in it.changed.items()])
        new = [f"New: {id} {flat(claims[id].first.text)}" for id in it.new_claims if id not in it.changed]
        return [asdict(it)], lines + at_most(2 * LISTED, new)

    return _by_topic(ledger, topic, part)


def dynamics(ledger: Ledger, topic: str = "") -> View:
    def part(name: str, claims: Claims) -> Part:
        it = trends.dynamics(name, claims, now())
        lines = [
            f"{name}: {it.a_day:.1f} reports a day this week, {it.a_day_before:.1f} last week"
            + ". The last day is a surge" * it.surging,
            f"{DAYS_PLOTTED} days ago {_daily(it.daily)} now, at most {max(it.daily):,} a day",
        ]
        for spread in it.spreading:
            second = ago(spread.hours_to_second_source * 3_600)
            pace = f"{spread.sources} sources, the second after {second}; {spread.new_sources_a_day:g} new a day"
            lines += [f"{spread.claim} {flat(spread.text)}", f"  {pace}"]
        return [asdict(it)], lines + ["No recent claim has a second source."] * (not it.spreading)

    return _by_topic(ledger, topic, part)


def hypotheses(ledger: Ledger, topic: str = "") -> View:
    from me.toolkits.claims.hypotheses import shares  # it brings in YAML, which would slow the other listings

    def part(name: str, claims: Claims) -> Part:
        rivals = ledger.rivals(name)
        if not (weights := shares(rivals, claims)):
            return [], [f"{name} has no hypotheses. Ask the agent for some, or use `me oss suppose`."]
        rows = [*weights.items(), ("none of these", 1 - sum(weights.values()))]
        lines = [f"{name}: share of belief", bars(rows, most=1, spell="{:.0%}".format)]
        for id in weights:
            lines.append(f"{id} {flat(rivals[id].text)}")
            lines += [f"  {OUTCOMES[outcome]}: {flat(text)}" for text, outcome in rivals[id].predictions.items()]
            lines += [
                f"  {'for' if supports else 'against'}: {claim} {flat(claims[claim].first.text)}"
                for claim, supports in rivals[id].claims.items()
                if claim in claims
            ]
        return [{"id": id, "share": round(it, 3), **rivals[id].model_dump()} for id, it in weights.items()], lines

    return _by_topic(ledger, topic, part)


def health(ledger: Ledger, topic: str = "") -> View:
    names, choices, state = ledger.topics(topic), ledger.choices.checked(), ledger.state.checked()
    (waiting, problems), rows, lines = ledger.waiting(), [], []
    for name, feed in (it for it in ledger.feeds() if it[0] in names):
        it = ledger.health(name, feed)
        items = [item for item in waiting.values() if (item.topic, item.source) == (name, feed.name)]
        status = "failing" if it.failures else "ok" if it.read_at else "not polled"
        counts = {"waiting": len(items), "set_aside": sum(item.set_aside for item in items)}
        row = {"topic": name, "feed": feed.name, "status": status, "trust": feed.trust, **counts}
        rows.append(row | it.model_dump(mode="json", exclude={"validators"}))
        facts = [f"{status}: {flat(feed.name)} ({name})"]
        facts += [f"read {ago((now() - it.read_at).total_seconds())} ago"] if it.read_at else []
        lines.append(
            ", ".join(facts + [f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items() if count])
        )
        if it.failures and it.retry_at:
            rest = ago((it.retry_at - now()).total_seconds())
            lines.append(f"  {counted(it.failures, 'failure')} in a row, resting for {rest}: {it.error}.")
    ledger.sightings.read()
    lines += [
        f"Ingestion is paused by {choices.paused_by}." * bool(choices.paused_by),
        f"{state.spent():,} of {choices.tokens_a_day:,} tokens used today." if rows else "No feed is watched.",
        f"Dropped: {counted(state.dropped, 'claim')} that the item did not bear out." * bool(state.dropped),
        "`me oss poll --again` tries what is resting or set aside."
        * any(it["failures"] or it["set_aside"] for it in rows),
        state.trouble,
        *problems,
    ]
    return View(rows, "\n".join(filter(None, lines)), ledger.sightings.problem)


def _daily(counts: list[int]) -> str:
    """Any report at all rises above a day with none."""
    most = max(counts)
    return sparkline([it and max(it, most / 7) for it in counts], span=(0, most))


PAGES: dict[str, Callable[[Ledger, str], View]] = {
    it.__name__: it for it in (claims, drift, dynamics, hypotheses, health)
}
