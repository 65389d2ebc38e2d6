"""Fits a call's arguments to its tool's JSON schema, wherever they have only one reading."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from me.scaffold import dialects
from me.scaffold.dialects import plain

Schema = Mapping[str, Any]
DEEPEST = 8
TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
    "null": type(None),
}


def _decoded(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=str)
    return value


def _is(value: Any, kind: str) -> bool:
    return isinstance(value, TYPES.get(kind, object)) and (kind == "boolean" or not isinstance(value, bool))


class Mender:
    """Of one tool's arguments."""

    def __init__(self, tool: str, schema: Schema, repairs: list[str]) -> None:
        self._tool, self._schema, self._repairs = tool, schema, repairs
        self._takes: Mapping[str, Schema] = schema.get("properties") or {}

    def arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        if self._takes and given.keys() - self._takes.keys():
            given = self._unwrapped(given)
            given = self._gathered(self._renamed(given, self._takes)) if self._tool == "use_tool" else given
            given = self._renamed(self._translated(given) if self._tool in dialects.TOOLS else given, self._takes)
        return {name: self._value(name, it, self._takes.get(name, {}), DEEPEST) for name, it in given.items()}

    def _unwrapped(self, given: dict[str, Any]) -> dict[str, Any]:
        for _ in range(DEEPEST):
            outer = [name for name, it in given.items() if name in self._takes or it != self._tool]
            if len(outer) != 1 or outer[0] in self._takes or plain(outer[0]) not in dialects.WRAPPERS:
                break
            if not isinstance(inner := _decoded(given[outer[0]]), dict):
                break
            self._repairs.append(f"arguments taken out of {outer[0]}")
            given = inner
        return given

    def _gathered(self, given: dict[str, Any]) -> dict[str, Any]:
        beside = {name: it for name, it in given.items() if name not in self._takes}
        if not beside or given.get("arguments") or "name" not in given:
            return given
        self._repairs.append(f"{', '.join(beside)} put in arguments")
        return {"name": given["name"], "arguments": beside}

    def _translated(self, given: dict[str, Any]) -> dict[str, Any]:
        """What takes more than a new name."""
        given = dict(given)
        for name in [it for it in given if it not in self._takes]:
            word, value = plain(name), _decoded(given[name])
            start = _decoded(given.get("start_line", given.get("offset", 1)))
            is_remark = word in dialects.REMARKS and self._tool.endswith(("_command", "_file"))
            instead: dict[str, Any]
            match word, value:
                case "timeoutms", int() | float() if "timeout" in self._takes:
                    instead = {"timeout": value / 1000}
                case "endline", int() if "limit" in self._takes and isinstance(start, int) and 0 < start <= value:
                    instead = {"limit": value - start + 1}
                case "viewrange", [int(first), int(last)] if "limit" in self._takes and (last == -1 or last >= first):
                    instead = {"offset": first} | ({"limit": last - first + 1} if last > 0 else {})
                case _ if is_remark or (word in dialects.SWITCHES_LEFT_OFF and value is False):
                    instead = {}
                case _:
                    continue
            if not instead.keys() & given.keys():
                del given[name]
                given |= instead
                self._repairs.append(f"{name} → {' and '.join(instead)}" if instead else f"{name} left out")
        return given

    def _renamed(self, given: dict[str, Any], takes: Mapping[str, Schema]) -> dict[str, Any]:
        def readings(name: str) -> list[str]:
            same = [it for it in takes if plain(it) == plain(name)]
            if same or self._schema.get("additionalProperties"):
                return same
            return [it for it in takes if plain(name) in dialects.ARGUMENTS.get(it, ())]

        meant = {name: found[0] for name in given if name not in takes and len(found := readings(name)) == 1}
        given = dict(given)
        for name, ours in meant.items():
            rivals = [it for other, it in given.items() if meant.get(other, other) == ours and it is not None]
            if all(it == given[name] for it in rivals):
                given[ours] = given.pop(name)
                self._repairs.append(f"{name} → {ours}")
        return given

    def _value(self, name: str, value: Any, schema: Schema, depth: int) -> Any:
        forms = list(self._forms(schema, depth))
        if value is None or not forms:
            return value
        if not any(_is(value, kind) for kind, _ in forms):
            readings = [it for kind, _ in forms if (it := self._as(kind, name, value)) is not None]
            if not readings or any(it != readings[0] for it in readings):
                return value
            value = readings[0]
            self._repairs.append(f"{name} as {next(kind for kind, _ in forms if _is(value, kind))}")
        fitting = [form for kind, form in forms if _is(value, kind)]
        return self._inside(name, value, fitting[0], depth - 1) if len(fitting) == 1 else value

    def _inside(self, name: str, value: Any, form: Schema, depth: int) -> Any:
        if isinstance(value, list):
            return [self._value(name, it, form.get("items", {}), depth) for it in value]
        if isinstance(value, dict) and (takes := form.get("properties")):
            value = self._renamed(value, takes) if not form.get("additionalProperties") else value
            return {key: self._value(key, it, takes.get(key, {}), depth) for key, it in value.items()}
        if isinstance(value, str) and value not in (choices := form.get("enum") or [value]):
            spelling = re.sub(r"[ -]", "_", value.strip().lower())
            if len(same := [it for it in choices if re.sub(r"[ -]", "_", str(it).lower()) == spelling]) == 1:
                self._repairs.append(f"{name} {value} → {same[0]}")
                return same[0]
        return value

    def _forms(self, schema: Schema, depth: int) -> Iterator[tuple[str, Schema]]:
        """Each type that the schema allows, with the part of the schema that says so."""
        if depth <= 0 or not isinstance(schema, Mapping):
            return
        if reference := schema.get("$ref"):
            yield from self._forms(self._schema.get("$defs", {}).get(reference.rpartition("/")[2], {}), depth - 1)
        for option in schema.get("anyOf") or schema.get("oneOf") or ():
            yield from self._forms(option, depth - 1)
        kinds = schema.get("type") or ("string" if "enum" in schema and str in map(type, schema["enum"]) else ())
        yield from ((kind, schema) for kind in ([kinds] if isinstance(kinds, str) else kinds))

    def _as(self, kind: str, name: str, value: Any) -> Any:
        """The value as that type, or None if it has no one reading as such."""
        if kind == "boolean" and isinstance(value, str):
            value = value.strip().lower()
        if kind != "string" and _is(decoded := _decoded(value), kind):
            return decoded
        match kind, value:
            case "string", int() if not isinstance(value, bool):  # 1.10 has lost a digit by now, so no floats
                return str(value)
            case "string", ["bash" | "sh" | "zsh", "-c" | "-lc", str()] if name == "command":
                return shlex.join(value)
            case "string", [str(only)]:
                return only
            case "array", str() if value.strip() and not re.search(r"[,\n]|^\s*[\[{]", value):
                return [value]
            case "array", dict() | int():
                return [value]
        return None
