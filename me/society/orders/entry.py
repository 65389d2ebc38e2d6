"""An order with its grant and its status."""

from dataclasses import dataclass
from pathlib import Path

from me.society.orders.order import ADVISORY, DECISION, Order
from me.society.orders.records import Grant, Status
from me.society.orders.schedule import next_by_cron, seconds_in
from me.store.schemas import Finding

OPERATOR = "the operator"


@dataclass(frozen=True)
class Entry:
    """An order as it stood at one look."""

    name: str
    path: Path
    digest: str
    """Of its content and of whose it is, so that in a copy of the agent it is another order."""
    order: Order | None
    problem: str
    grant: Grant | None
    """Perhaps of other content."""
    status: Status

    @property
    def granted(self) -> bool:
        return bool(self.order and self.grant and self.grant.digest == self.digest)

    @property
    def state(self) -> str:
        if not self.granted:
            return "needs a grant" if self.order else "invalid"
        if self.status.watch.awaits is not None:
            return "needs a decision"
        return "paused" if self.status.paused else "active"

    @property
    def due(self) -> float | None:
        """By its schedule. However many runs were missed, this is one moment, so they are caught up once."""
        if not (self.order and self.grant and self.state == "active"):
            return None
        last = self.status.watch.last
        if self.order.cron:
            return next_by_cron(self.order.cron, self.grant.when if last is None else last)
        if self.order.every:
            return self.grant.when if last is None else last + seconds_in(self.order.every)
        return None

    @property
    def options(self) -> list[str]:
        awaits = self.status.watch.awaits
        return (
            self.order.options(self.order.rules[awaits]) if self.order and self.granted and awaits is not None else []
        )


def announcement(entry: Entry) -> Finding:
    name, by = entry.name, entry.status.proposed_by
    if not entry.order:
        title, level = "is invalid, and does not run", ADVISORY
    elif entry.grant:
        title, level = "was edited, and does not run until it is granted again", DECISION
    else:
        title, level = f"is proposed by {by}" if by and by != OPERATOR else "needs a grant", DECISION
    detail = entry.order.description if entry.order else entry.problem
    return Finding(order=name, level=level, title=title, report=detail, waits="grant", digest=entry.digest)
