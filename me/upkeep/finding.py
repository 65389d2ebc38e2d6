"""One function for each kind of litter. None of them changes anything."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from me.boundary.checkpoints.pruning import drop_before
from me.boundary.checkpoints.store import Store
from me.errors import Problem
from me.society.children.errand import Records
from me.store.agent import AgentDirectory
from me.store.document import Document
from me.store.files import DRAFT_FILE, DRAFT_PREFIX, is_locked
from me.store.home import Home
from me.text import counted
from me.upkeep.litter import Litter, changed_before, remove, size_of, staying, whole

CACHES = ("index", "local", "mcp/npm", "mcp/uv")
DRAFT = re.compile(rf"{DRAFT_FILE.pattern}|{re.escape(DRAFT_PREFIX)}\w+")
DRAFT_SECONDS = 3_600
"""A younger draft may still be in the making."""
BULKY = ("screens", "sensors", "input.txt", "output.txt")
STEPS_KEPT_WHOLE = 300
"""As many as --continue reads again."""


def find(
    home: Home, *, steps: float | None, checkpoints: float | None, children: float | None, models: bool
) -> list[Litter]:
    """`steps`, `checkpoints` and `children` are times: what is older goes. None keeps all of that kind."""
    agents: list[AgentDirectory] = []
    found: list[Litter] = []
    for agent in home.agents():
        if why := _why_untouched(agent):
            found.append(staying("agent", agent.path, why))
        else:
            agents.append(agent)
    passed_over = {it.path for it in found}
    found += _caches(home)
    if models:
        found += _unused_models(home)
    if checkpoints is not None:
        found += _old_checkpoints(home, checkpoints)
    while agents:
        agent = agents.pop(0)
        ended = [] if children is None else _ended_children(agent, children)
        found += [whole("child", it.path, counted(it.steps.last(), "step")) for it in ended]
        found += [] if steps is None else _old_steps(agent, steps)
        agents += [it for it in agent.children() if it.name not in {child.name for child in ended}]
    return found + list(_leftovers(home, passed_over | {it.path for it in found}))


def _why_untouched(agent: AgentDirectory) -> str | None:
    if agent.too_new():
        return "a newer me-tui wrote it"
    if pid := agent.owner():
        return f"process {pid} runs it"
    try:
        agent.identity.checked()
    except Problem as problem:
        return str(problem)
    return None


def _caches(home: Home) -> Iterator[Litter]:
    running = any(agent.owner() for agent in home.agents())
    for path in (home.path / name for name in CACHES):
        if path.is_dir() and not path.is_symlink():
            in_use = running or is_locked(path / "pid")
            yield staying("cache", path, "it may be in use") if in_use else whole("cache", path)


def _leftovers(home: Home, passed_over: set[Path]) -> Iterator[Litter]:
    before = time.time() - DRAFT_SECONDS
    for folder, folders, files in os.walk(home.path):
        for path in (Path(folder, name) for name in folders + files if DRAFT.fullmatch(name)):
            if changed_before(path, before):
                yield whole("leftover", path)
        folders[:] = [
            it for it in folders if not (it == "steps" or DRAFT.fullmatch(it) or Path(folder, it) in passed_over)
        ]


def _old_steps(agent: AgentDirectory, before: float) -> Iterator[Litter]:
    folders = map(agent.steps.folder, agent.steps.numbers()[:-STEPS_KEPT_WHOLE])
    old = (folder for folder in folders if changed_before(folder / "events.jsonl", before))
    if paths := [folder / name for folder in old for name in os.listdir(folder) if name in BULKY]:

        def drop() -> None:
            for path in paths:
                remove(path)

        note = f"the screens and readings of {counted(len({path.parent for path in paths}), 'step')}"
        yield Litter("steps", agent.path / "steps", size_of(paths), drop, note)


def _ended_children(parent: AgentDirectory, before: float) -> list[AgentDirectory]:
    """Those of the last conversation stay, since it may be taken up."""
    records = Document(parent.path / "children.json", Records)
    present = {record.name for record in records.value.children}

    former = [] if records.problem else [it for it in parent.children() if it.name not in present]
    # Each step moves a link in the child's folder, which dates the folder.
    return [child for child in former if changed_before(child.path, before) and not _why_untouched(child)]


def _old_checkpoints(home: Home, before: float) -> Iterator[Litter]:
    def prune(folder: Path, *, for_real: bool) -> tuple[int, int]:
        with closing(Store(folder, threading.Event())) as store, store.exclusive():
            return drop_before(store, before, for_real=for_real)

    def drop(folder: Path) -> None:
        try:
            prune(folder, for_real=True)
        except sqlite3.Error as error:
            raise Problem(f"The checkpoints in {folder} stay as they are: {error}.") from None

    for folder in (path.parent for path in sorted(home.path.glob("workspaces/*/checkpoints/checkpoints.db"))):
        try:
            count, size = prune(folder, for_real=False)
        except (Problem, sqlite3.Error) as error:
            yield staying("checkpoints", folder, str(error))
        else:
            if count:
                yield Litter("checkpoints", folder, size, partial(drop, folder), counted(count, "checkpoint"))


def _unused_models(home: Home) -> Iterator[Litter]:
    from me.cortex.local.hub import PART
    from me.cortex.local.setup import MODELS

    def model_of(path: Path) -> str:
        return PART.sub("", str(path.resolve()))

    chosen = home.settings.checked().local_model
    used = model_of(Path(chosen).expanduser()) if chosen else None
    for path in sorted((home.path / MODELS).rglob("*")):
        if path.suffix in (".gguf", ".part") and path.is_file() and model_of(path) != used:
            yield staying("model", path, "it is being fetched") if is_locked(path) else whole("model", path)
