"""One child's conversation and panes, side by side."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from me.kernel.events import Event, Notice, PanesChanged, Status
from me.kernel.intents import HandBack, TakeOver
from me.widgets.pacer import Pacer
from me.widgets.panels import Column
from me.widgets.prompt import Prompt
from me.widgets.question import Question
from me.widgets.story import NAMES_A_COMMAND
from me.widgets.terminal import Terminal
from me.widgets.transcript import Transcript

if TYPE_CHECKING:
    from me.society.children.child import Child


class _ChildsTerminal(Terminal):
    """The cockpit hands keys only to its own terminal, so this one takes them as they arrive."""

    is_takeover: Callable[[str], bool]

    async def on_event(self, event: events.Event) -> None:
        hands_back = isinstance(event, events.Key) and self.is_takeover(event.key)
        if self.held and isinstance(event, events.Key | events.Paste) and not hands_back:
            self.forward(event)
        else:
            await super().on_event(event)


class _ChildsPrompt(Prompt):
    def _label(self) -> None:
        """The cockpit's commands and keys, of which the labels tell, do not apply here."""


class ChildView(Container):
    BLANK = True
    SCOPED_CSS = False
    DEFAULT_CSS = """
    ChildView { layout: horizontal; }
    ChildView > Vertical, ChildView > Terminal { width: 1fr; height: 1fr; }
    .-narrow ChildView { layout: vertical; }
    .-narrow ChildView > Vertical { height: 2fr; }
    .-narrow ChildView.-holding > Vertical { display: none; }
    .-narrow ChildView.-asking > Terminal { display: none; }
    ChildView.-ended > Terminal { display: none; }
    """

    def __init__(self, child: "Child", key_of: Callable[[str], str], action_of: Callable[[str], str | None]) -> None:
        super().__init__(classes="-ended")
        self.child = child
        self.transcript, self.question, self.prompt = Transcript(), Question(), _ChildsPrompt({}, key_of)
        self.terminal = _ChildsTerminal(key_of)
        self.terminal.is_takeover = lambda key: action_of(key) == "takeover"
        self.prompt.placeholder = f"Talk to {child.record.name}"
        self._events: list[Event] = []
        self._pacer = Pacer(self._show_events)

    def compose(self) -> ComposeResult:
        yield Column(self.transcript, self.question, self.prompt)
        yield self.terminal

    async def on_mount(self) -> None:
        for event in await self.child.story():
            self._follow(event)
        self.child.watchers.add(self._follow)
        self.prompt.focus()

    def on_unmount(self) -> None:
        self._pacer.cancel()
        self.child.watchers.discard(self._follow)
        for pane in self.child.agent.panes.all() if self.child.agent else ():
            self.child.send(HandBack(pane.name))

    def take_over(self) -> None:
        """Or hand back."""
        if pane := self.terminal.pane:
            self.child.send(HandBack(pane.name) if pane.held_by_operator else TakeOver(pane.name))
            self._arrange()
            self.terminal.held_changed()
            self.screen.set_focus(self.terminal if self.terminal.held else self.prompt)

    def on_question_changed(self, message: Question.Changed) -> None:
        message.stop()
        if self.question.has_focus_within and not self.question.asked:
            self.prompt.focus()
        self.question.display = self.question.asked is not None
        self._arrange()

    def _follow(self, event: Event) -> None:
        if isinstance(event, PanesChanged):  # at once, as a pane that has closed must not be drawn
            if (agent := self.child.agent) and not self.terminal.pane:
                self.terminal.attach(agent.panes)
            self.terminal.show(event)
            self._arrange()
        elif not _is_for_the_main_screen(event):
            self._events.append(event)
            self._pacer.request()

    def _show_events(self) -> None:
        events, self._events = self._events, []
        for event in events:
            self.transcript.show(event)
            if isinstance(event, Status):
                self.prompt.border_title = "" if event.activity == "idle" else f"● {event.activity} · type to steer"

    def _arrange(self) -> None:
        self.set_class(self.terminal.pane is None, "-ended")
        self.set_class(self.terminal.held, "-holding")
        self.set_class(self.question.asked is not None and not self.terminal.held, "-asking")
        if self.terminal.has_focus and self.terminal.pane is None:
            self.prompt.focus()


def _is_for_the_main_screen(event: Event) -> bool:
    """A hint at a slash command: the family's eldest has given it too, and here it could not be followed."""
    return isinstance(event, Notice) and event.level == "info" and bool(NAMES_A_COMMAND.search(event.text))
