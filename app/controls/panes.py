"""The terminal panes."""

from me.app.controls.base import ALWAYS, TAKEOVER_KEY, Controls, act
from me.kernel.intents import ClosePane, HandBack, OpenPane, TakeOver


class PaneControls(Controls):
    title, rank = "Panes", 20

    @act("take over", "Take the pane in view over, or hand it back", key=TAKEOVER_KEY, footer=(*ALWAYS, "holding"))
    def takeover(self) -> None:
        app, pane = self._app, self._app.terminal.pane
        if pane is None:
            self.shell()
            return
        app.send(HandBack(pane.name) if pane.held_by_operator else TakeOver(pane.name))
        self._give_keys()

    @act("next pane", "Show the next pane", key="f4", footer=ALWAYS)
    def next(self) -> None:
        self._app.terminal.turn_by(1)

    @act("own pane", "Open an unconfined pane that the agent cannot see", key="ctrl+n", footer=("idle",))
    def shell(self) -> None:
        panes = self._app.loaded_agent.panes
        before = panes.all()
        self._app.send(OpenPane())
        for pane in panes.all():
            if pane not in before:
                self._app.terminal.turn_to(pane.name)
        self._give_keys()

    @act("close pane", "Close the pane in view, and end what runs in it")
    def close(self) -> None:
        if pane := self._app.terminal.pane:
            self._app.send(ClosePane(pane.name))

    def _give_keys(self) -> None:
        app = self._app
        app.terminal.held_changed()
        app.screen.set_focus(app.terminal if app.terminal.held else app.prompt)
        app.update_hints()
