"""The limits of one request: its steps, its time and its cost, and the room left in the context."""

import asyncio
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from me.kernel.events import Asked, Choice, Event, Metered
from me.kernel.faculty import Advice, Faculty, Percept, Progress, Stop
from me.kernel.operator import Operator
from me.options import Options
from me.store.document import Document
from me.store.schemas import Config
from me.text import counted

FINAL_STRETCH = 0.8
CROWDED = 0.75

Amount = TypeVar("Amount", int, float)


def _limit(flag: Amount | None, at_launch: Amount | None, now: Amount | None) -> Amount | None:
    """A flag outranks the file, until the file is tightened past it."""
    return min(flag, now) if flag and now and now != at_launch else flag or now


class Limits(NamedTuple):
    steps: int | None
    minutes: float | None
    cost: float


class Horizon(Faculty):
    def __init__(
        self,
        options: Options,
        config: Document[Config],
        spent: Callable[[], float],
        summary: Callable[[], str],
        operator: Operator,
    ) -> None:
        self._options = options
        self._config = config
        self._at_launch = config.value
        self._spent = spent
        self._summary = summary
        self._operator = operator
        self._limits = self._read_limits()
        """As of the last check."""
        self._began = self._spent_before = self._context = 0.0
        self._budgets = 1
        self._taken = 0
        self._working = False
        self._refusal = ""
        self._asking = asyncio.Lock()

    @property
    def max_steps(self) -> int | None:
        return self._read_limits().steps

    @property
    def max_cost(self) -> float:
        return self._read_limits().cost

    @property
    def cost_left(self) -> float:
        self._limits = self._read_limits()
        return self._limits.cost * (self._budgets * (1 - self._used()["cost"]) if self._working else 1)

    async def before_step(self, progress: Progress) -> None:
        self._taken, self._limits = progress.step - progress.first_step, self._read_limits()
        if self._taken == 0:
            self._began, self._spent_before, self._budgets = time.monotonic(), self._spent(), 1
            self._refusal = ""
        self._working = True
        if self._used().get("steps", 0) >= 1:
            raise self._stop(f"Stopped after {counted(self._taken, 'step')}, the limit. --max-steps sets another.")
        await self.afford()

    async def after_run(self) -> None:
        self._working, self._refusal = False, ""

    async def afford(self) -> None:
        """Raises Stop if the request is out of time or money. Its children ask too, and the operator is asked once."""
        async with self._asking:
            if self._refusal:
                raise Stop(self._refusal)
            if self._working:
                self._limits = self._read_limits()
                await self._check(self._used())

    async def _check(self, used: dict[str, float]) -> None:
        if used.get("time", 0) >= 1:
            raise self._stop(f"Stopped after {self._limits.minutes:g} minutes, the max_minutes in config.json.")
        if used["cost"] >= 1:
            cost, budget = self._spent() - self._spent_before, self._limits.cost
            choices = (Choice("y", "yes", f"allow ${budget:.2f} more"), Choice("n", "no", "stop"))
            answer = await self._operator.ask(Asked("", f"This request has cost ${cost:.2f}. Go on?", choices))
            if answer is None or answer.choice == "no":
                raise self._stop(f"Stopped at ${cost:.2f}, past the limit of ${budget:.2f}. --max-cost sets another.")
            self._budgets = int(cost / budget) + 1

    def follow(self, event: Event) -> None:
        if isinstance(event, Metered):
            self._context = event.context_used / event.context_size

    def forget(self) -> None:
        self._context = 0.0

    def perceive(self) -> Iterable[Percept]:
        """In tenths, so that it changes seldom."""
        used, steps = self._used() | {"context": self._context}, self._limits.steps
        limits = {
            "steps": f"{steps} steps",
            "time": f"{self._limits.minutes or 0:g} minutes",
            "cost": f"${self._limits.cost * self._budgets:g}",
            "context": "the context, which is compacted when full",
        }
        parts = [f"{int(share * 10) * 10}% of {limits[name]}" for name, share in used.items()]
        near = ". Final stretch" + (f": {counted(steps - self._taken, 'step')} left" if steps else "")
        yield Percept("horizon", f"used {', '.join(parts)}{near * (max(self._used().values()) >= FINAL_STRETCH)}")

    def advise(self) -> Advice | None:
        used = self._used()
        if self._limits.steps and self._taken > 1 and self._taken == self._limits.steps - 1:
            return Advice("horizon", "This is your last step. Say what is done and what is left.", urgency=9)
        if (nearest := max(used, key=used.__getitem__)) and used[nearest] >= FINAL_STRETCH:
            return Advice("horizon", f"The limit on {nearest} is near. Wrap up: finish what is open, and report.", 7)
        if self._context >= CROWDED:
            return Advice("horizon", "The context will soon be compacted. Put your open tasks in the working set.", 3)
        return None

    def _read_limits(self) -> Limits:
        flags, first, now = self._options, self._at_launch, self._config.value
        cost = _limit(flags.max_cost, first.max_cost, now.max_cost) or 0
        return Limits(_limit(flags.max_steps, first.max_steps, now.max_steps), now.max_minutes, cost)

    def _used(self) -> dict[str, float]:
        minutes, steps = self._limits.minutes, self._limits.steps
        used = {"steps": self._taken / steps} if steps else {}
        used |= {"time": (time.monotonic() - self._began) / 60 / minutes} if minutes else {}
        return used | {"cost": (self._spent() - self._spent_before) / (self._limits.cost * self._budgets)}

    def _stop(self, why: str) -> Stop:
        self._refusal = f"{why}\n{self._summary()}".strip()
        return Stop(self._refusal)
