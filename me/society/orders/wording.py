"""Orders as people read them, and as `--json` gives them."""

import time
from datetime import datetime
from typing import Any

from me.society.orders.book import Book
from me.society.orders.entry import Entry
from me.society.orders.order import LEVELS, Order, Rule
from me.society.orders.schedule import spell_moment
from me.text import counted, one_line

NONE = "There are no standing orders. Ask the agent to propose one, or try `me orders add --help`."
AUTHORITIES = {
    "report": "report only; the model is never called",
    "investigate": "an agent may investigate, read-only",
    "act": "an agent may make changes, within the usual limits",
}


def stamp(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def record(entry: Entry) -> dict[str, Any]:
    status, spent = entry.status, entry.status.spent.on(time.time())
    return {
        "name": entry.name,
        "state": entry.state,
        "granted": entry.granted,
        "path": str(entry.path),
        "problem": entry.problem or None,
        "order": entry.order and entry.order.model_dump(mode="json"),
        "last_run": stamp(status.watch.last),
        "last_result": status.summary or None,
        "next_run": stamp(entry.due),
        "options": entry.options,
        "steps_today": spent.steps,
        "cost_today": spent.cost,
    }


def overview(entry: Entry) -> str:
    order, last, due, summary = entry.order, entry.status.watch.last, entry.due, entry.status.summary
    about = f"{trigger(order)}: {one_line(order.check or f'job {order.job}', 60)}" if order else entry.problem
    times = [f"{spell_moment(last)}: {summary}" if last and summary else "", f"next {spell_moment(due)}" if due else ""]
    return "\n    ".join(filter(None, [f"{entry.name}: {entry.state}", about, " · ".join(filter(None, times))]))


def listing(entries: list[Entry]) -> str:
    return "\n".join(map(overview, entries)) or NONE


def terms(order: Order) -> list[tuple[str, str]]:
    """All that a grant allows, in full."""
    budget = order.budget
    spending = (
        f"{counted(budget.steps_a_run, 'step')} and ${budget.cost_a_run:.2f} a run, "
        f"{budget.steps_a_day} and ${budget.cost_a_day:.2f} a day"
    )
    facts = [
        ("purpose", order.description),
        ("runs", trigger(order)),
        ("check", order.check or f"the built-in job {order.job} {order.arguments or ''}".strip()),
        ("timeout", f"{order.timeout:g} s"),
        *(("rule", _rule(rule)) for rule in order.rules),
        ("authority", AUTHORITIES[order.authority]),
        ("task", order.task or ""),
        ("budget", spending * (order.authority != "report")),
        ("procedure", order.procedure or ""),
    ]
    return [(name, value) for name, value in facts if value]


def details(book: Book, entry: Entry) -> str:
    spent = entry.status.spent.on(time.time())
    facts = [
        *(terms(entry.order) if entry.order else [("problem", entry.problem)]),
        ("file", str(entry.path)),
        ("next", spell_moment(due) if (due := entry.due) else ""),
        ("today", f"{counted(spent.steps, 'step')}, ${spent.cost:.2f}" * bool(spent.steps)),
        *((f"option {n}", option) for n, option in enumerate(entry.options, 1)),
        *(("ran", f"{spell_moment(it['when'])}  {it['text']}") for it in book.history(entry.name)[-5:]),
    ]
    return spell_facts(f"{entry.name}: {entry.state}", facts)


def spell_facts(heading: str, facts: list[tuple[str, str]]) -> str:
    lines = (f"  {name:10} {value}".replace("\n", "\n" + " " * 13) for name, value in facts if value)
    return "\n".join([heading, *lines])


def trigger(order: Order) -> str:
    if order.watch:
        return f"on a change to {', '.join(order.watch)}"
    return f"every {order.every}" if order.every else f"cron {order.cron}"


def _rule(rule: Rule) -> str:
    conditions = [
        f"exit {rule.status}" if isinstance(rule.status, int) else rule.status,
        rule.matches and f"output matching {rule.matches}",
        "changed output" * rule.changed,
    ]
    options = "".join(f"\n- {option}" for option in rule.options)
    return f"{' and '.join(filter(None, conditions))} → {rule.level}, {LEVELS[rule.level]}{options}"
