"""The ontology's tools, and the links that come to mind when one of its entities is named."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from me.anatomy.core import Core
from me.errors import Problem
from me.kernel.actions import Call, Result
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import Intent, NewConversation, Say
from me.kernel.kits import Kit
from me.kernel.tools import Tool
from me.text import clip

MOST_RECALLED, BUDGET = 3, 1_000


class Acquaintance(Faculty):
    def __init__(self, core: Core) -> None:
        self._agent, self._censor = core.agent.path, core.masker.mask
        self._said, self._known = "", ""

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, Say):
            self._said += f"{intent.text}\n"
        elif isinstance(intent, NewConversation):
            self._known = ""

    async def before_step(self, progress: Progress) -> None:
        if self._said:
            said, self._said = self._said, ""
            self._known = await self._recall(said)

    def perceive(self) -> Iterable[Percept]:
        yield Percept("in the ontology", self._known)

    async def after_tool(self, call: Call, result: Result) -> Result:
        if call.name == "recall_memories" and not result.failed:
            known = await self._recall(f"{call.arguments.get('query')}\n{result.text}")
            return replace(result, text=f"{result.text}\n\nIn the ontology:\n{known}") if known else result
        return result

    async def _recall(self, text: str) -> str:
        return await asyncio.to_thread(self._named_in, text[:4_000]) if (self._agent / "ontology").is_dir() else ""

    def _named_in(self, text: str) -> str:
        """A request never waits for the index to be built."""
        from me.toolkits.ontology.graph import reading
        from me.toolkits.ontology.layout import Layout
        from me.toolkits.ontology.wording import spell_hits

        if (layout := Layout(self._agent)).is_indexed():
            with suppress(Problem), reading(layout) as graph:
                if hits := graph.named_in(text, MOST_RECALLED):
                    return clip(self._censor(spell_hits(hits)), BUDGET)
        return ""


def build(core: Core) -> list[Faculty]:
    def load() -> list[Tool]:
        from me.toolkits.ontology.client import Ontology
        from me.toolkits.ontology.tools import OntologyTools

        return OntologyTools(Ontology(core.agent.path, core.masker.mask), core.files.resolve).tools()

    return [
        Kit("ontology", "duplicates and links among customers, vendors or hosts in files", load),
        Acquaintance(core),
    ]
