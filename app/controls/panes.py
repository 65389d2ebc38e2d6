"""The terminal panes."""

from me.app.controls.base import ALWAYS, Controls, act
from me.errors import Problem
from me.kernel.intents import ClosePane, HandBack, OpenPane, TakeOver


class PaneControls(Controls):
    title, rank = "Panes", 20

    @act("take over", "Take the pane in view over, or hand it back", key="ctrl+t", footer=(*ALWAYS, "holding"))
    def takeover(self) -> None:
        app, pane = self._app, self._app.terminal.pane
        if pane is None:
            self.shell()
            return
        app.send(HandBack(pane.name) if pane.held_by_operator else TakeOver(pane.name))
        self._give_keys()

    @act("next pane", "Show the next pane", key="f4")
    def next(self) -> None:
        self._app.terminal.turn_by(1)

    @act("own pane", "Open an unconfined pane that the agent cannot see", key="ctrl+n")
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

    @act("search the pane", "Search the pane's scrollback (also / when it has the focus)", takes="[TEXT]")
    def scrollback(self, text: str = "") -> None:
        from me.app.pane_search import PaneSearch

        self._need_pane()
        self._app.keyboard.grab(PaneSearch(self._app, text))

    @act("copy the pane", "Copy the text of the pane's screen, or its last lines", takes="[LINES]")
    async def copypane(self, count: str = "") -> None:
        self._need_pane()
        terminal = self._app.terminal
        if not count:
            terminal.copy(terminal.screen_text())
        elif count.isdecimal() and len(count) < 10 and int(count):
            whole = "".join(text for _, text in await terminal.all_lines())
            terminal.copy("\n".join(whole.rstrip().split("\n")[-int(count) :]))
        else:
            raise Problem(f"{count!r} is not a number of lines. Try /copypane 50.")

    def _need_pane(self) -> None:
        if self._app.terminal.pane is None:
            raise Problem(f"No pane is open. {self._app.key_of('shell')} opens one.")

    def _give_keys(self) -> None:
        app = self._app
        app.terminal.held_changed()
        app.panels.enter("terminal" if app.terminal.held else "conversation")
        app.update_hints()
