"""The one table of what the operator can do. The keys, footer, help, palette and slash commands all come from it."""

import inspect
import re
from typing import TYPE_CHECKING, TypeVar

from me.app.controls.base import Controls
from me.discovery import subclasses_in
from me.errors import Problem
from me.kernel.events import Event

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

GROUPS = subclasses_in("me.app.controls", Controls)
ACTS = tuple(act for group in GROUPS for act in group.acts())
BY_NAME = {act.name: act for act in ACTS}
SLASH_COMMAND = re.compile(r"/(\w+)(?:\s+(.*))?", re.DOTALL)
HABITS = {"exit": "quit", "clear": "new"}
"""What users of other agents type."""
Group = TypeVar("Group", bound=Controls)


class Actions:
    def __init__(self, app: "Cockpit") -> None:
        self._app = app
        self._groups = [group(app) for group in GROUPS]

    def of(self, kind: type[Group]) -> Group:
        return next(group for group in self._groups if isinstance(group, kind))

    def ready(self) -> None:
        for group in self._groups:
            group.ready()

    def show(self, event: Event) -> None:
        for group in self._groups:
            group.show(event)

    async def perform(self, name: str, *arguments: str) -> None:
        method = next(getattr(group, name) for group in self._groups if name in vars(type(group)))
        try:
            if inspect.isawaitable(doing := method(*arguments)):
                await doing
        except (Problem, OSError) as problem:
            self._app.tell(str(problem))

    async def slash(self, text: str) -> bool:
        """Whether the text was a slash command. A path such as /etc/hosts is not."""
        if not (command := SLASH_COMMAND.fullmatch(text)):
            return False
        act = BY_NAME.get(HABITS.get(command[1].lower(), command[1].lower()))
        if act is None and command[2]:
            return False
        if act is None:
            self._app.tell(f"There is no command /{command[1]}. /help lists them.")
        else:
            await self.perform(act.name, *([command[2]] if act.takes and command[2] else []))
        return True
