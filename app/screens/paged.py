"""A list above pages of text about the chosen row: the frame of the feeds' and the forecasts' screens."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static
from textual.widgets.option_list import Option
from textual.worker import Worker

from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.text import one_line, visible
from me.themes.palette import palette
from me.widgets.choices import Choices
from me.widgets.looks import tab_line


class PagedScreen(Dialog[None]):
    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = """
    PagedScreen > Vertical.panel { width: 110; height: 100%; max-height: 42; }
    PagedScreen > .panel > OptionList { text-wrap: nowrap; text-overflow: ellipsis; max-height: 25%; margin: 0; }
    PagedScreen VerticalScroll { height: 1fr; margin-top: 1; }
    """
    BINDINGS = [
        Binding("right,tab,enter", "turn(1)", priority=True),
        Binding("left,shift+tab", "turn(-1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("q", "dismiss(None)"),
    ]
    heading: ClassVar[str]
    keys: ClassVar[str]
    pages: ClassVar[tuple[str, ...]]
    empty: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self._page = 0
        self._slow: Worker[None] | None = None
        self._list, self._tabs, self._detail, self._status = Choices(), Static(), Static("Reading…"), Static()
        self._scroll = VerticalScroll(self._detail, can_focus=False)
        self._status.display = False

    def rows(self) -> dict[str, str]:
        """Blocks. Each id with its line."""
        raise NotImplementedError

    def read(self, page: str, id: str) -> str:
        """Blocks."""
        raise NotImplementedError

    @property
    def chosen(self) -> str | None:
        return option.id if (option := self._list.highlighted_option) else None

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = self.heading, f"{self.keys} · esc closes"
            yield from (self._list, self._tabs, self._scroll, self._status)

    def on_mount(self) -> None:
        self.reload()

    def on_option_list_option_highlighted(self) -> None:
        self._describe()

    def action_turn(self, by: int) -> None:
        self._page = (self._page + by) % len(self.pages)
        self._describe()

    def action_page(self, by: int) -> None:
        self._scroll.scroll_relative(y=by * self._scroll.size.height, animate=False)

    def do(self, job: Callable[[], Awaitable[str]], meanwhile: str = "") -> None:
        """Slow jobs, which have a `meanwhile`, go one at a time. Each goes on if the screen is closed."""
        app = self.app

        async def run() -> None:
            try:
                said, failed = await job(), False
            except (Problem, OSError) as problem:
                said, failed = str(problem), True
            if self.is_attached:
                self._say(said, failed=failed)
                self.reload()
            else:
                app.notify(visible(one_line(said, 300)), markup=False)

        if not meanwhile:
            app.run_worker(run())
        elif self._slow and not self._slow.is_finished:
            self._say("Not done: the last request is still under way.", failed=True)
        else:
            self._say(meanwhile)
            self._slow = app.run_worker(run())

    @work(exclusive=True, group="rows")
    async def reload(self) -> None:
        """A row that has just appeared at the top is chosen."""
        try:
            rows = await asyncio.to_thread(self.rows)
        except (Problem, OSError) as problem:
            self._say(str(problem), failed=True)
            return
        ids, before = list(rows), {option.id for option in self._list.options}
        at = ids.index(self.chosen) if self.chosen in rows and ids[0] in before else 0
        self._list.set_options(Option(Text(visible(line)), id=id) for id, line in rows.items())
        self._list.highlighted = at if rows else None
        self._describe()

    def _say(self, text: str, *, failed: bool = False) -> None:
        self._status.display = True
        self._status.update(Text(visible(one_line(text, 300)), palette().warning if failed else palette().accent))

    @work(exclusive=True, group="page")
    async def _describe(self) -> None:
        colours, text = palette(), self.empty
        self._tabs.update(Text("←→ ", colours.muted) + tab_line(self.pages, self._page))
        try:
            if self.chosen:
                text = await asyncio.to_thread(self.read, self.pages[self._page], self.chosen)
        except (Problem, OSError) as problem:
            text = str(problem)
        self._detail.update(Text(visible(text)))
        self._scroll.scroll_home(animate=False)
