"""The `ontology_…` tools."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Discards, ReadsFile, Result
from me.kernel.tools import Tool
from me.text import clip, one_line
from me.toolkits.ontology import wording
from me.toolkits.ontology.client import Ontology
from me.toolkits.ontology.columns import ROLES, Kind
from me.toolkits.ontology.dates import Order
from me.toolkits.ontology.graph import Graph

MOST_TEXT, MOST_WALKED = 16_000, 100
Which = Annotated[str, Field(description="A record's id, such as customers:12, or a name that fits one entity")]
Limit = Annotated[int, Field(ge=1, le=100)]


class OntologyTools:
    def __init__(self, ontology: Ontology, resolve: Callable[[str], Path]) -> None:
        self._ontology, self._resolve = ontology, resolve

    def tools(self) -> list[Tool]:
        return [Tool(getattr(self, name)) for name in vars(OntologyTools) if name.startswith("ontology_")]

    async def ontology_ingest(
        self,
        path: str,
        kind: Kind | None = None,
        mapping: Annotated[dict[str, str] | None, Field(description=f"Column to role: {ROLES}")] = None,
        dates: Order | None = None,
        source: Annotated[str, Field(description="The source that this file is a newer export of")] = "",
        encoding: str = "",
        within: Annotated[str, Field(description="The JSON key that holds the records")] = "",
    ) -> Action:
        """Find duplicate customers, people, vendors, companies or hosts: read a CSV, TSV, JSON or JSON Lines file
        into the ontology. The other ontology tools work on what this has read. Give only the path at first: the
        kind and the columns' roles are guessed and reported. The same path again replaces the earlier records."""
        target = self._resolve(path)
        wishes = {"kind": kind, "mapping": mapping or {}, "dates": dates, "encoding": encoding, "within": within}

        async def ingest() -> Result:
            if target.resolve() != target:
                raise Problem(f"{path} became a link meanwhile. Ingest it again.")
            return await self._change("ingest", path=str(target), source=source, **wishes)

        return Action(ReadsFile(target), ingest)

    async def ontology_search(self, query: str = "", limit: Limit = 10) -> Result:
        """Find ingested entities by a name or any value, each with its links. With no query, get the totals, the
        sources and the entities that have the most duplicate records."""

        def search(graph: Graph) -> str:
            overview = [] if query else [wording.spell_totals(graph.totals()), wording.spell_sources(graph.sources())]
            return "\n".join([*overview, wording.spell_hits(graph.search(query, limit))])

        return await self._ask(search)

    async def ontology_show(self, entity: Which) -> Result:
        """Show an entity: its records with their file and row, why they were merged, and its links."""
        return await self._ask(lambda graph: wording.spell_entity(graph.entity(entity)))

    async def ontology_review(self, limit: Limit = 10) -> Result:
        """List doubtful pairs of records, which may be duplicates and were not merged. The operator can settle them
        with /ontology."""
        return await self._ask(
            lambda graph: f"{wording.spell_totals(graph.totals())}\n{wording.spell_doubtful(graph.doubtful(limit))}"
        )

    async def ontology_merge(self, first: Which, second: Which) -> Result:
        """Record that two records are the same entity. ontology_unmerge reverses it."""
        return await self._change("decide", first=first, second=second, same=True, by="agent")

    async def ontology_unmerge(self, first: Which, second: Which) -> Result:
        """Record that two records are different entities: undo their merge, or reject a doubtful pair."""
        return await self._change("decide", first=first, second=second, same=False, by="agent")

    async def ontology_link(self, start: Which, type: str, end: Which, remove: bool = False) -> Result:
        """Add or remove a typed link between two entities, such as supplies, owns or runs_on."""
        return await self._change("link", start=start, relation=type, end=end, by="agent", remove=remove)

    async def ontology_walk(
        self, entity: Which, depth: Annotated[int, Field(ge=1, le=10)] = 2, type: str = ""
    ) -> Result:
        """See how an entity is linked to others: follow its links, or those of one type, in both directions."""
        return await self._ask(
            lambda graph: wording.spell_walk(graph.walk(entity, depth, type, MOST_WALKED), MOST_WALKED)
        )

    async def ontology_forget(self, source: str) -> Action:
        """Take an ingested source's records out of the ontology. The file that they came from is left alone."""
        sources = await self._ontology.ask(Graph.sources)
        if not (found := [it for it in sources if it["source"] == source]):
            raise Problem(f"There is no source named {source!r}. There are:\n{wording.spell_sources(sources)}")
        effect = Discards("source of the ontology", wording.spell_sources(found), for_good=True)
        return Action(effect, lambda: self._change("forget", name=source))

    async def _ask(self, question: Callable[[Graph], str]) -> Result:
        return _result(await self._ontology.ask(question))

    async def _change(self, change: str, **arguments: object) -> Result:
        return _result(await self._ontology.change(change, **arguments))


def _result(text: str) -> Result:
    return Result(clip(text, MOST_TEXT), summary=one_line(text.partition("\n")[0], 60))
