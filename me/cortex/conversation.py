"""One conversation: an append-only file of entries, and the messages that they add up to."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from me.errors import Problem
from me.store.files import append_line, encode_json, private_folder, read_lines

Entry = dict[str, Any]
BYTES_A_TOKEN = 3  # code and JSON run near 3, prose near 4: err towards compacting early
TOKENS_AN_IMAGE = 1_600


def estimate_tokens(content: object) -> int:
    return len(encode_json(content)) // BYTES_A_TOKEN


def conversation_files(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("*.jsonl") if path.stem.isdecimal()), key=lambda path: int(path.stem))


class Messages(list[dict[str, Any]]):
    """Only the last message ever changes, so each of the others is encoded once and not for every request."""

    def __init__(self) -> None:
        self._settled = bytearray()
        self._count = 0

    def encode_in(self, request: dict[str, Any]) -> bytes:
        for message in self[self._count : -1]:
            self._settled += encode_json(message) + b","
            self._count += 1
        rest = encode_json({name: value for name, value in request.items() if name != "messages"})
        return b"".join([rest[:-1], b',"messages":[', self._settled, encode_json(self[-1]), b"]}"])


class Conversation:
    """Entries, by `kind`:

    opening    the system prompt, the tools, and `first_step`, where the operator's transcript begins
    operator   the operator's `text`; `new_request` unless it steers
    runtime    `text` of ours: perception, a note, a summary
    assistant  the `content` of a reply as it came, its `model`, and the `tokens` that the conversation then had
    begun      the call with this `id` was about to run
    result     the tool_result `block` of a call
    """

    def __init__(self, path: Path, entries: list[Entry]) -> None:
        self.path = path
        self.opening = entries[0]
        self.entries: list[Entry] = []
        self.messages = Messages()
        self.images = 0
        self.unanswered: dict[str, bool] = {}
        """The ids of calls without a result, and whether each had begun."""
        self.model: str | None = None
        self.tokens = estimate_tokens(self.opening)
        """The server's last count, and an estimate of what came since."""
        self._writer = ThreadPoolExecutor(1, "conversation")
        self._unwritten: list[Entry] = []
        self._written: Future[None] | None = None
        for entry in entries[1:]:
            self._apply(entry)

    @classmethod
    def start(cls, folder: Path, opening: Entry, entries: list[Entry]) -> "Conversation":
        """The file appears with all these entries or not at all."""
        number = max((int(path.stem) for path in conversation_files(folder)), default=0) + 1
        path, draft = private_folder(folder) / f"{number:04d}.jsonl", folder / ".draft"
        entries = [{"kind": "opening", **opening}, *entries]
        draft.unlink(missing_ok=True)
        for entry in entries:
            append_line(draft, entry, durable=entry is entries[-1])
        draft.rename(path)
        return cls(path, entries)

    @classmethod
    def latest(cls, folder: Path) -> "Conversation | None":
        for path in conversation_files(folder)[-1:]:
            try:
                entries = list(read_lines(path))
                if entries[0].keys() >= {"system", "tools", "first_step"}:
                    return cls(path, entries)
            except (LookupError, TypeError):
                pass
            raise Problem(f"{path} is damaged. Start without --continue for a new conversation; the file stays.")
        return None

    def add(self, entry: Entry) -> None:
        """Takes effect at once; `saved` waits for the disk."""
        self._apply(entry)
        self._unwritten.append(entry)
        self._written = self._writer.submit(self._write)

    async def saved(self) -> None:
        if self._written:
            written = asyncio.wrap_future(self._written)
            written.add_done_callback(asyncio.Future.exception)  # or, unawaited after a cancel, it would be printed
            try:
                await asyncio.shield(written)
            except OSError as error:
                raise Problem(
                    f"The conversation cannot be saved in {self.path.parent}: {error.strerror}. "
                    "Mend that, and then tell the agent to go on."
                ) from None

    def close(self) -> None:
        """Blocks until all is written that the disk now takes."""
        self._writer.submit(self._write)
        self._writer.shutdown()

    def _write(self) -> None:
        """An entry that a full disk refused stays first in line, so the file never has a gap."""
        while self._unwritten:
            append_line(self.path, self._unwritten[0], durable=self._unwritten[0]["kind"] in ("begun", "operator"))
            del self._unwritten[0]

    def _apply(self, entry: Entry) -> None:
        self.entries.append(entry)
        match entry["kind"]:
            case "operator" | "runtime":
                self._tell({"type": "text", "text": entry["text"]})
                self.tokens += estimate_tokens(entry["text"])
            case "assistant":
                self.messages.append({"role": "assistant", "content": entry["content"]})
                self.unanswered = {block["id"]: False for block in entry["content"] if block["type"] == "tool_use"}
                self.model = entry["model"]
                self.tokens = entry["tokens"] or self.tokens + estimate_tokens(entry["content"])
            case "begun":
                self.unanswered[entry["id"]] = True
            case "result":
                del self.unanswered[entry["block"]["tool_use_id"]]
                self._tell(entry["block"])
                parts = entry["block"]["content"]
                self.images += sum(it["type"] == "image" for it in parts)
                self.tokens += sum(TOKENS_AN_IMAGE if it["type"] == "image" else estimate_tokens(it) for it in parts)

    def _tell(self, block: dict[str, Any]) -> None:
        if not self.messages or self.messages[-1]["role"] != "user":
            self.messages.append({"role": "user", "content": []})
        self.messages[-1]["content"].append(block)
