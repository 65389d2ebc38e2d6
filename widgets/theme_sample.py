"""A little of everything that a theme colours, drawn by the code that draws the real thing."""

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from me.themes.palette import palette
from me.widgets.prose import base_style, diff_text, lines_of, markdown

MARKDOWN = '## A heading, `code` and [a link](me)\n```python\ndef total(prices=[4, 6]):  # cents\n    return "sum"\n```'
DIFF = "-    return price\n+    return price - discount"


class ThemeSample(Widget):
    DEFAULT_CSS = "ThemeSample { height: 8; }"
    _lines: list[Strip] | None = None

    def restyle(self) -> None:
        self._lines = None

    def on_resize(self) -> None:
        self._lines = None

    def render_line(self, y: int) -> Strip:
        self._lines = self._lines or self._draw(self.size.width)
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width, base_style())

    def _draw(self, width: int) -> list[Strip]:
        it = palette()
        marks = [("› you ", it.operator), ("✓ done ", it.success), ("! held ", it.warning), ("✗ failed", it.error)]
        gauges = [(f"{it.bars} ", colour) for colour in (it.gauge, it.gauge_calm, it.gauge_warm, it.gauge_hot)]
        pane = [("▄▄", colour) for colour in it.ansi]
        texts = [diff_text(DIFF), *(Text.assemble(*parts, no_wrap=True) for parts in (marks, gauges, pane))]
        prose = [line for line in markdown(MARKDOWN, width) if line.text.strip()]
        return prose + [line for text in texts for line in lines_of(text, width)]
