"""The `steps/` folder of an agent, and `current`, the link to the last step that finished."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from me.store.files import append_line, append_lines, private_folder, read_lines, read_object

ENDED_AT = re.compile(rb'"ended_at": ?"([\d:.T+-]+)"')


class Steps:
    def __init__(self, agent: Path) -> None:
        self._agent, self._folder = agent, agent / "steps"
        self.summaries = self._folder / ".summaries.jsonl"
        self._saved: dict[str, tuple[str, Path]] = {}

    def folder(self, step: int) -> Path:
        return self._folder / f"{step:04d}"

    def numbers(self) -> list[int]:
        """Of the steps begun, in order."""
        try:
            return sorted(int(name) for name in os.listdir(self._folder) if name.isdecimal())
        except FileNotFoundError:
            return []

    def last(self) -> int:
        """The highest step begun, or 0."""
        return max(self.numbers(), default=0)

    def add_event(self, step: int, *events: Mapping[str, object]) -> None:
        append_lines(private_folder(self.folder(step)) / "events.jsonl", events)

    def events(self, step: int) -> Iterator[dict[str, Any]]:
        return read_lines(self.folder(step) / "events.jsonl")

    def add_prompt(self, text: str) -> None:
        append_line(self._agent / "prompts.jsonl", {"text": text})

    def prompts(self) -> list[str]:
        """What the operator has typed, oldest first."""
        return [str(line.get("text", "")) for line in read_lines(self._agent / "prompts.jsonl")]

    def state(self) -> dict[str, Any]:
        """At the end of the last step that finished."""
        return read_object(self._agent / "current/state.json")

    def ended_at(self, step: int) -> str | None:
        """Without parsing the rest of its state, which a list of thousands would feel."""
        with suppress(OSError), open(f"{self._folder}/{step:04d}/state.json", "rb", buffering=0) as file:
            if found := ENDED_AT.search(file.read()):
                return found[1].decode()
        return None

    def read(self, step: int, name: str) -> dict[str, Any]:
        """One of a step's JSON files. It is empty if the step has none, or a crash tore it."""
        return read_object(self.folder(step) / name)

    def save(self, step: int, files: Mapping[str, str]) -> None:
        """A file that has not changed is a link to the one before, so it takes no space."""
        for name, text in files.items():
            path = self.folder(step) / name
            saved_text, saved_path = self._saved.get(name, (None, path))
            private_folder(path.parent)
            with suppress(OSError):
                if text == saved_text:
                    path.hardlink_to(saved_path)
                    continue
            path.write_bytes(text.encode(errors="replace"))
            self._saved[name] = text, path

    def finish(self, step: int, received: str, produced: str, state: Mapping[str, object]) -> None:
        """Nothing points at these files until `current` moves, so the move is the one atomic write needed."""
        folder = private_folder(self.folder(step))
        files = {"input.txt": received, "output.txt": produced, "state.json": json.dumps(state, indent=2) + "\n"}
        for name, text in files.items():
            (folder / name).write_bytes(text.encode(errors="replace"))
        self.make_current(step)

    def make_current(self, step: int) -> None:
        link, current = self._agent / ".current", self._agent / "current"
        link.unlink(missing_ok=True)
        link.symlink_to(f"{self._folder.name}/{step:04d}")
        try:
            link.replace(current)
        except IsADirectoryError:  # a copy that followed links
            current.rename(self.folder(step) / "copied-current")
            link.replace(current)
