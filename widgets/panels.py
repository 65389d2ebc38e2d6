"""Holds the three panels where the arrangement puts them, and lets the mouse drag their borders."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rich.text import Text
from textual import events
from textual.containers import Vertical
from textual.geometry import NULL_OFFSET, NULL_SPACING, Offset, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.message import Message
from textual.widget import Widget

from me.themes.palette import palette
from me.widgets.arrangement import PANELS, Arrangement, Panel, Plan, Side, Situation
from me.widgets.looks import jump_title
from me.widgets.sidebar import Sidebar

SIDES: tuple[Side, ...] = ("left", "right", "up", "down")


class Column(Vertical):
    """The transcript, the question and the prompt."""

    BLANK = True


class Rail(Widget):
    """What is left of a collapsed panel. A click opens it."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.panel = panel

    def render(self) -> Text:
        if self.size.height == 1:
            return Text.assemble(" ▸ ", jump_title(self.panel), style=palette().muted)
        return Text("\n".join(f"▸{PANELS.index(self.panel) + 1} {self.panel}"), palette().muted)


class _ByPlan(Layout):
    name = "plan"

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        assert isinstance(parent, Panels)
        plan = parent.arrangement.plan(size, parent.situation)
        places = [(parent.boxes[panel], region) for panel, region in plan.open.items()]
        places += [(parent.rails[panel], region) for panel, region in plan.rails.items()]
        return [WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, widget) for widget, region in places]


@dataclass
class _Drag:
    start: Offset
    panel: Panel
    resized: Callable[[Offset], Arrangement] | None
    """None when the panel itself is being moved."""
    focus: Widget | None
    begun: bool = False


class Panels(Widget):
    BLANK = True  # its panels cover it

    class Rearranged(Message):
        pass

    def __init__(
        self, transcript: Widget, question: Widget, prompt: Widget, terminal: Widget, sidebar: Sidebar
    ) -> None:
        # A panel's box is what is placed, its entrance takes the focus, and its frame carries its title.
        self.boxes, self._entrances, self._frames = (
            dict(zip(PANELS, (first, terminal, sidebar), strict=True))
            for first in (Column(transcript, question, prompt, id="talk"), prompt, transcript)
        )
        self.rails = {panel: Rail(panel) for panel in PANELS}
        super().__init__(*self.boxes.values(), *self.rails.values(), id="body")
        transcript.border_title = jump_title("conversation")
        self.arrangement, self.situation = Arrangement(), Situation()
        self._sidebar = sidebar
        self._by_plan = _ByPlan()
        self._planned: Plan | None = None
        self._drag: _Drag | None = None
        self._focus_before: Widget | None = None

    @property
    def layout(self) -> Layout:
        return self._by_plan

    @property
    def plan(self) -> Plan:
        return self.arrangement.plan(self.size, self.situation)

    def follow(self, *, holding: bool, asking: bool, calling: bool) -> None:
        focused = self.screen.focused
        around = focused.ancestors_with_self if focused else []
        focus = next((panel for panel, box in self.boxes.items() if box in around), self.situation.focus)
        self._suit(replace(self.situation, focus=focus, holding=holding, asking=asking, calling=calling))

    def enter(self, panel: Panel) -> None:
        """A panel that is out of view opens for as long as it has the focus."""
        self._suit(replace(self.situation, focus=panel, holding=self.situation.holding and panel == "terminal"))
        self.screen.set_focus(self._entrances[panel], scroll_visible=False)

    def zoom(self) -> None:
        self._suit(replace(self.situation, zoomed=not self.situation.zoomed))
        self.post_message(self.Rearranged())

    def rearrange(self, arrangement: Arrangement) -> None:
        self.arrangement = arrangement
        self._suit(replace(self.situation, zoomed=False))
        self.post_message(self.Rearranged())

    def on_mount(self) -> None:
        self._sidebar.folded = self.arrangement.folded

    def on_sidebar_folded(self) -> None:
        self.arrangement = replace(self.arrangement, folded=self._sidebar.folded)
        self.post_message(self.Rearranged())

    def on_resize(self) -> None:
        self._suit(self.situation)

    def _suit(self, situation: Situation) -> None:
        self.situation = situation
        if self.size and (plan := self.plan) != self._planned:
            self._planned = plan
            for panel, box in self.boxes.items():
                box.display = panel in plan.open  # which also keeps tab away from it
                box.refresh(layout=True)  # Textual forgets an arrangement only at a child's word

    def on_click(self, event: events.Click) -> None:
        at = event.screen_offset - self.region.offset
        if rail := next((panel for panel, region in self.plan.rails.items() if region.contains(*at)), None):
            self.rearrange(self.arrangement.opened(rail, self.size.width))
            self.enter(rail)
        elif event.chain == 2 and (panel := self.plan.at(*at)) and at.y == self.plan.open[panel].y:
            self.enter(panel)
            self.zoom()

    def note_press(self) -> None:
        """Before a press of the mouse moves the focus, which a drag of a border gives back."""
        self._focus_before = self.screen.focused

    def on_mouse_down(self, event: events.MouseDown) -> None:
        at, plan, was = event.screen_offset - self.region.offset, self.plan, self.arrangement
        self._drag = None
        if event.button != 1 or not (panel := plan.at(*at)):
            return
        region = plan.open[panel]
        outwards = Offset((at.x == region.right - 1) - (at.x == region.x), 0) or Offset(0, at.y == region.bottom - 1)
        if at.y == region.y:
            self._drag = _Drag(at, panel, None, self._focus_before)
        elif outwards and (neighbour := plan.at(*at + outwards)):
            grows, way = (neighbour, -outwards) if neighbour == "sidebar" else (panel, outwards)
            self._drag = _Drag(
                at, panel, lambda by: was.grown(grows, by.x * way.x + by.y * way.y, plan), self._focus_before
            )

    def on_mouse_move(self, event: events.MouseMove) -> None:
        at = event.screen_offset - self.region.offset
        if not (drag := self._drag) or (at == drag.start and not drag.begun):
            return
        drag.begun = True
        self.capture_mouse()  # not at the press, as a click on a title must reach its panel
        if drag.resized:
            self.arrangement = drag.resized(at - drag.start)
            self._suit(self.situation)
        else:
            self._mark(self._drop(drag.panel, at))

    def on_mouse_up(self, event: events.MouseUp) -> None:
        drag, self._drag = self._drag, None
        if drag and drag.begun:
            self.release_mouse()
            self._mark(None)
            drop = None if drag.resized else self._drop(drag.panel, event.screen_offset - self.region.offset)
            self.rearrange(self.arrangement.put(drag.panel, *drop, self.plan) if drop else self.arrangement)
            self.screen.set_focus(drag.focus, scroll_visible=False)

    def _drop(self, panel: Panel, at: Offset) -> tuple[Side, Panel] | None:
        """The nearest side of the panel under the mouse."""
        if (target := self.plan.at(*at)) in (None, panel):
            return None
        assert target
        region = self.plan.open[target]
        x, y = (at.x - region.x) / region.width, (at.y - region.y) / region.height
        away = dict(zip(SIDES, (x, 1 - x, y, 1 - y), strict=True))
        if "sidebar" in (panel, target) or (at.y == region.y and not self.plan.stacked and min(x, 1 - x) < 0.35):
            return min(SIDES[:2], key=away.__getitem__), target
        return min(SIDES, key=away.__getitem__), target

    def _mark(self, drop: tuple[Side, Panel] | None) -> None:
        for panel, frame in self._frames.items():
            for side in SIDES:
                frame.set_class(drop == (side, panel), f"-drop-{side}")
