"""A box over the cockpit that escape closes."""

from typing import TypeVar

from textual import events
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widgets import Input, TextArea

from me.kernel.events import Event

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "dismiss(None)")]
    # Sizes are here and not in the stylesheet, whose rules no subclass's DEFAULT_CSS could override.
    DEFAULT_CSS = """
    Dialog > .panel { width: 78; max-width: 100%; height: auto; max-height: 100%; padding: 0 1; }
    Dialog > .panel.large { width: 120; height: 100%; max-height: 42; }
    Dialog VerticalScroll { scrollbar-size-vertical: 1; }
    Dialog OptionList { height: auto; max-height: 10; margin-top: 1; }
    Dialog Input { margin: 1 0; }
    """

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input | TextArea):
            event.widget.cursor_blink = False  # an idle screen draws nothing

    def show(self, event: Event) -> None:
        """For one that follows the agent."""
