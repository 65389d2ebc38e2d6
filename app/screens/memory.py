"""The memory screen: search, see why each hit ranked, read, edit and forget."""

import asyncio
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Input, Static, TextArea

from me.app.screens.dialog import Dialog
from me.memory.faculty import Memory
from me.memory.schemas import Hit
from me.text import FRONT_MATTER, clip, one_line, visible
from me.themes.palette import palette
from me.widgets.choices import Choices
from me.widgets.rich_markdown import unmarked

KEYS = "↑↓ choose · enter edits · ctrl+f forgets · esc closes"
EDITING_KEYS = "ctrl+s saves · esc cancels"
EMPTY = "Nothing is remembered yet. Ask the agent to remember something, or put Markdown files in {}."
MOST_HITS, TYPING_SECONDS = 30, 0.15


class MemoryScreen(Dialog[None]):
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    MemoryScreen OptionList { text-wrap: nowrap; text-overflow: ellipsis; max-height: 30vh; margin-top: 0; }
    MemoryScreen VerticalScroll { height: 1fr; margin-top: 1; }
    MemoryScreen TextArea, MemoryScreen TextArea:focus { height: 1fr; border: none; display: none; }
    MemoryScreen.-editing TextArea, MemoryScreen.-editing TextArea:focus { display: block; }
    MemoryScreen.-editing { Input, OptionList, VerticalScroll { display: none; } }
    """
    BINDINGS = [
        Binding("escape", "back"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("ctrl+f", "forget", priority=True),
        Binding("ctrl+s", "save", priority=True),
    ]

    def __init__(self, memory: Memory, workspace: Path, query: str) -> None:
        super().__init__()
        self._memory, self._workspace = memory, workspace
        self._hits: list[Hit] = []
        self._doomed: str | None = None
        """The id of the memory that a second ctrl+f deletes, for as long as the screen says so."""
        self._editing: tuple[Hit, str] | None = None
        self._box, self._list, self._editor = Vertical(classes="panel large"), Choices(), TextArea()
        self._input = Input(query, placeholder="Search by meaning, or for an exact path or code")
        self._status, self._detail = Static(), Static("Opening the index…")
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with self._box as box:
            box.border_title, box.border_subtitle = "memory", KEYS
            yield self._input
            yield self._status
            yield self._list
            with VerticalScroll():
                yield self._detail
            yield self._editor

    def on_input_changed(self) -> None:
        self.attempt(partial(self._search, TYPING_SECONDS if self._input.value else 0), "search")

    def on_mount(self) -> None:
        self.attempt(self._search, "search")

    def on_option_list_option_highlighted(self) -> None:
        if self._doomed and not self._is_doomed:
            self._say("")
        self.attempt(self._show, "show")

    def on_input_submitted(self) -> None:
        self.attempt(self._edit, "change")

    def action_move(self, step: int) -> None:
        if self._hits and not self._editing:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._hits)

    def action_back(self) -> None:
        if self._editing:
            self._set_editing(None)
        else:
            self.dismiss()

    def action_forget(self) -> None:
        if self._editing or not (hit := self._chosen):
            return
        if self._is_doomed:
            self.attempt(lambda: self._change("forget", hit), "change")
        else:
            self._say(f"Press ctrl+f again to delete {hit.id} for good.")
            self._doomed = hit.id

    def action_save(self) -> None:
        if self._editing:
            (hit, before), text = self._editing, self._memory.mask(self._editor.text)
            if text != self._editor.text:
                self.notify("A secret in it was masked: a memory must not hold one.", severity="warning")
            self.attempt(lambda: self._change("edit", hit, before=before, text=text), "change")

    @property
    def _chosen(self) -> Hit | None:
        return self._hits[self._list.highlighted or 0] if self._hits else None

    @property
    def _is_doomed(self) -> bool:
        return self._chosen is not None and self._chosen.id == self._doomed

    async def _search(self, pause: float = 0) -> None:
        await asyncio.sleep(pause)
        layout, query, caveat = self._memory.layout, self._input.value, ""
        hits: list[Hit] = []
        if (query and layout.has_history()) or await asyncio.to_thread(layout.has_memories):
            hits, caveat = await self._memory.index.search(query, MOST_HITS, workspace=str(self._workspace))
        if [hit.id for hit in hits] != [hit.id for hit in self._hits] or not caveat:
            self._hits = hits
            scores = [f"{hit.score:.2f}  " * bool(hit.why) for hit in hits]
            rows = (f"{score}{hit.kind:13} {unmarked(hit.gist)}" for score, hit in zip(scores, hits, strict=True))
            self._list.set_options(Text(visible(row)) for row in rows)
            self._list.highlighted = 0 if hits else None
            await self._show()
        if not self._is_doomed:
            self._say(caveat if query else "")
        if not hits:
            self._detail.update(
                Text("Nothing matches." if query else visible(EMPTY.format(layout.folder)), palette().muted)
            )
        if caveat and query:
            await self._memory.index.ask("progress", parts=["own", "history"], patience=2)
            await asyncio.sleep(1)
            if not self._editing and not self._doomed:
                self.attempt(self._search, "search")

    async def _show(self) -> None:
        if not (hit := self._chosen):
            self._detail.update("")
            return
        facts = [
            " · ".join(filter(None, [hit.id, hit.when, hit.standing, f"recalled {hit.recalls}×"])),
            " · ".join(f"{axis} {value.replace('_', ' ')}" for axis, value in hit.axes.items()),
            *(f"linked: {link}" for link in hit.related),
        ]
        why, muted = f"why: {hit.explain()}\n" * bool(hit.why), palette().muted
        text = visible(clip(await self._read(hit), 20_000)).strip()
        if (front := FRONT_MATTER.match(text)) and front.end() < len(text):  # what it says comes first
            text, facts = text[front.end() :].strip(), [*facts, "", front[1].rstrip()]
        self._detail.update(Text.assemble((why, muted), text, "\n\n", (visible("\n".join(facts)), muted)))

    async def _edit(self) -> None:
        if hit := self._chosen:
            self._set_editing((hit, await self._read(hit)))

    async def _read(self, hit: Hit) -> str:
        return str(await self._memory.index.ask("read", memory_id=hit.id, file=hit.file))

    async def _change(self, request: str, hit: Hit, **arguments: str) -> None:
        await self._memory.index.ask(request, memory_id=hit.id, file=hit.file, **arguments)
        self._hits = []
        self._list.clear_options()
        self._detail.update("")
        self._set_editing(None)
        self.attempt(self._search, "search")

    def _set_editing(self, editing: tuple[Hit, str] | None) -> None:
        self._editing = editing
        self.set_class(editing is not None, "-editing")
        self._box.border_subtitle = EDITING_KEYS if editing else KEYS
        self._editor.text = editing[1] if editing else ""
        self._say("")
        (self._editor if editing else self._input).focus()

    def complain(self, trouble: str) -> None:
        self._say(trouble)

    def _say(self, text: str) -> None:
        self._doomed = None
        self._status.display = bool(text)
        self._status.update(Text(visible(one_line(text, 400)), palette().warning))
