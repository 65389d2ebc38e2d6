"""Decides which daemon runs next, and with how many tokens."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from me.errors import Problem
from me.store.daemon_schemas import Group, Spending
from me.unconscious.folder import HOUR

MOST_AT_ONCE = 8
BOOKED_TOGETHER = 300
"""Seconds within which a daemon's runs share an entry. The book is saved at every run, so it must stay short."""


class OverBudget(Problem):
    def __init__(self, period: str) -> None:
        super().__init__(f"its tokens for this {period} are spent")
        self.hourly = period == "hour"


@dataclass(frozen=True)
class Claim:
    daemon: str
    pool: str
    """Whose budget it shares: its group's, or its own if it is critical."""
    group: Group
    priority: tuple[int, ...]
    share: float
    """Of the group's budgets, what this daemon may use."""
    least: int
    """The tokens with which a run is worth making. No lack of relevance takes a run below them."""

    @property
    def whole_run(self) -> int:
        most = self.group.budget.max_tokens_per_run
        return min(max(int(most * self.share), self.least), most)


class Accounts:
    """A run's whole allowance is set aside when it starts, so runs side by side cannot overdraw together."""

    def __init__(self, spent: list[Spending]) -> None:
        self.spent = spent
        self._this_step: list[Spending] = []
        self._running: list[Spending] = []
        self._waiting: list[tuple[Claim, asyncio.Future[Spending]]] = []

    def next_step(self) -> None:
        self._this_step = []

    @asynccontextmanager
    async def admitted(self, claim: Claim) -> AsyncIterator[Spending]:
        """Gives the allowance. Leave in it what was really used."""
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[Spending] = loop.create_future()
        self._waiting.append((claim, turn))
        loop.call_later(0.002, self._admit)  # so that those who are due together are taken by priority
        try:
            try:
                spending = await turn
            except asyncio.CancelledError:
                if not turn.cancelled() and not turn.exception():
                    turn.result().tokens = 0
                raise
            yield spending
        finally:
            if not turn.cancelled() and not turn.exception():
                self._settle(turn.result())
                self._admit()

    def _settle(self, spending: Spending) -> None:
        def entry(it: Spending) -> object:
            return it.daemon, it.pool, it.when // BOOKED_TOGETHER

        self._running = [it for it in self._running if it is not spending]
        if spending.tokens:
            total = spending.model_copy(
                update={"tokens": sum(it.tokens for it in self.spent if entry(it) == entry(spending))}
            )
            self.spent[:] = [*(it for it in self.spent if entry(it) != entry(spending)), total]

    def _admit(self) -> None:
        now = time.time()
        for it in self.spent:
            it.when = min(it.when, now)  # the clock may have been set back
        self.spent[:] = [it for it in self.spent if it.when > now - HOUR and it.tokens]
        waiting, self._waiting = sorted(self._waiting, key=lambda it: it[0].priority), []
        for claim, turn in (it for it in waiting if not it[1].done()):
            beside = sum(it.pool == claim.pool for it in self._running)
            queued = any(it.pool == claim.pool for it, _ in self._waiting)
            crowded = len(self._running) >= MOST_AT_ONCE and claim.pool != claim.daemon
            tokens, period = self._allowance(claim)
            # Those that are running will hand back what they do not use.
            if queued or crowded or beside >= claim.group.max_concurrent or (beside and tokens < claim.whole_run):
                self._waiting.append((claim, turn))
            elif tokens < max(min(claim.whole_run, claim.least), 1):
                turn.set_exception(OverBudget(period))
            else:
                spending = Spending(when=now, daemon=claim.daemon, pool=claim.pool, tokens=tokens)
                for book in (self.spent, self._this_step, self._running):
                    book.append(spending)
                turn.set_result(spending)

    def _allowance(self, claim: Claim) -> tuple[int, str]:
        """The tokens that it may have now, and the period that limits them."""
        budget = claim.group.budget
        left = [(claim.whole_run, "run")]
        for period, most, book in (
            ("hour", budget.max_tokens_per_hour, self.spent),
            ("step", budget.max_tokens_per_step, self._this_step),
        ):
            left.append((most - sum(it.tokens for it in book if it.pool == claim.pool), period))
            own = max(int(most * claim.share), claim.whole_run)
            left.append((own - sum(it.tokens for it in book if it.daemon == claim.daemon), period))
        return min(left, key=lambda it: it[0])
