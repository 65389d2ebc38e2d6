"""Which key does what: the action table's own, with the operator's `keys.json` over them."""

import re
from collections.abc import Iterable
from typing import Any

from me.app.controls.base import Act
from me.errors import Problem
from me.themes.jsonfile import nearest

MODIFIERS = ("alt", "ctrl", "shift", "super")
"""In the order in which Textual names them."""
FUNCTION_KEY = re.compile(r"f([1-9]|1\d|2[0-4])")
NAMED = (
    *("escape", "insert", "delete", "home", "end", "pageup", "pagedown", "up", "down", "left", "right"),
    *("tab", "enter", "backspace", "backslash", "right_square_bracket", "underscore"),
)
SPELLINGS = {"esc": "escape", "control": "ctrl", "\\": "backslash", "]": "right_square_bracket", "_": "underscore"}
FIXED = {"ctrl+c": "cancel", "pageup": "page_up", "pagedown": "page_down"}
FOR_TYPING = (
    *("enter", "shift+enter", "alt+enter", "ctrl+j", "tab", "backspace", "delete", "up", "down", "left", "right"),
    *("ctrl+h", "ctrl+i", "ctrl+m", "home", "end", "backslash", "right_square_bracket", "underscore"),
)
"""Terminals send ctrl+h, ctrl+i and ctrl+m as backspace, tab and enter."""


class Keys:
    def __init__(self, acts: Iterable[Act], changes: dict[str, Any]) -> None:
        self.by_action = {act.name: act.key for act in acts}
        for name, key in changes.items():
            if name not in self.by_action:
                raise Problem(f"There is no action {name!r}.{nearest(name, self.by_action)} /help lists them.")
            self.by_action[name] = None if key is None else _checked(name, key)
        if self.by_action["takeover"] is None:
            raise Problem("takeover needs a key, as no other leads out of a pane.")
        self.by_key = dict(FIXED)
        for name, key in self.by_action.items():
            if key and (other := self.by_key.setdefault(key, name)) != name:
                raise Problem(f"{key} is the key of both {other} and {name}. Give one of them another, or null.")

    def of(self, action: str) -> str:
        """For a hint: its key, or its slash command if it has none."""
        key = self.by_action[action]
        return "+".join(_SHOWN.get(part, part) for part in key.split("+")) if key else f"/{action}"

    def fill(self, text: str) -> str:
        """Puts its key in place of each `{action}`."""
        return re.sub(r"\{(\w+)\}", lambda it: self.of(it[1]) if it[1] in self.by_action else it[0], text)


_SHOWN = {name: short for short, name in SPELLINGS.items() if short != "control"}


def _checked(action: str, given: object) -> str:
    *held, last = (SPELLINGS.get(it, it) for it in str(given).lower().replace(" ", "").split("+"))
    is_letter = len(last) == 1 and last.isascii() and last.isalnum()
    if not (
        isinstance(given, str)
        and set(held) <= set(MODIFIERS)
        and (is_letter or last in NAMED or FUNCTION_KEY.fullmatch(last))
    ):
        raise Problem(f'{given!r}, for {action}, is not a key. Write one such as "ctrl+b", "alt+up" or "f11", or null.')
    key = "+".join([*sorted(set(held)), last])
    if key in (*FOR_TYPING, *FIXED) or (is_letter and set(held) <= {"shift"}):
        raise Problem(f"{key}, for {action}, is needed for typing and reading. Choose another key.")
    return key
