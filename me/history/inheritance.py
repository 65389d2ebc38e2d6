"""What a fork takes from the original's directory: its past as it was, and its limits as they are."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from me.cortex.conversation import conversation_files
from me.history.conversations import write_lines
from me.history.past import Past
from me.memory.layout import Layout
from me.options import Options
from me.store.agent import AgentDirectory
from me.store.body_schemas import Embodiment, Focus, WorkingSet
from me.store.document import Schema, serialise
from me.store.files import private_folder, read_lines, write_atomically
from me.store.shapes import fits

AS_THEY_ARE = (
    *("mouth.json", "sensors.json", "scaffold.json", "mcp_registry.json", "personality.md", "operator.md"),
    *("unconscious/groups.json", "unconscious/control.json", "unconscious/.furnished", "unconscious/pipelines/*"),
    *(".*.good", "unconscious/.*.good", "memory/forgotten.jsonl"),
)
"""What the operator has decided."""
IF_UNCHANGED_SINCE = (
    *("character.json", "bearings.json", "tool_manifest.json", "tools/**/*", "skills/**/*", "library/*.jsonl"),
    *("memory/**/*.md", "memory/imported.jsonl", "memory/consolidated.json"),
)
LOGS = ("route.jsonl", "decisions.jsonl", "memory/runs.jsonl")


def inherit(past: Past, step: int, ended: float, heir: AgentDirectory, launch: Options | None) -> None:
    _limits(past, step, heir, launch)
    _conversations(past, step, heir)
    _steps(past, step, heir)
    _working_set(past, step, heir)
    _memories(past.agent, step, ended, heir)


def _limits(past: Past, step: int, heir: AgentDirectory, launch: Options | None) -> None:
    for path in _files(past.agent.path, AS_THEY_ARE):
        _copy(path, past.agent, heir)
    config = past.agent.config.checked().model_copy()
    if launch:
        config.permission_mode = "plan" if launch.mode == "plan" else config.permission_mode
        config.max_cost = min(config.max_cost, launch.max_cost or config.max_cost)
        config.max_steps = min(filter(None, (config.max_steps, launch.max_steps)), default=None)
    _save(heir.config.path, config)
    # A restraint with no reason does not relax by itself, as these would with the calmer signals of the past.
    body = past.agent.embodiment.checked().model_dump(include={"somatic_mode", "reflex_flags"})
    signals = past.state(step).get("somatic", {}).get("signals", {})
    _save(heir.embodiment.path, Embodiment.model_validate(signals | body))


def _conversations(past: Past, step: int, heir: AgentDirectory) -> None:
    pointer = past.pointer(step)
    cut = private_folder(heir.conversations) / Path(pointer.conversation).name
    write_lines(cut, past.requests.through_step(pointer))
    for path in conversation_files(past.agent.conversations):
        if int(path.stem) < int(cut.stem):
            _copy(path, past.agent, heir)


def _steps(past: Past, step: int, heir: AgentDirectory) -> None:
    """No step but the last is ever written again, so the others are shared."""

    def share(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    private_folder(heir.path / "steps")
    for number in past.steps.numbers():
        if number <= step:
            copy = share if number < step else shutil.copy2
            shutil.copytree(past.steps.folder(number), heir.steps.folder(number), symlinks=True, copy_function=copy)
    heir.steps.make_current(step)


def _working_set(past: Past, step: int, heir: AgentDirectory) -> None:
    shown = past.state(step).get("working_set", {})
    lists = {key: shown.get(key, []) for key in ("goals", "active_tasks", "pending_decisions")}
    working, focus = (past.steps.read(step, it.path.name) for it in (heir.working_set, heir.focus))
    working = working if working and fits(WorkingSet, working) else lists
    focus = focus if focus and fits(Focus, focus) else {"description": shown.get("focus", "")}
    _save(heir.working_set.path, WorkingSet.model_validate(working))
    _save(heir.focus.path, Focus.model_validate(focus))


def _memories(original: AgentDirectory, step: int, ended: float, heir: AgentDirectory) -> None:
    for path in _files(original.path, IF_UNCHANGED_SINCE):
        if path.lstat().st_mtime <= ended:
            _copy(path, original, heir)
    for name in LOGS:
        if lines := [line for line in read_lines(original.path / name) if _came_by(line, step, ended)]:
            private_folder((heir.path / name).parent)
            write_lines(heir.path / name, lines)
    old, new = Layout(original.path), Layout(heir.path)
    if notes := [
        note for note in old.staged.value.notes if _came_by({"step": note.step, "timestamp": note.created}, step, ended)
    ]:
        new.staged.update(lambda it: it.notes.extend(notes))
    if books := [book for book in old.catalogue.value.books if new.book(book.id).exists()]:
        new.catalogue.update(lambda it: it.books.extend(books))


def _came_by(line: dict[str, Any], step: int, ended: float) -> bool:
    with suppress(LookupError, TypeError, ValueError):
        if last_step := line.get("step") or line.get("steps", [0])[-1]:
            return bool(last_step <= step)
        return datetime.fromisoformat(line["timestamp"]).timestamp() <= ended
    return False


def _files(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    return (path for pattern in patterns for path in folder.glob(pattern) if path.is_file() or path.is_symlink())


def _copy(path: Path, original: AgentDirectory, heir: AgentDirectory) -> None:
    target = heir.path / path.relative_to(original.path)
    private_folder(target.parent)
    target.unlink(missing_ok=True)
    shutil.copy2(path, target, follow_symlinks=False)


def _save(path: Path, value: Schema) -> None:
    write_atomically(path, serialise(value))
