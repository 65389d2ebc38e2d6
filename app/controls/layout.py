"""Jumping between the panels, and arranging them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from textual import events

from me.app.controls.base import ALWAYS, Controls, act
from me.errors import Problem
from me.widgets.arrangement import PANELS, PRESETS, Panel
from me.widgets.key_line import Hint
from me.widgets.panels import SIDES

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

COLUMNS_A_STEP, ROWS_A_STEP = 4, 2


class LayoutControls(Controls):
    title, rank = "The layout", 70

    @act("jump", "Jump to a panel by its number; move, resize, zoom or collapse it", key="ctrl+l", footer=ALWAYS)
    def jump(self) -> None:
        self._app.keyboard.grab(Jumping(self._app, self))

    @act("zoom", "Give a panel the whole window, or give it back", takes="[PANEL]")
    def zoom(self, name: str = "") -> None:
        panels = self._app.panels
        if name:
            panels.enter(_panel(name))
        if not (name and panels.situation.zoomed):
            panels.zoom()

    @act("collapse", "Collapse the conversation, terminal or sidebar, or keep it open", takes="[PANEL]")
    def collapse(self, name: str = "") -> None:
        panels = self._app.panels
        panel, now = _panel(name) if name else panels.situation.focus, panels.arrangement
        if not now.keeps_open(panel, panels.size.width):
            panels.rearrange(now.opened(panel, panels.size.width))
            return
        if panel == panels.situation.focus:
            panels.enter("terminal" if panel == "conversation" else "conversation")
        panels.rearrange(now.shut(panel))

    @act("layout", "Lay the panels out for work, watching or debugging", takes="[PRESET]")
    def layout(self, name: str = "") -> None:
        """Without a name, the next."""
        panels, names = self._app.panels, list(PRESETS)
        now = replace(panels.arrangement, folded=())
        following = next((n + 1 for n, it in enumerate(names) if PRESETS[it] == now), 0)
        name = name.strip().lower() or names[following % len(names)]
        if name not in PRESETS:
            raise Problem(f"There is no layout {name!r}. There are {', '.join(names)}.")
        panels.rearrange(replace(PRESETS[name], folded=panels.arrangement.folded))
        self._app.notify(f"Laid out for {name}.", timeout=2)


class Jumping:
    """Jump mode. A number goes to its panel, and the other keys arrange the panel that has the focus."""

    def __init__(self, app: "Cockpit", controls: LayoutControls) -> None:
        self._panels, self._controls = app.panels, controls
        self._panels.add_class("-jumping")

    def hints(self) -> tuple[Hint, ...]:
        panels = self._panels
        is_open = panels.arrangement.keeps_open(panels.situation.focus, panels.size.width)
        return (
            Hint("1-3", "jump", group="go"),
            Hint("tab", "pick", group="go", rank=1),
            Hint("←↑↓→", "move"),
            Hint("+-", "size"),
            Hint("z", "zoom"),
            Hint("c", "collapse" if is_open else "keep open"),
            Hint("p", "preset"),
            Hint("esc", "done", at_the_right=True),
        )

    def take(self, event: events.Key | events.Paste) -> bool | None:
        if isinstance(event, events.Paste):
            return None
        panels, key = self._panels, event.character if event.is_printable else event.key
        panel, now = panels.situation.focus, panels.arrangement
        if key in ("1", "2", "3"):
            if (panel := PANELS[int(key) - 1]) in now.collapsed:
                panels.rearrange(now.opened(panel, now.sidebar_from))
            panels.enter(panel)
            return False
        if key == "z":
            panels.zoom()
            return False
        if key in ("tab", "shift+tab"):
            panels.enter(PANELS[(PANELS.index(panel) + (1 if key == "tab" else -1)) % len(PANELS)])
        elif key in SIDES:
            panels.rearrange(now.moved(panel, key, panels.plan))
        elif key in ("+", "=", "-"):
            step = ROWS_A_STEP if panels.plan.stacked and panel != "sidebar" else COLUMNS_A_STEP
            panels.rearrange(now.grown(panel, -step if key == "-" else step, panels.plan))
        elif key == "c":
            self._controls.collapse()
        elif key == "p":
            self._controls.layout()
        else:
            return False if key in ("escape", "enter", "ctrl+c") else None
        return True

    def end(self) -> None:
        self._panels.remove_class("-jumping")


def _panel(name: str) -> Panel:
    for number, panel in enumerate(PANELS, 1):
        if name.strip() == str(number) or panel.startswith(name.strip().lower()):
            return panel
    raise Problem(f"There is no panel {name!r}. There are {', '.join(PANELS)}.")
