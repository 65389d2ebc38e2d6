"""Decides who gets a key: a mode that has grabbed the keyboard, a held pane, the action table, or the focus."""

from typing import TYPE_CHECKING

from textual import events

from me.app.actions import ACTS, GROUPS
from me.app.controls.base import Grab, Moment
from me.app.controls.panes import PaneControls
from me.app.keys import Keys
from me.widgets.key_line import Hint

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

LAST_TO_GO = ("help", "interrupt", "takeover", "pause", "step", "undo", "sidebar", "jump", "diff")
"""When the footer is short, the other hints are left out first, and then these from the end."""
AT_THE_RIGHT = ("quit", "jump", "help")
OTHER_WAY = {("takeover", "holding"): "hand back · all other keys go to the pane", ("pause", "paused"): "resume"}
IN_THE_FOOTER = [(group.title, act) for group in GROUPS for act in group.acts() if act.footer]


class Keyboard:
    def __init__(self, app: "Cockpit") -> None:
        self._app = app
        self.keys = Keys(ACTS, {})
        self._grab: Grab | None = None

    def grab(self, mode: Grab | None) -> None:
        ended, self._grab = self._grab, mode
        if ended:
            ended.end()
        if ended or mode:
            self._app.update_hints()

    async def route(self, event: events.Key | events.Paste) -> bool:
        """Whether the event is dealt with. If not, it goes to the focus."""
        app = self._app
        action = self.keys.by_key.get(event.key) if isinstance(event, events.Key) else None
        if len(app.screen_stack) > 1:
            action = action if action == "quit" else None
        elif self._grab:
            stays = self._grab.take(event)
            if not stays:
                self.grab(None)
            app.update_hints()
            # A key that the mode does not know ends it, and then does what it always does.
            if stays is not None or action == "jump":
                return True
        is_text = isinstance(event, events.Paste) or event.is_printable
        if is_text and app.terminal.wants_password and app.focused is app.prompt and not app.prompt.text:
            app.actions.of(PaneControls).takeover()  # what is typed now is most likely the password
        if app.in_terminal and action != "takeover":
            app.terminal.forward(event)
        elif action:
            await app.actions.perform(action)
        else:
            return False
        return True

    def hints(self) -> tuple[Hint, ...]:
        app = self._app
        if self._grab:
            return self._grab.hints()
        working: Moment = "idle" if app.status.activity == "idle" else "working"
        moment: Moment = "holding" if app.in_terminal else "paused" if app.status.pausing else working
        hints = [
            Hint(
                self.keys.of(act.name),
                "back"
                if act.name == "sidebar" and app.sidebar.has_focus
                else OTHER_WAY.get((act.name, moment), act.label),
                act.name,
                group,
                LAST_TO_GO.index(act.name) if act.name in LAST_TO_GO else len(LAST_TO_GO),
                act.name in AT_THE_RIGHT,
            )
            for group, act in IN_THE_FOOTER
            if moment in act.footer
        ]
        if app.panels.situation.zoomed and moment != "holding":
            hints.insert(0, Hint(f"{self.keys.of('jump')} z", "zoom out", "zoom", "zoom"))
        return tuple(sorted(hints, key=lambda it: -it.rank if it.at_the_right else 0))
