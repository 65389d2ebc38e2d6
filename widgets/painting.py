"""Spares Textual the work that it would repeat at every paint: for each widget in view, and for each row of a panel."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from me.widgets.prose import base_style

NO_ROW = Strip([], 0)

if TYPE_CHECKING:
    _Mixin = Widget
else:
    _Mixin = object  # Textual takes a widget's CSS from the first of its bases that is a widget


class Steady(_Mixin):
    """Textual asks every widget for all its lines at each paint. This one answers from memory until it changes."""

    _kept: tuple[Region, list[Strip]] | None = None

    def render_lines(self, crop: Region) -> list[Strip]:
        if not (self._kept and self._kept[0] == crop):
            self._kept = crop, self._render_afresh(crop)
        return self._kept[1]

    def _render_afresh(self, crop: Region) -> list[Strip]:
        return super().render_lines(crop)

    def _set_dirty(self, *regions: Region) -> None:
        self._kept = None
        super()._set_dirty(*regions)


class RowPanel(Steady, Widget):
    """Rows in a border. Each is framed and encoded once for as long as it stays in view, however it scrolls."""

    _frame: list[Strip] | None = None
    """Textual's drawing of the panel with nothing in it."""
    _edges: object = None
    _framed: dict[tuple[Segment, ...], Strip]

    def rows(self) -> Iterable[Strip]:
        """From the top. Rows that are short or missing are filled with blanks."""
        raise NotImplementedError

    def repaint(self, rows: Iterable[int] | None = None) -> None:
        """These rows, or all. Unlike `refresh`, it leaves the border as it is."""
        left, width = -self.gutter.left, self.outer_size.width
        spans = [(0, self.size.height)] if rows is None else [(y, 1) for y in rows]
        if spans:
            self.refresh(*(Region(left, y, width, height) for y, height in spans))

    def render_line(self, y: int) -> Strip:
        return NO_ROW

    def _render_afresh(self, crop: Region) -> list[Strip]:
        (width, height), (top, right, bottom, left) = self.outer_size, self.gutter
        if width <= left + right or height <= top + bottom or not self.outer_size.region.contains_region(crop):
            return super()._render_afresh(crop)
        if self._frame is None:
            draw = super()._render_afresh
            self._frame = draw(Region(0, 0, width, top + 1)) + draw(Region(0, height - bottom, width, bottom))
        empty, style, filters = self._frame[top], base_style(), tuple(self.get_line_filters())
        before, after = empty.crop(0, left), empty.crop(width - right)
        known = self._framed if self._edges == (empty, style, filters) else {}
        self._edges, self._framed = (empty, style, filters), {}
        rows, lines, ground = iter(self.rows()), self._frame[:top], self.background_colors[1]
        for _ in range(height - top - bottom):
            if (line := known.get(row := tuple(next(rows, NO_ROW)))) is None:
                content = Segment.adjust_line_length(list(row), width - left - right, style)
                for line_filter in filters:
                    content = line_filter.apply(content, ground)
                line = known[row] = Strip([*before, *content, *after], width)
            self._framed[row] = line
            lines.append(line)
        lines += self._frame[top + 1 :]
        return [line.crop(crop.x, crop.right) for line in lines[crop.y : crop.bottom]]

    def _set_dirty(self, *regions: Region) -> None:
        if not regions:
            self._frame = None
        super()._set_dirty(*regions)
