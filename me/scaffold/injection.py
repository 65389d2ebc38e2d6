"""Hands the model the schemas of unlisted tools that the request points to, which saves it a search."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from me.kernel.events import Event, Heard, ToolStarted
from me.kernel.faculty import Faculty, Percept
from me.kernel.intents import Intent, NewConversation
from me.kernel.toolbox import Toolbox
from me.scaffold.bearings import Bearings
from me.scaffold.belief.tracker import BeliefTracker
from me.scaffold.layers import Layers
from me.scaffold.phrases import Utterance
from me.scaffold.profiles import Profiles

MOST_POINTED = 3
MOST_KEPT = 6
NEAR = 3
NAMED, SPELT_OUT, IMPLIED = 3, 2, 1
NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
UNTELLING = frozenset({"mcp", "to", "do", "i", "a", "the", "of", "by", "for"})
# What people say when they want a tool, where that is not its name.
CUES = {
    "store_memory": ("remember that", "remember this", "for future reference", "keep in mind"),
    "recall_memories": ("do you remember", "what do you recall"),
    "forget_memory": ("forget that", "forget what"),
    "add_sensor": ("keep an eye on", "watch the file", "watch the log"),
    "travel": ("ssh into", "ssh to"),
    "library_add": ("to your library", "to the library"),
    "library_search": ("in your library",),
    "start_workflow": ("use the workflow", "follow the workflow", "workflow named", "workflow called"),
}


@lru_cache(maxsize=1_024)
def _parts(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part for part in map(str.lower, NAME_PART.findall(name)) if part not in UNTELLING))


def pointed_to(said: Utterance, names: Collection[str], favoured: Collection[str] = ()) -> list[str]:
    """The clearest first. Words of a description do not count: among hundreds of tools, some always fit."""
    families = Counter(_parts(name)[0] for name in names if len(_parts(name)) > 2)
    literal = set(re.findall(r"[\w-]+", said.text))

    def near(parts: Iterable[str]) -> bool:
        places = [[span.start for span in said.spans(part)] for part in parts]
        pairs = itertools.combinations(places, 2)
        return all(places) and any(abs(a - b) <= NEAR for one, other in pairs for a in one[:5] for b in other[:5])

    def clarity(name: str) -> int:
        parts = _parts(name)
        if name in literal and (not name.isalpha() or len(parts) > 1 or f"`{name}`" in said.text):
            return NAMED
        if near(parts) or any(said.spans(cue) for cue in CUES.get(name, ())):
            return SPELT_OUT
        # "Open a GitHub issue" names the server and the thing, with a verb of its own.
        is_implied = len(parts) > 2 and families[parts[0]] > 1 and near((parts[0], parts[-1]))
        return IMPLIED * (is_implied or (name in favoured and len(parts) == 1 and bool(said.spans(name))))

    clarities = {name: clarity(name) for name in names}
    least = SPELT_OUT if max(clarities.values(), default=0) >= SPELT_OUT else IMPLIED
    found = [name for name in names if clarities[name] >= least]
    return sorted(found, key=lambda name: (-clarities[name], name not in favoured))[:MOST_POINTED]


def schemas_percept(schemas: Iterable[str]) -> Percept:
    return Percept("schemas for use_tool", "\n".join(schemas), news=True)


class Injection(Faculty):
    def __init__(
        self, toolbox: Toolbox, bearings: Bearings, belief: BeliefTracker, profiles: Profiles, layers: Layers
    ) -> None:
        self._toolbox = toolbox
        self._bearings = bearings
        self._belief = belief
        self._profiles = profiles
        self._layers = layers
        self._said: Utterance | None = None
        self._considered = 0
        """How many tools there were at the last look. A server may still have been starting."""
        self._known = set(bearings.state.used_tools)
        """Those that this conversation has shown."""

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard) and self._layers.on("injection"):
            self._said, self._considered = Utterance(event.text), 0
        elif isinstance(event, ToolStarted) and (tool := self._toolbox.all().get(event.name)) and not tool.core:
            state = self._bearings.state
            state.used_tools = [tool.name, *(it for it in state.used_tools if it != tool.name)][:MOST_KEPT]
            self._known.add(tool.name)
            self._bearings.touch()

    def forget(self) -> None:
        self._known, self._considered = set(), 0

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self._said = None

    def perceive(self) -> Iterable[Percept]:
        if not self._said or len(tools := self._toolbox.all()) == self._considered or not self._layers.on("injection"):
            return
        self._considered, profile = len(tools), self._profiles.current
        unlisted = [name for name, tool in tools.items() if not tool.core]
        favoured = self._belief.role.tools if self._belief.role else []
        wanted = [*pointed_to(self._said, unlisted, favoured), *self._bearings.state.used_tools]
        schemas, room = [], profile.tool_bytes
        for name in wanted + favoured * profile.role_tools:
            if name in unlisted and name not in self._known:
                schema = json.dumps(tools[name].schema, separators=(",", ":"))
                if len(schema) <= room:
                    room -= len(schema)
                    schemas.append(schema)
                    self._known.add(name)
        if schemas:
            yield schemas_percept(schemas)
