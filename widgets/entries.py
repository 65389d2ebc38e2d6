"""The entries of what was said: by the operator, the model, and the layers between them."""

from dataclasses import dataclass
from typing import Literal

from rich.text import Text
from textual.strip import Strip

from me.kernel.events.scaffold import Claim
from me.text import counted, one_line, visible
from me.themes.palette import palette
from me.widgets.entry import BLANK, WIDEST, Entry, aside, glimpse, hanging
from me.widgets.prose import markdown

GLIMPSE_OF_WORDS = 12
GLIMPSE_OF_CLAIMS = 3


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
