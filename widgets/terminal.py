"""The agent's panes, as tabs. The operator watches one, and types in it after taking it over."""

import asyncio
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.geometry import Offset
from textual.strip import Strip

from me.kernel.events import Event, PanesChanged, PaneState
from me.widgets import clipboard
from me.widgets.looks import jump_title, marked
from me.widgets.messages import Invoked
from me.widgets.pacer import Pacer
from me.widgets.pane_input import MouseAction, key_bytes, mouse_bytes
from me.widgets.pane_labels import status, tabs
from me.widgets.scrollback import Finds
from me.widgets.selectable import Selectable, highlight
from me.widgets.viewport import Viewport, text_between

if TYPE_CHECKING:
    from me.limbs.pane import Pane
    from me.limbs.panes import Panes

SMALLEST = (20, 24)
"""The agent's programs get this much room even when the panel shows less."""
TITLE_COLUMN = 3
ROWS_A_TURN = 200
FLOOD_BYTES = 64 << 10
"""With more than this in a frame, the reading thread would keep the screen from us."""


class Terminal(Selectable, can_focus=True):
    def __init__(self, key_of: Callable[[str], str]) -> None:
        super().__init__(classes="panel")
        self.pane: Pane | None = None
        self._key_of = key_of
        self._finds: Finds | None = None
        self._panes: Panes | None = None
        self._state = PanesChanged((), "")
        self._pacer = Pacer(self._next_frame)
        self._tab_ends: list[tuple[int, str]] = []
        self._view = Viewport()
        self._fed = 0
        self._typed = False
        self._labels: tuple[Text, str, bool, bool] | None = None

    @property
    def held(self) -> bool:
        return bool(self.pane and self.pane.held_by_operator)

    @property
    def wants_password(self) -> bool:
        return bool(self.pane and self.pane.needs_operator and not self.held)

    @property
    def _in_cockpit(self) -> bool:
        """And not on another screen, such as a child's."""
        return self.parent is not None and self.parent.id == "body"

    def attach(self, panes: "Panes") -> None:
        self._panes = panes
        self._fit()

    def show(self, event: Event) -> None:
        if isinstance(event, PanesChanged):
            was, self._state = self._state, event
            calling = [it.name for it in event.panes if it.needs_operator and it not in was.panes]
            gone = not self.pane or all(it.name != self.pane.name for it in event.panes)
            if gone or (not self.held and (calling or event.active != was.active)):
                self.turn_to(calling[0] if calling else event.active)
            self._label()

    def turn_to(self, name: str) -> None:
        if self.pane:
            self.pane.watchers.remove(self._changed)
        self.pane = self._panes.get(name) if self._panes else None
        if self.pane:
            self.pane.watchers.append(self._changed)
            self._fed = self.pane.display.fed
        self._view = Viewport()
        self.unselect()
        self.held_changed()

    def turn_by(self, tabs: int) -> None:
        names = [it.name for it in self._state.panes]
        if self.pane and self.pane.name in names:
            self.turn_to(names[(names.index(self.pane.name) + tabs) % len(names)])

    def held_changed(self) -> None:
        self._fit()
        self._label()
        self._pacer.request(urgent=True)

    def restyle(self) -> None:
        self._view.forget()
        self._labels = None
        self._catch_up()

    def show_finds(self, finds: Finds | None) -> None:
        """Marks the matches, and scrolls to the current one. None goes back to the end."""
        self._finds = finds
        if finds is None:
            self._view.back = 0
        elif finds and not self.line_key(0) <= finds.row < self.line_key(self.size.height):
            self.scroll_lines(finds.row - self.line_key(self.size.height // 2))
        self.restyle()

    def screen_text(self) -> str:
        """Wrapped rows are joined."""
        if self.pane and not self._view.back:
            return self.pane.display.text()
        return "".join(text for _, text in self.lines_between(self.line_key(0), self.line_key(self.size.height - 1)))

    async def all_lines(self) -> list[tuple[int, str]]:
        lines: list[tuple[int, str]] = []
        while more := self.lines_between(len(lines), len(lines) + ROWS_A_TURN - 1):
            lines += more
            await asyncio.sleep(0)
        return lines

    def copy(self, text: str) -> None:
        if text.strip():
            clipboard.copy(self.app, text.rstrip())
        else:
            self.notify("There is nothing to copy.", timeout=2)

    def forward(self, event: events.Key | events.Paste) -> None:
        """The app hands these over before any binding sees them."""
        assert self.pane
        if isinstance(event, events.Key) and event.key in ("shift+pageup", "shift+pagedown"):
            self.turn_page(-1 if event.key.endswith("up") else 1)
        else:
            self._send(key_bytes(event, self.pane.display.modes))

    def rows(self) -> Iterator[Strip]:
        view = self._view
        for y, strip in enumerate(view.lines):
            if view.cursor and view.cursor[1] == view.top + y:
                strip = highlight(strip, view.cursor[0], view.cursor[0] + 1)
            for start, end, is_current in self._finds.on_row(view.line_key(y)) if self._finds else ():
                strip = marked(strip, start, end, is_current)
            yield self.with_selection(strip, view.line_key(y))

    def line_key(self, y: int) -> int:
        return self._view.line_key(y)

    def lines_between(self, first: int, last: int) -> list[tuple[int, str]]:
        return text_between(self.pane.display, first, last) if self.pane else []

    def scroll_lines(self, lines: int) -> None:
        self._view.back = max(self._view.back - lines, 0)
        self._catch_up()

    def on_resize(self) -> None:
        self._view.forget()
        self._fit()
        self._catch_up()

    def on_show(self) -> None:
        self.on_resize()

    def on_focus(self) -> None:
        self._label()

    def on_blur(self) -> None:
        self._label()

    def on_unmount(self) -> None:
        self._pacer.cancel()
        if self.pane:
            self.pane.watchers.remove(self._changed)
        self.pane = None

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            self.scroll_lines(-1 if event.key == "up" else 1)
        elif event.key in ("left", "right"):
            self.turn_by(-1 if event.key == "left" else 1)
        elif event.character == "/" and self._in_cockpit:
            self.post_message(Invoked("scrollback"))
        elif event.character == "c":
            self.copy(self.screen_text())
        elif event.is_printable:
            self.app.clear_notifications()  # or each key of a word would add one
            self.notify(f"The agent holds this pane. Press {self._key_of('takeover')} to type in it.", timeout=3)

    def on_click(self, event: events.Click) -> None:
        if event.y == 0 and (name := next((name for end, name in self._tab_ends if event.x < end), None)):
            self.turn_to(name)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._report(event, "press")

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self._report(event, "release")

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._report(event, "move")

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:  # type: ignore[override]
        self._report(event, "wheel_up")

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:  # type: ignore[override]
        self._report(event, "wheel_down")

    def _report(self, event: events.MouseEvent, action: MouseAction) -> None:
        """A program that asked for the mouse gets it from the operator who holds the pane; shift keeps it ours."""
        at = event.get_content_offset(self)
        if not self.pane or not self.held or event.shift or self._dragging or at is None:
            return
        modes = self.pane.display.modes
        self._send(mouse_bytes(event, action, Offset(at.x, at.y + self._view.top), modes))
        if modes.mouse != "off":
            event.prevent_default()

    def _send(self, data: bytes) -> None:
        if self.pane and data:
            self._view.back, self._typed = 0, True
            self.unselect()
            self.pane.type_as_operator(data)

    def _changed(self) -> None:
        self._pacer.request(urgent=self._typed)
        self._typed = False

    def _fit(self) -> None:
        if self._panes and self.size.width:
            columns = max(self.size.width, SMALLEST[0])
            self._panes.resize((columns, max(self.size.height, SMALLEST[1])), (columns, max(self.size.height, 2)))

    def _next_frame(self) -> None:
        before, self._fed = self._fed, self.pane.display.fed if self.pane else 0
        if self._fed - before > FLOOD_BYTES:
            self.run_worker(self._catch_up_with_flood())
        else:
            self._catch_up()

    async def _catch_up_with_flood(self) -> None:
        if self.pane:
            async with self.pane.display.stilled():
                self._catch_up()

    def _catch_up(self) -> None:
        if self.pane and self.size.height:
            self.repaint(self._view.catch_up(self.pane.display, self.size))
        else:
            self._view.forget()
            self.refresh()
        self._label()

    def _label(self) -> None:
        current = next((it for it in self._state.panes if self.pane and it.name == self.pane.name), None)
        names, ends = tabs(self._state.panes, current)
        title = jump_title("terminal", names) if self._in_cockpit else names or Text("terminal")
        self._tab_ends = [(TITLE_COLUMN + title.cell_len - names.cell_len + end, name) for end, name in ends]
        labels = (title, self._status(current), self.held, bool(current and current.needs_operator and not self.held))
        if labels != self._labels:
            self._labels = labels
            self.border_title, self.border_subtitle = title, Text(labels[1])
            self.set_class(labels[2], "-held")
            self.set_class(labels[3], "-calling")

    def _status(self, state: PaneState | None) -> str:
        if state is None:
            return f"{self._key_of('shell')} opens a pane"
        if self._view.back:
            return f"scrolled back {self._view.back:,} lines"
        more = ["/ finds" * self._in_cockpit, "c copies"] * (self.has_focus and not self._finds)
        more += [f"{self._key_of('next')} next"] * (len(self._state.panes) > 1)
        return status(state, self._key_of, held=self.held, more=more, width=self.size.width - 4)
