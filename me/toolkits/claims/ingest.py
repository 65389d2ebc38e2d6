"""From feeds to the ledger. An item is on disk before its feed counts as read, and until its claims are."""

import asyncio
import fcntl
import os
import textwrap
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

from me.cortex.roster import Roster
from me.errors import Problem
from me.store.files import private_folder
from me.text import counted
from me.toolkits.claims.entries import Page, read_page
from me.toolkits.claims.fetching import BadFeed, fetch, open_client
from me.toolkits.claims.ledger import NO_TOPICS, Ledger
from me.toolkits.claims.reader import Reader
from me.toolkits.claims.records import Choices, Feed, Health, Item, Seen, Topic, digest, now
from me.toolkits.claims.trends import WEEK, Shift, shifts
from me.toolkits.views import required

MOST_FEEDS, AT_ONCE = 200, 6
FIRST_AT_LEAST, FIRST_AT_MOST = 5, 50
"""Of a feed's past, the last two weeks are read, within these counts."""
MOST_WORDINGS = 5
"""An entry that is edited is read again, but not for ever: some carry a counter."""
PART_LENGTH, MOST_PARTS = 6_000, 8
READ_A_POLL, MOST_WAITING = 50, 2_000
FIRST_WAIT, LONGEST_WAIT = 900, 86_400


@dataclass(frozen=True)
class Poll:
    summary: str
    shifts: Sequence[Shift] = ()
    troubles: Sequence[str] = ()

    @property
    def text(self) -> str:
        return "\n".join([self.summary, *self.troubles, *(line for it in self.shifts for line in it.lines)])


class Ingest:
    def __init__(self, ledger: Ledger, roster: Roster) -> None:
        self.ledger = ledger
        self._reader = Reader(ledger, roster)

    async def watch(self, topic: str, about: str, feeds: Sequence[Feed]) -> Poll:
        """All the feeds or none."""
        ledger, topic = self.ledger, self.ledger.topic(topic, may_be_new=True)
        about = about and required(ledger.mask(about), "a description", 400)
        watched = {(name, it.url) for name, it in await asyncio.to_thread(ledger.feeds)}
        if len(watched | {(topic, it.url) for it in feeds}) > MOST_FEEDS:
            raise Problem(f"At most {MOST_FEEDS} feeds are watched. Remove some with `me oss unwatch`.")
        pages = await _pages([(it, {}) for it in feeds])
        if faults := [
            f"{it.name}: {page}." for it, page in zip(feeds, pages, strict=True) if isinstance(page, BadFeed)
        ]:
            raise Problem(" ".join([*faults, "Nothing was changed."]))

        def add(choices: Choices) -> None:
            own = choices.topics.setdefault(topic, Topic())
            kept = {it.url: it for it in own.feeds}
            kept |= {it.url: it for it in feeds if it.url not in kept or "trust" in it.model_fields_set}
            own.about, own.feeds = about or own.about, list(kept.values())

        await asyncio.to_thread(ledger.choices.update, add)
        saved = {it.url: it for it in ledger.choices.value.topics[topic].feeds}
        added = f"{topic} has {counted(len(saved), 'feed')}."
        if not feeds or ledger.choices.value.paused_by:
            return Poll(added + " Ingestion is paused." * bool(feeds))
        async with self._turn():
            await asyncio.to_thread(self._file, [(topic, saved[it.url]) for it in feeds], pages)
            return await self._read_and_tell(added, again=False)

    async def poll(self, *, again: bool = False) -> Poll:
        """`again` also tries the feeds that are resting after a failure, and the items that were set aside."""
        ledger = self.ledger
        if not (feeds := await asyncio.to_thread(ledger.feeds)):
            return Poll("No topic has a feed." if ledger.topics() else NO_TOPICS)
        if by := ledger.choices.value.paused_by:
            return Poll(f"Ingestion is paused by {by}. `me oss resume` goes on.")
        async with self._turn():
            if len((await asyncio.to_thread(ledger.waiting))[0]) >= MOST_WAITING:
                return await self._read_and_tell(
                    f"No feed was fetched, since {MOST_WAITING:,} items wait.", again=again
                )
            due = [it for it in feeds if again or not (rest := ledger.health(*it).retry_at) or rest <= now()]
            pages = await _pages([(feed, ledger.health(topic, feed).validators) for topic, feed in due])
            await asyncio.to_thread(self._file, due, pages)
            return await self._read_and_tell(f"Polled {counted(len(due), 'feed')}.", again=again)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """One poll at a time, in any process, so that no item is paid for twice. The wait can be cancelled."""
        folder = os.open(private_folder(self.ledger.queue), os.O_RDONLY)
        try:
            while True:
                try:
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    await asyncio.sleep(0.2)
            yield
        finally:
            os.close(folder)

    def _file(self, feeds: Sequence[tuple[str, Feed]], pages: Sequence[Page | BadFeed | None]) -> None:
        ledger = self.ledger
        seen: dict[str, set[str]] = defaultdict(set)
        for mark in ledger.seen.read() if any(isinstance(it, Page) for it in pages) else ():
            seen[mark.entry].add(mark.wording)
        for (topic, feed), page in zip(feeds, pages, strict=True):
            before = ledger.health(topic, feed)
            if isinstance(page, BadFeed):
                wait = min(max(FIRST_WAIT * 2 ** min(before.failures, 10), page.wait), LONGEST_WAIT)
                failed = {
                    "failures": before.failures + 1,
                    "error": str(page),
                    "retry_at": now() + timedelta(seconds=wait),
                }
                ledger.set_health(topic, feed, before.model_copy(update=failed))
                continue
            if page:
                self._enqueue(topic, feed, page, seen, first=before.read_at is None)
            ledger.set_health(topic, feed, Health(validators=(page or before).validators, read_at=now()))

    def _enqueue(self, topic: str, feed: Feed, page: Page, seen: dict[str, set[str]], *, first: bool) -> None:
        """`seen` has the wordings of each entry."""
        for number, entry in enumerate(page.entries):
            mark = Seen(digest(topic, feed.name, entry.key), digest(entry.title, entry.text))
            if mark.wording in (wordings := seen[mark.entry]) or len(wordings) >= MOST_WORDINGS:
                continue
            recent = entry.is_dated and now() - entry.when < 2 * WEEK
            if not first or number < (FIRST_AT_MOST if recent else FIRST_AT_LEAST):
                parts = textwrap.wrap(entry.text[: PART_LENGTH * MOST_PARTS], PART_LENGTH, replace_whitespace=False)
                for part, text in enumerate(parts or [""]):
                    item = Item(
                        entry=mark.entry,
                        topic=topic,
                        source=feed.name,
                        feed_title=page.title,
                        title=entry.title,
                        text=text,
                        link=entry.link,
                        when=now() if wordings else entry.when,
                        trust=feed.trust,
                    )
                    self.ledger.enqueue(f"{mark.entry}-{mark.wording}-{part}", item)
            self.ledger.seen.add([mark])
            wordings.add(mark.wording)

    async def _read_and_tell(self, done: str, *, again: bool) -> Poll:
        ledger, read, trouble = self.ledger, 0, ""
        waiting = (await asyncio.to_thread(ledger.waiting))[0]
        if due := [(path, it) for path, it in waiting.items() if again or not it.set_aside][:READ_A_POLL]:
            read, trouble = await self._reader.read(due)
        news = []
        if since := ledger.state.checked().untold_since:
            news = await asyncio.to_thread(lambda: shifts(ledger.claims(), since))
        await asyncio.to_thread(ledger.state.update, lambda it: it.close_poll(trouble))
        failing = [
            f"{feed.name}: {why}." for topic, feed in ledger.feeds() if (why := ledger.health(topic, feed).error)
        ]
        left = f", {len(waiting) - read:,} waiting" * (len(waiting) > read)
        summary = f"{done} {counted(read, 'item')} read{left}." if waiting else f"{done} Nothing is new."
        return Poll(summary, news, [f"Trouble: {it}" for it in [*failing, trouble] if it])


async def _pages(feeds: Sequence[tuple[Feed, dict[str, str]]]) -> list[Page | BadFeed | None]:
    """None for a feed that has not changed."""
    if not feeds:
        return []
    room = asyncio.Semaphore(AT_ONCE)

    async def page(feed: Feed, validators: dict[str, str]) -> Page | BadFeed | None:
        try:
            async with room:
                fetched = await fetch(http, feed.url, validators)
                return await asyncio.to_thread(read_page, fetched) if fetched else None
        except BadFeed as problem:
            return problem

    async with await open_client() as http:
        return await asyncio.gather(*(page(*it) for it in feeds))
