"""Long pastes, each of which a short label stands for in the prompt."""

import re

from me.text import counted

MOST_LINES_SHOWN, MOST_CHARACTERS_SHOWN = 10, 1_000
LABEL = re.compile(r"\[paste #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def collapse(self, text: str) -> str:
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= MOST_LINES_SHOWN and len(text) <= MOST_CHARACTERS_SHOWN:
            return text
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        known = next((label for label, it in self._texts.items() if it == text), None)
        label = known or f"[paste #{len(self._texts) + 1}: {size}]"
        self._texts[label] = text
        return label

    def expand(self, text: str) -> str:
        return LABEL.sub(lambda label: self._texts.get(label[0], label[0]), text)

    def labels_in(self, line: str) -> list[re.Match[str]]:
        return [label for label in LABEL.finditer(line) if label[0] in self._texts]
