"""The daemons, their model, and the operator's verdict on the work."""

from pathlib import Path
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.errors import Problem
from me.kernel.events import Notice
from me.kernel.intents.daemons import Reward, SetRunlevel

if TYPE_CHECKING:
    from me.unconscious.runner import Runner

OFFER = "/local gives the background daemons a model on this machine, where they cost nothing."


class DaemonControls(Controls):
    title, rank = "Daemons", 60

    def ready(self) -> None:
        agent = self._app.loaded_agent
        settings = agent.home.settings.value
        if not (settings.local_model or settings.daemon_model or agent.directory.conversations.exists()):
            self._app.transcript.show(Notice("daemons", OFFER))

    @act("daemons", "Show the daemons, with their streams, definitions and journal", key="f5")
    def daemons(self) -> None:
        from me.app.screens.daemons import DaemonScreen

        self._app.push_screen(DaemonScreen(self._runner()))

    @act("runlevel", "Choose which daemons run: halt, minimal, normal or full; alone, the next", takes="[LEVEL]")
    def runlevel(self, typed: str = "") -> None:
        from me.store.daemon_schemas import RUNLEVELS

        names: list[str] = list(RUNLEVELS)
        if typed and typed.strip().lower() not in names:
            raise Problem(f"{typed!r} is no runlevel. Choose one of: {', '.join(names)}.")
        at = names.index(typed.strip().lower()) if typed else names.index(self._runner().view.runlevel) + 1
        self._app.send(SetRunlevel(level := RUNLEVELS[at % len(names)]))
        self._app.notify(f"Runlevel {level}.", timeout=2)

    @act("local daemons", "Give the daemons a model on this machine")
    def local(self) -> None:
        from me.app.screens.local_setup import LocalSetup

        def chosen(model: Path | None) -> None:
            if model:
                self._app.transcript.show(Notice("daemons", f"The local model is now {model.stem}."))

        self._app.push_screen(LocalSetup(self._app.loaded_agent.home.path), chosen)

    @act("thumbs up", "Credit the daemons that bore on the last request")
    def good(self) -> None:
        self._app.send(Reward(1))

    @act("thumbs down", "Blame the daemons that bore on the last request")
    def bad(self) -> None:
        self._app.send(Reward(-1))

    def _runner(self) -> "Runner":
        from me.unconscious.runner import Runner

        return self._app.loaded_agent.faculty(Runner)
