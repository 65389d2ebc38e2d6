"""The model under test, behind the Messages API or in a GGUF file."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from me.cortex.link import Link
from me.cortex.local.client import LocalModel
from me.cortex.model import Model
from me.kernel.actions import Call
from me.scaffold.evaluation.trial import Answer, Message

CALL_FORMAT = 'To call a tool, reply with one JSON object: {"name": TOOL, "arguments": {...}}. The tools:'


class Subject(Protocol):
    @property
    def model(self) -> Model: ...

    async def reply(
        self, system: str, tools: list[dict[str, Any]], messages: list[Message], most_tokens: int
    ) -> Answer: ...


@dataclass(frozen=True)
class Served:
    link: Link
    model: Model

    async def reply(
        self, system: str, tools: list[dict[str, Any]], messages: list[Message], most_tokens: int
    ) -> Answer:
        request = self.model.parameters(0) | {"system": system, "tools": tools, "messages": messages}
        request.pop("cache_control", None)  # no conversation goes on, so a cache would be paid for and never read
        draft = await self.link.ask(request | {"max_tokens": most_tokens}, aloud=False)
        uses = [it for it in draft.blocks() if it["type"] == "tool_use" and it["input"] is not None]
        calls = tuple(Call("", it["name"], it["input"]) for it in uses if draft.stop_reason == "tool_use")
        return Answer(draft.text(), calls, cut_off=draft.stop_reason == "max_tokens")


@dataclass(frozen=True)
class InFile:
    """The local runtime writes plain text, so the tools and the past steps are put into words for it."""

    local: LocalModel
    model: Model

    async def reply(
        self, system: str, tools: list[dict[str, Any]], messages: list[Message], most_tokens: int
    ) -> Answer:
        system = "\n".join([system, CALL_FORMAT, *map(json.dumps, tools)])
        story = "\n".join(_in_words(block) for message in messages for block in message["content"])
        generated = await self.local.generate("eval", system, story, max_tokens=most_tokens)
        text = generated.text
        with suppress(ValueError):
            match json.JSONDecoder().raw_decode(text, text.index("{"))[0]:
                case {"name": str(name), "arguments": dict(arguments)}:
                    return Answer(text, (Call("", name, arguments),))
        return Answer(text, (), cut_off=generated.output_tokens >= most_tokens)


def _in_words(block: dict[str, Any]) -> str:
    if block["type"] == "tool_use":
        return f"You called: {json.dumps({'name': block['name'], 'arguments': block['input']})}"
    return f"Result: {block['content']}" if block["type"] == "tool_result" else str(block["text"])
