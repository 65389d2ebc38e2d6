"""Turns the faculties' percepts into the text that a step appends: whole at first, then what changed."""

import re
from collections.abc import Callable, Iterable

from me.kernel.faculty import Advice, Percept

OUR_TAGS = re.compile(r"<(?=\s*/?\s*me:)", re.IGNORECASE)


def as_data(text: str) -> str:
    """Text from files and terminals must not be able to close our tags, or open one with more authority."""
    return OUR_TAGS.sub("‹", text)


def from_runtime(text: str) -> str:
    return f"<me:runtime>{as_data(text)}</me:runtime>"


class Perception:
    def __init__(self, censor: Callable[[str], str]) -> None:
        self.standing: dict[str, str] = {}
        """What the model has been told."""
        self._censor = censor
        self._uncensored: dict[str, str] = {}

    def forget(self) -> None:
        """A new conversation has been told nothing."""
        self.standing, self._uncensored = {}, {}

    def render(self, percepts: Iterable[Percept], advice: Advice | None) -> str:
        sections = []
        for percept in percepts:
            if not percept.news and percept.text == self._uncensored.get(percept.name, ""):
                continue
            text = self._censor(percept.text)
            is_update = percept.update is not None and percept.name in self.standing
            if not percept.news:
                self.standing[percept.name], self._uncensored[percept.name] = text, percept.text
            if is_update and not (text := self._censor(percept.update or "")):
                continue
            gap = "\n" if "\n" in text else " "
            sections.append(f"[{as_data(percept.name)}]{gap}{as_data(text) or 'none'}")
        parts = ["\n".join(["<me:perception>", *sections, "</me:perception>"])] if sections else []
        if advice:
            parts.append(from_runtime(advice.text))
        return "\n".join(parts)
