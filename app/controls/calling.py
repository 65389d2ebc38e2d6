"""Calls the operator: a bell, and a desktop notification if the window is not in front."""

import os

from me.app.controls.base import Controls
from me.kernel.events import Asked, Event, Notice, RunEnded
from me.text import one_line, visible


class Calling(Controls):
    title, rank = "The run", 11

    def show(self, event: Event) -> None:
        match event:
            case Asked(title=text) | Notice(text=text, level="attention"):
                self._call(f"needs you: {text}")
            case RunEnded(ending, text) if ending != "interrupted" and not self._app.app_focus:
                self._call(f"{ending}: {text}")

    def _call(self, text: str) -> None:
        app = self._app
        app.bell()
        if app._driver and app.agent and not app.app_focus:
            app._driver.write(_notification(app.agent.directory.name, app.agent.core.masker.mask(text)))


def _notification(agent: str, text: str) -> str:
    """Terminals know one of two sequences. In both, a semicolon would start another field."""
    words = visible(one_line(f"{agent} {text}", 160)).replace(";", ",")
    knows_777 = "VTE_VERSION" in os.environ or os.environ.get("TERM", "").startswith(("foot", "rxvt"))
    sequence = f"\x1b]777;notify;me-tui;{words}\a" if knows_777 else f"\x1b]9;me-tui: {words}\a"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if os.environ.get("TMUX") else sequence
