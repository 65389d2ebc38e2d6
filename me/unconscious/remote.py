"""An agent's daemons as another process sees and commands them."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from me.errors import Problem
from me.store.daemon_schemas import Control, Record, Runlevel
from me.store.register import AgentFolder
from me.unconscious import control, listing
from me.unconscious.catalogue import Catalogue, Definition
from me.unconscious.folder import Folder

if TYPE_CHECKING:
    from me.kernel.intents.daemons import Verb

FOLLOW_SECONDS, RUN_SECONDS = 5, 900


class Remote:
    """Its methods block."""

    def __init__(self, agent: AgentFolder) -> None:
        self.folder = Folder(agent.path)
        self.folder.furnish()
        self.agent = agent

    @cached_property
    def catalogue(self) -> Catalogue:
        (catalogue := Catalogue(self.folder)).load()
        return catalogue

    @property
    def owner(self) -> int | None:
        return self.agent.owner()

    def definition(self, name: str) -> Definition:
        control.require_known(name, self.catalogue.definitions)
        return self.catalogue.definitions[name]

    def rows(self) -> list[listing.Row]:
        definitions, folder = self.catalogue.definitions, self.folder
        rows = list(listing.rows(definitions.values(), folder.groups.value.groups, folder.status.value))
        for it in () if self.owner else rows:
            it["state"], it["note"] = control.why_down(definitions[it["name"]], folder.control.value) or ("stopped", "")
        return rows

    def order(self, verb: "Verb", name: str) -> str:
        self._change(control.ordering(verb, self.definition(name), "operator"))
        down = control.why_down(self.definition(name), self.folder.control.value)
        if not down and not self.owner:
            return f"{name} starts with the next cockpit, `me run` or `me daemon boot`."
        record = self.record(name)
        state, note = (record.state, record.note) if self.owner or not down else down
        return f"{name} is {state}{': ' * bool(note)}{note}"

    def set_runlevel(self, level: Runlevel) -> None:
        self._change(control.levelling(level, "operator"))

    def boot(self, level: Runlevel | None) -> None:
        if level or self.folder.control.value.runlevel == "halt":
            self.set_runlevel(level or "normal")
        self._change(lambda it: setattr(it, "shut_down_in", None))

    def shut_down(self) -> str:
        if not (owner := self.owner):
            return "No daemons are running."
        self._change(lambda it: setattr(it, "shut_down_in", owner))
        return "The daemons have been shut down."

    def permitted_to_run(self, name: str) -> str:
        control.require_runnable(self.definition(name), self.folder.control.checked(), "operator")
        return name

    def run(self, name: str) -> str:
        """In the process that owns the agent."""
        self._change(control.ordering("run", self.definition(name), "operator"))
        request = self.folder.control.value.daemons[name].runs
        if not self._wait(lambda: self.record(name).answered >= request, RUN_SECONDS):
            raise Problem(f"{name} has not answered. `me daemon journal` may say why.")
        if (record := self.record(name)).refused:
            raise Problem(record.answer)
        return record.answer

    def record(self, name: str) -> Record:
        return self.folder.status.value.daemons.get(name) or Record()

    def _change(self, change: control.Change) -> None:
        """Returns once a process that runs the agent has followed."""

        def counted(it: Control) -> None:
            change(it)
            it.changes += 1

        self.folder.control.update(counted)
        made = self.folder.control.value.changes
        if not self._wait(lambda: self.folder.status.value.followed >= made, FOLLOW_SECONDS) and self.owner:
            raise Problem(f"It is saved, but process {self.owner} has not followed yet. `me daemon list` shows when.")

    def _wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and self.owner and time.monotonic() < deadline:
            time.sleep(0.02)
        return condition()
