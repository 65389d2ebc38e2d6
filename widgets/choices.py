"""The list that every dialog uses."""

from textual.widgets import OptionList


class Choices(OptionList):
    """Textual's crashes on a page key while it has no room: in a tiny window, or before its first layout."""

    def action_page_up(self) -> None:
        if self.scrollable_content_region:
            super().action_page_up()  # type: ignore[no-untyped-call]

    def action_page_down(self) -> None:
        if self.scrollable_content_region:
            super().action_page_down()  # type: ignore[no-untyped-call]
