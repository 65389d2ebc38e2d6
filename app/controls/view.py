"""Finding one's way around the cockpit."""

from me.app.controls.base import ALWAYS, Controls, act


class ViewControls(Controls):
    title, rank = "The view", 30

    @act("help", "Show the keys and commands", key="f1", footer=ALWAYS)
    def help(self) -> None:
        from me.app.actions import BY_NAME
        from me.app.screens.help import Help

        async def chosen(action: str | None) -> None:
            if action and BY_NAME[action].takes[:1] not in ("", "["):
                self._app.prompt.put(f"/{action} ")
                self._app.panels.enter("conversation")
            elif action:
                await self._app.actions.perform(action)

        self._app.push_screen(Help(self._app.keyboard.keys), chosen)

    @act("commands", "Search the commands", key="ctrl+p")
    def palette(self) -> None:
        self.help()

    @act("unfold", "Unfold or fold all tool output and thinking", key="ctrl+o")
    def unfold(self) -> None:
        self._app.transcript.unfold_all()

    @act("sidebar", "Go to the goals, sensors and reflexes, or back", key="f6", footer=ALWAYS)
    def sidebar(self) -> None:
        self._app.panels.enter("conversation" if self._app.sidebar.has_focus else "sidebar")

    def page_up(self) -> None:
        self._turn_page(-1)

    def page_down(self) -> None:
        self._turn_page(1)

    def _turn_page(self, direction: int) -> None:
        app = self._app
        panel = app.terminal if app.terminal.has_focus else app.question if app.question.overflows else app.transcript
        panel.turn_page(direction)
