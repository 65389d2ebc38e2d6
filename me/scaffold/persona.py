"""The agent's voice and what it knows of its operator: Markdown files that only the operator writes."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from me.kernel.faculty import Faculty
from me.kernel.perception import as_data
from me.scaffold.layers import Layers
from me.store.document import Document, Schema

MOST_CHARACTERS = 4_000


class Page(Schema):
    text: str = ""


class OperatorsPage(Document[Page]):
    """A Document, so that its faults are reported and the warden guards it."""

    def __init__(self, path: Path, agent_can_write: Callable[[Path], bool]) -> None:
        super().__init__(path, Page)
        self._agent_can_write = agent_can_write

    @property
    def value(self) -> Page:
        with self._reading:
            if (stamp := self._stamp()) != self._seen:
                self._seen, self.problem = stamp, None
                self._value = Page(text=self._read() if self.path.is_file() else "")
            return self._value

    def _read(self) -> str:
        if self.path.is_symlink() and self._agent_can_write(Path(os.path.realpath(self.path))):
            self.problem = f"{self.path} links to a place that the agent can write, so it is not read. Copy it instead."
            return ""
        try:
            with self.path.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MOST_CHARACTERS)
                if file.read(1):
                    self.problem = f"{self.path} is cut at {MOST_CHARACTERS:,} characters. Shorten it."
        except OSError as error:
            self.problem = f"{self.path} cannot be read: {error.strerror}."
            return self._value.text
        return text.strip() if re.search(r"\w", text) else ""


class Persona(Faculty):
    def __init__(
        self,
        home: Path,
        agent: Path,
        agent_can_write: Callable[[Path], bool],
        mask: Callable[[str], str],
        layers: Layers,
    ) -> None:
        paths = (agent / "personality.md", home / "operator.md", agent / "operator.md")
        self.pages = [OperatorsPage(path, agent_can_write) for path in paths]
        self._mask = mask
        self._layers = layers

    def brief(self) -> str:
        if not self._layers.on("persona"):
            return ""
        personality, *operator = (page.value.text for page in self.pages)
        sections = {
            "Your manner, as the operator wishes it": personality,
            "The operator, in their own words": "\n\n".join(filter(None, operator)),
        }
        return "\n".join(f"# {title}\n{as_data(self._mask(text))}\n" for title, text in sections.items() if text)
