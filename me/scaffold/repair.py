"""The meta-reasoning gate: mends a call that has one plain meaning, before anything judges it."""

import difflib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from me.kernel.actions import Call
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty
from me.kernel.toolbox import Toolbox
from me.kernel.tools import Tool
from me.scaffold import dialects
from me.scaffold.dialects import plain
from me.scaffold.layers import Layers
from me.scaffold.mender import DEEPEST, Mender, Schema
from me.text import clip, one_line

NAMESPACE = re.compile(r"^(?:functions?|tools?|default_api)[.:/]|<\|.*|\(\)$")


def repair(call: Call, schemas: Mapping[str, Schema]) -> tuple[Call, list[str]]:
    """The call as it was meant, and a phrase for each change. `schemas` holds each tool's input schema by its name.

    What has two readings is left as it is, for the tool to reject. A call through `use_tool` comes back unwrapped.
    """
    repairs: list[str] = []
    name, arguments = call.name, dict(call.arguments)
    for _ in range(DEEPEST):
        if (meant := _tool(name, arguments, schemas)) is None:
            break
        if meant != name:
            repairs.append(f"{name} → {meant}")
        if plain(name) in dialects.EDITORS and meant != name:
            del arguments["command"]
        name, mender = meant, Mender(meant, schemas[meant], repairs)
        arguments = mender.arguments(arguments)
        inner, given = arguments.get("name"), arguments.get("arguments") or {}
        is_whole = arguments.keys() <= {"name", "arguments"} and isinstance(given, dict)
        if name != "use_tool" or not isinstance(inner, str) or not is_whole:
            break
        name, arguments = inner, dict(given)
    return Call(call.id, name, arguments), repairs


def _tool(name: str, arguments: Mapping[str, Any], schemas: Mapping[str, Schema]) -> str | None:
    if name in schemas:
        return name
    if plain(name) in dialects.EDITORS:
        found = [dialects.EDITOR_COMMANDS.get(str(arguments.get("command")), "")]
    else:
        # A slip of one letter is mended only among our own tools: another's may differ by just that.
        wanted, own = plain(NAMESPACE.sub("", name)), {plain(it): it for it in dialects.TOOLS}
        found = (
            [it for it in schemas if plain(it) == wanted]
            or [ours for ours, theirs in dialects.TOOLS.items() if wanted in theirs]
            or [own[it] for it in difflib.get_close_matches(wanted, own, cutoff=0.92)]
        )
    return found[0] if len(found) == 1 and found[0] in schemas else None


class Repair(Faculty):
    def __init__(self, layers: Layers, toolbox: Toolbox, censor: Callable[[str], str], emit: Emit) -> None:
        self._layers, self._toolbox, self._censor, self._emit = layers, toolbox, censor, emit

    async def repair(self, call: Call) -> Call:
        if not self._layers.on("repair"):
            return call
        mended, repairs = repair(call, Schemas(tools := self._toolbox.all()))
        if mended.name not in tools:
            await self._toolbox.load_kits()
            mended, repairs = repair(call, Schemas(self._toolbox.all()))
        if repairs:
            sent, meant = (f"{it.name} {json.dumps(it.arguments, ensure_ascii=False)}" for it in (call, mended))
            evidence = f"Sent: {clip(self._censor(sent), 600)}\nRead as: {clip(self._censor(meant), 600)}"
            self._emit(Notice("repair", one_line(self._censor(", ".join(repairs)), 200), evidence=evidence))
        return mended


class Schemas(Mapping[str, Schema]):
    """A tool's schema is built when it is first asked for, which takes a millisecond."""

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools

    def __getitem__(self, name: str) -> Schema:
        schema: Schema = self._tools[name].schema["input_schema"]
        return schema

    def __contains__(self, name: object) -> bool:
        return name in self._tools

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)
