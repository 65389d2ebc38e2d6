"""The operator's keys and mouse, as the bytes that a terminal would send to a pane's program."""

from typing import Literal

from textual import events
from textual.geometry import Offset

from me.errors import Problem
from me.limbs.screen.input import encode_key, encode_mouse, encode_paste
from me.limbs.screen.interface import Modes

MouseAction = Literal["press", "release", "move", "wheel_up", "wheel_down"]
WHEEL_ROWS = 3


def key_bytes(event: events.Key | events.Paste, modes: Modes) -> bytes:
    if isinstance(event, events.Paste):
        return encode_paste(event.text, modes)
    if event.is_printable and event.character and "alt+" not in event.key and "ctrl+" not in event.key:
        return event.character.encode()
    try:
        return encode_key(event.key, modes)
    except Problem:  # a key that no terminal has, such as caps lock
        return b""


def mouse_bytes(event: events.MouseEvent, action: MouseAction, at: Offset, modes: Modes) -> bytes:
    """A full-screen program that did not ask for the mouse gets the wheel as arrow keys."""
    is_wheel = action.startswith("wheel")
    if modes.mouse != "off":
        return encode_mouse(action, 0 if is_wheel else event.button, at.x, at.y, modes, alt=event.meta, ctrl=event.ctrl)
    if modes.alternate_screen and is_wheel:
        return encode_key(action.removeprefix("wheel_"), modes) * WHEEL_ROWS
    return b""
