"""What each entry of the action table does."""

import inspect
import re
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding, BindingType

from me.app.actions import ACTS, BY_NAME
from me.app.safety_controls import SafetyControls
from me.errors import Problem
from me.kernel.intents import (
    AddSensor,
    ClosePane,
    HandBack,
    Intent,
    Interrupt,
    NewConversation,
    OpenPane,
    Pause,
    PutGoal,
    ReleaseReflex,
    SetFocus,
    StepOnce,
    TakeOver,
)
from me.widgets.sections.section import Edit

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

SLASH_COMMAND = re.compile(r"/(\w+)(?:\s+(.*))?", re.DOTALL)
HABITS = {"exit": "quit", "clear": "new"}
"""What users of other agents type."""
TWICE_WITHIN = 2.0


class Controls:
    BINDINGS: list[BindingType] = [
        *(Binding(act.key, f"act('{act.name}')", priority=True) for act in ACTS if act.key),
        Binding("ctrl+c", "act('cancel')", priority=True),
        Binding("pageup", "act('page_up')", priority=True),
        Binding("pagedown", "act('page_down')", priority=True),
    ]

    def __init__(self, app: "Cockpit") -> None:
        self._app = app
        self.safety = SafetyControls(app)
        self._cancelled_at = 0.0

    async def perform(self, name: str, *arguments: str) -> None:
        try:
            method = f"action_{name}"
            if inspect.isawaitable(doing := (getattr(self, method, None) or getattr(self.safety, method))(*arguments)):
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

    def action_interrupt(self) -> None:
        self._app.send(Interrupt())

    def action_cancel(self) -> None:
        app = self._app
        if app.prompt.selected_text:
            app.copy_to_clipboard(app.prompt.selected_text)
        elif app.prompt.text:
            app.prompt.clear()
        elif app.status.activity != "idle":
            app.send(Interrupt())
        elif time.monotonic() - self._cancelled_at < TWICE_WITHIN:
            app.exit()
        else:
            self._cancelled_at = time.monotonic()
            app.notify("Press ctrl+c again to quit.", timeout=TWICE_WITHIN)

    def action_quit(self) -> None:
        self._app.exit()

    def action_pause(self) -> None:
        self._app.send(Pause(not self._app.status.pausing))

    def action_step(self) -> None:
        self._app.send(StepOnce())

    def action_takeover(self) -> None:
        app, pane = self._app, self._app.terminal.pane
        if pane is None:
            self.action_shell()
            return
        app.send(HandBack(pane.name) if pane.held_by_operator else TakeOver(pane.name))
        self._give_keys()

    def action_shell(self) -> None:
        panes = self._app.loaded_agent.panes
        before = panes.all()
        self._app.send(OpenPane())
        for pane in panes.all():
            if pane not in before:
                self._app.terminal.turn_to(pane.name)
        self._give_keys()

    def action_next(self) -> None:
        self._app.terminal.turn_by(1)

    def action_close(self) -> None:
        if pane := self._app.terminal.pane:
            self._app.send(ClosePane(pane.name))

    def action_page_up(self) -> None:
        self._turn_page(-1)

    def action_page_down(self) -> None:
        self._turn_page(1)

    def action_unfold(self) -> None:
        self._app.transcript.unfold_all()

    def action_sidebar(self) -> None:
        app = self._app
        leaving = app.sidebar.has_focus
        app.screen.set_class(not leaving, "-sidebar-called")
        app.screen.set_focus(app.prompt if leaving else app.sidebar)

    def action_goal(self, text: str = "") -> None:
        self._send_or_ask("goal", text, PutGoal)

    def action_focus(self, text: str = "") -> None:
        self._send_or_ask("focus", text, SetFocus)

    def action_sensor(self, source: str = "") -> None:
        self._send_or_ask("sensor", source, AddSensor)

    def action_release(self, name: str = "") -> None:
        self._app.send(ReleaseReflex(name.strip()))

    def action_body(self) -> None:
        from me.app.body_view import BodyView

        self._app.push_screen(BodyView(self._app.loaded_agent.directory))

    def ask_text(self, edit: Edit) -> None:
        from me.app.ask_text import AskText

        def answered(text: str | None) -> None:
            if text or (text is not None and edit.may_be_empty):
                self._app.send(edit.intent(text))

        self._app.push_screen(AskText(edit.question, edit.text), answered)

    def _send_or_ask(self, name: str, text: str, intent: Callable[[str], Intent]) -> None:
        if text:
            self._app.send(intent(text))
        else:
            self.ask_text(Edit(BY_NAME[name].help, intent))
        if not self._app.sidebar.display and text:
            self._app.notify("Saved. f6 shows it.", timeout=2)

    def action_memory(self, query: str = "") -> None:
        from me.app.memory_screen import MemoryScreen

        self._app.push_screen(MemoryScreen(self._app.loaded_agent.memory, self._app.options.workspace, query))

    def action_sleep(self) -> None:
        self._app.loaded_agent.memory.sleep(asked=True)

    def action_new(self) -> None:
        self._app.send(NewConversation())
        if self._app.status.activity == "idle":
            self._app.transcript.clear()
            self._app.transcript.say("A new conversation. The panes and the goals are as they were.")

    def action_help(self) -> None:
        from me.app.help import Help

        self._app.push_screen(Help())

    def action_palette(self) -> None:
        from textual.command import SimpleCommand

        commands = [
            SimpleCommand(
                act.label.capitalize(),
                partial(self.perform, act.name),
                " · ".join(filter(None, [act.help, act.key, f"/{act.name}"])),
            )
            for act in ACTS
            if act.name != "palette"
        ]
        self._app.search_commands(commands)

    def action_model(self) -> None:
        from me.app.model_setup import ModelSetup

        agent = self._app.loaded_agent

        def chosen(saved: bool | None) -> None:
            if saved:
                agent.use_saved_model()
                self._app.introduce()
                self._app.transcript.say("The model is set. Describe a task, and press enter.")

        try:
            in_use = agent.endpoint()
        except Problem:
            in_use = None
        self._app.push_screen(ModelSetup(agent.home.settings, in_use), chosen)

    def _turn_page(self, direction: int) -> None:
        app = self._app
        panel = app.terminal if app.terminal.has_focus else app.question if app.question.overflows else app.transcript
        panel.turn_page(direction)

    def _give_keys(self) -> None:
        app = self._app
        app.terminal.held_changed()
        app.screen.set_focus(app.terminal if app.terminal.held else app.prompt)
        app.update_hints()
