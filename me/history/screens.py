"""The agent's panes as a step left them: in colour, with secrets masked, and with nothing that the operator typed."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal
from weakref import WeakKeyDictionary

from rich.cells import cell_len, chop_cells

from me.limbs.capture import TAIL_BYTES
from me.limbs.display import cuts_a_long_word
from me.limbs.pane import Pane
from me.limbs.panes import Panes
from me.limbs.screen.engines import open_screen
from me.limbs.screen.interface import Look, Run, Screen
from me.limbs.shell import Job

Rows = list[list[Run]]
MOST_ROWS, MOST_RUNS = 200, 4_000
MOST_ABOVE = 100
LONG_TOKEN = re.compile(r"\s*\S{16,}")
HELD = "The operator held this pane, so its screen was not recorded."
TYPED_IN = "The operator has typed in this pane, so only the output of the agent's own commands is recorded."


@dataclass(frozen=True)
class Picture:
    pane: str
    columns: int
    rows: Rows
    note: str = ""

    @property
    def lines(self) -> list[str]:
        return ["".join(run.text for run in row).rstrip() for row in self.rows]

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Picture":
        def look(*fields: Any) -> Look:
            return Look._make(tuple(it) if isinstance(it, list) else it for it in fields)

        rows = [[Run(text, look(*fields)) for text, fields in row] for row in saved["rows"]]
        return cls(saved["pane"], saved["columns"], rows, saved["note"])


@dataclass(frozen=True)
class Negative:
    """A picture that is yet to be masked. Its first rows are scrollback."""

    picture: Picture
    joins: list[bool]
    above: int = 0


class Camera:
    def __init__(self, panes: Panes, mask: Callable[[str], str], engine: Literal["auto", "ghostty", "pyte"]) -> None:
        self.panes, self._mask, self._engine = panes, mask, engine
        self._typed: WeakKeyDictionary[Pane, tuple[int, Job]] = WeakKeyDictionary()
        """How often the operator had typed, and the job that this went to."""
        self._last: WeakKeyDictionary[Pane, tuple[object, Negative]] = WeakKeyDictionary()

    def note_typing(self) -> None:
        for pane in self.panes:
            if pane.operator_inputs and pane.operator_inputs != self._typed.get(pane, (0,))[0]:
                self._typed[pane] = pane.operator_inputs, pane.shell.job

    def expose(self, pane: Pane) -> Negative:
        """Blocks, and may be called from any thread."""
        with pane.display.held() as screen:
            size, held, inputs = screen.size, pane.held_by_operator, pane.operator_inputs
            if not held and not inputs:
                stamp = pane.display.fed, size
                if pane not in self._last or self._last[pane][0] != stamp:
                    self._last[pane] = stamp, _read(pane.name, screen)
                return self._last[pane][1]
        job, (noted, typed_into) = pane.shell.job, self._typed.get(pane, (0, None))
        if held or noted != inputs or job is typed_into or job.command is None:
            return Negative(Picture(pane.name, size[0], [], HELD if held else TYPED_IN), [])
        # What the operator typed may stand anywhere on the real screen, so the command is played on a blank one.
        blank, end = open_screen(*size, engine=self._engine), job.output.size
        try:
            blank.feed(f"$ {job.command}\n".replace("\n", "\r\n").encode(errors="replace"))
            blank.feed(job.output.read(max(end - TAIL_BYTES, 0), end))
            negative = _read(pane.name, blank)
        finally:
            blank.close()
        return replace(negative, picture=replace(negative.picture, note=TYPED_IN))

    def develop(self, negative: Negative) -> Picture:
        """A line that held a secret loses its colours."""
        picture = negative.picture
        texts, groups = _lines_of(negative)
        rows = picture.rows[negative.above :]
        if (masked := self._mask("\n".join(texts)).split("\n")) != texts and texts:
            height, rows = len(rows), []
            for tag, first, last, start, end in difflib.SequenceMatcher(None, texts, masked, False).get_opcodes():
                if tag == "equal":
                    rows += [picture.rows[n] for group in groups[first:last] for n in group if n >= negative.above]
                elif groups[max(last - 1, 0)][-1] >= negative.above:
                    pieces = (piece for line in masked[start:end] for piece in chop_cells(line, picture.columns))
                    rows += [[Run(piece, Look())] for piece in pieces]
            rows = rows[-2 * height :]
        if sum(map(len, rows)) > MOST_RUNS:
            rows = [[Run("".join(run.text for run in row), Look())] for row in rows]
        return replace(picture, rows=rows)


def _read(name: str, screen: Screen) -> Negative:
    columns, height = screen.size
    top = max(height - MOST_ROWS, 0) if screen.cursor[1] >= MOST_ROWS else 0
    first = _start_of_context(screen, top)
    above = [[Run(screen.text(n), Look())] for n in range(first, top)]
    picture = Picture(
        name, columns, above + [_trimmed(screen.runs(n)) for n in range(top, min(top + MOST_ROWS, height))]
    )
    while picture.rows and not picture.rows[-1]:
        picture.rows.pop()
    texts = picture.lines
    if screen.modes.alternate_screen:
        joins = [cuts_a_long_word(texts, n, columns) for n in range(len(texts))]
    else:
        joins = [cell_len(text) > columns // 2 and screen.wraps(first + n) for n, text in enumerate(texts)]
    return Negative(picture, joins, top - first)


def _start_of_context(screen: Screen, top: int) -> int:
    """A secret may begin above the first row: in a line that wraps, or in rows without blanks, as a key does."""
    first, limit = top, max(top - MOST_ABOVE, -screen.history)
    while first > limit:
        first -= 1
        is_token = LONG_TOKEN.fullmatch(screen.text(first)) or first == top - 1
        if not (is_token or screen.wraps(first) or (first > limit and screen.wraps(first - 1))):
            break
    return first


def _trimmed(runs: list[Run]) -> list[Run]:
    if runs and runs[-1].look == Look():
        text = runs[-1].text.rstrip(" ")
        return runs[:-1] + [Run(text, Look())] * bool(text)
    return runs


def _lines_of(negative: Negative) -> tuple[list[str], list[list[int]]]:
    """The text with wrapped rows joined, and the rows of each line."""
    texts: list[str] = []
    groups: list[list[int]] = []
    for n, line in enumerate(negative.picture.lines):
        if not (n and negative.joins[n - 1]):
            texts.append("")
            groups.append([])
        texts[-1] += line + " " * (negative.picture.columns - cell_len(line)) * negative.joins[n]
        groups[-1].append(n)
    return texts, groups
