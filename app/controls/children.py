"""The agent's children."""

from me.app.controls.base import Controls, act
from me.errors import Problem
from me.kernel.events import Event
from me.kernel.events.society import ChildOpened, ChildrenChanged, ChildState


class ChildControls(Controls):
    title, rank = "Children", 25
    _states: tuple[ChildState, ...] = ()

    @act("children", "Watch a child agent, talk to it, or take its pane over", key="f12", takes="[NAME]")
    def children(self, name: str = "") -> None:
        from me.app.screens.children import ChildScreen, Curtain

        if not self._states:
            raise Problem("There are no children. Ask the agent to hand part of a task to child agents.")
        named = [it for it in self._states if it.path == name.strip()] if name else self._states
        if not named:
            raise Problem(f"There is no child {name!r}. There are: {', '.join(it.path for it in self._states)}.")
        first = min(named, key=lambda it: (it.state != "asking", not it.at_work))
        self._app.push_screen(Curtain(self._app))
        self._app.push_screen(ChildScreen(self._app, self._states, first.path))

    def show(self, event: Event) -> None:
        if isinstance(event, ChildrenChanged):
            self._states = event.children
        elif isinstance(event, ChildOpened):
            self.children(event.path)
