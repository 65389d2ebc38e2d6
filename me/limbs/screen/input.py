"""Keys, pastes and mouse actions as the bytes that an xterm would send."""

import re
import unicodedata
from contextlib import suppress
from typing import Literal

from me.errors import Problem
from me.limbs.screen.interface import Modes

_SHIFT, _ALT, _CTRL = 1, 2, 4
_MODIFIERS = {
    **dict.fromkeys(("shift", "s"), _SHIFT),
    **dict.fromkeys(("alt", "meta", "option", "a", "m"), _ALT),
    **dict.fromkeys(("ctrl", "control", "ctl", "c"), _CTRL),
}
_MODIFIER_PREFIX = re.compile(rf"({'|'.join(_MODIFIERS)})[+-](?=.)", re.IGNORECASE | re.ASCII)

_CHARACTER_KEYS = {"enter": "\r", "escape": "\x1b", "tab": "\t", "backspace": "\x7f", "space": " "}
_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_LOW_FUNCTION_KEYS = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{number}": code for number, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), start=5)
}
_NAMED_KEYS = (*_CHARACTER_KEYS, *_CURSOR_KEYS, *_LOW_FUNCTION_KEYS, *_NUMBERED_KEYS)
_ALIASES = {
    **dict.fromkeys(("return", "ret", "cr", "newline"), "enter"),
    **dict.fromkeys(("bs", "bspace"), "backspace"),
    **dict.fromkeys(("pgup", "ppage"), "pageup"),
    **dict.fromkeys(("pgdn", "pgdown", "npage"), "pagedown"),
    **{spelling: key for key in ("up", "down", "left", "right") for spelling in (f"arrow{key}", f"{key}arrow")},
    "esc": "escape",
    "del": "delete",
    "ins": "insert",
    "spacebar": "space",
    # Textual names other punctuation as Unicode does.
    "at": "@",
    "backslash": "\\",
    "minus": "-",
    "plus": "+",
    "slash": "/",
    "underscore": "_",
}
# Besides the letters and @[\]^_, whose control code is their low five bits.
_CONTROL_CODES = dict(zip(" 2345678/-?\x7f", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f\b", strict=True))

_UNPASTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LEGACY_MOUSE_LIMIT = 223
_LONGEST_CHARACTER_NAME = 100


def encode_key(name: str, modes: Modes) -> bytes:
    """Encode one key, such as "enter", "x", "ctrl+c" or "C-c"."""
    held, key = _parse_key(name)
    parameter = held + 1
    if key in _NUMBERED_KEYS:
        sequence = f"\x1b[{_NUMBERED_KEYS[key]};{parameter}~" if held else f"\x1b[{_NUMBERED_KEYS[key]}~"
    elif final := _CURSOR_KEYS.get(key) or _LOW_FUNCTION_KEYS.get(key):
        plain = "\x1bO" if modes.application_cursor or key in _LOW_FUNCTION_KEYS else "\x1b["
        sequence = f"\x1b[1;{parameter}{final}" if held else plain + final
    else:
        sequence = _modify(_CHARACTER_KEYS.get(key, key), held)
    return sequence.encode(errors="replace")


def encode_paste(text: str, modes: Modes) -> bytes:
    """Encode pasted text. It loses all controls but tab and newline, so it cannot close its own bracket."""
    text = _UNPASTABLE.sub("", re.sub(r"\r\n?", "\n", text))
    # Terminals paste a line end as the Enter key; nano, for one, takes a line feed as a command.
    data = text.replace("\n", "\r").encode(errors="replace")
    return b"\x1b[200~" + data + b"\x1b[201~" if modes.bracketed_paste else data


def encode_mouse(
    action: Literal["press", "release", "move", "wheel_up", "wheel_down"],
    button: int,
    column: int,
    row: int,
    modes: Modes,
    *,
    shift: bool = False,
    alt: bool = False,
    ctrl: bool = False,
) -> bytes:
    """Encode a mouse action, or nothing if the program did not ask for it.

    Buttons are 0 none, 1 left, 2 middle and 3 right. Columns and rows count from 0.
    """
    if modes.mouse == "off" or not 0 <= button <= 3:
        return b""
    no_button = 3
    code = button - 1 if button else no_button
    if action == "move":
        if modes.mouse == "click" or (modes.mouse == "drag" and not button):
            return b""
        code += 32
    elif action in ("wheel_up", "wheel_down"):
        code = 64 if action == "wheel_up" else 65
    elif action == "release" and not modes.sgr_mouse:
        code = no_button
    code += 4 * shift + 8 * alt + 16 * ctrl
    x, y = max(column, 0) + 1, max(row, 0) + 1  # A drag may leave the pane.
    if modes.sgr_mouse:
        return f"\x1b[<{code};{x};{y}{'m' if action == 'release' else 'M'}".encode()
    if max(x, y) > _LEGACY_MOUSE_LIMIT:
        return b""
    return b"\x1b[M" + bytes((32 + code, 32 + x, 32 + y))


def _parse_key(name: str) -> tuple[int, str]:
    """The modifiers held, and one character or one of the named keys."""
    held, key = 0, name.strip() or name
    if len(key) > 2 and key[0] + key[-1] == "<>":
        key = key[1:-1]
    if len(key) == 2 and key[0] == "^":
        return _CTRL, key[1]
    while prefix := _MODIFIER_PREFIX.match(key):
        held |= _MODIFIERS[prefix[1].lower()]
        key = key[prefix.end() :]
    if len(key) == 1:
        return held, key
    word = re.sub(r"[ _-]", "", key.lower())
    if word in ("backtab", "btab"):
        return held | _SHIFT, "tab"
    if word in _NAMED_KEYS or word in _ALIASES:
        return held, _ALIASES.get(word, word)
    if character := _character_named(key):
        return held, character
    raise Problem(
        f"There is no key named {name[:40]!r}. Use one character or one of {', '.join(_NAMED_KEYS)}, "
        "after any of ctrl+, alt+ and shift+. Send words as text."
    )


def _character_named(name: str) -> str:
    """The punctuation that Textual calls, for example, "left_square_bracket"; or nothing."""
    words = name[:_LONGEST_CHARACTER_NAME].split("_")
    # Textual writes a hyphen, as in "LESS-THAN SIGN", as one more underscore.
    hyphenated = [" ".join(words[:at]) + "-" + " ".join(words[at:]) for at in range(1, len(words))]
    for spelled in (" ".join(words), *hyphenated):
        with suppress(KeyError, UnicodeError):
            character = unicodedata.lookup(spelled)
            # Single words such as "cat" and "cancel" name emoji and controls, and are far likelier to be mistakes.
            if character.isprintable() and (character.isascii() or len(words) > 1):
                return character
    return ""


def _modify(character: str, held: int) -> str:
    if held & _SHIFT:
        character = "\x1b[Z" if character == "\t" else character.upper()
    if held & _CTRL:
        if re.fullmatch(r"[@-_a-z]", character):
            character = chr(ord(character) & 0x1F)
        else:
            character = _CONTROL_CODES.get(character, character)
    return "\x1b" + character if held & _ALT else character
