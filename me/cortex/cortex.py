"""The kernel's Mind: keeps the conversation valid, and makes sense of each way in which a reply can end."""

import asyncio
import secrets
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from me.cortex import compaction
from me.cortex.conversation import BYTES_A_TOKEN, Conversation, Entry, estimate_tokens
from me.cortex.link import Link
from me.errors import Problem
from me.kernel.actions import Call, Result
from me.kernel.events import Emit, Notice, Replied, Streamed
from me.kernel.mind import Cut, Overflow, Reply
from me.kernel.perception import as_data, from_runtime
from me.text import clip

if TYPE_CHECKING:
    from me.cortex.model import Model
    from me.cortex.stream import Block, Draft

FALSE_STARTS = 4
MOST_IMAGES = 20  # the API allows smaller images in a request that has more
UNKNOWN_OUTCOME = "This call had begun and its outcome is unknown. Look at what it did before you run it again."
GO_ON = {
    "max_tokens": "Your reply hit the output limit, and no call in it ran. Go on, in smaller pieces.",
    "pause_turn": "Go on.",
    "schema_enforcement_failed": "Your reply did not fit a tool's schema and was dropped. Try again.",
    "tool_use": "A call in your reply was not valid JSON, so no call in it ran. Send it again.",
    "end_turn": "Your reply held no answer and no call that could run. Call a tool, or give your answer.",
}


def prompt(name: str) -> str:
    return (resources.files("me.cortex") / "prompts" / f"{name}.md").read_text(encoding="utf-8")


class Cortex:
    def __init__(
        self,
        folder: Path,
        link: Link,
        list_tools: Callable[[], list[dict[str, Any]]],
        briefs: Callable[[], list[str]],
        emit: Emit,
    ) -> None:
        self._folder = folder
        self._link = link
        self._list_tools = list_tools
        self._briefs = briefs
        self._emit = emit
        self._conversation: Conversation | None = None
        self._result_limit = 100_000
        self._false_starts = 0

    def resume(self) -> int | None:
        """Take up the latest conversation, and give the step with which its transcript begins."""
        self._conversation = Conversation.latest(self._folder)
        if self._conversation is None:
            return None
        self.abandon("me-tui was restarted. Its panes are new: what ran in the old ones has ended.")
        return int(self._conversation.opening["first_step"])

    def leave(self) -> None:
        """The operator's next words start a new conversation."""
        if self._conversation:
            self._conversation.close()
        self._conversation = None

    async def hear(self, words: list[str], step: int, *, new_request: bool) -> None:
        self._false_starts = 0
        entries = [
            {"kind": "operator", "text": text, "new_request": new_request and n == 0} for n, text in enumerate(words)
        ]
        if self._conversation is None:
            await self._start(step, entries)
        else:
            for entry in entries:
                self._conversation.add(entry)

    async def crowded(self) -> bool:
        """One model cannot take up another's thinking, so a change of model also needs a new conversation."""
        model, conversation = await self._link.model(), self._current
        self._result_limit = model.input_room * BYTES_A_TOKEN // 3
        if conversation.model is None:
            return False
        return (
            conversation.tokens > model.input_room
            or conversation.model != model.name
            or conversation.images >= MOST_IMAGES
        )

    async def compact(self) -> None:
        model, old = await self._link.model(), self._current
        room = min(model.input_room, old.tokens) * 3 // 4
        while True:
            story = compaction.transcript(old, room)
            request = model.question(prompt("summary"), story, model.output_room(estimate_tokens(story)))
            try:
                draft = await self._link.ask(request, aloud=False)
                break
            except Overflow:
                if (room := room // 2) < 500:
                    raise Problem("The model's context is too small even for a summary. Give it more.") from None
        if draft.stop_reason == "refusal" or not (summary := draft.text()):
            summary = story
            told = f"The model wrote no summary{draft.grounds}, so it goes on from the conversation's start and end."
            self._emit(Notice("context", told, "warning"))
        await self._start(old.opening["first_step"], compaction.carry_over(old, summary, model.input_room // 8))
        self._emit(Notice("context", f"Compacted from {old.tokens:,} tokens. The whole is in {old.path}."))

    async def excise(self, cut: Cut) -> None:
        old = self._current
        await self._start(old.opening["first_step"], compaction.without_loop(old, cut), like=old.opening)

    async def think(self, perception: str) -> Reply:
        conversation = self._current
        if perception:
            conversation.add({"kind": "runtime", "text": perception})
        if conversation.messages[-1]["role"] == "assistant":
            self._note("Go on.")
        await conversation.saved()  # the model must not act on, or be paid for, what a restart would not know
        model, opening = await self._link.model(), conversation.opening
        request = model.parameters(conversation.tokens)
        request |= {"system": opening["system"], "tools": opening["tools"], "messages": conversation.messages}
        try:
            draft = await self._link.ask(request)
            self._notice_silent_cut(model, draft)
            return self._accept(model, draft)
        except BaseException:
            self._emit(Streamed("discard"))
            raise
        finally:
            self._link.meter(model, conversation.tokens)

    async def begin(self, call: Call) -> None:
        self._current.add({"kind": "begun", "id": call.id})
        await self._current.saved()

    def report(self, call: Call, result: Result) -> None:
        text = as_data(clip(result.text, self._result_limit)) if result.text.strip() else "(empty)"
        content: list[dict[str, Any]] = [{"type": "text", "text": text}]
        is_error = result.failed
        if image := result.image:
            source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
            content.append({"type": "image", "source": source})
            if is_error:  # the API takes only text in an error
                content[0]["text"], is_error = f"[failed]\n{text}", False
        block = {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": is_error}
        self._current.add({"kind": "result", "block": block})

    def abandon(self, why: str) -> None:
        if self._conversation is None:
            return
        for call_id, begun in list(self._conversation.unanswered.items()):
            self.report(Call(call_id, "", {}), Result(UNKNOWN_OUTCOME if begun else "Not run.", failed=True))
        self._note(why)

    @property
    def _current(self) -> Conversation:
        if self._conversation is None:
            raise Problem("There is nothing to go on with. Give the agent a task.")
        return self._conversation

    async def _start(self, first_step: int, entries: list[Entry], like: Entry | None = None) -> None:
        """Replies can be carried over only under the opening that they were given with: `like`."""

        def opening() -> Entry:
            system = "\n".join(filter(None, [prompt("system"), *self._briefs()]))
            return {"system": system, "tools": self._list_tools(), "first_step": first_step}

        def start() -> None:
            conversation = Conversation.start(self._folder, like or opening(), entries)
            self.leave()
            self._conversation = conversation

        starting = asyncio.ensure_future(asyncio.to_thread(start))
        try:
            await asyncio.shield(starting)
        finally:
            await starting  # an interrupt waits the moment that it takes, or the operator's words could be lost

    def _note(self, text: str) -> None:
        self._current.add({"kind": "runtime", "text": from_runtime(text)})

    def _notice_silent_cut(self, model: "Model", draft: "Draft") -> None:
        """A full context that is smaller than the prompt: the server dropped part of it to make it fit."""
        read = draft.usage.input_tokens
        at_a_limit = any(0 <= (1 << power) - read < 16 for power in range(11, 19))
        if not model.claude and at_a_limit and read < self._current.tokens * 0.6:
            raise Problem(
                f"The server read only {read:,} of about {self._current.tokens:,} tokens, so it cuts the prompt. "
                f"Give {model.name} a larger context there, or state the real size under context_sizes in the settings."
            )

    def _accept(self, model: "Model", draft: "Draft") -> Reply:
        stop, blocks = draft.stop_reason, draft.blocks()
        if stop == "model_context_window_exceeded":
            raise Overflow
        if stop == "refusal":
            raise Problem(f"The model declined to go on{draft.grounds}. Reword the request, or start afresh with /new.")
        if stop not in (*GO_ON, "stop_sequence"):
            raise Problem(f"The model stopped for a reason that me-tui does not know: {stop}. Nothing ran.")
        uses = [block for block in blocks if block["type"] == "tool_use"]
        runnable = stop == "tool_use" and bool(uses) and all(use["input"] is not None for use in uses)
        if not runnable:
            blocks = [] if stop == "schema_enforcement_failed" else _without_calls(blocks)
        elif len({use.get("id") for use in uses} - {None, ""}) < len(uses):  # some local servers reuse an id
            for use in uses:
                use["id"] = f"call_{secrets.token_hex(8)}"
        text = draft.text() if blocks else ""
        if blocks:
            # A local server may leave cached tokens out of its count.
            counted = draft.usage.input_tokens + draft.usage.output_tokens
            tokens = counted if model.claude or counted > self._current.tokens // 2 else 0
            self._current.add({"kind": "assistant", "content": blocks, "model": model.name, "tokens": tokens})
        self._emit(Replied(text, draft.text("thinking")))
        final = stop in ("end_turn", "stop_sequence") and bool(text) and not uses
        self._false_starts = 0 if runnable or final else self._false_starts + 1
        if self._false_starts >= FALSE_STARTS:
            raise Problem(f"{FALSE_STARTS} replies in a row were empty or cut off. Ask for less at once.")
        if self._false_starts:
            advice = GO_ON.get(stop or "", GO_ON["end_turn"])
            self._note(advice)
            self._emit(Notice("model", advice, "warning"))
        return Reply(text, tuple(Call(use["id"], use["name"], use["input"]) for use in uses if runnable), final)


def _without_calls(blocks: list["Block"]) -> list["Block"]:
    """What precedes the first call, up to its last text: thinking that leads nowhere cannot be sent back."""
    first_call = next((n for n, block in enumerate(blocks) if block["type"] == "tool_use"), len(blocks))
    last_text = max((n for n, block in enumerate(blocks[:first_call]) if block["type"] == "text"), default=-1)
    return blocks[: last_text + 1]
