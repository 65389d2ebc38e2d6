"""A question to the operator, such as an approval."""

import time

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from me.kernel.events import Answered, Asked, Choice, Event
from me.kernel.intents import Answer
from me.text import visible
from me.themes.palette import palette
from me.widgets.messages import Intended
from me.widgets.prose import diff_text

ARMS_AFTER = 0.4
"""Seconds for which it takes no key: one that was on its way cannot have been meant for it."""
WORDS = {"y": "yes", "n": "no"}


class Question(Widget, can_focus=True):
    """It never takes the focus: a single key could then be the start of a message that was meant to steer."""

    class Changed(Message):
        pass

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.asked: Asked | None = None
        self._waiting: dict[str, Asked] = {}
        self._shown_at = 0.0
        self._armed = False
        self._needs_reason: Choice | None = None

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="details", can_focus=False):
            yield Static(id="subject")
        yield Static(id="choices")
        yield Input(placeholder="Tell the agent why, or just press enter")

    def show(self, event: Event) -> None:
        """Questions take their turn."""
        if isinstance(event, Asked):
            self._waiting[event.id] = event
        elif isinstance(event, Answered):
            self._waiting.pop(event.id, None)
        else:
            return
        if (first := next(iter(self._waiting.values()), None)) is not self.asked:
            self.asked = first
            if first:
                self._open(first)
            self.post_message(self.Changed())

    def take(self, typed: str, begun_at: float) -> bool:
        """Whether a line from the prompt answers it: a choice's key or word, begun after the question could be read."""
        word, _, reason = typed.partition(" ")
        word = word.lower().rstrip(",.:!")
        for choice in self.asked.choices if self.asked and begun_at >= self._shown_at + ARMS_AFTER else ():
            if word in (choice.key, choice.name, WORDS.get(choice.key)) and (choice.takes_reason or not reason):
                assert self.asked
                self.post_message(Intended(Answer(self.asked.id, choice.name, reason.strip())))
                return True
        return False

    def on_key(self, event: events.Key) -> None:
        if not self.asked or self._needs_reason:
            return
        details = self.query_one(VerticalScroll)
        if event.key in ("up", "down"):
            details.scroll_relative(y=-3 if event.key == "up" else 3, animate=False)
        elif event.time >= self._shown_at + ARMS_AFTER:
            self._choose(event.character or "")

    @property
    def overflows(self) -> bool:
        return bool(self.asked and self.query_one(VerticalScroll).max_scroll_y)

    def turn_page(self, direction: int) -> None:
        details = self.query_one(VerticalScroll)
        details.scroll_relative(y=direction * details.size.height, animate=False)

    def _choose(self, key: str) -> None:
        choice = next((it for it in self.asked.choices if it.key == key.lower()), None) if self.asked else None
        if self.asked and choice and choice.takes_reason:
            self._needs_reason = choice
            reason = self.query_one(Input)
            reason.display = True
            self.screen.set_focus(reason)
        elif self.asked and choice:
            self.post_message(Intended(Answer(self.asked.id, choice.name)))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.asked and self._needs_reason:
            self.post_message(Intended(Answer(self.asked.id, self._needs_reason.name, event.value.strip())))

    def on_focus(self) -> None:
        self.border_subtitle = "press a key"

    def on_blur(self) -> None:
        self.border_subtitle = "" if self._needs_reason else self._how

    def restyle(self) -> None:
        if asked := self.asked:
            subject = diff_text(asked.subject) if asked.language == "diff" else Text(visible(asked.subject), "bold")
            facts = [Text.assemble((f"{name}: ", palette().muted), visible(value)) for name, value in asked.facts]
            self.query_one("#subject", Static).update(Text("\n").join(filter(None, [subject, *facts])))
            self._offer(asked)

    def _open(self, asked: Asked) -> None:
        self._needs_reason, self._shown_at, self._armed = None, time.monotonic(), False
        self.border_title = Text(visible(asked.title))
        self.restyle()
        self.query_one(VerticalScroll).scroll_home(animate=False)
        reason = self.query_one(Input)
        reason.value, reason.display = "", False
        self.display, self.border_subtitle = True, ""
        self.set_timer(ARMS_AFTER, lambda: self._arm(asked))

    @property
    def _how(self) -> str:
        with_reason = next((it.key for it in self.asked.choices if it.takes_reason), None) if self.asked else None
        more = " · page down for more" if self.overflows else f" · {with_reason} takes a reason" * bool(with_reason)
        return f"type its key, then enter{more}"

    def _arm(self, asked: Asked) -> None:
        if self.asked is asked:
            self._armed = True
            self._offer(asked)
            self.border_subtitle = "press a key" if self.has_focus else self._how

    def _offer(self, asked: Asked) -> None:
        colour = palette().warning if self._armed else palette().muted
        offers = [Text.assemble((f"[{it.key}]\xa0", f"bold {colour}"), visible(it.label)) for it in asked.choices]
        for offer, choice in zip(offers, asked.choices, strict=True):
            offer.apply_meta({"choice": choice.key})
        self.query_one("#choices", Static).update(Text("   ").join(offers))

    def on_click(self, event: events.Click) -> None:
        if event.time >= self._shown_at + ARMS_AFTER:
            self._choose(event.style.meta.get("choice", ""))
