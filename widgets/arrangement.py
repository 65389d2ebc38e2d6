"""Where the three panels go: what the operator chose, and what that comes to in a window of a given size."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

from textual.geometry import Region, Size, clamp

from me.errors import Problem
from me.themes.jsonfile import nearest

Panel = Literal["conversation", "terminal", "sidebar"]
Side = Literal["left", "right", "up", "down"]
PANELS: tuple[Panel, ...] = get_args(Panel)
NARROW = 100
"""Under this many columns, two panels side by side would each be too narrow to read."""
LEAST_WIDTH, LEAST_TERMINAL_HEIGHT, LEAST_CONVERSATION_HEIGHT = 24, 5, 8
BESIDE_THE_SIDEBAR = 48
QUESTION_HEIGHT = 22
LIMITS = {"width_share": (10, 90), "height_share": (10, 90), "sidebar_width": (26, 80), "sidebar_from": (0, 10_000)}


@dataclass(frozen=True)
class Situation:
    """What overrules the operator's arrangement, for as long as it lasts."""

    focus: Panel = "conversation"
    zoomed: bool = False
    holding: bool = False
    asking: bool = False
    calling: bool = False
    """A pane waits for a password."""

    @property
    def needed(self) -> set[Panel]:
        needs: dict[Panel, bool] = {"conversation": self.asking and not self.holding, "terminal": self.calling}
        return {self.focus, *(panel for panel, needed in needs.items() if needed)}


@dataclass(frozen=True)
class Plan:
    open: dict[Panel, Region]
    rails: dict[Panel, Region] = field(default_factory=dict)
    """What is left of those that are collapsed."""
    stacked: bool = False

    def at(self, x: int, y: int) -> Panel | None:
        return next((panel for panel, region in self.open.items() if region.contains(x, y)), None)


@dataclass(frozen=True)
class Arrangement:
    order: tuple[Panel, ...] = PANELS
    """From left to right, or from top to bottom for the two that are stacked."""
    stacked: bool = False
    width_share: float = 50
    """The conversation's percentage of the columns that it shares with the terminal."""
    height_share: float = 60
    sidebar_width: int = 34
    sidebar_from: int = 140
    """In a window of fewer columns, the sidebar shows only while it has the focus."""
    collapsed: tuple[Panel, ...] = ()
    folded: tuple[str, ...] = ()
    """Sections of the sidebar."""

    def plan(self, size: Size, now: Situation) -> Plan:
        whole, narrow = size.region, size.width < NARROW
        if (now.holding and narrow) or (now.zoomed and len(now.needed) == 1):
            return Plan({now.focus: whole})
        stacked, shut = self.stacked or narrow, set(self.collapsed) - now.needed
        shown = [it for it in self.order if it != "sidebar" or it in now.needed or size.width >= self.sidebar_from]
        if narrow and "sidebar" in shown and not self.keeps_open("sidebar", size.width) and "sidebar" not in shut:
            shown = [it for it in shown if it != "terminal" or now.calling]  # squeezing it would reflow its programs
            shut.discard("conversation")
        side = 0 if "sidebar" not in shown else 1 if "sidebar" in shut else self._sidebar_width(size.width)
        mains: list[Panel] = [it for it in shown if it != "sidebar"]
        if stacked:
            x, sidebar_x = (side, 0) if shown[0] == "sidebar" else (0, size.width - side)
            regions: dict[Panel, Region] = {"sidebar": Region(sidebar_x, 0, side, size.height)}
            y, heights = 0, self._shares(mains, shut, size.height, stacked, now)
            for panel in mains if self.stacked else sorted(mains, reverse=True):
                regions[panel] = Region(x, y, size.width - side, heights[panel])
                y += heights[panel]
        else:
            x, regions, widths = 0, {}, self._shares(mains, shut, size.width - side, stacked, now)
            for panel in shown:
                regions[panel] = Region(x, 0, widths.get(panel, side), size.height)
                x = regions[panel].right
        regions = {panel: region for panel, region in regions.items() if region}
        rails = {panel: regions.pop(panel) for panel in PANELS if panel in shut and panel in regions}
        return Plan(regions, rails, stacked)

    def keeps_open(self, panel: Panel, width: int) -> bool:
        return panel not in self.collapsed and (panel != "sidebar" or width >= self.sidebar_from)

    def opened(self, panel: Panel, width: int) -> "Arrangement":
        since = min(self.sidebar_from, width) if panel == "sidebar" else self.sidebar_from
        return replace(self, collapsed=tuple(it for it in self.collapsed if it != panel), sidebar_from=since)

    def shut(self, panel: Panel) -> "Arrangement":
        """Of the conversation and the terminal, one always stays open."""
        others = (it for it in self.collapsed if (it == "sidebar") != (panel == "sidebar"))
        return replace(self, collapsed=(*others, panel))

    def grown(self, panel: Panel, cells: int, plan: Plan) -> "Arrangement":
        if panel == "sidebar":
            return self._limited("sidebar_width", plan.open[panel].width + cells)
        if not {"conversation", "terminal"} <= plan.open.keys():
            return self
        talk, terminal = (plan.open[it].size[plan.stacked] for it in PANELS[:2])
        share = 100 * (talk + (cells if panel == "conversation" else -cells)) / (talk + terminal)
        return self._limited("height_share" if plan.stacked else "width_share", round(share, 1))

    def put(self, panel: Panel, side: Side, of: Panel, plan: Plan) -> "Arrangement":
        before, with_sidebar = side in ("left", "up"), "sidebar" in (panel, of)
        if with_sidebar and plan.stacked:
            mains = tuple(it for it in self.order if it != "sidebar")
            return replace(self, order=("sidebar", *mains) if before == (panel == "sidebar") else (*mains, "sidebar"))
        order = [it for it in self.order if it != panel]
        order.insert(order.index(of) + (not before), panel)
        return replace(self, order=tuple(order), stacked=not with_sidebar and side in ("up", "down"))

    def moved(self, panel: Panel, side: Side, plan: Plan) -> "Arrangement":
        across = side in ("left", "right")
        if panel != "sidebar" and (plan.stacked or not across):
            return self.put(panel, side, "terminal" if panel == "conversation" else "conversation", plan)
        if across and plan.stacked:
            return self.put(panel, side, "conversation", plan)
        row = [it for it in self.order if it in plan.open or it in plan.rails]
        to = row.index(panel) + (1 if side == "right" else -1)
        return self.put(panel, side, row[to], plan) if across and 0 <= to < len(row) else self

    def _limited(self, name: str, value: float) -> "Arrangement":
        change: dict[str, Any] = {name: clamp(value, *LIMITS[name])}
        return replace(self, **change)

    def _sidebar_width(self, width: int) -> int:
        return min(self.sidebar_width, max(width - BESIDE_THE_SIDEBAR, width // 2 if width < 80 else 0))

    def _shares(
        self, mains: list[Panel], shut: set[Panel], room: int, stacked: bool, now: Situation
    ) -> dict[Panel, int]:
        if "terminal" not in mains or "terminal" in shut:
            talk = room - ("terminal" in mains)
        elif "conversation" in shut:
            talk = 1
        elif stacked:
            talk = min(round(room * self.height_share / 100), room - LEAST_TERMINAL_HEIGHT)
            talk = max(talk, QUESTION_HEIGHT if now.asking and not now.holding else LEAST_CONVERSATION_HEIGHT)
            if room - talk < LEAST_TERMINAL_HEIGHT:
                talk = max(room - LEAST_TERMINAL_HEIGHT, room // 2) if "terminal" in now.needed else room
        else:
            talk = clamp(round(room * self.width_share / 100), LEAST_WIDTH, room - LEAST_WIDTH)
        return {"conversation": talk, "terminal": room - talk}


PRESETS = {
    "work": Arrangement(),
    "watching": Arrangement(("terminal", "conversation", "sidebar"), stacked=True, height_share=30),
    "debugging": Arrangement(
        ("terminal", "conversation", "sidebar"), stacked=True, height_share=55, sidebar_width=48, sidebar_from=80
    ),
}


def parse(given: object) -> Arrangement:
    if not isinstance(given, dict):
        raise Problem("layout must be an object.")
    known = asdict(Arrangement())
    for name, value in given.items():
        if name not in known:
            raise Problem(f"layout has no {name!r}.{nearest(name, known)}")
        if wanted := _wanted(name, value):
            raise Problem(f"layout.{name} must be {wanted}.")
    values: dict[str, Any] = {name: tuple(it) if isinstance(it, list) else it for name, it in given.items()}
    return Arrangement(**values)


def _wanted(name: str, value: Any) -> str | None:
    if name in LIMITS:
        (least, most), kinds = LIMITS[name], (int, float) if name.endswith("share") else (int,)
        return None if type(value) in kinds and least <= value <= most else f"a number from {least} to {most}"
    if name == "stacked":
        return None if isinstance(value, bool) else "true or false"
    if not (isinstance(value, list) and all(isinstance(it, str) for it in value)):
        return "a list of names"
    if name == "order" and sorted(value) != sorted(PANELS):
        return "conversation, terminal and sidebar, in any order"
    if name == "collapsed" and (not set(value) <= set(PANELS) or set(PANELS[:2]) <= set(value)):
        return "a list of panels that leaves the conversation or the terminal open"
    return None
