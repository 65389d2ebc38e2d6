"""Small plots as plain strings, for a terminal, a tool's result or a screen. What is not finite is left out."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

from rich.cells import cell_len, set_cell_size

Point = tuple[float, float]
Span = tuple[float, float]

HEIGHTS = "▁▂▃▄▅▆▇█"
WIDTHS = " ▏▎▍▌▋▊▉"
BRAILLE = 0x2800
DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
"""The bit of each dot in a braille cell, by row and column."""
LONGEST_LABEL = 24


def short(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e9 else f"{value:.3g}"


def sparkline(values: Sequence[float], width: int | None = None, span: Span | None = None) -> str:
    """A glyph a value. More values than `width` are averaged. The span defaults to the values' own."""
    if width and len(values) > width:
        cuts = pairwise(len(values) * n // width for n in range(width + 1))
        groups = ([it for it in values[start:end] if math.isfinite(it)] for start, end in cuts)
        values = [sum(group) / len(group) if group else math.nan for group in groups]
    span = span or _span(filter(math.isfinite, values))
    return "".join(HEIGHTS[_place(it, span, len(HEIGHTS))] if math.isfinite(it) else " " for it in values)


def bars(
    rows: Iterable[tuple[str, float]], width: int = 24, most: float | None = None, spell: Callable[[float], str] = short
) -> str:
    """A line a row: its label, a bar from zero that is `width` long at `most`, and its value."""
    kept = [(label, value) for label, value in rows if math.isfinite(value)]
    most = most or max((value for _, value in kept), default=0)
    room = min(max((cell_len(label) for label, _ in kept), default=0), LONGEST_LABEL)
    lines = []
    for label, value in kept:
        whole, eighths = divmod(_place(value, (0, most), width * 8 + 1) if most > 0 else 0, 8)
        bar = "█" * whole + WIDTHS[eighths].strip()
        lines.append(f"{set_cell_size(label, room)} {bar:<{width}} {spell(value)}")
    return "\n".join(lines)


def plot(
    *,
    lines: Iterable[Sequence[Point]] = (),
    dots: Iterable[Point] = (),
    marks: Mapping[Point, str] | None = None,
    width: int = 60,
    height: int = 10,
    x_span: Span | None = None,
    y_span: Span | None = None,
    x_label: str = "",
    y_label: str = "",
) -> str:
    """Lines and dots in braille, under marks of one character each, with axes. `width` includes the axis."""
    paths = [[it for it in path if _is_finite(it)] for path in (*lines, *([dot] for dot in dots))]
    marks = {point: glyph for point, glyph in (marks or {}).items() if _is_finite(point)}
    points = [*marks, *(point for path in paths for point in path)]
    across, up = x_span or _span(x for x, _ in points), y_span or _span(y for _, y in points)
    ticks = {0: short(up[1]), height - 1: short(up[0])}
    margin = max(map(len, ticks.values()))
    columns = max(width - margin - 1, 2)

    def dot_at(point: Point) -> tuple[int, int]:
        return _place(point[0], across, columns * 2), height * 4 - 1 - _place(point[1], up, height * 4)

    bits = [[0] * columns for _ in range(height)]
    for path in paths:
        for x, y in _joined([dot_at(point) for point in path]):
            bits[y // 4][x // 2] |= DOTS[y % 4][x % 2]
    cells = [[chr(BRAILLE + it) if it else " " for it in row] for row in bits]
    for point, glyph in marks.items():
        x, y = dot_at(point)
        cells[y // 4][x // 2] = glyph[:1]

    rows = [f"{ticks.get(n, ''):>{margin}}{'┤' if n in ticks else '│'}{''.join(row)}" for n, row in enumerate(cells)]
    left, right = map(short, across)
    foot = f"{'':{margin + 1}}{left}{x_label.center(columns - len(left) - len(right))}{right}"
    return "\n".join(map(str.rstrip, [*[y_label] * bool(y_label), *rows, f"{'':{margin}}└{'─' * columns}", foot]))


def _is_finite(point: Point) -> bool:
    return all(map(math.isfinite, point))


def _span(values: Iterable[float]) -> Span:
    known = list(values) or [0]
    low, high = min(known), max(known)
    return (low, high) if high > low else (low, low + max(1, abs(low)))


def _place(value: float, span: Span, count: int) -> int:
    """Which of `count` places is nearest. What lies outside the span goes to its edge."""
    low, high = span
    return round(min(max((value - low) / (high - low), 0), 1) * (count - 1)) if high != low else 0


def _joined(corners: list[tuple[int, int]]) -> Iterable[tuple[int, int]]:
    yield from corners
    for (x, y), (to_x, to_y) in pairwise(corners):
        steps = max(abs(to_x - x), abs(to_y - y))
        for step in range(1, steps):
            yield round(x + (to_x - x) * step / steps), round(y + (to_y - y) * step / steps)
