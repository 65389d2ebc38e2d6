"""Rebuilds what a step sent from the conversation's files."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from me.cortex.conversation import Conversation, Entry, conversation_files
from me.errors import Problem
from me.store.files import encode_json, read_lines

BYTES_KEPT = 16 << 20


@dataclass(frozen=True)
class Pointer:
    """A request held this many messages of a conversation, and this many blocks of the last."""

    conversation: str
    messages: int
    blocks: int
    parameters: dict[str, Any]


class Reread(Conversation):
    def __init__(self, path: Path, entries: list[Entry]) -> None:
        self.places: list[tuple[int, int]] = []
        """After each entry: how many messages there were, and how many blocks in the last."""
        match entries:
            case [{"system": str(), "tools": list(), "first_step": int()}, *_]:
                super().__init__(path, entries)
            case _:
                raise LookupError("no opening")

    def _apply(self, entry: Entry) -> None:
        super()._apply(entry)
        self.places.append((len(self.messages), len(self.messages[-1]["content"])))


class Requests:
    """Every method blocks. It keeps the files that it read last, and is safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept: dict[str, tuple[int, Reread]] = {}
        self._lock = threading.Lock()

    def rebuild(self, pointer: Pointer) -> dict[str, Any]:
        conversation, _ = self._find(pointer)
        *earlier, last = conversation.messages[: pointer.messages]
        messages = [*earlier, last | {"content": last["content"][: pointer.blocks]}]
        opening = conversation.opening
        return pointer.parameters | {"system": opening["system"], "tools": opening["tools"], "messages": messages}

    def through_step(self, pointer: Pointer) -> list[Entry]:
        """The file's entries up to the request, with its reply and the results of the reply's calls."""
        conversation, end = self._find(pointer)
        entries = conversation.entries
        expected: tuple[str, ...] = ("assistant",)
        while end < len(entries) and entries[end]["kind"] in expected:
            end, expected = end + 1, ("begun", "result")
        return [conversation.opening, *entries[:end]]

    def infer(self, step: int, call_id: str | None, text: str) -> Pointer | None:
        """For a step that has no pointer: from its reply, if only one place in the conversations fits that."""
        key, sought = ("id", call_id) if call_id else ("text", text)
        found: list[tuple[Pointer, list[Entry]]] = []
        for path in conversation_files(self._folder) if sought else ():
            if encode_json(sought) not in path.read_bytes():
                continue
            conversation = self._read(path.name)
            for n, entry in enumerate(conversation.entries if conversation.opening["first_step"] <= step else ()):
                if entry["kind"] == "assistant" and any(block.get(key) == sought for block in entry["content"]):
                    pointer = Pointer(path.name, *conversation.places[n - 1], {"model": entry["model"]})
                    found.append((pointer, conversation.entries[:n]))
        # Cutting a loop out copies what came before it to a new file.
        return found[0][0] if found and all(before == found[0][1] for _, before in found) else None

    def _find(self, pointer: Pointer) -> tuple[Reread, int]:
        conversation = self._read(pointer.conversation)
        try:
            return conversation, conversation.places.index((pointer.messages, pointer.blocks)) + 1
        except ValueError:
            raise Problem(f"{conversation.path} no longer holds this step's request. Choose another step.") from None

    def _read(self, name: str) -> Reread:
        path = self._folder / Path(name).name
        with self._lock:
            try:
                size, kept = path.stat().st_size, self._kept.pop(name, None)
                if kept is None or kept[0] != size:
                    kept = size, Reread(path, list(read_lines(path)))
            except (OSError, LookupError, TypeError):
                raise Problem(f"{path} is missing or damaged. Choose a step of another conversation.") from None
            while self._kept and size + sum(it[0] for it in self._kept.values()) > BYTES_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[name] = kept
            return kept[1]
