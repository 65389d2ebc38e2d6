"""The timeline: the steps at the left, and one view of the chosen step at the right."""

import asyncio
from bisect import insort
from typing import Literal

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from me.app.screens.ask_text import AskText
from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.history.past import Past
from me.history.views import VIEWS, Passage, View, view
from me.kernel.events import Event, StepEnded
from me.text import visible
from me.themes.palette import palette
from me.widgets.looks import tab_line
from me.widgets.pager import Pager
from me.widgets.step_list import StepList

Wish = tuple[Literal["restore", "fork"], int]
NAMES = list(VIEWS)
SAVED_WITHIN = 0.3
"""Seconds from a step's end until its records are on disk."""
KEYS = (
    ("↑↓", "step"),
    ("←→", "view"),
    ("pgup pgdn", "scroll"),
    ("g", "go to"),
    ("[ ]", "request"),
    ("z", "wide"),
)
DEEDS = "c compare · r restore the files · f fork an agent · esc closes"


class Line(Widget):
    """One row, which changes without a new layout."""

    text = Text()

    def put(self, text: Text) -> None:
        self.text = text
        self.refresh()

    def render(self) -> Text:
        return self.text


class TimelineScreen(Dialog[Wish]):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    TimelineScreen > Vertical.panel { width: 100%; height: 100%; }
    TimelineScreen Horizontal { height: 1fr; }
    TimelineScreen StepList { width: 30%; min-width: 22; max-width: 56; margin-right: 2; }
    TimelineScreen.-wide-view StepList { display: none; }
    TimelineScreen Line { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    TimelineScreen #tabs { margin-bottom: 1; }
    TimelineScreen Pager { height: 1fr; }
    """
    BINDINGS = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("left,h,shift+tab", "turn(-1)"),
        Binding("right,l,tab", "turn(1)"),
        *(Binding(str(n + 1), f"look({n})") for n in range(len(NAMES))),
        Binding("pageup", "page(-1)"),
        Binding("pagedown,space", "page(1)"),
        Binding("home", "edge(False)"),
        Binding("end", "edge(True)"),
        Binding("left_square_bracket", "request(-1)"),
        Binding("right_square_bracket", "request(1)"),
        Binding("g", "go_to"),
        Binding("z", "widen"),
        Binding("c", "compare"),
        Binding("r", "wish('restore')"),
        Binding("f", "wish('fork')"),
    ]

    def __init__(self, past: Past, steps: list[int], step: int) -> None:
        super().__init__()
        self._past, self._tab = past, 0
        self._list, self._pager = StepList(steps, step, past.summary), Pager()
        self._tabs, self._box = Line(id="tabs"), Vertical(classes="panel")

    def compose(self) -> ComposeResult:
        keys, colours = Line(), palette()
        keys.text = Text("  ").join(Text.assemble((key, colours.accent), (f" {it}", colours.muted)) for key, it in KEYS)
        with self._box:
            self._box.border_subtitle = DEEDS
            with Horizontal():
                yield self._list
                with Vertical():
                    yield from (self._tabs, self._pager)
            yield keys

    def on_mount(self) -> None:
        origin = self._past.origin
        lineage = f" · forked from {origin['agent']} at step {origin['step']}" if origin else ""
        self._box.border_title = Text(visible(f"timeline of {self._past.agent.name}{lineage}"))
        self._open()

    def on_step_list_moved(self) -> None:
        self._open()

    def on_click(self, event: events.Click) -> None:
        if (tab := event.style.meta.get("tab")) is not None:
            self.action_look(tab)

    def show(self, event: Event) -> None:
        if isinstance(event, StepEnded):
            self.set_timer(SAVED_WITHIN, lambda: self._add(event.step))

    def action_move(self, by: int) -> None:
        self._list.move(by)

    def action_turn(self, by: int) -> None:
        self.action_look((self._tab + by) % len(NAMES))

    def action_look(self, tab: int) -> None:
        self._tab = tab
        self._open()

    def action_page(self, by: int) -> None:
        self._pager.turn_page(by)

    def action_edge(self, end: bool) -> None:
        self._pager.go(end=end)

    def action_widen(self) -> None:
        self.toggle_class("-wide-view")

    def action_compare(self) -> None:
        self._list.marked = None if self._list.marked else self._list.step
        self._list.move(0)

    def action_wish(self, kind: Literal["restore", "fork"]) -> None:
        self.dismiss((kind, self._list.step))

    def action_go_to(self) -> None:
        def go(typed: str | None) -> None:
            if typed and typed.isdecimal():
                self._list.go_to(int(typed[:9]))

        self.app.push_screen(AskText(f"Go to which step, up to {self._list.steps[-1]}?", ""), go)

    async def action_request(self, by: int) -> None:
        here = self._list.step
        steps = [it for it in self._list.steps[::by] if (it - here) * by > 0] or [here]
        heard = (it for it in steps if self._past.events(it, "heard"))
        self._list.go_to(await asyncio.to_thread(next, heard, steps[-1]))

    def _add(self, step: int) -> None:
        if step not in self._list.steps:
            insort(self._list.steps, step)
        self._list.reread()
        if step == self._list.step:
            self._open()

    def _open(self) -> None:
        self.run_worker(self._load, exclusive=True)  # type: ignore[arg-type]

    async def _load(self) -> None:
        name, step, other = NAMES[self._tab], self._list.step, self._list.marked
        try:
            passages: View = await asyncio.to_thread(view, self._past, name, step, other)
        except (Problem, OSError) as problem:
            passages = [Passage(str(problem), "error")]
        if other == step:
            passages = [Passage("Move to another step to compare it with this one. c ends that.", "warning")]
        self._pager.put(passages, at_end=name in ("sent", "screen") and not other)
        self._tabs.put(self._heading(step, other))

    def _heading(self, step: int, other: int | None) -> Text:
        which = f"{min(step, other)} → {max(step, other)}" if other else f"{step} · {self._list.summary(step).clock}"
        return tab_line(NAMES, self._tab).append(f"  {which}", f"bold {palette().text}")
