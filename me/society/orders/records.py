"""What is kept about orders, beside their own files."""

from datetime import date

from pydantic import Field

from me.society.orders.order import Budget
from me.store.document import Schema

BLIND = -1
"""In place of a rule's number: the check could not run."""


class Grant(Schema):
    digest: str
    when: float


class Grants(Schema):
    """In the workspace's folder of the home, where no agent can write."""

    agents: dict[str, dict[str, Grant]] = {}
    """By the agent's place and id, so that a copy has none."""


class Watch(Schema):
    """What an order has seen since it was granted."""

    last: float | None = None
    files: str = ""
    output: str | None = None
    """Like `files`, a digest."""
    standing: int | None = None
    """The rule that has fired at every run since `since`."""
    since: float = 0
    consulted: list[int] = []
    """The rules that the model has been called for since all was last well."""
    awaits: int | None = None
    """The rule that has paused it for a decision."""
    evidence: str = ""
    """The output at that time."""
    chosen: str = ""
    """The option that the operator chose, until it is taken up."""


class Spending(Schema):
    day: str = ""
    steps: int = 0
    cost: float = 0

    def on(self, moment: float) -> "Spending":
        day = date.fromtimestamp(moment).isoformat()
        return self if day == self.day else Spending(day=day)

    def plus(self, steps: int, cost: float) -> "Spending":
        return Spending(day=self.day, steps=self.steps + steps, cost=round(self.cost + cost, 6))

    def allowance(self, budget: Budget) -> tuple[int, float] | None:
        steps = min(budget.steps_a_run, budget.steps_a_day - self.steps)
        cost = min(budget.cost_a_run, budget.cost_a_day - self.cost)
        return (steps, cost) if steps > 0 and cost > 0 else None


class Status(Schema):
    announced: str = ""
    """The digest of the content that the operator has been told of."""
    proposed_by: str = ""
    paused: bool = False
    summary: str = ""
    """Of the last run."""
    asked: int = 0
    answered: int = 0
    """Runs on request."""
    watch: Watch = Watch()
    spent: Spending = Spending()


class Statuses(Schema):
    kept_by: int | None = None
    """The last process to run the orders."""
    commands: int = 0
    """Numbers their checkpoints."""
    orders: dict[str, Status] = {}


class Logged(Schema):
    order: str
    when: float = Field(ge=0, le=1e11)
    level: int = Field(ge=0, le=5)
    text: str
