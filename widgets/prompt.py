"""Where the operator writes."""

from collections.abc import Iterable
from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.widgets import TextArea

from me.kernel.events import Answered, Asked, Event, Status

ACTIVITY = {
    "idle": "",
    "thinking": "● thinking · esc interrupts · type to steer",
    "acting": "● working · esc interrupts · type to steer",
    "compacting": "● compacting the conversation",
    "paused": "‖ paused",
}


class Prompt(TextArea):
    @dataclass
    class Submitted(Message):
        text: str
        begun_at: float

    def __init__(self, slash_commands: Iterable[str]) -> None:
        super().__init__(placeholder="Ask me anything", highlight_cursor_line=False, classes="panel")
        self.cursor_blink = False
        self.past: list[str] = []
        self._slash_commands = list(slash_commands)
        self._recalled = 0
        self._unsent = ""
        self._begun_at = 0.0
        self._activity = ""

    def show(self, event: Event) -> None:
        if isinstance(event, Status):
            self._activity = ACTIVITY[event.activity]
            if event.pausing and event.activity != "paused":
                self._activity = "‖ pauses after this step" if self._activity else ACTIVITY["paused"]
        if isinstance(event, Status | Asked | Answered):
            title = "? the agent waits for your answer" if isinstance(event, Asked) else self._activity
            if title != self.border_title:
                self.border_title = title

    def remember(self, text: str) -> None:
        if self.past[-1:] != [text]:
            self.past.append(text)

    def put(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)

    def update_suggestion(self) -> None:
        typed = self.text
        matches = (name for name in self._slash_commands if typed.startswith("/") and name.startswith(typed[1:]))
        self.suggestion = next(matches, "")[len(typed) - 1 :] if len(typed) > 1 else ""

    async def _on_key(self, event: events.Key) -> None:
        self._begun_at = self._begun_at if self.text else event.time
        on_first_row = self.navigator.is_first_wrapped_line(self.cursor_location)
        on_last_row = self.navigator.is_last_wrapped_line(self.cursor_location)
        if event.key == "enter" and self.text.endswith("\\"):
            self.put(self.text[:-1] + "\n")
        elif event.key == "enter":
            self._submit(self.text + self.suggestion)
        elif event.key in ("shift+enter", "alt+enter", "ctrl+j"):
            self.insert("\n")
        elif event.key == "tab" and self.suggestion:
            self.insert(self.suggestion)
        elif event.key == "up" and on_first_row and self._recalled < len(self.past):
            self._recall(1)
        elif event.key == "down" and on_last_row and self._recalled:
            self._recall(-1)
        else:
            return
        event.stop()
        event.prevent_default()

    def _submit(self, text: str) -> None:
        if text.strip():
            self._recalled = 0
            self.clear()
            self.post_message(self.Submitted(text.strip(), self._begun_at))

    def _recall(self, further: int) -> None:
        if not self._recalled:
            self._unsent = self.text
        self._recalled += further
        self.put(self.past[-self._recalled] if self._recalled else self._unsent)
