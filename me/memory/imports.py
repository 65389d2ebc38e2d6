"""Memories that came from elsewhere. They are lines of `imported.jsonl`, where the last line of an id counts."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from me.errors import Problem
from me.memory.layout import Layout
from me.store.files import encode_json, folder_lock, read_lines, write_atomically

MAX_LINE = 1 << 20
FORM = 'Each line is like {"id": "a1", "text": "…", "episode": "optional", "when": "optional"}.'


def read(file: BinaryIO, censor: Callable[[str], str]) -> list[dict[str, str]]:
    """All of the file, or a Problem that names the line."""
    memories: dict[str, dict[str, str]] = {}
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
        try:
            if len(line) > MAX_LINE:
                raise ValueError("it is over 1 MB")
            if text := line.decode("utf-8-sig").strip():
                memory = _checked(json.loads(text, parse_int=str, parse_float=str))
                memory |= {key: censor(memory[key]) for key in ("text", "episode") if key in memory}
                if censor(memory["id"]) != memory["id"]:
                    raise ValueError("its id holds a secret")
                if memories.setdefault(memory["id"], memory) != memory:
                    raise ValueError(f"an earlier line has the id {memory['id']!r} too")
        except (ValueError, RecursionError) as error:
            name = getattr(file, "name", "the input")
            raise Problem(f"{name}, line {number}: {_cause(error, line)}. Nothing was imported. {FORM}") from None
    return list(memories.values())


def add(layout: Layout, memories: list[dict[str, str]]) -> tuple[int, int]:
    """How many were new, and how many took the place of one with the same id."""
    with folder_lock(layout.folder):
        known = _known(layout.imported)
        fresh = {memory["id"]: memory for memory in memories if known.get(memory["id"]) != memory}
        if fresh:
            before = layout.imported.read_bytes().rstrip(b"\n") + b"\n" if layout.imported.exists() else b""
            write_atomically(layout.imported, before + b"".join(encode_json(it) + b"\n" for it in fresh.values()))
    return len(fresh.keys() - known.keys()), len(fresh.keys() & known.keys())


def text_of(layout: Layout, memory_id: str) -> str:
    return str(_known(layout.imported).get(memory_id, {}).get("text", ""))


def rewrite(layout: Layout, memory_id: str, text: str | None) -> None:
    """Change a memory's text, or with None remove it, leaving no earlier version behind."""
    with folder_lock(layout.folder):
        kept = []
        for line in layout.imported.read_bytes().splitlines():
            try:
                concerned = str((memory := json.loads(line))["id"]) == memory_id
            except (ValueError, LookupError, TypeError):
                concerned = False
            if not concerned:
                kept.append(line)
            elif text is not None:
                kept.append(encode_json(memory | {"text": text}))
        if kept:
            write_atomically(layout.imported, b"\n".join(kept) + b"\n")
        else:
            layout.imported.unlink()


def _cause(error: Exception, line: bytes) -> str:
    if isinstance(error, UnicodeError) or b"\0" in line:
        return "it is not UTF-8"
    return f"it is not one JSON object ({error.msg})" if isinstance(error, json.JSONDecodeError) else str(error)


def _known(path: Path) -> dict[str, dict[str, Any]]:
    return {str(line.get("id")): line for line in read_lines(path)}


def _checked(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError("it is not an object")
    memory = {}
    for key in ("id", "text", "episode", "when"):
        given = "" if value.get(key) is None else value[key]
        if not isinstance(given, str):
            raise ValueError(f"its {key} is not text")
        if given.strip():
            memory[key] = given.strip().encode(errors="replace").decode()
        elif key in ("id", "text"):
            raise ValueError(f"it has no {key}")
    return memory
