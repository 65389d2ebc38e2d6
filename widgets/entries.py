"""The kinds of thing that a transcript holds, and how each looks."""

from dataclasses import dataclass, field

from rich.text import Text
from textual.strip import Strip

from me.kernel.actions import Call
from me.kernel.events import ToolFinished
from me.text import one_line, visible
from me.themes.palette import palette
from me.widgets.prose import diff_text, lines_of, markdown

GLIMPSE_OF_FAILURE = 6
GLIMPSE_OF_DIFF = 16


def hanging(sign: str, text: Text, width: int, colour: str) -> list[Strip]:
    """Wrapped, with the sign before the first line and blanks before the rest."""
    first, rest = (lines_of(Text(f"{it} ", colour), 3)[0] for it in (sign, " "))
    return [Strip.join([rest if n else first, line]) for n, line in enumerate(lines_of(text, width - 2))]


@dataclass(eq=False)
class Entry:
    unfolded: bool = field(default=False, kw_only=True)
    _drawn: tuple[int, list[Strip]] | None = field(default=None, init=False)

    def lines(self, width: int) -> list[Strip]:
        if self._drawn is None or self._drawn[0] != width:
            self._drawn = width, self.draw(width)
        return self._drawn[1]

    def changed(self) -> None:
        self._drawn = None

    def draw(self, width: int) -> list[Strip]:
        raise NotImplementedError


@dataclass(eq=False)
class Words(Entry):
    text: str
    queued: bool = False

    def draw(self, width: int) -> list[Strip]:
        colour = palette().muted if self.queued else palette().operator
        text = Text(visible(self.text) + " (queued)" * self.queued, f"bold {colour}")
        return [Strip([]), *hanging("›", text, width, colour)]


@dataclass(eq=False)
class Prose(Entry):
    text: str = ""
    spoken_to: str = ""

    def draw(self, width: int) -> list[Strip]:
        if self.spoken_to and not self.unfolded:
            return Remark("·", f"mouth: said to {self.spoken_to}; click to read", palette().muted).draw(width)
        return [Strip([]), *markdown(self.text, width), Strip([])] if self.text.strip() else []


@dataclass(eq=False)
class Thought(Entry):
    text: str = ""

    def draw(self, width: int) -> list[Strip]:
        if not self.text.strip():
            return []
        latest = self.text.strip().rsplit("\n", 1)[-1]
        shown = self.text.strip() if self.unfolded else one_line(latest, max(width - 3, 2))
        return hanging("∴", Text(visible(shown), f"italic {palette().muted}"), width, palette().muted)


@dataclass(eq=False)
class Remark(Entry):
    sign: str
    text: str
    colour: str

    def draw(self, width: int) -> list[Strip]:
        return hanging(self.sign, Text(visible(self.text), self.colour), width, self.colour)


@dataclass(eq=False)
class ToolUse(Entry):
    """One line. A read stays folded, a failure shows its end, and an edit shows its diff."""

    call: Call
    step: int
    end: ToolFinished | None = None

    def draw(self, width: int) -> list[Strip]:
        colours, end = palette(), self.end
        sign, colour = (
            ("…", colours.accent) if not end else ("✗", colours.error) if end.failed else ("✓", colours.success)
        )
        summary = "" if not end or end.summary == "exit 0" else end.summary
        summary += f"{' · ' * bool(summary)}step {self.step}" if end and end.changed_files else ""
        note = visible(" · ".join(filter(None, [summary, f"{end.seconds:.0f} s" if end and end.seconds >= 1 else ""])))
        line = Text(visible(self.call.gist))
        line.truncate(max(width - len(note) - 4, 12), overflow="ellipsis")
        line = Text.assemble((f"{sign} ", colour), line, (f"  {note}" if note else "", colours.muted), no_wrap=True)
        return [*lines_of(line, width), *self._detail(width)]

    def _detail(self, width: int) -> list[Strip]:
        end, muted = self.end, palette().muted
        if end and end.diff:
            text, most = diff_text(end.diff), GLIMPSE_OF_DIFF
        elif end and end.failed and not self.unfolded and end.summary != "interrupted":
            lines = end.text.split("\n")[end.text.startswith("[exit") :]
            text, most = Text(visible("\n".join(lines[-GLIMPSE_OF_FAILURE:])), muted), 2 * GLIMPSE_OF_FAILURE
        elif self.unfolded:
            command = str(self.call.arguments.get("command", ""))
            text, most = Text(visible("\n".join(filter(None, [command, end.text if end else ""]))), muted), 0
        else:
            return []
        if not self.unfolded and len(rows := text.split("\n")) > most:
            text = Text("\n").join(
                [*list(rows)[:most], Text(f"… {len(rows) - most:,} more lines: click to unfold", muted)]
            )
        return hanging(" ", text, width, muted) if text else []
