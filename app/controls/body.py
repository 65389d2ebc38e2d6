"""The body and the memory."""

from collections.abc import Callable

from me.app.controls.base import Controls, act
from me.kernel.intents import (
    AddSensor,
    Intent,
    PutGoal,
    ReleaseReflex,
    SetFocus,
)
from me.widgets.sections.section import Edit


class BodyControls(Controls):
    title, rank = "Body and memory", 50

    @act("add a goal", "Add a goal to the working set", takes="TEXT")
    def goal(self, text: str = "") -> None:
        self._send_or_ask("Add a goal to the working set", text, PutGoal)

    @act("set the focus", "Say what should have the agent's attention", takes="TEXT")
    def focus(self, text: str = "") -> None:
        self._send_or_ask("Say what should have the agent's attention", text, SetFocus)

    @act("add a sensor", "Have the agent watch a file or pattern", takes="PATH")
    def sensor(self, source: str = "") -> None:
        self._send_or_ask("Have the agent watch a file or pattern", source, AddSensor)

    @act("release reflexes", "Release a reflex, or all of them", takes="[NAME]")
    def release(self, name: str = "") -> None:
        self._app.send(ReleaseReflex(name.strip()))

    @act("show the body", "Show all of the body, with the evidence for its character")
    def body(self) -> None:
        from me.app.screens.body import BodyView

        self._app.push_screen(BodyView(self._app.loaded_agent.directory))

    @act("memory", "Search, read, edit and forget memories", takes="[QUERY]")
    def memory(self, query: str = "") -> None:
        from me.app.screens.memory import MemoryScreen

        self._app.push_screen(MemoryScreen(self._app.loaded_agent.memory, self._app.options.workspace, query))

    @act("sleep", "Consolidate memory now")
    def sleep(self) -> None:
        self._app.loaded_agent.memory.sleep(asked=True)

    def ask_text(self, edit: Edit) -> None:
        from me.app.screens.ask_text import AskText

        def answered(text: str | None) -> None:
            if text or (text is not None and edit.may_be_empty):
                self._app.send(edit.intent(text))

        self._app.push_screen(AskText(edit.question, edit.text), answered)

    def _send_or_ask(self, question: str, text: str, intent: Callable[[str], Intent]) -> None:
        if text:
            self._app.send(intent(text))
        else:
            self.ask_text(Edit(question, intent))
        if not self._app.sidebar.display and text:
            self._app.notify(self._app.keyboard.keys.fill("Saved. {sidebar} shows it."), timeout=2)
