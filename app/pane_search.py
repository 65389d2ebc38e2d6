"""Search in a pane's scrollback. The query is typed into the footer, and the pane scrolls to each match."""

from typing import TYPE_CHECKING

from textual import events

from me.text import one_line, visible
from me.widgets.key_line import Hint
from me.widgets.scrollback import Finds

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

LONGEST_QUERY = 200
TURNS = {"enter": -1, "up": -1, "down": 1}


class PaneSearch:
    def __init__(self, app: "Cockpit", query: str) -> None:
        self._app, self._terminal, self._query = app, app.terminal, query[:LONGEST_QUERY]
        self._pane, self._focus_before = app.terminal.pane, app.panels.situation.focus
        self._rows: list[tuple[int, str]] = []
        self._read_at: object = None
        self._finds = Finds([], "")
        app.panels.enter("terminal")
        app.call_after_refresh(self._search)  # a pane that was out of view has its size by then

    def hints(self) -> tuple[Hint, ...]:
        finds = self._finds
        count = f"{finds.current + 1:,} of {len(finds):,}" if finds else "no match" if self._query else "type to search"
        return (
            Hint(f"find: {visible(self._query[-24:])}▏", count),
            Hint("↑", "older", rank=1, at_the_right=True),
            Hint("↓", "newer", rank=1, at_the_right=True),
            Hint("ctrl+y", "copy line", rank=2, at_the_right=True),
            Hint("esc", "done", at_the_right=True),
        )

    def take(self, event: events.Key | events.Paste) -> bool | None:
        query = self._query
        if self._terminal.pane is not self._pane or self._terminal.wants_password:
            return None
        if isinstance(event, events.Paste):
            query += one_line(event.text, LONGEST_QUERY)
        elif event.is_printable:
            query += event.character or ""
        elif event.key in ("backspace", "ctrl+u"):
            query = query[:-1] if event.key == "backspace" else ""
        elif event.key in TURNS:
            self._search(TURNS[event.key])
        elif event.key in ("pageup", "pagedown"):
            self._terminal.turn_page(-1 if event.key == "pageup" else 1)
        elif event.key == "ctrl+y":
            self._terminal.copy(self._finds.line if self._finds else "")
        else:
            return False if event.key in ("escape", "ctrl+c") else None
        if query != self._query:
            self._query, self._finds = query[:LONGEST_QUERY], Finds([], "")
            self._search()
        return True

    def end(self) -> None:
        self._pane = None
        self._app.workers.cancel_group(self._app, "pane search")
        self._terminal.show_finds(None)
        self._app.panels.enter(self._focus_before)

    def _search(self, turn: int = 0) -> None:
        async def search() -> None:
            if self._pane is None:
                return
            now = (self._pane.display.fed, self._pane.display.size)
            if now != self._read_at:
                self._rows, self._read_at = await self._terminal.all_lines(), now
            at = self._finds.current if self._finds else None
            self._finds = Finds(self._rows, self._query)
            if at is not None:
                self._finds.current = min(at, len(self._finds) - 1)
                self._finds.turn(turn)
            self._terminal.show_finds(self._finds)
            self._app.update_hints()

        self._app.run_worker(search, group="pane search", exclusive=True)  # type: ignore[arg-type]
