"""Has a model read the items that wait, within the day's budget."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from me.cortex.conversation import estimate_tokens
from me.cortex.roster import MAIN, Roster
from me.errors import Problem
from me.text import one_line
from me.toolkits.claims import extraction
from me.toolkits.claims.ledger import Ledger
from me.toolkits.claims.records import Item, Topic, now
from me.toolkits.claims.sameness import Known
from me.toolkits.replies import Unreadable

MOST_TRIES = 3


class OverBudget(Problem):
    """No fault of the item's."""


class Reader:
    """An item a request, so that none can speak for another, and in turn, so that each is compared with the last."""

    def __init__(self, ledger: Ledger, roster: Roster) -> None:
        self._ledger, self._roster = ledger, roster

    async def read(self, items: Sequence[tuple[Path, Item]]) -> tuple[int, str]:
        """How many were read, and why not all."""
        ledger, read, trouble = self._ledger, 0, ""
        known = await asyncio.to_thread(_known, ledger, {item.topic for _, item in items})
        await asyncio.to_thread(ledger.state.update, lambda it: setattr(it, "untold_since", it.untold_since or now()))
        for path, item in items:
            if ledger.choices.checked().paused_by:
                break
            try:
                await self._read_one(path, item, known[item.topic])
                read += 1
            except Problem as problem:
                trouble = f"“{one_line(item.title, 40)}” is kept unread: {problem}"
                unreadable = isinstance(problem, Unreadable)
                if not isinstance(problem, OverBudget):
                    item.tries += 1
                    item.set_aside = unreadable and item.tries >= MOST_TRIES
                    await asyncio.to_thread(ledger.enqueue, path.stem, item)
                if not unreadable:
                    break
        return read, trouble

    async def _read_one(self, path: Path, item: Item, known: Known) -> None:
        ledger, choices = self._ledger, self._ledger.choices.checked()
        question = extraction.question(item, choices.topics.get(item.topic, Topic()).about, known)
        at_most = estimate_tokens(question.system + question.text) + question.max_tokens
        if ledger.state.checked().spent() + at_most > choices.tokens_a_day:
            raise OverBudget(f"today's {choices.tokens_a_day:,} tokens are spent (tokens_a_day in feeds.json).")
        said = await self._roster.ask(choices.model or await self._cheap_model(), question)
        # A server that counts no tokens must not make the budget endless.
        await asyncio.to_thread(
            ledger.state.update, lambda it: it.spend(said.input_tokens + said.output_tokens or at_most)
        )

        def keep() -> None:
            sightings, dropped = extraction.sightings_in(said.text, item, known)
            ledger.record(sightings)
            path.unlink(missing_ok=True)
            if dropped:
                ledger.state.update(lambda it: setattr(it, "dropped", it.dropped + dropped))

        await asyncio.to_thread(keep)

    async def _cheap_model(self) -> str:
        await self._roster.meet_main()
        return "haiku" if self._roster.main_is_claude() else MAIN


def _known(ledger: Ledger, topics: set[str]) -> dict[str, Known]:
    claims = ledger.claims()
    return {topic: Known(topic, claims[topic]) for topic in topics}
