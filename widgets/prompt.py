"""Where the operator writes."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.widget import AwaitMount, Widget
from textual.widgets import TextArea

from me.kernel.events import Answered, Asked, Event, Posture, Status
from me.widgets.completion import Command, Completer
from me.widgets.menu import Menu, Offer
from me.widgets.messages import Invoked
from me.widgets.painting import Steady
from me.widgets.pastes import Pastes

ACTIVITY = {
    "idle": "",
    "thinking": "● thinking · {key} interrupts · type to steer",
    "acting": "● working · {key} interrupts · type to steer",
    "compacting": "● compacting the conversation",
    "paused": "‖ paused",
}
LONGEST_PASTE = 2_000_000
LONGEST_EDITED = 20_000
"""Characters. A longer text would make each key slow, so it stays behind its label, for the editor."""
DELETES_LEFT = ("backspace", "ctrl+w", "ctrl+backspace", "alt+backspace")
DELETES_RIGHT = ("delete", "ctrl+d", "alt+delete")


def as_words(text: str) -> str:
    """Spelled so that sending it cannot run it."""
    return f" {text}" if text.startswith(("!", "/")) else text


class Prompt(Steady, TextArea):
    @dataclass
    class Submitted(Message):
        text: str
        """It starts with `!` or `/` only if the operator saw it so."""
        begun_at: float

    def __init__(self, commands: Mapping[str, Command], key_of: Callable[[str], str]) -> None:
        super().__init__(placeholder="Ask me anything", highlight_cursor_line=False, classes="panel")
        self.cursor_blink = False
        self._key_of = key_of
        self.past: list[str] = []
        self.completer = Completer(commands)
        self.menu = Menu(self._complete)
        self._pastes = Pastes()
        self._word = ""
        """The one being completed."""
        self._offered_for = ""
        self._looking = self._tab_waits = False
        self._recalled = 0
        self._unsent = ""
        self._begun_at = 0.0
        self._status = Status("idle")
        self._asking = self._planning = False

    @property
    def whole_text(self) -> str:
        return self._pastes.expand(self.text)

    def show(self, event: Event) -> None:
        if isinstance(event, Status):
            self._status = event
        elif isinstance(event, Asked | Answered):
            self._asking = isinstance(event, Asked)
        elif isinstance(event, Posture):
            self._planning = event.mode == "plan"

    def catch_up(self) -> None:
        """After the events of a frame."""
        self._label()

    def restyle(self) -> None:
        self._label()

    def remember(self, text: str) -> None:
        if self.past[-1:] != [text]:
            self.past.append(text)

    def put(self, text: str) -> None:
        self.text = text if len(text) <= LONGEST_EDITED else self._pastes.collapse(text)
        self.move_cursor(self.document.end)
        self.close_menu()

    def close_menu(self) -> bool:
        """Whether it was open."""
        was_open, self._word = bool(self.menu.offers), ""
        self._offer([])
        return was_open

    def stack(self, widget: Widget) -> AwaitMount:
        """Give a widget its place just above the prompt."""
        assert isinstance(self.parent, Widget)
        return self.parent.mount(widget, before=self)

    def on_hide(self, event: events.Hide) -> None:
        """A window that is too small for a moment must not send the next words elsewhere."""
        if all(it.display for it in self.ancestors_with_self):
            event.prevent_default()

    def on_text_area_changed(self) -> None:
        self._label()

    def on_text_area_selection_changed(self) -> None:
        if self._word:
            self._suggest()

    def on_blur(self) -> None:
        self.close_menu()

    async def _on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self._begun_at = self._begun_at if self.text else event.time
        text = re.sub(r"\r\n?", "\n", event.text)
        if len(text) > LONGEST_PASTE:
            self.notify(
                "That is over 2 million characters. Save it to a file, and name that with @.", severity="warning"
            )
        else:
            self.replace(self._pastes.collapse(text), *self.selection, maintain_selection_offset=False)
            self.close_menu()

    async def _on_key(self, event: events.Key) -> None:
        self._begun_at = self._begun_at if self.text else event.time
        if self._menu_key(event.key) or self._paste_key(event) or self._own_key(event.key):
            event.stop()
            event.prevent_default()
        elif event.is_printable:
            event.prevent_default()
            await super()._on_key(event)
            self._suggest()

    def action_delete_left(self) -> None:
        super().action_delete_left()
        self._suggest()

    def _own_key(self, key: str) -> bool:
        on_first_row = self.navigator.is_first_wrapped_line(self.cursor_location)
        on_last_row = self.navigator.is_last_wrapped_line(self.cursor_location)
        if key == "enter" and self.text.endswith("\\"):
            self.put(self.text[:-1] + "\n")
        elif key == "enter":
            self._submit()
        elif key in ("shift+enter", "alt+enter", "ctrl+j"):
            self.insert("\n")
            self.close_menu()
        elif key == "up" and self._status.queued and not self.text:
            self.post_message(Invoked("take_back"))
        elif key == "up" and on_first_row and self._recalled < len(self.past):
            self._recall(1)
        elif key == "down" and on_last_row and self._recalled:
            self._recall(-1)
        elif key == "escape":  # it gets here only if it is not the key that interrupts
            return self.close_menu()
        elif key == "tab" and self._word:
            self._tab_waits = self._looking
        else:
            return False
        return True

    def _menu_key(self, key: str) -> bool:
        if not self.menu.offers or key not in ("up", "down", "tab", "enter"):
            return False
        chosen = self.menu.chosen
        if key in ("up", "down"):
            self.menu.move(-1 if key == "up" else 1)
        elif self._offered_for != self._word or (key == "enter" and chosen.text.strip() == self._word):
            return False
        else:
            self._complete()
            if key == "enter" and chosen.whole:
                self._submit()
        return True

    def _paste_key(self, event: events.Key) -> bool:
        """A label is deleted whole, and opens rather than be typed into."""
        (row, column), key = self.cursor_location, event.key
        for label in self._pastes.labels_in(self.document[row]) if self.selection.is_empty else ():
            start, end = label.span()
            if (key in DELETES_LEFT and start < column <= end) or (key in DELETES_RIGHT and start <= column < end):
                self.delete((row, start), (row, end))
            elif (key == "tab" and start <= column <= end) or (event.is_printable and start < column < end):
                if len(text := self._pastes.expand(label[0])) > LONGEST_EDITED:
                    self.post_message(Invoked("editor"))
                else:
                    self.replace(text, (row, start), (row, end), maintain_selection_offset=False)
            else:
                continue
            return True
        return False

    def _suggest(self) -> None:
        row, column = self.cursor_location
        before = self.document[row][:column]
        word = self.completer.word(before, is_all=self.document.line_count == 1 and before == self.document[0])
        if not (word and self.is_attached):  # a key may still arrive while the cockpit closes
            self.close_menu()
        elif word != self._word:
            self._word, self._tab_waits = word, False
            if not self.menu.parent:
                self.stack(self.menu)
            if word.startswith("/"):
                self._offer(self.completer.at_once(word))
            if not self._looking:
                self._looking = True
                self.run_worker(self._look())

    async def _look(self) -> None:
        """One search at a time, and always for the latest word."""
        word = ""
        with suppress(OSError):
            while self._word and (self._word != word or self._offered_for != word):
                offers = await self.completer.in_full(word := self._word)
                if word == self._word:
                    self._offer(offers)
                    if self._tab_waits and offers:
                        self._complete()
        self._looking = False

    def _offer(self, offers: list[Offer]) -> None:
        self._offered_for = self._word
        self.menu.offer(offers)
        self._label()

    def _complete(self) -> None:
        row, column = self.cursor_location
        start = max(column - len(self._word), 0)
        self.replace(self.menu.chosen.text, (row, start), (row, column), maintain_selection_offset=False)
        self.close_menu()
        self._suggest()

    def _submit(self) -> None:
        if text := self.whole_text.strip():
            text = text if self.text.startswith(text[0]) else as_words(text)
            self._recalled = 0
            self.put("")
            self.post_message(self.Submitted(text, self._begun_at))

    def _recall(self, further: int) -> None:
        if not self._recalled:
            self._unsent = self.text
        self._recalled += further
        self.put(self.past[-self._recalled] if self._recalled else self._unsent)

    def _label(self) -> None:
        status, text = self._status, self.text
        title = ACTIVITY[status.activity].format(key=self._key_of("interrupt"))
        if status.pausing and status.activity != "paused":
            title = "‖ pauses after this step" if title else ACTIVITY["paused"]
        if text.startswith("!"):
            title = "! runs as you · the agent sees its output"
        elif self._asking:
            title = "? the agent waits for your answer"
        elif self._planning and not title:
            title = "plan mode: reads only · /mode leaves it"
        if self.menu.offers:
            hint = "↑↓ choose · tab completes · esc closes"
        elif self._pastes.labels_in(text):
            hint = "tab opens the paste · backspace drops it"
        elif text or self._asking:
            hint = ""
        else:
            hint = "↑ takes back what is queued" if status.queued else "/ commands · @ files · ! shell"
        if title != (self.border_title or ""):
            self.border_title = title
        if hint != (self.border_subtitle or ""):
            self.border_subtitle = hint
