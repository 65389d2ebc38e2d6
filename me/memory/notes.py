"""Memories as Markdown with front matter."""

import math
import re
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from me.errors import Problem
from me.memory import wording
from me.memory.layout import Layout
from me.memory.schemas import Entry
from me.store.files import private_folder, write_atomically
from me.text import FRONT_MATTER, one_line, timestamp

MAX_BYTES = 1 << 20
KINDS = {
    "episodes": "episode",
    "procedures": "procedure",
    "significant": "moment",
    "intentions": "intention",
    "theories": "theory",
}
HEADLINES = ("gist", "title", "claim", "reminder", "name")
BOOKKEEPING = {
    *("id", "kind", "created", "when", "date", "source", "episode", "salience", "status", "valence", "confidence"),
    *("times_used", "times_succeeded", "success_rate", "links", "follows_from", "replaces", "trigger_keywords"),
}
SUPPORT, CONTRADICTION = 2.0, 1 / 3
"""What one piece of evidence does to a theory's odds. A counter-example tells more than another example."""


class PlainLoader(yaml.BaseLoader):
    """Every value stays text, and there are no aliases, with which a small file can stand for a huge one."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
            raise yaml.MarkedYAMLError(problem="a value that starts with * needs quotes", problem_mark=mark)
        return super().compose_node(parent, index)


def read(layout: Layout, path: Path) -> Entry:
    status = path.stat()
    if status.st_size > MAX_BYTES:
        raise Problem(f"{path} is over 1 MB. Split it, or add it to the library.")
    entry = parse(layout, path, path.read_text(encoding="utf-8-sig", errors="replace"))
    entry.when = entry.when or datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
    return entry


def read_as_text(layout: Layout, path: Path) -> Entry:
    """For a note whose front matter has never been valid: its words can still be found."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return parse(layout, path, "\n" + file.read(MAX_BYTES))


def parse(layout: Layout, path: Path, content: str) -> Entry:
    front, body = split(path, content)
    name = path.relative_to(layout.folder).with_suffix("")
    kind = as_text(front.get("kind")).lower() or KINDS.get(name.parts[0], "note")
    heading = re.match(r"# +(.+)", body)
    title = next(filter(None, (as_text(front.get(key)) for key in HEADLINES)), heading[1] if heading else "")
    fields = [
        as_text(value) if key in HEADLINES else f"{key.replace('_', ' ')}: {as_text(value)}"
        for key, value in front.items()
        if key not in BOOKKEEPING and as_text(value)
    ]
    text = "\n".join([*fields, body]).strip()
    done = as_text(front.get("status")).lower() in ("done", "completed", "cancelled", "abandoned")
    return Entry(
        id=as_text(front.get("id")) or name.as_posix(),
        kind=kind,
        text=text,
        gist=one_line(title, wording.GIST_LENGTH) or wording.gist(body or text),
        title=one_line(title),
        episode=as_text(front.get("episode")),
        when=as_text(front.get("when") or front.get("date") or front.get("created")),
        author=as_text(front.get("source")) or "agent",
        standing=as_text(front["status"]) if done else _standing(path, kind, front),
        salience=as_text(front.get("salience")) or wording.salience(text),
        links=[*_list(front.get("links")), *_list(front.get("follows_from")), *re.findall(r"\[\[([\w./:-]+)]]", body)],
        replaces=_list(front.get("replaces")),
        triggers=[] if done else _list(front.get("trigger_keywords")),
    )


def write(layout: Layout, content: str, *, name: str = "", **front: object) -> str:
    """Save a new note, and give its id."""
    slug = "-".join(re.findall(r"[a-z0-9]+", wording.gist(content).lower())[:5])[:40]
    name = name or f"{slug or 'note'}-{secrets.token_hex(3)}"
    fields = {"id": f"notes/{name}", "created": timestamp()} | {key: value for key, value in front.items() if value}
    text = f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)}---\n{content.strip()}\n"
    if len(data := text.encode(errors="replace")) > MAX_BYTES:
        raise Problem("A memory may have up to 1 MB. Split it, or add it to the library.")
    write_atomically(private_folder(layout.folder / "notes") / f"{name}.md", data)
    return f"notes/{name}"


def split(path: Path, content: str) -> tuple[dict[str, Any], str]:
    """The front matter, with its keys in lower case, and the body."""
    if not (found := FRONT_MATTER.match(content)):
        return {}, content.strip()
    try:
        front = yaml.load(found[1], PlainLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 1
        raise Problem(f"{path}, line {line}: {error.problem}. Mend the front matter.") from None
    except (yaml.YAMLError, RecursionError):
        front = None
    if not isinstance(front, dict):
        raise Problem(f"{path}, line 2: the front matter is not lines of `key: value`. Mend it.")
    return {key.lower(): value for key, value in front.items()}, content[found.end() :].strip()


def _standing(path: Path, kind: str, front: dict[str, Any]) -> str:
    def number(key: str, default: float, most: float) -> float:
        try:
            if 0 <= (value := float(as_text(front.get(key)) or default)) <= most:
                return value
        except ValueError:
            pass
        raise Problem(f"{path}: {key} is {one_line(as_text(front[key]))!r}. Make it a number from 0 to {most:,.0f}.")

    if kind == "procedure" and (used := number("times_used", 0, 1e9)):
        if not front.keys() & {"times_succeeded", "success_rate"}:
            return f"used {used:.0f} times"
        worked = number("times_succeeded", number("success_rate", 0, 1) * used, used)
        return f"worked {worked:.0f} of {used:.0f} times ({worked / used:.0%})"
    if kind == "theory":
        prior = min(max(number("confidence", 0.5, 1), 0.01), 0.99)
        shift = sum(
            math.log(factor)
            * (len(evidence) if isinstance(evidence := front.get(key), list) else bool(as_text(evidence)))
            for key, factor in (("supporting_evidence", SUPPORT), ("contradicting_evidence", CONTRADICTION))
        )
        return f"confidence {(1 + math.tanh((math.log(prior / (1 - prior)) + shift) / 2)) / 2:.2f}"
    return ""


def as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(as_text, value))
    return "" if value in (None, "null", "~") else str(value).strip()


def _list(value: object) -> list[str]:
    return list(filter(None, map(as_text, value if isinstance(value, list) else as_text(value).split(","))))
