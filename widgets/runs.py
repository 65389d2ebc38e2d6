"""The entries of what was run: the agent's tool calls, and the operator's `!` commands."""

import re
from dataclasses import dataclass

from rich.text import Text
from textual.strip import Strip

from me.kernel.actions import FILE_TOOLS, Call
from me.kernel.events import Notice, ToolFinished
from me.text import clip, visible
from me.themes.palette import palette
from me.widgets.entry import BLANK, Entry, aside, glimpse, hanging
from me.widgets.prose import diff_text

GLIMPSE_OF_FAILURE = 6
GLIMPSE_OF_DIFF = 16
OWN_SHELL, MOST_RECORDED = "the operator ran", 16_000


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}" if text.strip() else ""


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
