"""Brings the attended streams, and files attended to as they are, into the perception."""

import asyncio
import os
import time
from collections.abc import Iterable
from pathlib import Path

from me.kernel.faculty import Faculty, Percept, Progress
from me.store.body_schemas import Focus
from me.store.daemon_schemas import Source, stream_file
from me.store.document import Document
from me.text import ago, clip
from me.unconscious.folder import Folder
from me.unconscious.prompting import Gatherer

ROOM = 800
"""Characters for each."""
MOST_ATTENDED = 12


class Attention(Faculty):
    def __init__(self, folder: Folder, focus: Document[Focus], gatherer: Gatherer) -> None:
        self._folder, self._focus, self._gatherer = folder, focus, gatherer
        self._told: dict[str, str] = {}
        self._seen: dict[str, tuple[float, str]] = {}
        self._raw: dict[str, str] = {}

    async def before_step(self, progress: Progress) -> None:
        def read(patterns: list[str]) -> dict[str, str]:
            sources = (Source(path=it, mode="tail", required=False) for it in patterns)
            return {path: text for source in sources for path, text in self._gatherer.read(source).items()}

        raw = self._focus.value.raw
        self._raw = await asyncio.to_thread(read, raw) if raw else {}

    def perceive(self) -> Iterable[Percept]:
        focus = self._focus.value
        if not (room := int(ROOM * focus.budget)):
            return
        attended = dict.fromkeys(stream_file(os.path.basename(it)) for it in (*focus.auto_include, *focus.streams))
        for file in list(attended)[:MOST_ATTENDED]:
            written, text = self._look(file)
            if text != self._told.get(file, ""):
                self._told[file] = text
                note = f"a daemon's note, {ago(time.time() - written)} old: {clip(text, room)}" if text else ""
                yield Percept(f"stream {Path(file).stem}", note, news=True)
        for path, text in list(self._raw.items())[:MOST_ATTENDED]:
            yield Percept(f"file {path}", text[-room:])

    def forget(self) -> None:
        self._told = {}

    def _look(self, file: str) -> tuple[float, str]:
        try:
            written = os.stat(f"{self._folder.streams}/{file}").st_mtime
        except (OSError, ValueError):
            return 0.0, ""
        if self._seen.get(file, (0.0, ""))[0] != written:
            self._seen[file] = written, self._folder.stream(file)
        return self._seen[file]
