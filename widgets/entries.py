"""The kinds of thing that a transcript holds: how each looks, what is searched in it, and how it is exported."""

import re
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from me.kernel.actions import FILE_TOOLS, Call
from me.kernel.events import Notice, ToolFinished
from me.kernel.events.scaffold import Claim
from me.text import clip, counted, one_line, visible
from me.themes.palette import palette
from me.widgets.prose import base_style, diff_text, lines_of, markdown
from me.widgets.unwrapping import Seam, seams

GLIMPSE_OF_FAILURE = 6
GLIMPSE_OF_DIFF = 16
GLIMPSE_OF_WORDS = 12
GLIMPSE_OF_CLAIMS = 3
LONGEST_GLIMPSED_ROW = 1_000
WIDEST = 10_000
OWN_SHELL, MOST_RECORDED = "the operator ran", 16_000
BLANK = Strip([])


def hanging(sign: str, text: Text, width: int, colour: str) -> list[Strip]:
    """Wrapped, with the sign before the first line and blanks before the rest."""
    first, rest = (Segment(f"{it} ", base_style() + Style(color=colour)) for it in (sign, " "))
    return [Strip([rest if n else first, *line]) for n, line in enumerate(lines_of(text, width - 2))]


def aside(sign: str, text: str, width: int, colour: str = "") -> list[Strip]:
    colour = colour or palette().muted
    return hanging(sign, Text(visible(text), colour), width, colour)


def glimpse(text: str, most: int, *, of_end: bool = False) -> tuple[str, str]:
    """The first or last lines, and a word on what is left out."""
    rows = text.split("\n")
    shown = "\n".join(row[:LONGEST_GLIMPSED_ROW] for row in (rows[-most:] if of_end else rows[:most]))
    more = counted(len(rows) - most, "more line") if len(rows) > most else "more"
    return shown, "" if shown == text else f"… {more}: click to unfold"


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}" if text.strip() else ""


@dataclass(eq=False)
class Entry:
    gutter: ClassVar[int] = 2
    unfolded: bool = field(default=False, kw_only=True)
    _drawn: tuple[int, list[Strip]] | None = field(default=None, init=False)
    _seams: list[Seam] | None = field(default=None, init=False)

    def lines(self, width: int) -> list[Strip]:
        if self._drawn is None or self._drawn[0] != width:
            self._drawn, self._seams = (width, self.draw(width)), None
        return self._drawn[1]

    def seams(self, width: int) -> list[Seam]:
        wrapped = self.lines(width)
        if self._seams is None:
            longest = max(map(len, self.content.expandtabs().split("\n\n" if self.gutter == 0 else "\n")))
            whole = self.draw(min(width + 2 * longest, WIDEST))
            self._seams = seams([it.text for it in wrapped], [it.text for it in whole], self.gutter)
        return self._seams

    def changed(self) -> None:
        self._drawn = None

    def draw(self, width: int) -> list[Strip]:
        raise NotImplementedError

    @property
    def content(self) -> str:
        """All that it shows when unfolded."""
        raise NotImplementedError

    def exported(self) -> str:
        """As Markdown."""
        return "\n".join(f"> {row}" for row in self.content.strip().splitlines())


@dataclass(eq=False)
class Said(Entry):
    text: str = ""

    @property
    def content(self) -> str:
        return self.text


@dataclass(eq=False)
class Words(Said):
    queued: bool = False

    def draw(self, width: int) -> list[Strip]:
        colour = palette().muted if self.queued else palette().operator
        shown, more = (self.text, "") if self.unfolded else glimpse(self.text, GLIMPSE_OF_WORDS)
        text = Text(visible(shown) + " (queued)" * self.queued, f"bold {colour}")
        return [BLANK, *hanging("›", text, width, colour), *(aside(" ", more, width) if more else [])]

    def exported(self) -> str:
        return f"## You\n\n{super().exported()}"


@dataclass(eq=False)
class Prose(Said):
    gutter = 0
    growing: bool = False
    own: bool = False
    """The cockpit's words, not the model's."""
    set_aside: str = ""
    """Why only one line stands for it."""

    def draw(self, width: int) -> list[Strip]:
        if not self.text.strip():
            return []
        if self.set_aside and not self.unfolded:
            return aside("·", f"{self.set_aside}; click to read", width)
        heading = aside("·", f"{self.set_aside}:", width) if self.set_aside else []
        return [*heading, BLANK, *markdown(self.text, width, growing=self.growing), BLANK]

    def exported(self) -> str:
        return "" if self.own else f"*{self.set_aside}:*\n\n{super().exported()}" if self.set_aside else self.text


@dataclass(eq=False)
class Thought(Said):
    def draw(self, width: int) -> list[Strip]:
        if not self.text.strip():
            return []
        latest = self.text.strip().rsplit("\n", 1)[-1]
        shown = self.text.strip() if self.unfolded else one_line(latest, max(width - 3, 2))
        return hanging("∴", Text(visible(shown), f"italic {palette().muted}"), width, palette().muted)

    def exported(self) -> str:
        return ""


@dataclass(eq=False)
class Remark(Entry):
    sign: str
    text: str
    ink: Literal["muted", "warning", "error"] = "muted"
    evidence: str | None = None
    """With this, even if it is empty, the remark folds to one line."""

    @property
    def content(self) -> str:
        return f"{self.text}\n{self.evidence}" if self.evidence else self.text

    def draw(self, width: int) -> list[Strip]:
        colour = getattr(palette(), self.ink)
        if self.evidence is None or self.unfolded:
            below = aside(" ", self.evidence, width) if self.evidence else []
            return [*aside(self.sign, self.text, width, colour), *below]
        line = Text(visible(one_line(self.text, WIDEST)), colour)
        if self.evidence or line.cell_len > width - 2:
            line.truncate(max(width - 4, 1), overflow="ellipsis")
            line.append(" ▸")
        return hanging(self.sign, line, width, colour)


@dataclass(eq=False)
class Audit(Entry):
    """A claim's lines carry it in their style, for a click."""

    claims: tuple[Claim, ...]

    @property
    def content(self) -> str:
        return "\n".join(f"{'grounded' if it.grounded else 'unfounded'}: {it.text} · {it.why}" for it in self.claims)

    def draw(self, width: int) -> list[Strip]:
        colours, lines = palette(), []
        grounded = [it for it in self.claims if it.grounded]
        hidden = [] if self.unfolded else grounded[GLIMPSE_OF_CLAIMS:]
        for claim in (it for it in self.claims if it not in hidden):
            said = visible(one_line(claim.text, WIDEST))
            if claim.grounded:
                step = f"  step {claim.step}" if claim.step else ""
                sign, colour, text = "✓", colours.muted, Text(said, colours.muted)
                if self.unfolded:
                    text.append(f" · {visible(claim.why)}")
                else:
                    text.truncate(max(width - 2 - len(step), 8), overflow="ellipsis")
                text.append(step)
            else:
                sign, colour = "?", colours.warning
                text = Text.assemble(("unfounded: ", colour), (f"{said} · {visible(claim.why)}", colours.muted))
            text.apply_meta({"claim": claim.text})
            lines += hanging(sign, text, width, colour)
        return lines + (aside(" ", f"… {counted(len(hidden), 'more grounded claim')}", width) if hidden else [])


@dataclass(eq=False)
class OwnRun(Entry):
    """One that the operator ran with `!`."""

    command: str
    output: str = ""
    outcome: str = ""
    stop_key: str = ""

    def as_notice(self) -> Notice:
        """For the step record, from which it is told again."""
        return Notice(OWN_SHELL, self.command, evidence=f"{self.outcome}\n{clip(self.output, MOST_RECORDED)}")

    @classmethod
    def from_notice(cls, notice: Notice) -> "OwnRun":
        outcome, _, output = notice.evidence.partition("\n")
        return cls(notice.text, output, outcome)

    @property
    def content(self) -> str:
        return f"{self.command}\n{self.output}"

    def draw(self, width: int) -> list[Strip]:
        colours = palette()
        note = f"  {self.outcome}" if self.outcome else f"  running · {self.stop_key} stops it"
        colour = colours.error if self.outcome not in ("", "exit 0") else colours.muted
        head = Text.assemble((visible(self.command), f"bold {colours.operator}"), (note, colour))
        shown, more = (self.output, "") if self.unfolded else glimpse(self.output, GLIMPSE_OF_DIFF, of_end=True)
        body = hanging(" ", Text(visible(shown)), width, colours.muted) if shown else []
        return [BLANK, *hanging("!", head, width, colours.operator), *(aside(" ", more, width) if more else []), *body]

    def exported(self) -> str:
        return f"## You ran ({self.outcome or 'running'})\n\n{fenced(f'$ {self.content}', 'console')}"


@dataclass(eq=False)
class ToolUse(Entry):
    """One line. A read stays folded, a failure shows its end, and an edit shows its diff."""

    call: Call
    step: int
    end: ToolFinished | None = None

    @property
    def content(self) -> str:
        return f"{self.call.gist}\n{self._whole}"

    @property
    def _whole(self) -> str:
        command, end = str(self.call.arguments.get("command", "")), self.end
        if end and end.diff:
            return end.diff
        return "\n".join(filter(None, [command if command not in self.call.gist else "", end.text if end else ""]))

    def draw(self, width: int) -> list[Strip]:
        colours, end = palette(), self.end
        sign, colour = (
            ("…", colours.accent) if not end else ("✗", colours.error) if end.failed else ("✓", colours.success)
        )
        summary = "" if not end or end.summary == "exit 0" else end.summary
        summary += f"{' · ' * bool(summary)}step {self.step}" if end and end.changed_files else ""
        note = visible(" · ".join(filter(None, [summary, f"{end.seconds:.0f} s" if end and end.seconds >= 1 else ""])))
        line, room = Text(visible(self.call.gist)), max(width - len(note) - 4, 12)
        if not self.unfolded:
            if self.call.name in FILE_TOOLS and len(line) > room:  # of a path, the end says most
                verb = line.plain.partition(" ")[0]
                line = Text(f"{verb} …{line.plain[len(verb) + 2 - room :]}")
            line.truncate(room, overflow="ellipsis")
        line.append(f"  {note}" if note else "", colours.muted)
        return [*hanging(sign, line, width, colour)[: None if self.unfolded else 1], *self._detail(width)]

    def exported(self) -> str:
        is_diff = self.end and self.end.diff
        return fenced(f"{self.call.gist}\n{self._whole}", "diff" if is_diff else "console")

    def _detail(self, width: int) -> list[Strip]:
        end = self.end
        if end and end.diff:
            shown, more = (end.diff, "") if self.unfolded else glimpse(end.diff, GLIMPSE_OF_DIFF + 2)
            return hanging(" ", diff_text(shown), width, palette().muted) + (aside(" ", more, width) if more else [])
        if self.unfolded:
            return aside(" ", self._whole, width) if self._whole else []
        if not (end and end.failed) or end.summary == "interrupted":
            return []
        output = end.text.partition("\n")[2] if end.text.startswith("[exit") else end.text
        # A refusal begins with its reason, and goes on with advice for the model. Other failures end with theirs.
        refused = end.summary == "refused"
        output = "\n".join(row for row in output.split("\n") if row.strip(" =-_~^"))  # rulers would crowd the error out
        shown, _ = glimpse(output, 1 if refused else GLIMPSE_OF_FAILURE, of_end=not refused)
        rows = aside(" ", shown, width) if shown else []
        if refused and shown != output:
            return rows + aside(" ", "… more: click to unfold", width)
        return rows if refused else rows[-2 * GLIMPSE_OF_FAILURE :]
