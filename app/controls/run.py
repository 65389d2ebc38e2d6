"""Steering the agent, and leaving."""

import asyncio
import time
from dataclasses import replace

from me.app.controls.base import Controls, act
from me.app.controls.conversation import ConversationControls
from me.app.controls.writing import WritingControls
from me.errors import Problem
from me.kernel.events import Event, Notice, RunEnded, StepStarted
from me.kernel.intents import Interrupt, NewConversation, Pause, Say, StepOnce, TakeBack
from me.options import Mode, Options
from me.widgets.clipboard import copy
from me.widgets.prompt import as_words

TWICE_WITHIN = 2.0
NOT_THE_OPERATORS = "[From "
"""How `Agent.hear` marks the words of others."""
MODES = {
    "plan": "Plan mode: from its next call on, the agent only reads.",
    "default": "Default mode: the agent may change the workspace.",
}


class RunControls(Controls):
    title, rank = "The run", 10
    next_launch: tuple[Options, str] | None = None
    """The options and first prompt of the cockpit that is to open when this one has closed."""
    _cancelled_at = 0.0
    _under_way = False

    @act("interrupt", "Stop the agent at once", key="escape", footer=("working", "paused"))
    def interrupt(self) -> None:
        """What is nearest to the operator goes first."""
        app = self._app
        if not (
            app.prompt.close_menu()
            or app.actions.of(ConversationControls).close_finder()
            or app.actions.of(WritingControls).stop_command()
        ):
            if app.status.activity == "idle" and not app.question.asked:
                app.panels.enter("conversation")
            app.send(Interrupt())

    def show(self, event: Event) -> None:
        if isinstance(event, StepStarted | RunEnded):
            self._under_way = isinstance(event, StepStarted)

    async def submit(self, text: str) -> None:
        app = self._app
        app.prompt.remember(text)
        if not (await app.actions.of(WritingControls).take(text) or await app.actions.slash(text)):
            app.send(Say(text.strip()))

    def take_back(self) -> None:
        app = self._app
        operator = app.loaded_agent.operator
        if words := tuple(text for text in operator.queued if not text.startswith(NOT_THE_OPERATORS)):
            app.send(TakeBack(words))
            app.prompt.put(as_words("\n\n".join(words)))
            if not (self._under_way or operator.queued):
                app.send(Interrupt())  # a run that is paused before its first step has nothing left to do

    def cancel(self) -> None:
        app = self._app
        if app.actions.of(ConversationControls).close_finder():
            return
        if app.prompt.selected_text:
            copy(app, app.prompt.selected_text)
        elif app.prompt.text:
            app.prompt.remember(app.prompt.whole_text)
            app.prompt.put("")
        elif app.actions.of(WritingControls).stop_command():
            return
        elif app.status.activity != "idle":
            app.send(Interrupt())
        elif time.monotonic() - self._cancelled_at < TWICE_WITHIN:
            app.exit()
        else:
            self._cancelled_at = time.monotonic()
            app.notify("Press ctrl+c again to quit.", timeout=TWICE_WITHIN)

    @act("pause", "Pause before the next step, or resume", key="f2", footer=("working", "paused"))
    def pause(self) -> None:
        self._app.send(Pause(not self._app.status.pausing))

    @act("step", "Take one step, then pause", key="f3", footer=("paused",))
    def step(self) -> None:
        self._app.send(StepOnce())

    @act("new conversation", "Start a new conversation; the old one stays on disk")
    def new(self) -> None:
        self._app.send(NewConversation())
        if self._app.status.activity == "idle":
            self._app.actions.of(ConversationControls).begin_anew()
            self._app.transcript.clear()
            self._app.transcript.say("A new conversation. The panes and the goals are as they were.")

    @act("switch mode", "Switch between default and plan, which only reads", key="shift+tab", takes="[MODE]")
    def mode(self, name: str = "") -> None:
        agent, name = self._app.loaded_agent, name.strip().lower()
        if "unrestricted" in (agent.mode(), name):
            raise Problem("Only a launch with --mode unrestricted is unrestricted, and it stays so until you quit.")
        if name not in ("", *MODES):
            raise Problem(f"{name!r} is not a mode. Use plan or default.")
        wanted: Mode = "plan" if name == "plan" or (not name and agent.mode() == "default") else "default"
        # Left to its config.json, the agent can still tighten its own mode.
        as_saved = wanted == agent.directory.config.value.permission_mode == "default"
        agent.options = replace(agent.options, mode=None if as_saved else wanted)
        agent.bus.emit(Notice("boundary", MODES[wanted]))

    @act("choose a model", "Switch to another model, or set a server up", takes="[NAME]")
    def model(self, name: str = "") -> None:
        from me.app.screens.model_setup import ModelSetup

        if name:
            self._aside(self._switch_model(name.strip()))
            return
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

    @act("quit", "Save, end every pane and leave", key="ctrl+q", footer=("idle",))
    def quit(self) -> None:
        self._app.exit()

    async def _switch_model(self, typed: str) -> None:
        from me.app.screens.model_setup import model_meant

        agent = self._app.loaded_agent
        name = await model_meant(typed, agent.endpoint())
        agent.options = replace(agent.options, model=name)
        if agent.endpoint().model != name:  # a server that was chosen in the cockpit takes its model from the settings
            await asyncio.to_thread(agent.home.settings.update, lambda it: setattr(it, "model", name))
        self._app.introduce()
        agent.bus.emit(Notice("cockpit", f"Now {name}. A conversation that is under way goes on from a summary."))
