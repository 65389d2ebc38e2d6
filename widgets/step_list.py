"""A list of steps that reads only those in view."""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from me.text import visible
from me.themes.palette import palette
from me.widgets.looks import pointed_at
from me.widgets.prose import base_style
from me.widgets.rich_markdown import unmarked

if TYPE_CHECKING:
    from me.history.summaries import Summary


class StepList(Widget):
    class Moved(Message):
        pass

    def __init__(self, steps: list[int], step: int, summarise: "Callable[[int], Summary]") -> None:
        super().__init__()
        self.steps = steps
        self.marked: int | None = None
        self.summary = lru_cache(maxsize=1024)(summarise)
        self._cursor = self._index_of(step)
        self._top = 0

    @property
    def step(self) -> int:
        return self.steps[self._cursor]

    def move(self, by: int) -> None:
        left, self._cursor = self._cursor, min(max(self._cursor + by, 0), len(self.steps) - 1)
        if by and 0 <= self._cursor - self._top < self.size.height:
            self.refresh(*(Region(0, it - self._top, self.size.width, 1) for it in (left, self._cursor)))
        else:
            self._keep_in_view()
        self.post_message(self.Moved())

    def go_to(self, step: int) -> None:
        self.move(self._index_of(step) - self._cursor)

    def reread(self) -> None:
        self.summary.cache_clear()
        self._keep_in_view()

    def on_resize(self) -> None:
        self._top = self._cursor - self.size.height // 2
        self._keep_in_view()

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.move(self._top + offset.y - self._cursor)

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def render_line(self, y: int) -> Strip:
        index, width, plain, colours = self._top + y, self.size.width, base_style(), palette()
        if index >= len(self.steps):
            return Strip.blank(width, plain)
        it = self.summary(self.steps[index])
        parts = [
            ("◆" if it.step == self.marked else " ", colours.accent),
            (f"{it.step:>{len(str(self.steps[-1]))}} ", colours.muted),
            (f"{it.sign} ", colours.error if it.failed else colours.warning),
            (f"› {it.request}", colours.operator) if it.request else (_words(it.gist), colours.text),
        ]
        segments = [Segment(visible(text), plain + Style(color=colour)) for text, colour in parts]
        if (strip := Strip(segments)).cell_length > width:
            strip = Strip([*strip.crop(0, width - 1), Segment("…", segments[-1].style)])
        strip = strip.adjust_cell_length(width, plain)
        return pointed_at(strip) if index == self._cursor else strip

    def _index_of(self, step: int) -> int:
        return min(bisect_left(self.steps, step), len(self.steps) - 1)

    def _keep_in_view(self) -> None:
        height = max(self.size.height, 1)
        self._top = max(min(self._top, self._cursor, len(self.steps) - height), self._cursor - height + 1, 0)
        self.refresh()


@lru_cache(maxsize=256)
def _words(gist: str) -> str:
    """A reply's are Markdown, and what was typed into a terminal is not."""
    return gist if gist.startswith(("$ ", "type ")) else unmarked(gist)
