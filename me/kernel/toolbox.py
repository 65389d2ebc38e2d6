"""Every tool of every faculty: a few listed for good, the rest found on demand."""

import asyncio
import difflib
import json
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Call, Result
from me.kernel.faculty import Faculty, Percept
from me.kernel.kits import Kit, Lead, Supplier, within
from me.kernel.ranking import Card, by_words, joined, wordings
from me.kernel.tools import BUILT_IN, Tool

MOST_FOUND = 5
MOST_LEADS = 3
MOST_NAMED = 12
MEANING_FROM = 20
"""With fewer added tools and leads than this, words find the right one, and the embedder is not worth starting."""
MEANING_SECONDS = 5
"""After this, words alone answer. The embedder goes on, and is ready for a later search."""


class Toolbox(Faculty):
    def __init__(self, faculties: Sequence[Faculty]) -> None:
        """`faculties` includes this one, and may be filled in afterwards."""
        self.similarities: Callable[[str, list[str]], Awaitable[list[float]]] | None = None
        """How near each text is to a query in meaning. It may raise Problem."""
        self._faculties = faculties
        self._own = (Tool(self.find_tools, core=True), Tool(self.use_tool, core=True))
        self._offered: list[tuple[Tool, ...]] = []
        self._all: dict[str, Tool] = {}
        self._catalogue = ""

    def tools(self) -> Sequence[Tool]:
        return self._own

    def perceive(self) -> Iterable[Percept]:
        self.all()
        yield Percept("more tools", self._catalogue)

    def listed(self) -> list[dict[str, Any]]:
        return [tool.schema for tool in self.all().values() if tool.core]

    def unwrap(self, call: Call) -> Call:
        """A call through `use_tool` is judged, shown and recorded as the call that it carries."""
        name, arguments = call.arguments.get("name"), call.arguments.get("arguments") or {}
        if call.name == "use_tool" and isinstance(name, str) and isinstance(arguments, dict):
            return self.unwrap(Call(call.id, name, arguments))
        return call

    async def plan(self, name: str, arguments: dict[str, Any]) -> Action | Result:
        known = self.all().get(name)
        amiss = [] if known and known.source == BUILT_IN else await self.gather(name)
        tools = self.all()
        if name not in tools:
            near = [it for it in tools if it.endswith(f"__{name}")] or difflib.get_close_matches(name, tools, n=1)
            hint = f" Did you mean {' or '.join(near[:MOST_FOUND])}?" if near else ""
            raise Problem(" ".join([f"There is no tool named {name!r}.{hint} find_tools searches them all.", *amiss]))
        return await tools[name](arguments)

    async def gather(self, name: str = "") -> list[str]:
        reports = await asyncio.gather(*(supplier.gather(name) for supplier in self._suppliers()))
        return [line for report in reports for line in report]

    async def load_kits(self) -> None:
        await asyncio.gather(*(kit.gather() for kit in self._faculties if isinstance(kit, Kit)))

    def built_in_names(self) -> set[str]:
        return {name for name, tool in self.all().items() if tool.source == BUILT_IN}

    async def find_tools(
        self, query: Annotated[str, Field(description="Tool names, or what you want to do")]
    ) -> Result:
        """Get the full schemas of tools that are not listed here. The perception names them under "more tools"."""
        amiss = await self.gather()
        tools = [tool for tool in self.all().values() if not tool.core]
        leads = [lead for supplier in self._suppliers() for lead in supplier.leads()]
        ranked = await self._rank(query[:1_000], [*tools, *leads])
        found = [it for it in ranked if isinstance(it, Tool)][:MOST_FOUND]
        pointers = [it for it in ranked[:MOST_FOUND] if isinstance(it, Lead)][:MOST_LEADS]
        lines = [json.dumps(tool.schema) for tool in found] + [json.dumps(vars(lead)) for lead in pointers]
        summary = f"{len(lines)} found" if lines else "none"
        kits = self._kits_by_tool()  # the perception names the other built-in tools
        unseen = [it for it in ranked if isinstance(it, Tool) and (it.source != BUILT_IN or it.name in kits)]
        if near := [it.name for it in unseen if it not in found]:
            lines.append(f"Next best: {', '.join(near[:MOST_NAMED])}.")
        nothing = f"Nothing matches. There are: {within(2_000, [tool.name for tool in tools])}."
        return Result("\n".join([*(lines or [nothing]), *amiss]), summary=summary)

    async def use_tool(self, name: str, arguments: dict[str, Any] | None = None) -> Action | Result:
        """Call a tool that is not listed here, with arguments that fit the schema from find_tools."""
        return await self.plan(name, arguments or {})

    def all(self) -> dict[str, Tool]:
        """The same dictionary for as long as no faculty's tools change. A kit's are in it once it has been needed."""
        offered = [tuple(faculty.tools()) for faculty in self._faculties]
        if offered != self._offered:
            tools = [tool for group in offered for tool in group]
            built_in = {tool.name: tool for tool in tools if tool.source == BUILT_IN}
            self._offered = offered
            self._all = built_in | {tool.name: tool for tool in tools if tool.name not in built_in}
            self._catalogue = self._spell_catalogue()
        return self._all

    def _spell_catalogue(self) -> str:
        """Added tools are left to the percepts of their own faculties."""
        kits = [it.entry for it in self._faculties if isinstance(it, Kit)]
        tools = [tool for it in self._faculties if not isinstance(it, Kit) for tool in it.tools()]
        names = ", ".join(tool.name for tool in tools if tool.source == BUILT_IN and not tool.core)
        return f"{names}. Kits to search: {', '.join(kits)}" if kits else names

    def _kits_by_tool(self) -> dict[str, Kit]:
        return {tool.name: kit for kit in self._faculties if isinstance(kit, Kit) for tool in kit.tools()}

    def _suppliers(self) -> list[Supplier]:
        return [it for it in self._faculties if isinstance(it, Supplier)]

    async def _rank(self, query: str, candidates: Sequence[Tool | Lead]) -> list[Tool | Lead]:
        kits = self._kits_by_tool()
        cards = await asyncio.to_thread(lambda: [_card(it, kits.get(it.name)) for it in candidates])
        queries = wordings(query)
        scores = await asyncio.to_thread(by_words, queries, cards)
        # A plain word such as "search" is more likely part of a sentence than the name of one server's tool.
        words = set(re.findall(r"[\w-]+", query))
        names = {word for word in words if len(words) == 1 or not word.isalpha()}
        named = [bool({card.name, card.name.rpartition("__")[2]} & names) for card in cards]
        added = sum(isinstance(it, Lead) or it.source != BUILT_IN for it in candidates)
        if self.similarities and added >= MEANING_FROM and not any(named):
            with suppress(Problem, TimeoutError):
                async with asyncio.timeout(MEANING_SECONDS):
                    facets = [facet for card in cards for facet in card.facets]
                    scores = joined(scores, [await self.similarities(it, facets) for it in queries])
        order = sorted(range(len(cards)), key=lambda n: (named[n], scores[n]), reverse=True)
        return [candidates[n] for n in order if named[n] or scores[n] > 0]


def _card(it: Tool | Lead, kit: Kit | None) -> Card:
    """All that the model has seen of a kit is its entry, so those words find each of its tools."""
    properties = it.schema["input_schema"].get("properties") if isinstance(it, Tool) else None
    parameters = [
        f"{name} {schema.get('description', '')} {schema.get('enum', '')}" if isinstance(schema, dict) else name
        for name, schema in (properties.items() if isinstance(properties, dict) else ())
    ]
    return Card(it.name, f"{it.description} {kit.entry}" if kit else it.description, " ".join(parameters))
