"""Replaces secrets in text with a note of what was there."""

import json
import re
import threading
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote, unquote

from me.boundary.secrets.envfiles import EnvFiles, is_template
from me.boundary.secrets.names import is_secret_name, looks_random, names_a_secret
from me.boundary.secrets.shapes import Span, find_shapes, is_common, is_placeholder

# A shorter value turns up in ordinary text by chance, so it is masked only after its name.
MIN_LENGTH = 6
_MASK = re.compile(r"\[secret:([\w.-]+)\]")


class Masker:
    """Safe to share between threads. It forgets nothing: a replaced secret may still be live, or on a screen."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._env_files: dict[Path, EnvFiles] = {}
        self._labels_by_value: dict[str, str] = {}
        self._labels_by_assignment: dict[re.Pattern[str], str] = {}
        self._labels: set[str] = set()

    def learn(self, variables: Mapping[str, str]) -> None:
        """Remember the secrets among the variables of an environment."""
        with self._lock:
            for name, value in variables.items():
                if is_secret_name(name, value):
                    self._learn(name, value, ordinary=set())

    def learn_env_files(self, workspace: Path) -> None:
        """Remember the secrets in new or changed env files. Cheap when there are none."""
        with self._lock:
            for path, pairs in self._env_files.setdefault(workspace, EnvFiles(workspace)).changed():
                # A development password is often just the name of the user, the database or the project.
                ordinary = {workspace.name, *(value for name, value in pairs if not is_secret_name(name, value))}
                for name, value in pairs:
                    for part in re.split(r"[/:@?&=.]", value) if "://" in value else [value]:
                        if looks_random(part) and not is_placeholder(part):
                            self._remember(name, part)
                    if not is_template(path):
                        self._learn(name, value, ordinary)

    def _learn(self, name: str, value: str, ordinary: set[str]) -> None:
        secrets = [value[span.start : span.end] for span in find_shapes(value)]
        if names_a_secret(name, value) and not is_placeholder(value) and not ("://" in value and secrets):
            secrets.append(value)
        for secret in map(str.strip, secrets):
            if len(secret) >= MIN_LENGTH and not is_common(secret) and secret not in ordinary:
                self._remember(name, secret)
            elif secret:
                assignment = rf"{re.escape(name)}[\"']?[ \t]?[=:][ \t]?[\"']?({re.escape(secret)})(?![\w.(\[-])"
                self._labels_by_assignment[re.compile(assignment)] = self._label(name)

    def _label(self, name: str) -> str:
        label = re.sub(r"[^\w.-]", "_", name)[:64]
        self._labels.add(label)
        return label

    def _remember(self, name: str, secret: str) -> None:
        forms = [secret, json.dumps(secret)[1:-1], quote(secret, safe="", errors="replace"), unquote(secret)]
        # A line that wraps at a space loses it.
        forms += [secret[: space.start()] + secret[space.end() :] for space in list(re.finditer(" ", secret))[:32]]
        for form in forms:
            if len(joined := "".join(map(str.strip, form.split("\n")))) >= MIN_LENGTH:
                self._labels_by_value.setdefault(joined, self._label(name))

    def mask(self, text: str) -> str:
        pieces, position = [], 0
        spans = self._secrets_in(text)
        for start, end, label in spans:
            pieces += [text[position:start], f"[secret:{label}]"]
            position = end
        with self._lock:
            self._labels.update(span.label for span in spans)
        return "".join([*pieces, text[position:]])

    def masks_in(self, text: str, original: str = "") -> list[str]:
        """The masks in `text` that stand for a real value, were it written over a file that now holds `original`.

        Text that only looks like a mask is left out, and so is a mask that the file already holds literally.
        """
        written = Counter(_MASK.findall(text))
        if not written:
            return []
        literal = Counter(_MASK.findall(original))
        at_risk = {span.label for span in self._secrets_in(original)}
        with self._lock:
            at_risk |= self._labels - literal.keys()
        return [f"[secret:{label}]" for label in written - literal if label in at_risk]

    def _secrets_in(self, text: str) -> list[Span]:
        with self._lock:
            values, assignments = list(self._labels_by_value.items()), list(self._labels_by_assignment.items())
        found = [*_find_values(text, values), *find_shapes(text)]
        found += [Span(*match.span(1), label) for pattern, label in assignments for match in pattern.finditer(text)]
        merged: list[Span] = []
        for span in sorted(found, key=lambda span: (span.start, -span.end)):
            if merged and span.start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
            else:
                merged.append(span)
        return merged


def _find_values(text: str, values: Iterable[tuple[str, str]]) -> Iterator[Span]:
    """Searches the lines joined end to end, so that a value is found wherever a terminal broke it."""
    lines = text.split("\n")
    bare = list(map(str.strip, lines))
    joined = "".join(bare)
    present = [(value, label) for value, label in values if value in joined]
    if not present:
        return
    starts_in_joined = list(accumulate(map(len, bare), initial=0))
    starts_in_text = list(accumulate((len(line) + 1 for line in lines), initial=0))
    indents = [len(line) - len(line.lstrip()) for line in lines]

    def in_text(index: int) -> int:
        row = bisect_right(starts_in_joined, index) - 1
        return starts_in_text[row] + indents[row] + index - starts_in_joined[row]

    for value, label in present:
        index = joined.find(value)
        while index >= 0:
            yield Span(in_text(index), in_text(index + len(value) - 1) + 1, label)
            index = joined.find(value, index + len(value))
