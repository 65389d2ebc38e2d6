"""Steering the agent, and leaving."""

import time

from me.app.controls.base import Controls, act
from me.errors import Problem
from me.kernel.events import Asked, Event, Notice
from me.kernel.intents import (
    Interrupt,
    NewConversation,
    Pause,
    Say,
    StepOnce,
)

TWICE_WITHIN = 2.0


class RunControls(Controls):
    title, rank = "The run", 10
    _cancelled_at = 0.0

    @act("interrupt", "Stop the agent at once", key="escape", footer=("working", "paused"))
    def interrupt(self) -> None:
        self._app.send(Interrupt())

    def show(self, event: Event) -> None:
        if isinstance(event, Asked) or (isinstance(event, Notice) and event.level == "attention"):
            self._app.bell()

    async def submit(self, text: str) -> None:
        self._app.prompt.remember(text)
        if not await self._app.actions.slash(text):
            self._app.send(Say(text))

    def cancel(self) -> None:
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
            self._app.transcript.clear()
            self._app.transcript.say("A new conversation. The panes and the goals are as they were.")

    @act("choose a model", "Choose Claude with a key, or a local server")
    def model(self) -> None:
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

    @act("quit", "Save, end every pane and leave", key="ctrl+q", footer=("idle",))
    def quit(self) -> None:
        self._app.exit()
