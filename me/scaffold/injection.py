"""Hands the model the schemas of unlisted tools that the request points to, which saves it a search."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache

from me.kernel.events import Event, Heard, ToolStarted
from me.kernel.events.scaffold import Believed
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
GAP = 2
NAMED, SPELT_OUT, IMPLIED = 3, 2, 1
NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
UNTELLING = frozenset({"to", "do", "i", "a", "the", "of", "by", "for"})
# What people say when they want a tool, where that is not its name.
CUES = {
    "store_memory": ("remember that", "remember this", "for future reference", "keep in mind"),
    "recall_memories": ("do you remember", "what do you recall"),
    "forget_memory": ("forget that", "forget what"),
    "add_sensor": ("keep an eye on", "watch the file", "watch the log"),
    "spawn_child_agent": ("delegate this", "delegate it", "child agent", "subagent", "sub-agent"),
    "register_mcp": ("add an MCP server", "add the MCP server"),
    "travel": ("ssh into", "ssh to"),
    "library_add": ("to your library", "to the library"),
    "library_search": ("in your library",),
    "start_workflow": ("use … workflow", "follow … workflow"),
}


@lru_cache(maxsize=1_024)
def _parts(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part for part in map(str.lower, NAME_PART.findall(name)) if part not in UNTELLING))


def pointed_to(said: Utterance, names: Collection[str], favoured: Collection[str] = ()) -> list[str]:
    """The clearest first. Words of a description do not count: among hundreds of tools, some always fit."""
    literal = set(re.findall(r"[\w-]+", said.text))

    def together(parts: Sequence[str]) -> list[int]:
        """Where each stretch begins that has all these words, in any order."""
        places = [[span.start for span in said.spans(part)] for part in parts]
        starts = (start for found in places for start in found) if all(places) else ()
        return [at for at in starts if all(any(0 <= it - at < len(parts) + GAP for it in found) for found in places)]

    def clarity(name: str) -> int:
        server, _, own = name.rpartition("__")
        parts = _parts(own)
        # A name that is one plain word is more likely part of a sentence.
        if any(it in literal and len(_parts(it)) > 1 for it in (name, own)) or f"`{name}`" in said.text:
            return NAMED
        if any(together(cue.split(" … ")) for cue in CUES.get(name, ())):
            return SPELT_OUT
        if server and together(_parts(server)):
            # "Open a GitHub issue" names the server and the thing, with a verb of its own.
            return SPELT_OUT if together(parts) else IMPLIED * bool(len(parts) > 1 and together(parts[-1:]))
        if name in favoured:
            return SPELT_OUT * bool(together(parts))
        # "Search the library" is an order; "the library search page" is about the project.
        return SPELT_OUT * (not server and len(parts) > 1 and any(map(said.opens_a_sentence, together(parts))))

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
        self._due = False
        self._known = set(bearings.state.used_tools)
        """Those that this conversation has shown."""

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard) and self._layers.on("injection"):
            self._said, self._due = Utterance(event.text), True
        elif isinstance(event, Believed):  # the role may have changed, and its tools with it
            self._due = True
        elif isinstance(event, ToolStarted) and event.name not in self._core:
            self._note_use(event.name)

    @cached_property
    def _core(self) -> set[str]:
        return {name for name, tool in self._toolbox.all().items() if tool.core}

    def _note_use(self, name: str) -> None:
        if name in self._toolbox.all():
            state = self._bearings.state
            state.used_tools = [name, *(it for it in state.used_tools if it != name)][:MOST_KEPT]
            self._known.add(name)
            self._bearings.touch()

    def forget(self) -> None:
        self._known, self._due = set(), True

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self._said = None

    def perceive(self) -> Iterable[Percept]:
        if not self._said or not self._due or not self._layers.on("injection"):
            return
        self._due, tools, profile = False, self._toolbox.all(), self._profiles.current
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
