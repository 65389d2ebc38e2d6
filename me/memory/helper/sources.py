"""Keeps an agent's shelves in step with its files."""

import json
import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.memory import notes, wording
from me.memory.helper.shelf import Shelf
from me.memory.layout import Layout
from me.memory.schemas import Entry
from me.store.files import encode_json, read_lines
from me.text import one_line

Line = dict[str, Any]
IDLE_SHARE = 20
"""Looking through the notes may take one part in this many of the time. It matters from some 10,000 files on."""


def stamp_of(path: Path | str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


class Sources:
    def __init__(self, layout: Layout) -> None:
        self.problems: dict[str, str] = {}
        self._layout = layout
        self._unreadable: dict[str, str] = {}
        self._next_look = 0.0
        self._catalogue = ""

    def sync_own(self, shelf: Shelf, *, surely: bool) -> None:
        layout = self._layout
        self._sync_log(shelf, layout.imported, _imported)
        began = time.thread_time()
        if not surely and time.monotonic() < self._next_look:
            return
        found = {path[len(str(layout.agent)) + 1 :]: stamp_of(path) for path in layout.notes()}
        spent = time.thread_time() - began
        self._next_look = time.monotonic() + (spent * IDLE_SHARE if spent > 0.005 else 0)
        for name in shelf.stamps.keys() - found.keys() - {self._name(layout.imported)}:
            shelf.put(name, None, [])
        self.problems = {name: it for name, it in self.problems.items() if found.get(name) == self._unreadable[name]}
        for name, stamp in found.items():
            if stamp != shelf.stamps.get(name) and name not in self.problems:
                try:
                    shelf.put(name, stamp, [notes.read(layout, layout.agent / name)])
                except (Problem, OSError, UnicodeError) as problem:
                    why = f"{name!a}: {problem}" if isinstance(problem, UnicodeError) else str(problem)
                    self.problems[name], self._unreadable[name] = why, stamp
                    if not shelf.stamps.get(name):
                        with suppress(OSError, UnicodeError):
                            shelf.put(name, "", [notes.read_as_text(layout, layout.agent / name)])

    def sync_history(self, shelf: Shelf) -> None:
        forgotten = self._layout.forgotten
        since = stamp_of(forgotten)
        ids = {line.get("id") for line in read_lines(forgotten)}
        for kind, path in self._layout.history.items():
            self._sync_log(shelf, path, partial(_recorded, kind, ids), since)

    def sync_library(self, shelf: Shelf) -> None:
        catalogue = self._layout.catalogue
        if (stamp := f"{shelf.edition} {stamp_of(catalogue.path)}") == self._catalogue:
            return
        books = {book.id: book for book in catalogue.checked().books} if catalogue.path.exists() else {}
        for gone in shelf.stamps.keys() - books.keys():
            shelf.put(gone, None, [])
        for book in books.values():
            if (path := self._layout.book(book.id)).resolve() != path:
                continue
            if (state := f"{book.collection} {stamp_of(path)}") != shelf.stamps.get(book.id):
                pages = (
                    Entry(str(page["page"]), book.collection, str(page.get("text", "")), episode=book.id)
                    for page in read_lines(path)
                    if isinstance(page.get("page"), int)
                )
                shelf.put(book.id, state, pages)
        self._catalogue = stamp

    def _sync_log(self, shelf: Shelf, path: Path, entry_of: Callable[[Line], Entry | None], context: str = "") -> None:
        """Only what was appended is parsed, as long as the checksum shows that the rest is as it was."""
        name, stamp = self._name(path), stamp_of(path) if path.resolve() == path else ""
        old_stamp, old_context, length, checksum = json.loads(shelf.stamps.get(name, '["", "", 0, 0]'))
        if stamp == old_stamp and (context == old_context or not stamp):
            return
        data = path.read_bytes() if stamp else b""
        start = length if context == old_context and zlib.crc32(data[:length]) == checksum else 0
        end = data.rfind(b"\n") + 1
        state = json.dumps([stamp, context, end, zlib.crc32(data[:end])])
        shelf.put(name, state, filter(None, map(entry_of, _lines(data[start:]))), whole=not start)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._layout.agent).as_posix()


def _lines(data: bytes) -> Iterator[Line]:
    for line in data.splitlines():
        try:
            value = json.loads(line)
            if isinstance(value, dict):
                yield json.loads(encode_json(value)) if b"\\ud" in line.lower() else value  # SQLite refuses half a pair
        except (ValueError, RecursionError):
            continue


def _imported(line: Line) -> Entry | None:
    if "id" not in line or not (text := str(line.get("text") or "")):
        return None
    episode, when = str(line.get("episode") or ""), str(line.get("when") or "")
    salience = wording.salience(text)
    return Entry(str(line["id"]), "imported", text, episode=episode, when=when, author="import", salience=salience)


def _recorded(kind: str, forgotten: set[object], line: Line) -> Entry | None:
    def told(**labels: str) -> str:
        return "\n".join(f"{label} {_spelled(line[key])}" for key, label in labels.items() if line.get(key))

    text = {
        "run": told(request="Asked:", answer="Result:", workspace="In"),
        "sitting": told(requests="Worked on:", workspace="In"),
        "route": told(to="Went to", **{"from": "from"}, method="by", repo="in the repository", intent="for"),
        "decision": told(choice="Decided:", rationale="Because:", context="Context:", options="Options:"),
    }[kind]
    record_id = f"{kind}/{line.get('id') or format(zlib.crc32(encode_json(line)), '08x')}"
    if not text or record_id in forgotten:
        return None
    when, place = str(line.get("timestamp", "")), str(line.get("workspace") or line.get("repo") or "")
    return Entry(record_id, kind, text, one_line(text, wording.GIST_LENGTH), when=when, place=place, author="record")


def _spelled(value: object) -> str:
    if isinstance(value, dict | list):
        return "; ".join(map(_spelled, filter(None, value.values() if isinstance(value, dict) else value)))
    return str(value)
