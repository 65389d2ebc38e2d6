"""Tells the lines that the text has from those that wrapping made, so that a copy holds only the text."""

from dataclasses import dataclass

from rich.cells import cell_len

PADDING = " ▌"
"""What wrapping puts before a continued line: blanks, and the bar of a quote."""


@dataclass
class Seam:
    gutter: int
    """Cells before the line's own text."""
    ending: str = "\n"
    """What joins it to the next line."""


def seams(wrapped: list[str], whole: list[str], gutter: int) -> list[Seam]:
    """From one text drawn twice: to fit, and so wide that nothing wraps. A line that only one has is left as it is."""
    rows = [row[gutter:].rstrip() for row in whole]
    found: list[Seam] = []
    upcoming, rest = 0, ""
    for line in (it[gutter:].rstrip() for it in wrapped):
        if rest.strip() and rest.lstrip().startswith(text := line.lstrip(PADDING)):
            gap = len(rest) - len(rest.lstrip()) if text else 0
            found[-1].ending = rest[:gap]
            found.append(Seam(gutter + cell_len(line) - cell_len(text), ""))
            rest = rest[gap + len(text) :]
        else:
            if found:
                found[-1].ending = "\n"
            found.append(Seam(gutter + 2 * line.startswith("▌ ")))
            nearby = range(upcoming, min(upcoming + 3, len(rows)))
            match = next((n for n in nearby if rows[n].startswith(line) and (line or not rows[n])), None)
            upcoming, rest = (upcoming + 1, "") if match is None else (match + 1, rows[match][len(line) :])
    if found:
        found[-1].ending = "\n"
    return found
