"""The footer: the keys that matter right now."""

from rich.text import Text
from textual import events
from textual.widget import Widget

from me.themes.palette import palette
from me.widgets.messages import Invoked


class KeyLine(Widget):
    """Textual's Footer mounts a widget for each key, and does it again at every change of focus."""

    _hints: tuple[tuple[str, str, str], ...] = ()

    def offer(self, hints: tuple[tuple[str, str, str], ...]) -> None:
        """Each is a key, a label and an action, the most useful first."""
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def render(self) -> Text:
        line = Text()
        for key, label, action in self._hints:
            hint = Text.assemble((f" {key}", f"bold {palette().accent}"), (f" {label} ", palette().muted))
            hint.apply_meta({"invoke": action})
            if line.cell_len + hint.cell_len <= self.size.width:
                line += hint
        return line

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("invoke"):
            self.post_message(Invoked(action))
