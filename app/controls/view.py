"""Finding one's way around the cockpit."""

from functools import partial

from me.app.controls.base import ALWAYS, Controls, act


class ViewControls(Controls):
    title, rank = "The view", 30

    @act("help", "Show the keys and commands", key="f1", footer=ALWAYS)
    def help(self) -> None:
        from me.app.help import Help

        self._app.push_screen(Help())

    @act("commands", "Search the commands", key="ctrl+p", footer=ALWAYS)
    def palette(self) -> None:
        from textual.command import SimpleCommand

        from me.app.actions import ACTS

        commands = [
            SimpleCommand(
                it.label.capitalize(),
                partial(self._app.actions.perform, it.name),
                " · ".join(filter(None, [it.help, it.key, f"/{it.name}"])),
            )
            for it in ACTS
            if it.name != "palette"
        ]
        self._app.search_commands(commands)

    @act("unfold", "Unfold or fold all tool output and thinking", key="ctrl+o", footer=ALWAYS)
    def unfold(self) -> None:
        self._app.transcript.unfold_all()

    @act("sidebar", "Go to the goals, sensors and reflexes, or back", key="f6", footer=ALWAYS)
    def sidebar(self) -> None:
        app = self._app
        leaving = app.sidebar.has_focus
        app.screen.set_class(not leaving, "-sidebar-called")
        app.screen.set_focus(app.prompt if leaving else app.sidebar)

    def page_up(self) -> None:
        self._turn_page(-1)

    def page_down(self) -> None:
        self._turn_page(1)

    def _turn_page(self, direction: int) -> None:
        app = self._app
        panel = app.terminal if app.terminal.has_focus else app.question if app.question.overflows else app.transcript
        panel.turn_page(direction)
