"""How a topic's claims move: this week against the last, how fast they spread, and what a poll changed."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from me.text import counted
from me.toolkits.claims.records import Claim, Sighting, now
from me.toolkits.views import flat

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
DAYS_PLOTTED, LISTED = 28, 5
SURGE_FACTOR, SURGE_AT_LEAST = 3, 5
WORD = re.compile(r"[^\W\d_][\w-]{2,}")
COMMON = frozenset(
    re.findall(
        r"\w+",
        "the and for with that this from are was were has have had not now its will can been into than which when "
        "but all new more also their they after before about over",
    )
)
Claims = Mapping[str, Claim]


@dataclass(frozen=True)
class Drift:
    topic: str
    this_week: int
    last_week: int
    last_week_is_whole: bool
    """Whether the ledger reaches back to its start."""
    divergence: float | None
    """Jensen-Shannon, between the two weeks' words: 0 for the same, 1 for none in common."""
    rising: list[str]
    falling: list[str]
    new_sources: list[str]
    silent_sources: list[str]
    new_claims: list[str]
    changed: dict[str, str]
    """The id of a claim of this week, and of the one that it differs from."""


@dataclass(frozen=True)
class Spread:
    claim: str
    text: str
    sources: int
    hours_to_second_source: float
    new_sources_a_day: float


@dataclass(frozen=True)
class Dynamics:
    topic: str
    daily: list[int]
    """Reports in each 24 hours, up to now."""
    a_day: float
    a_day_before: float
    surging: bool
    spreading: list[Spread]


@dataclass(frozen=True)
class Shift:
    title: str
    details: list[str]
    notable: bool
    """More than new claims."""

    @property
    def lines(self) -> list[str]:
        return [f"Shift in {self.title}", *(f"  {it}" for it in self.details)]


def drift(topic: str, claims: Claims, moment: datetime) -> Drift:
    this, last = (_between(claims, end - WEEK, end) for end in (moment, moment - WEEK))
    mine, theirs = _words(this), _words(last)
    # In the share of reports that have the word, so that one which all of them have does not move.
    moves = {word: mine[word] / len(this) - theirs[word] / len(last) for word in mine | theirs if this and last}
    gains = sorted(moves.items(), key=lambda it: (-it[1], it[0]))
    speaking, spoke = {it.source for it in this}, {it.source for it in last}
    fresh = [it for it in claims.values() if it.first.when > moment - WEEK]
    return Drift(
        topic,
        len(this),
        len(last),
        any(it.first.when <= moment - 2 * WEEK + DAY for it in claims.values()),
        round(_divergence(mine, theirs), 3) if mine and theirs else None,
        [word for word, gain in gains[:LISTED] if gain > 0],
        [word for word, gain in gains[::-1][:LISTED] if gain < 0],
        sorted(speaking - spoke),
        sorted(spoke - speaking),
        [it.first.claim for it in sorted(fresh, key=lambda it: (it.trust, it.first.when), reverse=True)],
        {it.claim: it.differs_from for it in this if it.differs_from in claims},
    )


def dynamics(topic: str, claims: Claims, moment: datetime) -> Dynamics:
    reports = _between(claims, moment - DAYS_PLOTTED * DAY, moment)
    ages = Counter((moment - it.when) // DAY for it in reports)
    daily = [ages[age] for age in reversed(range(DAYS_PLOTTED))]
    spreads = []
    for id, claim in claims.items():
        if claim.last.when > moment - DAYS_PLOTTED * DAY and len(times := sorted(claim.sources.values())) > 1:
            hours, days = (times[1] - times[0]) / DAY * 24, max((moment - times[0]) / DAY, 1)
            spreads.append(Spread(id, claim.first.text, len(times), round(hours, 1), round((len(times) - 1) / days, 2)))
    fastest = heapq.nlargest(LISTED, spreads, key=lambda it: it.new_sources_a_day)
    this, last = (round(sum(week) / 7, 2) for week in (daily[-7:], daily[-14:-7]))
    return Dynamics(topic, daily, this, last, _surges(reports, moment), fastest)


def shifts(topics: Mapping[str, Claims], since: datetime) -> list[Shift]:
    """What the reports that were recorded since then have changed."""
    found, moment = [], now()
    for topic, claims in topics.items():
        heard = [it for claim in claims.values() for it in claim.sightings if it.recorded >= since]
        changed = {it.claim: it for it in heard if it.differs_from in claims}
        unheard = (it.first for it in claims.values() if all(own.recorded >= since for own in it.sightings))
        new = {it.claim: it for it in unheard if it.claim not in changed}
        reports = _between(claims, moment - DAYS_PLOTTED * DAY, moment)
        earlier = [it for it in reports if it.recorded < since]
        surge = bool(earlier) and _surges(reports, moment) and not _surges(earlier, moment)
        parts = [counted(len(it), f"{kind} claim") for kind, it in (("changed", changed), ("new", new)) if it]
        if parts or surge:
            details = [f"changed: {contrast(claims, id, it.differs_from)}" for id, it in changed.items()]
            latest = sorted(new.values(), key=lambda it: it.when, reverse=True)
            details += [f"new: {flat(it.text)} ({flat(it.source)})" for it in latest]
            title = f"{topic}: {', '.join(parts + ['a surge of reports'] * surge)}"
            found.append(Shift(title, at_most(LISTED, details), bool(changed or surge)))
    return found


def contrast(claims: Claims, id: str, rival: str) -> str:
    return f"“{flat(claims[id].first.text)}” after “{flat(claims[rival].first.text)}”"


def at_most(count: int, lines: list[str]) -> list[str]:
    return lines if len(lines) <= count + 1 else [*lines[:count], f"and {len(lines) - count:,} more"]


def _surges(reports: list[Sighting], moment: datetime) -> bool:
    """By entries, since one long changelog is no surge, and only against a week that the ledger covers."""
    today, before = (
        len({it.entry for it in reports if end - length < it.when <= end})
        for end, length in ((moment, DAY), (moment - DAY, WEEK))
    )
    covered = any(it.when <= moment - WEEK for it in reports)
    return covered and today >= max(SURGE_AT_LEAST, SURGE_FACTOR * before / 7)


def _between(claims: Claims, start: datetime, end: datetime) -> list[Sighting]:
    return [it for claim in claims.values() for it in claim.sightings if start < it.when <= end]


def _words(sightings: Iterable[Sighting]) -> Counter[str]:
    return Counter(word for it in sightings for word in set(WORD.findall(it.text.casefold())) - COMMON)


def _divergence(*weeks: Counter[str]) -> float:
    totals = [(week, week.total()) for week in weeks]
    one, other = ({word: count / total for word, count in week.items()} for week, total in totals)
    return sum(
        share * math.log2(2 * share / (share + those.get(word, 0))) / 2
        for these, those in ((one, other), (other, one))
        for word, share in these.items()
    )
