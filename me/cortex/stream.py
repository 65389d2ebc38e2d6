"""Builds a message from the events of a Messages API stream."""

import json
from typing import Any

from me.cortex.model import Usage
from me.text import one_line

Block = dict[str, Any]
DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class Draft:
    """The SDK's own accumulator mends cut-off tool input without a word, and parses it again at every delta."""

    def __init__(self) -> None:
        self.stop_reason: str | None = None
        self._stop_details: dict[str, Any] = {}
        self._blocks: dict[int, Block] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._usage: dict[str, Any] = {}

    def add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "message_start":
                self._usage |= event["message"].get("usage") or {}
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta" if name := DELTA_FIELDS.get(event["delta"]["type"]):
                self._pieces.setdefault((event["index"], name), []).append(event["delta"][name])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason") or self.stop_reason
                self._stop_details |= event["delta"].get("stop_details") or {}
                self._usage |= {name: count for name, count in (event.get("usage") or {}).items() if count}

    @property
    def grounds(self) -> str:
        """Of a refusal, as far as they are given, to go behind a clause."""
        given = self._stop_details.get("explanation") or self._stop_details.get("category")
        return f" ({one_line(str(given), 300).rstrip('.')})" if given else ""

    @property
    def usage(self) -> Usage:
        fresh, read, written, output = (
            self._usage.get(f"{name}_tokens") or 0
            for name in ("input", "cache_read_input", "cache_creation_input", "output")
        )
        return Usage(fresh + read + written, read, written, output)

    def blocks(self) -> list[Block]:
        """The content so far. A call whose input is not a whole JSON object has None for it."""
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, name), pieces in self._pieces.items():
            blocks[index][name] = (blocks[index].get(name) or "") + "".join(pieces)
        for block in blocks.values():
            if block["type"] == "tool_use":
                block["input"] = _whole_object(block.pop("partial_json", "") or json.dumps(block.get("input", {})))
        return [block for block in blocks.values() if block["type"] != "text" or block["text"].strip()]

    def text(self, kind: str = "text") -> str:
        return "\n\n".join(block[kind] for block in self.blocks() if block["type"] == kind and block[kind])


def _whole_object(text: str) -> dict[str, Any] | None:
    """Half a surrogate pair fits no path or file, and a number such as 1e999 could not be sent back as JSON."""
    try:
        value = json.loads(json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
