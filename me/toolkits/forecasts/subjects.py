"""What a forecast can be about: a theory in memory, or a hypothesis on a topic's claims. All of it blocks."""

import re
from pathlib import Path
from typing import Any, Protocol

import yaml

from me.errors import Problem
from me.memory import notes
from me.memory.layout import Layout
from me.store.files import folder_lock, write_atomically
from me.text import FRONT_MATTER
from me.toolkits.claims import hypotheses, reports
from me.toolkits.claims.ledger import Ledger
from me.toolkits.views import flat

EVIDENCE = {
    True: ("supporting_evidence", "Predicted, and came true"),
    False: ("contradicting_evidence", "Predicted, and failed"),
}
CLAIMS_SHOWN = 15


class Gone(Problem):
    """No such theory or hypothesis."""


class Subject(Protocol):
    name: str

    def predictions(self) -> dict[str, bool | None]:
        """Each with whether it came true."""

    def background(self) -> str: ...

    def settle(self, prediction: str, outcome: bool | None) -> str:
        """In place of any earlier outcome. Says how the subject now stands."""


def find_subject(name: str, layout: Layout, ledger: Ledger) -> Subject:
    if name in (known := ledger.hypotheses.checked().hypotheses):
        return ClaimHypothesis(name, ledger)
    paths = [Path(it) for it in layout.notes()]
    theories = {it.relative_to(layout.folder).with_suffix("").as_posix(): it for it in paths}
    theories = {id: path for id, path in theories.items() if id.startswith("theories/")}
    id = "theories/" + name.rpartition("theories/")[2].removesuffix(".md")
    if id not in theories:
        there_are = ", ".join([*known, *sorted(theories)][:30]) or "none"
        raise Gone(f"There is no theory or hypothesis named {flat(name)}. There are: {there_are}.")
    return Theory(id, theories[id], layout)


class ClaimHypothesis:
    def __init__(self, name: str, ledger: Ledger) -> None:
        self.name, self._ledger = name, ledger
        self._found = hypotheses.find(ledger.hypotheses.checked(), name)
        self._topic = ledger.topic(self._found.topic, may_be_new=True)

    def predictions(self) -> dict[str, bool | None]:
        return self._found.predictions

    def background(self) -> str:
        topic, ledger = self._topic, self._ledger
        said = reports.claims(ledger, topic, limit=CLAIMS_SHOWN).text if topic in ledger.topics() else ""
        return f"It is predicted by a hypothesis, which may be wrong: {self._found.text}\n{said}"

    def settle(self, prediction: str, outcome: bool | None) -> str:
        ledger = self._ledger
        ledger.hypotheses.update(lambda it: hypotheses.find(it, self.name).predictions.update({prediction: outcome}))
        share = hypotheses.shares(ledger.rivals(self._topic), ledger.claims()[self._topic])[self.name]
        return f"{self.name} now has {share:.0%} of belief."


class Theory:
    """An outcome is a line of its evidence, which moves its confidence as any other does."""

    def __init__(self, name: str, path: Path, layout: Layout) -> None:
        self.name, self._path, self._layout = name, path, layout

    def predictions(self) -> dict[str, bool | None]:
        front = notes.split(self._path, self._content())[0]
        found: dict[str, bool | None] = dict.fromkeys(flat(notes.as_text(it)) for it in _listed(front, "predictions"))
        for outcome, (key, label) in EVIDENCE.items():
            lines = (it for it in _listed(front, key) if isinstance(it, str) and it.startswith(f"{label}: "))
            found |= {line.removeprefix(f"{label}: "): outcome for line in lines}
        return found

    def background(self) -> str:
        return f"It is predicted by a theory, which may be wrong:\n{notes.read(self._layout, self._path).text}"

    def settle(self, prediction: str, outcome: bool | None) -> str:
        with folder_lock(self._path.parent):
            content = self._content()
            front = notes.split(self._path, content)[0]
            for supports, (key, label) in EVIDENCE.items():
                before, line = _listed(front, key), f"{label}: {prediction}"
                if (line in before) != (supports is outcome):
                    after = [*before, line] if supports is outcome else [it for it in before if it != line]
                    content = _with_list(content, key, after)
            try:
                standing = notes.parse(self._layout, self._path, content).standing
            except Problem:
                raise Problem(f"{self._path} cannot take the outcome. Write its front matter a key a line.") from None
            write_atomically(self._path, content.encode(errors="surrogateescape"))
        return f"{self.name} now stands at: {standing}."

    def _content(self) -> str:
        notes.read(self._layout, self._path)  # refuses one that is too large, or invalid
        return self._path.read_text("utf-8-sig", "surrogateescape")


def _listed(front: dict[str, Any], key: str) -> list[Any]:
    value = front.get(key)
    return value if isinstance(value, list) else [value] if notes.as_text(value) else []


def _with_list(content: str, key: str, items: list[Any]) -> str:
    """Only that key's lines are rewritten, so the rest stays as its author laid it out."""
    block = yaml.safe_dump({key: items}, allow_unicode=True, width=10_000, sort_keys=False)
    if not (found := FRONT_MATTER.match(content)):
        return f"---\n{block}---\n{content}"
    # A value goes on over indented lines and list items, with any blank lines and comments between them.
    own = re.compile(rf"""(?im)^["']?{key}["']? *:.*\n(?:(?:(?:#.*)?\n)*[ \t\]-].*\n)*""")
    front, count = own.subn(lambda _: block, found[1])
    return content[: found.start(1)] + (front if count else front + block) + content[found.end(1) :]
