"""The daemons as text, for the agent and for `me daemon list`."""

from collections.abc import Iterable, Iterator

from me.kernel.events.daemons import DaemonView
from me.text import counted, one_line


def spell(views: Iterable[DaemonView]) -> Iterator[str]:
    group = None
    for it in views:
        if it.group != group:
            yield (group := it.group)
        relevance = "" if it.relevance is None else f", relevance {it.relevance:.0%}"
        tokens = f"{it.tokens_used:,} of {it.tokens_allowed:,} tokens this hour"
        yield f"  {it.name:22} {it.state:9} {counted(it.runs, 'run')}, {tokens}{relevance}"
        yield from (f"      {one_line(text, 300)}" for text in (it.note, it.output and f"“{it.output}”") if text)
