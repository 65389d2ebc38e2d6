"""An answer's claims, and the output that each came from."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.widgets import OptionList, Static

from me.app.screens.dialog import Dialog
from me.kernel.events.scaffold import Claim
from me.scaffold.integrity.evidence import Evidence
from me.text import one_line, visible
from me.themes.palette import palette
from me.widgets.choices import Choices

EMPTY = (
    "The last answer has no claim to check. When one gives a figure, a version, a date or a path, or says that the "
    "tests pass, each is listed here with the output that it came from."
)
LINES_AROUND, WIDEST = 4, 300


class ClaimsScreen(Dialog[None]):
    DEFAULT_CSS = """
    ClaimsScreen OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
    ClaimsScreen VerticalScroll { height: auto; max-height: 50vh; margin-top: 1; }
    """

    def __init__(self, claims: tuple[Claim, ...], chosen: int, evidence: Evidence) -> None:
        super().__init__()
        self._claims, self._chosen, self._evidence = claims, chosen, evidence
        self._detail = Static("" if claims else EMPTY)

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "claims", "↑↓ choose · " * bool(self._claims) + "esc closes"
            if self._claims:
                rows = Choices(*map(_row, self._claims))
                rows.highlighted = self._chosen
                yield rows
            with VerticalScroll():
                yield self._detail

    async def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        self._detail.update(await asyncio.to_thread(self._source, self._claims[message.option_index]))

    def _source(self, claim: Claim) -> Text:
        colours, why = palette(), visible(claim.why)
        if not claim.grounded:
            return Text(f"Unfounded: {why}" + f" (see step {claim.step})" * bool(claim.step) + ".", colours.warning)
        if claim.step is None:
            return Text(f"{why.capitalize()}.")
        seen = self._evidence.quote(claim.step, claim.why) or next(
            (it for it in self._evidence.at(claim.step) if claim.why in it.shown), None
        )
        lines = seen.shown.split("\n") if seen else [why]
        at = next((n for n, line in enumerate(lines) if claim.why in line), 0)
        detail = Text(visible(f"step {claim.step}" + (f" · {seen.source}" if seen else "")), "bold")
        for n in range(max(at - LINES_AROUND, 0), min(at + LINES_AROUND + 1, len(lines))):
            line = visible(lines[n] if len(lines[n]) <= WIDEST else why if n == at else lines[n][:WIDEST] + "…")
            detail.append(
                f"\n{'▸' if n == at else ' '} {line}", colours.accent if n == at else f"not bold {colours.muted}"
            )
        return detail


def _row(claim: Claim) -> Text:
    mark = ("✓ grounded   ", palette().success) if claim.grounded else ("? unfounded  ", palette().warning)
    return Text.assemble(mark, visible(one_line(claim.text, 200)))
