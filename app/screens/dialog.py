"""A box over the cockpit that escape closes."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, TextArea

from me.app.reporting import reporting
from me.kernel.events import Event
from me.text import visible
from me.widgets.painting import Steady

T = TypeVar("T")


class Dialog(Steady, ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "dismiss(None)")]
    # Sizes are here and not in the stylesheet, whose rules no subclass's DEFAULT_CSS could override.
    DEFAULT_CSS = """
    Dialog > .panel { width: 78; max-width: 100%; height: auto; max-height: 100%; padding: 0 1; }
    Dialog > .panel.large { width: 120; height: 100%; max-height: 42; }
    Dialog VerticalScroll { scrollbar-size-vertical: 1; }
    Dialog OptionList { height: auto; max-height: 10; margin-top: 1; }
    Dialog Input { margin: 1 0; }
    """

    _dimmed: tuple[object, dict[tuple[Segment, ...], Strip]] = None, {}

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input | TextArea):
            event.widget.cursor_blink = False  # an idle screen draws nothing

    def show(self, event: Event) -> None:
        """For one that follows the agent."""

    def attempt(self, work: Callable[[], Awaitable[None]], group: str) -> None:
        """In the background, and in place of the group's earlier work."""
        self.run_worker(partial(reporting, work, self.complain), group=group, exclusive=True)  # type: ignore[arg-type]

    def complain(self, trouble: str) -> None:
        self.app.notify(visible(trouble), severity="warning", markup=False)

    def _render_afresh(self, crop: Region) -> list[Strip]:
        """What is behind it, dimmed. Textual would dim every row again at each change, and thrice as it opens."""
        veil, stack = self.styles.background, self.app.screen_stack
        if veil.a == 1 or self not in stack:
            return super()._render_afresh(crop)
        known = self._dimmed[1] if self._dimmed[0] == veil else {}
        rows = [tuple(strip) for strip in stack[stack.index(self) - 1]._compositor.render_strips()]
        rows += [()] * (crop.bottom - len(rows))  # the window has grown, and what is behind has yet to follow
        dimmed = {row: known.get(row) or Strip(BackgroundScreen.process_segments(row, veil)) for row in rows}
        self._dimmed = veil, dimmed
        return [dimmed[row].crop_extend(crop.x, crop.right, None) for row in rows[crop.y : crop.bottom]]
