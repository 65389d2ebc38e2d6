"""A box over the cockpit that escape closes."""

from typing import TypeVar

from textual.binding import Binding
from textual.screen import ModalScreen

from me.kernel.events import Event

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "dismiss(None)")]

    def show(self, event: Event) -> None:
        """For one that follows the agent."""
