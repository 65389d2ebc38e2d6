"""The daemons as data for a panel, and as text."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from me.store.daemon_schemas import DaemonStatus, Group, Record
from me.text import counted, one_line
from me.unconscious.catalogue import Definition
from me.unconscious.folder import HOUR

Row = dict[str, Any]
"""The fields of a `DaemonView`. The events take too long to import for `me daemon list`."""


def rows(
    definitions: Iterable[Definition], groups: Mapping[str, Group], status: DaemonStatus, busy: Collection[str] = ()
) -> Iterator[Row]:
    def place(it: Definition) -> tuple[int, str, int, str]:
        return (groups.get(it.pipeline.group) or Group()).priority, it.pipeline.group, it.pipeline.priority, it.name

    since = time.time() - HOUR
    for it in sorted(definitions, key=place):
        record, group = status.daemons.get(it.name) or Record(), groups.get(it.pipeline.group)
        spent = [entry.tokens for entry in status.spent if entry.daemon == it.name and entry.when > since]
        yield {
            "name": it.name,
            "group": it.pipeline.group,
            "state": record.state,
            "note": record.note,
            "busy": it.name in busy,
            "relevance": record.relevance,
            "tokens_used": sum(spent[:-1] if it.name in busy else spent),  # a run's allowance is not yet use
            "tokens_allowed": int(group.budget.max_tokens_per_hour * (record.relevance or 1)) if group else 0,
            "runs": record.runs,
            "output": one_line(record.output, 200),
        }


def spell(daemons: Iterable[Row]) -> Iterator[str]:
    for group, members in groupby(daemons, itemgetter("group")):
        yield group
        for it in members:
            relevance = "" if it["relevance"] is None else f", relevance {it['relevance']:.0%}"
            tokens = f"{it['tokens_used']:,} of {it['tokens_allowed']:,} tokens this hour"
            yield f"  {it['name']:22} {it['state']:9} {counted(it['runs'], 'run')}, {tokens}{relevance}"
            details = it["note"], it["output"] and f"“{it['output']}”"
            yield from (f"      {one_line(text, 300)}" for text in details if text)
