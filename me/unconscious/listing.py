"""The daemons as data for a panel, and as text."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping

from me.kernel.events.daemons import DaemonView
from me.store.daemon_schemas import DaemonStatus, Group, Record
from me.text import counted, one_line
from me.unconscious.budgets import HOUR
from me.unconscious.catalogue import Definition


def views(
    definitions: Iterable[Definition], groups: Mapping[str, Group], status: DaemonStatus, busy: Collection[str] = ()
) -> Iterator[DaemonView]:
    def place(it: Definition) -> tuple[int, str, int, str]:
        return (groups.get(it.pipeline.group) or Group()).priority, it.pipeline.group, it.pipeline.priority, it.name

    since = time.time() - HOUR
    for it in sorted(definitions, key=place):
        record, group = status.daemons.get(it.name) or Record(), groups.get(it.pipeline.group)
        spent = [entry.tokens for entry in status.spent if entry.daemon == it.name and entry.when > since]
        yield DaemonView(
            it.name,
            it.pipeline.group,
            record.state,
            record.note,
            it.name in busy,
            record.relevance,
            sum(spent[:-1] if it.name in busy else spent),  # a run's allowance is not yet use
            int(group.budget.max_tokens_per_hour * (record.relevance or 1)) if group else 0,
            record.runs,
            one_line(record.output, 200),
        )


def spell(daemons: Iterable[DaemonView]) -> Iterator[str]:
    group = None
    for it in daemons:
        if it.group != group:
            yield (group := it.group)
        relevance = "" if it.relevance is None else f", relevance {it.relevance:.0%}"
        tokens = f"{it.tokens_used:,} of {it.tokens_allowed:,} tokens this hour"
        yield f"  {it.name:22} {it.state:9} {counted(it.runs, 'run')}, {tokens}{relevance}"
        yield from (f"      {one_line(text, 300)}" for text in (it.note, it.output and f"“{it.output}”") if text)
