"""Groups of tools that cost the perception one short entry, however many they are."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from me.kernel.faculty import Faculty
from me.kernel.tools import Tool


@dataclass(frozen=True)
class Lead:
    """Something that `find_tools` can find and that is no tool, such as a skill."""

    name: str
    description: str
    how: str
    """How to use it."""


class Supplier(Faculty):
    """A faculty that has to look before it knows all its tools."""

    async def gather(self, name: str = "") -> Iterable[str]:
        """Bring `tools()` up to date: for a call of this name, else for a search. It returns what is amiss."""
        return ()

    def leads(self) -> Sequence[Lead]:
        return ()


class Kit(Supplier):
    """Put one among the faculties. `load` imports the tools' module; it runs on a thread, at the first need."""

    def __init__(self, name: str, summary: str, load: Callable[[], Iterable[Tool]]) -> None:
        self.entry = f"{name} ({summary})"
        self._load = load
        self._tools: tuple[Tool, ...] = ()

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def gather(self, name: str = "") -> Iterable[str]:
        if not self._tools:
            self._tools = await asyncio.to_thread(lambda: tuple(self._load()))
        return ()


def within(budget: int, entries: Sequence[str], between: str = ", ") -> str:
    """As many entries as fit in this many characters, and a count of the rest."""
    for count, entry in enumerate(entries):
        if (budget := budget - len(entry) - len(between)) < 0:
            return between.join([*entries[:count], f"{len(entries) - count:,} more that find_tools finds"])
    return between.join(entries)
