"""All of the body on one screen."""

import asyncio

from rich.console import Group
from rich.padding import Padding
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from me.app.screens.dialog import Dialog
from me.body.portrait import portrait, spell
from me.kernel.events import CharacterChanged, Event, Sensed, StepEnded
from me.store.agent import AgentDirectory
from me.text import visible
from me.themes.palette import palette
from me.widgets.pacer import Pacer

FIRST = ("invalid_files", "character", "decisions", "somatic", "sensors", "working_set", "focus", "route", "horizon")
"""What changes as the agent works, before where and who it is."""
DEEPEST = 16


class BodyView(Dialog[None]):
    def __init__(self, agent: AgentDirectory) -> None:
        super().__init__()
        self._agent = agent
        self._pacer = Pacer(self._draw_soon)

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="panel large") as box:
            box.border_title, box.border_subtitle = "body", "↑↓ scroll · esc closes"
            yield Static()

    def on_mount(self) -> None:
        self._pacer.request()

    def on_unmount(self) -> None:
        self._pacer.cancel()

    def show(self, event: Event) -> None:
        if isinstance(event, StepEnded | CharacterChanged | Sensed):
            self._pacer.request()

    def _draw_soon(self) -> None:
        self.call_later(self._draw)

    async def _draw(self) -> None:
        body = await asyncio.to_thread(portrait, self._agent)
        lines = spell({name: body[name] for name in FIRST} | body)
        self.query(Static).first().update(Group(*map(_line, lines)))


def _line(line: str) -> Padding:
    """One that wraps keeps its indent."""
    words = line.lstrip(" ")
    indent = min(len(line) - len(words), DEEPEST)
    return Padding(Text(visible(words), "" if indent else f"bold {palette().accent}"), (0, 0, 0, indent))
