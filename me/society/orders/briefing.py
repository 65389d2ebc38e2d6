"""What the operator should know on return, the most urgent first. No model takes part."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from me.errors import Problem
from me.society.orders.book import Book
from me.society.orders.entry import Entry
from me.society.orders.order import ADVISORY, DECISION, LEVELS
from me.society.orders.records import BLIND
from me.society.orders.schedule import spell_moment
from me.store.schemas import Finding, HeldAction, Inbox
from me.text import one_line

NOTHING = "Nothing is new, and nothing waits for you."
LINES_SHOWN = 6


@dataclass(frozen=True)
class Item:
    id: str
    kind: str
    """held, grant, decision, finding, standing or problem."""
    level: int
    order: str | None
    title: str
    when: float | None
    new: bool
    report: str = ""
    output: str = ""
    options: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        when = f" · {spell_moment(self.when)}" if self.when else ""
        return f"{LEVELS[self.level].capitalize()}: {self.title}{when}"

    def body(self, *, in_cockpit: bool) -> list[str]:
        """A check's words are set off, so that they cannot pass for ours."""
        lines = [line for line in self.output.splitlines() if line.strip()]
        output = [f"│ {one_line(line, 200)}" for line in ["…"] * (len(lines) > LINES_SHOWN) + lines[-LINES_SHOWN:]]
        options = [f"{n}. {option}" for n, option in enumerate(self.options, 1)]
        ways = {
            "held": f"me held --allow {self.id}, or --dismiss",
            "grant": f"me orders grant {self.order}, or remove" * (self.level == DECISION),
            "decision": f"me orders resume {self.order}{' [--option N]' * bool(options)}, or pause",
        }
        way = ways.get(self.kind)
        way = way and (("/held" if self.kind == "held" else "/orders") if in_cockpit else way)
        return [*output, *self.report.splitlines(), *options, *([f"→ {way}"] if way else [])]


def compose(book: Book, *, everything: bool = False) -> list[Item]:
    """Blocks. What is new, what waits for a decision and what still fails; with `everything`, what was read too."""
    items, entries = [], []
    try:
        book.announce()
        entries = book.entries()
    except Problem as problem:
        items.append(Item("", "problem", ADVISORY, None, "No order can run", None, True, str(problem)))
    inbox = book.agent.inbox.checked()
    findings = [it for it in inbox.findings if everything or it.waits or not it.seen]
    items += [_held(it, inbox) for it in inbox.actions if not it.allowed]
    items += map(_found, reversed(findings))
    told = {it.order for it in findings}
    items += [
        _standing(it) for it in entries if it.granted and it.status.watch.standing is not None and it.name not in told
    ]
    return sorted(items, key=lambda it: (-it.level, not it.new, -(it.when or 0)))


def mark_read(book: Book, items: list[Item]) -> None:
    """Blocks. A finding that has gained a report since it was shown stays new."""
    shown = {(it.id, it.report) for it in items}

    def mark(inbox: Inbox) -> None:
        for finding in inbox.findings:
            finding.seen |= (finding.id, finding.report) in shown
        known = {*inbox.briefed, *(it.id for it in items)}
        inbox.briefed = [action.id for action in inbox.actions if action.id in known]

    if any(it.new for it in items):
        book.agent.inbox.update(mark)


def _held(action: HeldAction, inbox: Inbox) -> Item:
    when = None
    with suppress(ValueError):
        when = datetime.fromisoformat(action.when).timestamp()
    new, why = action.id not in inbox.briefed, dict(action.facts).get("held", "")
    return Item(action.id, "held", DECISION, None, action.title, when, new, why, action.subject)


def _found(it: Finding) -> Item:
    title = f"{it.order} {it.title}" + ", and is paused" * (it.waits == "decision")
    options = it.options if it.waits else []
    return Item(
        it.id, it.waits or "finding", it.level, it.order, title, it.when, not it.seen, it.report, it.output, options
    )


def _standing(entry: Entry) -> Item:
    assert entry.order
    watch = entry.status.watch
    level = ADVISORY if watch.standing in (None, BLIND) else entry.order.rules[watch.standing or 0].level
    level = ADVISORY if level == DECISION else level  # it has been decided
    title = f"{entry.name} has not recovered since {spell_moment(watch.since)}"
    return Item(entry.name, "standing", level, entry.name, title, None, False, f"Its last run: {entry.status.summary}")
