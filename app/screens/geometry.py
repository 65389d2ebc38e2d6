"""The agent's trajectory, and the local model's layers."""

import asyncio
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.text import visible
from me.themes.palette import palette
from me.toolkits.geometry import picture
from me.toolkits.geometry.client import RECENT_STEPS, Analysis, Kind, analyse

PLOTTED = r"[\u2581-\u258f\u2801-\u28ff]+"
NARROWEST = 30


class GeometryScreen(Dialog[None]):
    BINDINGS = [Binding("t", "measure('trajectory')"), Binding("l", "measure('layers')")]
    DEFAULT_CSS = "GeometryScreen > .panel { width: 110; height: 100%; }"

    def __init__(self, home: Path, agent: Path, last: int | None) -> None:
        super().__init__()
        self._home, self._agent, self._last = home, agent, last or RECENT_STEPS
        self._shown: tuple[Kind, Analysis] | None = None
        self._body = Static()
        self._box = VerticalScroll(self._body, classes="panel")

    def compose(self) -> ComposeResult:
        self._box.border_subtitle = "↑↓ scroll · t trajectory · l layers · esc closes"
        yield self._box

    def on_mount(self) -> None:
        self.action_measure("trajectory")

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def action_measure(self, kind: Kind) -> None:
        self._box.border_title, self._shown = f"geometry: {kind}", None
        self._body.update(picture.WAITING)
        self.run_worker(self._measure(kind), exclusive=True)

    async def _measure(self, kind: Kind) -> None:
        try:
            self._shown = kind, await analyse(kind, self._home, self._agent, self._last)
        except (Problem, OSError) as problem:
            self._body.update(Text(visible(str(problem))))
        await self._draw()

    async def _draw(self) -> None:
        if shown := self._shown:
            draw = picture.layers if shown[0] == "layers" else picture.trajectory
            text = Text(await asyncio.to_thread(draw, shown[1], max(self._box.content_size.width - 1, NARROWEST)))
            text.highlight_regex(PLOTTED, palette().accent)
            if shown is self._shown:
                self._body.update(text)
