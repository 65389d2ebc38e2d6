"""The cockpit: lays the panels out, hands them the agent's events, and hands the agent the operator's intents."""

import asyncio
import gc
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING

from textual import events
from textual.app import App, ComposeResult
from textual.geometry import Size
from textual.reactive import Reactive
from textual.screen import Screen

from me.app.actions import BY_NAME, Actions
from me.app.controls.body import BodyControls
from me.app.controls.run import RunControls
from me.app.keyboard import Keyboard
from me.app.loading import load_agent
from me.app.preferences import Preferences, colourless
from me.app.screens.dialog import Dialog
from me.collector import collect_seldom
from me.errors import Problem
from me.kernel.events import Answered, Asked, Event, Notice, RunEnded, Status
from me.kernel.intents import Answer, Intent, Say
from me.options import Options
from me.themes.palette import STYLESHEET
from me.widgets.header import HeaderLine
from me.widgets.key_line import KeyLine
from me.widgets.messages import Intended, Invoked
from me.widgets.pacer import Pacer
from me.widgets.panels import Panels
from me.widgets.prompt import Prompt
from me.widgets.question import Question
from me.widgets.sidebar import Sidebar
from me.widgets.terminal import Terminal
from me.widgets.transcript import Transcript

if TYPE_CHECKING:
    from me.assembly import Agent

WELCOME = """\
Describe a task, and watch the agent do it in the terminal.

- `{takeover}` gives you its keys, and `{undo}` undoes changes.
- `/goal` sets a goal, `/theme` changes the looks."""
"""An action's name in braces stands for its key."""
NO_MODEL = """\
**No model is set up yet.** Type `/model` to choose Claude with an API key, or a local server such as Ollama. \
The terminal works without one, and `me-tui --demo` gives a tour."""
NOT_SENT = "Not sent, in case it was the password. Press {takeover} to type that, or {interrupt} to interrupt."
SMALLEST = Size(20, 5)
"""A smaller window is drawn as if it were this large, since Textual crashes where text has no column to wrap in."""


class _Ground(Screen[None]):
    BLANK = True  # the panels cover it


class Cockpit(App[str | None], inherit_bindings=False):
    """Its result is the reason why it could not start, if it could not."""

    CSS_PATH = STYLESHEET
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-medium"), (140, "-wide")]
    AUTO_FOCUS = "Prompt, Dialog OptionList, Dialog VerticalScroll"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    app_focus = Reactive(True, repaint=False, compute=False)

    def __init__(self, options: Options, first_prompt: str = "", welcome: str = WELCOME) -> None:
        super().__init__(ansi_color=colourless() or None)
        self.animation_level = "none"
        self.options = options
        self.agent: Agent | None = None
        self.lifetime = AsyncExitStack()
        """Whoever runs the app closes this afterwards, which saves the agent and ends its processes."""
        self.status = Status("idle")
        self.actions = Actions(self)
        self.keyboard = Keyboard(self)
        self.header = HeaderLine(options.workspace)
        self.transcript = Transcript()
        self.question = Question()
        self.prompt = Prompt(BY_NAME, self.key_of)
        self.terminal = Terminal(self.key_of)
        self.sidebar = Sidebar()
        self.key_line = KeyLine()
        self.panels = Panels(self.transcript, self.question, self.prompt, self.terminal, self.sidebar)
        self.preferences = Preferences(self)
        self._welcome = welcome
        self._early: list[Intent] = [Say(first_prompt)] if first_prompt.strip() else []
        self.prompt.past += [first_prompt] * bool(self._early)
        self._events: list[Event] = []
        self._pacer = Pacer(self._show_events)
        self._own_questions: dict[str, asyncio.Future[Answer]] = {}

    def get_default_screen(self) -> Screen[None]:
        return _Ground(id="_default")

    def compose(self) -> ComposeResult:
        yield from (self.header, self.panels, self.key_line)

    def on_ready(self) -> None:
        self.update_hints()
        self.run_worker(self._run_agent(), name="kernel")

    def on_unmount(self) -> None:
        self._pacer.cancel()

    @property
    def loaded_agent(self) -> "Agent":
        if self.agent is None:
            raise Problem("The agent is still loading. Try again in a moment.")
        return self.agent

    @property
    def in_terminal(self) -> bool:
        return self.focused is self.terminal and self.terminal.held

    def key_of(self, action: str) -> str:
        return self.keyboard.keys.of(action)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Resize):
            event.size = event.virtual_size = event.container_size = Size(*map(max, event.size, SMALLEST))
        if isinstance(event, events.MouseDown) and not event.is_forwarded:
            self.keyboard.grab(None)
            self.panels.note_press()
        is_input = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not (is_input and await self.keyboard.route(event)):  # type: ignore[arg-type]
            await super().on_event(event)

    def refresh_css(self, animate: bool = True) -> None:
        with self.batch_update():  # or one frame would be half in the old theme
            super().refresh_css(animate)
            self.preferences.restyle()

    def _watch_app_focus(self, focus: bool) -> None:
        """In place of Textual's, which restyles every widget and drops the focus."""
        if focus:
            self.preferences.reload()

    async def on_invoked(self, message: Invoked) -> None:
        await self.actions.perform(message.action, *message.arguments)

    async def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        self.transcript.follow()
        if self.question.take(message.text, message.begun_at):
            return
        if self.terminal.wants_password:
            self.tell(self.keyboard.keys.fill(NOT_SENT))
            return
        await self.actions.of(RunControls).submit(message.text)

    def on_intended(self, message: Intended) -> None:
        if isinstance(message.intent, Answer) and (answer := self._own_questions.pop(message.intent.id, None)):
            answer.set_result(message.intent)
        else:
            self.send(message.intent)

    def on_question_changed(self) -> None:
        if self.question.has_focus_within and not self.question.asked:
            self.panels.enter("conversation")
        self.question.display = self.question.asked is not None
        self.update_hints()

    def on_panels_rearranged(self) -> None:
        self.preferences.keep_layout()
        self.update_hints()

    def on_sidebar_wants_text(self, message: Sidebar.WantsText) -> None:
        self.actions.of(BodyControls).ask_text(message.edit)

    def on_descendant_focus(self) -> None:
        self.update_hints()

    def send(self, intent: Intent) -> None:
        if self.agent is None:
            self._early.append(intent)
        elif isinstance(intent, Say) and not self._has_model():
            self.prompt.put(intent.text)
            self.actions.of(RunControls).model()
        else:
            self.agent.send(intent)
            self._pacer.cancel()
            self._show_events()

    async def ask(self, question: Asked) -> Answer:
        """A question of the cockpit's own."""
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._own_questions[question.id] = answer
        self.question.show(question)
        try:
            return await answer
        finally:
            self._own_questions.pop(question.id, None)
            self.question.show(Answered(question.id, None))

    def tell(self, text: str) -> None:
        self.transcript.show(Notice("cockpit", text, "warning"))

    def update_hints(self) -> None:
        self.panels.follow(
            holding=self.in_terminal, asking=bool(self.question.asked), calling=self.terminal.wants_password
        )
        self.key_line.offer(self.keyboard.hints())

    def introduce(self) -> None:
        """Put the agent's name and model in the header."""
        assert self.agent
        self.header.agent = self.agent.directory.name
        self.header.model = (self.agent.endpoint().name if self._has_model() else None) or "no model"
        self.header.refresh()

    async def _learn_model(self, agent: "Agent") -> None:
        """Until its server has been asked, a model that nobody named goes by the server's address."""
        from me.app.screens.model_setup import model_served

        with suppress(Problem):  # the first request says what is wrong
            name = await model_served(endpoint := agent.endpoint())
            if endpoint == agent.endpoint() and not agent.link.met:
                self.header.model = name
                self.header.refresh()

    def _has_model(self) -> bool:
        try:
            return bool(self.agent and self.agent.endpoint())
        except Problem:
            return False

    async def _run_agent(self) -> None:
        try:
            agent = await load_agent(self.options, self.ask)
        except (Problem, OSError) as problem:
            self.exit(str(problem))
            return
        agent.bus.listen(self._collect)
        self.terminal.attach(agent.panes)
        await self.lifetime.enter_async_context(agent.alive())
        self.agent = agent
        self.introduce()
        self.prompt.past[:0] = await asyncio.to_thread(agent.directory.steps.prompts)
        for event in agent.past:
            self.transcript.show(event)
        if not agent.past:
            self.transcript.say(self.keyboard.keys.fill(self._welcome) if self._has_model() else NO_MODEL)
        self.actions.ready()
        for intent in self._early:
            self.send(intent)
        self.run_worker(self._warm_up(agent), name="warm-up")
        await agent.serve()

    async def _warm_up(self, agent: "Agent") -> None:
        """The SDK loads while the operator types. What is loaded by then lives for good, so the collector skips it."""
        if self._has_model():
            await agent.link.warm_up()
        gc.freeze()
        collect_seldom()
        gc.enable()
        if self._has_model() and not (agent.endpoint().model or self._early or agent.link.met):
            await self._learn_model(agent)

    def _collect(self, event: Event) -> None:
        self._events.append(event)
        self._pacer.request(urgent=isinstance(event, Asked | RunEnded))

    def _show_events(self) -> None:
        events, self._events = self._events, []
        if not self.is_running or not self.screen_stack:
            return
        for event in events:
            for panel in (self.header, self.transcript, self.question, self.prompt, self.terminal, self.sidebar):
                panel.show(event)
            if isinstance(self.screen, Dialog):
                self.screen.show(event)
            if isinstance(event, Status):
                self.status = event
            self.actions.show(event)
        self.prompt.catch_up()
        self.sidebar.catch_up()
        self.update_hints()
