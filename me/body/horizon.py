"""The limits of one request: its steps and its cost."""

from collections.abc import Callable

from me.kernel.events import Asked, Choice
from me.kernel.faculty import Advice, Faculty, Progress, Stop
from me.kernel.operator import Operator
from me.text import counted


class Horizon(Faculty):
    def __init__(
        self, max_steps: int | None, max_cost: Callable[[], float], spent: Callable[[], float], operator: Operator
    ) -> None:
        self._max_steps = max_steps
        self._max_cost = max_cost
        self._spent = spent
        self._operator = operator
        self._spent_before = 0.0
        self._budgets = 1
        self._taken = 0

    async def before_step(self, progress: Progress) -> None:
        self._taken = progress.step - progress.first_step
        if self._taken == 0:
            self._spent_before, self._budgets = self._spent(), 1
        if self._max_steps is not None and self._taken >= self._max_steps:
            raise Stop(f"Stopped after {counted(self._taken, 'step')}, the limit set with --max-steps.")
        cost, budget = self._spent() - self._spent_before, self._max_cost()
        if cost >= budget * self._budgets:
            choices = (Choice("y", "yes", f"allow ${budget:.2f} more"), Choice("n", "no", "stop"))
            answer = await self._operator.ask(Asked("", f"This request has cost ${cost:.2f}. Go on?", choices))
            if answer is None or answer.choice == "no":
                raise Stop(f"Stopped at ${cost:.2f}, past the limit of ${budget:.2f}. --max-cost sets another.")
            self._budgets = int(cost / budget) + 1

    def advise(self) -> Advice | None:
        if self._max_steps is not None and self._taken > 1 and self._taken == self._max_steps - 1:
            return Advice("horizon", "This is your last step. Say what is done and what is left.", urgency=9)
        return None
