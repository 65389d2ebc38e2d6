"""The claims toolkit's files in an agent's directory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pydantic import ValidationError

from me.errors import Problem
from me.store.document import Document, parse, serialise
from me.store.files import folder_lock, private_folder, write_atomically
from me.text import one_line
from me.toolkits.claims.records import (
    OWN_TRUST,
    Choices,
    Claim,
    Feed,
    Health,
    Hypotheses,
    Hypothesis,
    Item,
    Seen,
    Sighting,
    State,
    digest,
    now,
)
from me.toolkits.claims.sameness import Known
from me.toolkits.journal import Journal, Who
from me.toolkits.views import flat, required

LONGEST_CLAIM, LONGEST_QUOTE = 400, 1_000
NO_TOPICS = "No topic is watched yet. `me oss watch TOPIC URL` adds one, or ask the agent to watch a feed."


def feeds_at(urls: Sequence[str], trust: float | None = None) -> list[Feed]:
    given = {} if trust is None else {"trust": trust}
    try:
        return [Feed(url=url, **given) for url in dict.fromkeys(map(str.strip, urls))]
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise Problem(f"{one_line(str(fault['input']), 60)!r} will not do: {cause}. Nothing was changed.") from None


class Ledger:
    """Its methods block."""

    def __init__(self, agent: Path, mask: Callable[[str], str]) -> None:
        self.mask = mask
        self.folder = agent / "claims"
        self.queue = self.folder / "waiting"
        self.choices = Document(agent / "feeds.json", Choices)
        self.state = Document(self.folder / "state.json", State)
        self.hypotheses = Document(self.folder / "hypotheses.json", Hypotheses)
        self.sightings = Journal(self.folder / "claims.jsonl", Sighting)
        self.seen = Journal(self.folder / "seen.jsonl", Seen)

    def topics(self, only: str = "") -> list[str]:
        return [self.topic(only)] if only else list(self.choices.checked().topics)

    def topic(self, typed: str, *, may_be_new: bool = False) -> str:
        """As the operator spelt it first."""
        names, typed = self.topics(), required(typed, "a topic's name", 40)
        found = self._spellings().get(typed.casefold())
        if not (found or may_be_new):
            raise Problem(f"There is no topic named {typed!r}. There are: {', '.join(names) or 'none'}.")
        return found or typed

    def feeds(self) -> list[tuple[str, Feed]]:
        return [(name, feed) for name, topic in self.choices.checked().topics.items() for feed in topic.feeds]

    def health(self, topic: str, feed: Feed) -> Health:
        return self.state.checked().feeds.get(f"{topic}: {feed.name}") or Health()

    def set_health(self, topic: str, feed: Feed, health: Health) -> None:
        self.state.update(lambda it: it.feeds.update({f"{topic}: {feed.name}": health}))

    def claims(self) -> dict[str, dict[str, Claim]]:
        """By topic and id. An entry that was read again counts once for each claim."""
        topics: dict[str, dict[str, Claim]] = defaultdict(dict)
        counted, spelt = set(), self._spellings()
        for it in sorted(self.sightings.read(), key=lambda it: it.when):
            if (it.claim, it.entry) not in counted:
                counted.add((it.claim, it.entry))
                topics[spelt.get(it.topic.casefold(), it.topic)].setdefault(it.claim, Claim([])).sightings.append(it)
        return topics

    def rivals(self, topic: str) -> dict[str, Hypothesis]:
        every = self.hypotheses.checked().hypotheses
        return {id: it for id, it in every.items() if it.topic.casefold() == topic.casefold()}

    def record(self, sightings: Iterable[Sighting]) -> None:
        with folder_lock(self.folder):
            self.sightings.add(sightings, durable=True)

    def submit(self, topic: str, text: str, link: str, quote: str, same_as: str, by: Who) -> str:
        """Nothing checks its quote, so its source is whoever submits it."""
        topic, text = self.topic(topic), required(self.mask(text), "a claim", LONGEST_CLAIM)
        link = required(self.mask(link), "a source", 500)
        quote = quote.strip() and required(self.mask(quote), "a quote", LONGEST_QUOTE)
        claims = self.claims()[topic]
        if same_as and same_as not in claims:
            raise Problem(f"{topic} has no claim {flat(same_as)}.")
        claim, rival = Known(topic, claims).place(text, same_as)
        moment = now()
        self.record(
            [Sighting(claim, topic, text, quote, by, link, moment, OWN_TRUST[by], digest(by, link), moment, rival)]
        )
        return f"{'Joined to' if claim in claims else 'Kept as'} {claim}." + f" It differs from {rival}." * bool(rival)

    def pause(self, by: Who) -> str:
        """The agent cannot make the operator's pause its own, which it could lift."""
        self.choices.update(lambda it: setattr(it, "paused_by", by if by == "the operator" else it.paused_by or by))
        return "Paused: no feed is fetched, and no item is read."

    def resume(self) -> None:
        if self.choices.checked().paused_by:
            self.choices.update(lambda it: setattr(it, "paused_by", None))

    def unwatch(self, topic: str, url: str) -> str:
        topic = self.topic(topic)
        feeds = self.choices.checked().topics[topic].feeds
        kept = [it for it in feeds if url and url not in (it.url, it.name)]
        if url and kept == feeds:
            raise Problem(f"{topic} has no such feed. It has: {', '.join(it.name for it in feeds) or 'none'}.")
        self.choices.update(lambda it: setattr(it.topics[topic], "feeds", kept) if url else it.topics.pop(topic))
        return f"No longer watched. Its claims stay in {self.sightings.path}."

    def waiting(self) -> tuple[dict[Path, Item], list[str]]:
        """The items of feeds that are still watched, in the order of reading, and what is wrong with other files."""
        items, problems = {}, []
        watched = {(topic, feed.name) for topic, feed in self.feeds()}
        for path in sorted(self.queue.glob("*.json")):
            try:
                if ((item := parse(Item, path.read_bytes(), path)).topic, item.source) in watched:
                    items[path] = item
            except FileNotFoundError:
                continue  # a poll has just read it
            except Problem as problem:
                problems.append(str(problem))
        return dict(sorted(items.items(), key=lambda it: (it[1].tries, it[1].when))), problems

    def enqueue(self, name: str, item: Item) -> None:
        write_atomically(private_folder(self.queue) / f"{name}.json", serialise(item))

    def _spellings(self) -> dict[str, str]:
        """A topic that is watched anew, or renamed, in another case keeps what is known of it."""
        return {name.casefold(): name for name in reversed(self.choices.value.topics)}
