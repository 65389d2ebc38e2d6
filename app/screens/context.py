"""What fills the model's context, and what the requests have cost."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from me.app.screens.dialog import Dialog
from me.app.spending import Spent
from me.cortex.conversation import TOKENS_AN_IMAGE, Conversation, estimate_tokens
from me.kernel.actions import Call
from me.kernel.events import Metered
from me.text import one_line, visible
from me.themes.palette import palette

BAR = 20
LARGEST, LATEST = 3, 10
OF_A_REPLY = {"text": "replies", "tool_use": "tool calls"}


@dataclass(frozen=True)
class Filling:
    """In tokens. The total is the server's; it is shared out by size."""

    total: int
    parts: list[tuple[str, int]]
    largest_results: list[tuple[str, int]]


def measure(conversations: Path) -> Filling | None:
    """Blocks."""
    if not (conversation := Conversation.latest(conversations)):
        return None
    opening, calls = conversation.opening, {}
    sizes = Counter({"system prompt": estimate_tokens(opening["system"]), "tools": estimate_tokens(opening["tools"])})
    results: list[tuple[int, str]] = []
    for entry in conversation.entries:
        match entry:
            case {"kind": "operator", "text": text}:
                sizes["your words"] += estimate_tokens(text)
            case {"kind": "runtime", "text": text}:
                sizes["summary" if text.startswith("<me:summary>") else "perception, notes"] += estimate_tokens(text)
            case {"kind": "assistant", "content": content}:
                for block in content:
                    sizes[OF_A_REPLY.get(block["type"], "thinking")] += estimate_tokens(block)
                    if block["type"] == "tool_use":
                        calls[block["id"]] = Call(block["id"], block["name"], block["input"]).gist
            case {"kind": "result", "block": block}:
                size = sum(TOKENS_AN_IMAGE if it["type"] == "image" else estimate_tokens(it) for it in block["content"])
                sizes["tool results"] += size
                results.append((size, calls[block["tool_use_id"]]))
    scale = conversation.tokens / sizes.total()
    return Filling(
        conversation.tokens,
        [(name, round(size * scale)) for name, size in sizes.most_common()],
        [(gist, round(size * scale)) for size, gist in sorted(results, reverse=True)[:LARGEST]],
    )


class ContextView(Dialog[None]):
    def __init__(self, filling: Filling | None, meter: Metered | None, requests: list[Spent]) -> None:
        super().__init__()
        self._filling, self._meter, self._requests = filling, meter, requests

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="panel") as box:
            box.border_title, box.border_subtitle = "context and cost", "/new empties the context · esc closes"
            yield Static(Group(*self._filled(), Text(), *self._cost()))

    def _filled(self) -> list[Text | Table]:
        filling, meter, colours = self._filling, self._meter, palette()
        if not filling:
            return [Text("The context is empty. Send a request, and this shows what fills it.")]
        room = f" of {meter.context_size:,} ({filling.total / meter.context_size:.0%})" if meter and meter.model else ""
        table = _table("", "", "", "")
        for name, tokens in filling.parts:
            share = tokens / filling.total
            table.add_row(name, f"{tokens:,}", f"{share:.0%}", Text("━" * round(share * BAR), colours.gauge))
            for gist, size in filling.largest_results if name == "tool results" else ():
                table.add_row(Text(f"  {visible(gist)}"), f"{size:,}", style=colours.muted)
        table.show_header, table.columns[-1].justify, table.columns[-1].width = False, "left", BAR
        return [_heading("Context", f"{filling.total:,} tokens{room}; the parts are estimates"), table]

    def _cost(self) -> list[Text | Table]:
        if not (meter := self._meter):
            return [_heading("Cost", "nothing since launch")]
        table = _table("request", "steps", "tokens in", "out", *["cost"] * (priced := meter.cost is not None))
        for it in self._requests[-LATEST:]:
            counts = (f"{count:,}" for count in (it.steps, it.input_tokens, it.output_tokens))
            table.add_row(Text(visible(one_line(it.words))), *counts, *[f"${it.cost:.3f}"] * priced)
        tokens = f"{meter.input_tokens:,} tokens in and {meter.output_tokens:,} out"
        total = f"${meter.cost:.3f} since launch, for {tokens}" if priced else f"{tokens} since launch; no known price"
        return [_heading("Cost", total), table]


def _heading(title: str, text: str) -> Text:
    return Text.assemble((title, f"bold {palette().accent}"), f"  {text}")


def _table(first: str, *figures: str) -> Table:
    table = Table(box=None, expand=True, pad_edge=False, header_style=palette().muted)
    table.add_column(first, ratio=1, no_wrap=True)
    for name in figures:
        table.add_column(name, justify="right", no_wrap=True)
    return table
