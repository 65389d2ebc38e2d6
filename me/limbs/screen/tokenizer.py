"""Splits a program's output into text, controls and escape sequences, however it is cut into chunks."""

import codecs
import re
from typing import Protocol

_ESCAPE = "\x1b"
_CANCEL = "\x18\x1a"
_MAX_SEQUENCE = 256

# Text, a whole control sequence, or one character. Everything else goes through `_continue_sequence`.
_TOKEN = re.compile(r"([^\x00-\x1f\x7f-\x9f]+)|\x1b\[([0-?]{0,200})([@-~])|(.)", re.DOTALL)
_CONTROL_SEQUENCE = re.compile(r"\x1b\[([0-?]*)([ -/]*[@-~])")
_STRING_ENDS = {"]": re.compile(r"[\x07\x18\x1a\x1b]")} | dict.fromkeys("PX^_", re.compile(r"[\x18\x1a\x1b]"))


class Handler(Protocol):
    def draw(self, text: str, /) -> None: ...

    def control(self, character: str, /) -> None: ...

    def escape(self, command: str, /) -> None:
        """`command` is what follows ESC."""

    def control_sequence(self, parameters: str, command: str, /) -> None:
        """`parameters` includes a private marker such as "?"; `command` includes intermediates such as "$"."""


class Tokenizer:
    """OSC, DCS, APC, PM and SOS strings are skipped and never stored."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._sequence = ""
        self._string_end: re.Pattern[str] | None = None

    def feed(self, data: bytes) -> None:
        text = self._decoder.decode(data)
        position = 0
        while position < len(text):
            if self._string_end:
                end = self._string_end.search(text, position)
                if end is None:
                    return
                position, self._string_end = end.start(), None
            elif self._sequence:
                self._continue_sequence(text[position])
                position += 1
            else:
                position = self._read_tokens(text, position)

    def _read_tokens(self, text: str, start: int) -> int:
        """Return the position at which an unusual or unfinished sequence goes on."""
        handler = self._handler
        for token in _TOKEN.finditer(text, start):
            printable, parameters, command, control = token.groups()
            if printable:
                handler.draw(printable)
            elif command:
                handler.control_sequence(parameters, command)
            elif control == _ESCAPE:
                self._sequence = _ESCAPE
                return token.end()
            else:
                handler.control(control)
        return len(text)

    def _continue_sequence(self, character: str) -> None:
        sequence = self._sequence
        is_control_sequence = sequence.startswith("\x1b[")
        if character == _ESCAPE:
            self._sequence = _ESCAPE
        elif character in _CANCEL:
            self._sequence = ""
        elif not " " <= character <= "~":
            self._handler.control(character)
        elif character < ("@" if is_control_sequence else "0") or sequence + character == "\x1b[":
            self._sequence = (sequence + character)[:_MAX_SEQUENCE]
        else:
            self._sequence = ""
            if is_control_sequence:
                if len(sequence) < _MAX_SEQUENCE and (parts := _CONTROL_SEQUENCE.fullmatch(sequence + character)):
                    self._handler.control_sequence(parts[1], parts[2])
            elif sequence == _ESCAPE and character in _STRING_ENDS:
                self._string_end = _STRING_ENDS[character]
            else:
                self._handler.escape(sequence[1:] + character)
