"""What the claims toolkit's files hold."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from math import prod
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, Field

from me.store.document import Schema
from me.toolkits.journal import Who

Trust = Annotated[float, Field(ge=0, le=1)]
OWN_TRUST: dict[Who, float] = {"the operator": 0.9, "the agent": 0.3}


def now() -> datetime:
    return datetime.now(UTC)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:10]


def web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable() or len(url) > 2_000:
        raise ValueError("a feed's address starts with http:// or https:// and a host")
    return url


class Feed(Schema):
    url: Annotated[str, AfterValidator(web_address)]
    trust: Trust = 0.7

    @property
    def name(self) -> str:
        """Without the login and the query, where a private feed has its token."""
        parts = urlsplit(self.url)
        return parts.netloc.rpartition("@")[2] + parts.path + f"#{digest(parts.query)[:4]}" * bool(parts.query)


class Topic(Schema):
    about: str = ""
    feeds: list[Feed] = []


class Choices(Schema):
    """The operator's: what is fetched, and what reading it may cost."""

    topics: dict[str, Topic] = {}
    model: str | None = None
    tokens_a_day: int = Field(200_000, ge=0)
    paused_by: Who | None = None


class Health(Schema):
    validators: dict[str, str] = {}
    """The headers that make the next request conditional."""
    read_at: AwareDatetime | None = None
    failures: int = 0
    """In a row."""
    error: str = ""
    retry_at: AwareDatetime | None = None


class State(Schema):
    feeds: dict[str, Health] = {}
    spent_on: str = ""
    tokens: int = 0
    dropped: int = 0
    """Claims that their item did not bear out."""
    trouble: str = ""
    """What kept the last poll from reading every item."""
    untold_since: AwareDatetime | None = None
    """Outlasts a poll that is cut short, so that the next one reports what it had found."""

    def spent(self) -> int:
        return self.tokens if self.spent_on == now().date().isoformat() else 0

    def spend(self, tokens: int) -> None:
        self.tokens, self.spent_on = self.spent() + tokens, now().date().isoformat()

    def close_poll(self, trouble: str) -> None:
        self.untold_since, self.trouble = None, trouble


class Item(Schema):
    """An entry of a feed, or a part of a long one, that waits for the model."""

    entry: str
    topic: str
    source: str
    feed_title: str
    title: str
    text: str
    link: str
    when: AwareDatetime
    trust: Trust
    tries: int = 0
    set_aside: bool = False


@dataclass(frozen=True, slots=True)
class Seen:
    entry: str
    wording: str


@dataclass(frozen=True, slots=True)
class Sighting:
    """One source saying one claim once."""

    claim: str
    topic: str
    text: str
    quote: str
    source: str
    link: str
    when: AwareDatetime
    trust: Trust
    entry: str
    recorded: AwareDatetime
    differs_from: str = ""


@dataclass(frozen=True, slots=True)
class Claim:
    sightings: list[Sighting]
    """The oldest first."""

    @property
    def first(self) -> Sighting:
        return self.sightings[0]

    @property
    def last(self) -> Sighting:
        return self.sightings[-1]

    @property
    def sources(self) -> dict[str, datetime]:
        """When each first said it."""
        return {it.source: it.when for it in reversed(self.sightings)}

    @property
    def trust(self) -> float:
        """The chance that not every source is wrong. Feeds of one host count as one, and repeating adds nothing."""
        hosts = {it.source.partition("/")[0]: it.trust for it in sorted(self.sightings, key=lambda it: it.trust)}
        return 1 - prod(1 - trust for trust in hosts.values())


class Hypothesis(Schema):
    topic: str
    text: str
    predictions: dict[str, bool | None] = {}
    """Each with whether it came true."""
    claims: dict[str, bool] = {}
    """Each id with whether it supports the hypothesis."""


class Hypotheses(Schema):
    made: int = 0
    """So that a dropped one's id, which a forecast may hold, is never given again."""
    hypotheses: dict[str, Hypothesis] = {}
