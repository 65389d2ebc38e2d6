"""The reports of investigations, and the evidence for each finding."""

import asyncio
import re
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import OptionList, Static

from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.text import one_line, visible
from me.themes.palette import palette
from me.toolkits.investigate.report import Dropped, Finding, Outcome, Reports
from me.widgets.choices import Choices

EMPTY = (
    "Nothing has been investigated yet. /investigate QUESTION has read-only children look into it. "
    "Their findings are then listed here, each with the output that shows it."
)


class InvestigationScreen(Dialog[None]):
    BINDINGS = [Binding("left", "turn(-1)", priority=True), Binding("right", "turn(1)", priority=True)]
    DEFAULT_CSS = """
    InvestigationScreen > .panel { width: 120; height: 100%; max-height: 36; }
    InvestigationScreen OptionList { max-height: 35%; text-wrap: nowrap; text-overflow: ellipsis; padding: 0; }
    InvestigationScreen VerticalScroll { height: 1fr; margin-top: 1; }
    """

    def __init__(self, agent: Path) -> None:
        super().__init__()
        self._reports = Reports(agent)
        self._at = -1
        self._details: list[Text] = []
        self._box, self._head, self._rows, self._detail = Vertical(classes="panel"), Static(), Choices(), Static()

    def compose(self) -> ComposeResult:
        self._box.border_title, self._box.border_subtitle = "investigations", "esc closes"
        with self._box:
            yield self._head
            yield self._rows
            yield VerticalScroll(self._detail)

    async def on_mount(self) -> None:
        await self.action_turn(0)

    async def action_turn(self, by: int) -> None:
        self._rows.clear_options()
        self._detail.update("")
        if not (numbers := await asyncio.to_thread(self._reports.numbers)):
            self._head.update(EMPTY)
            return
        self._at = (self._at + by) % len(numbers)
        self._box.border_title = f"investigation {numbers[self._at]} of {numbers[-1]}"
        self._box.border_subtitle = "↑↓ choose · ←→ report · esc closes"
        try:
            report = await asyncio.to_thread(self._reports.read, numbers[self._at])
        except Problem as problem:
            self._head.update(Text(visible(str(problem)), palette().warning))
            return
        self._head.update(Text.assemble((visible(one_line(report.question, 150)), "bold"), "\n", report.headline))
        entries = [
            entry
            for part in report.parts
            for entry in (_part(part), *map(_finding, part.findings), *map(_dropped, part.dropped))
        ]
        self._details = [detail for _, detail in entries]
        self._rows.add_options([row for row, _ in entries])
        self._rows.highlighted = 1 if report.parts and report.parts[0].findings else 0

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        if message.option_index < len(self._details):
            self._detail.update(self._details[message.option_index])


def _part(part: Outcome) -> tuple[Text, Text]:
    colour = palette().success if part.verdict == "met" else palette().warning
    signs = {it: "?" if part.verdict == "not judged" else "✗" if it in part.unmet else "✓" for it in part.criteria}
    lines = [part.task, *(f"{sign} {it}" for it, sign in signs.items()), part.trouble]
    row = Text.assemble((f"{part.verdict}: ", colour), (visible(one_line(part.task, 200)), "bold"))
    return row, Text(visible("\n".join(lines)))


def _finding(finding: Finding) -> tuple[Text, Text]:
    detail = Text(visible(finding.claim))
    for it in finding.evidence:
        detail.append(visible(f"\n\n{it.child}, step {it.step} · {it.call}\n"), "bold")
        excerpt = Text(visible(it.excerpt), palette().muted)
        quoted = r"\s+(?:\d+\t\s*)?".join(map(re.escape, visible(it.quote).split()))
        if not excerpt.highlight_regex(quoted, f"underline {palette().accent}"):
            excerpt = Text(visible(it.quote), palette().accent)
        detail.append(excerpt)
    return Text.assemble(("  ✓ ", palette().success), visible(finding.claim)), detail


def _dropped(dropped: Dropped) -> tuple[Text, Text]:
    claim = visible(dropped.claim)
    return Text(f"  ✗ dropped: {claim}", palette().muted), Text(f"{claim}\n\nDropped, since {visible(dropped.why)}.")
