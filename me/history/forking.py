"""Makes a new agent that goes on from one of another's steps. The original and its workspace are only read."""

import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from me.boundary.checkpoints import Gap
from me.boundary.losses import some_of
from me.errors import Problem
from me.history.inheritance import inherit
from me.history.past import Past
from me.kernel.events import Notice, to_json
from me.options import Options
from me.store.agent import AgentDirectory
from me.store.files import DRAFT_PREFIX, folder_lock, private_folder
from me.store.home import Home
from me.store.register import first_free, require_agent_name
from me.store.schemas import Permissions


@dataclass(frozen=True)
class Fork:
    name: str
    step: int
    workspace: Path
    is_copy: bool
    missing: list[Gap]

    def spell(self) -> str:
        where = "a copy of the files as they were then" if self.is_copy else "with the files as they are now"
        gaps = f" Not copied: {some_of([it.path for it in self.missing])}." * bool(self.missing)
        return f"Forked {self.name} from step {self.step}. It works in {self.workspace}, {where}.{gaps}"


def free_name(home: Home, past: Past, step: int) -> str:
    """For the fork, and for its folder beside the workspace."""
    return first_free(f"{past.agent.name[:44]}-at-{step}", home.path / "agents", past.workspace.parent)


def fork(home: Home, past: Past, step: int, name: str, folder: Path | None, launch: Options | None = None) -> Fork:
    """Blocks. Without a `folder` to copy the files to, it shares the workspace. All of it appears, or nothing."""
    original, agents = past.agent, home.path / "agents"
    if original.identity.checked().parent_id:
        raise Problem(f"{original.name} is a child, and its limits are its parent's. Fork the parent.")
    require_agent_name(name)
    if (ended := past.ended(past.require(step))) is None:
        raise Problem(f"Step {step} has not ended. Choose the step before it.")
    workspace = folder or past.workspace
    with (
        folder_lock(agents),
        tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=agents) as nursery,
        ExitStack() as undo,
    ):
        if (agents / name).exists():
            raise Problem(f"There is an agent named {name} already. Choose another name.")
        heir = AgentDirectory.create(Path(nursery, name), workspace, resident=not home.find(workspace) and bool(folder))
        inherit(past, step, ended, heir, launch)
        missing = _copy_workspace(home, past, step, folder, undo) if folder else []
        origin = {"agent": original.name, "agent_id": original.identity.value.agent_id, "step": step}
        heir.identity.update(lambda it: setattr(it, "forked_from", origin))
        made = Fork(name, step, workspace, bool(folder), missing)
        heir.inbox.update(lambda it: it.news.append(_word_for_the_model(past, made)))
        heir.steps.add_event(step, to_json(Notice("timeline", made.spell())))
        heir.path.rename(agents / name)
        undo.pop_all()
    return made


def _copy_workspace(home: Home, past: Past, step: int, folder: Path, undo: ExitStack) -> list[Gap]:
    past.require_checkpoints(step)
    if folder.is_relative_to(past.workspace.resolve()) or folder.is_relative_to(home.path):
        raise Problem(f"{folder} is inside the workspace or {home.path}. Choose a folder outside them.")
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        raise Problem(f"{folder} exists, and a fork never writes over anything. Name a new folder.") from None
    except OSError as error:
        raise Problem(f"{folder} cannot be made: {error.strerror}. Name another folder.") from None
    undo.callback(shutil.rmtree, folder, ignore_errors=True)
    missing = past.checkpoints.copy_as_of(past.agent.id, step, past.moment(step).get("mark", 0), folder)
    ratings = home.permissions(past.workspace).checked().trust

    def restrict(it: Permissions) -> None:
        it.rules, it.grants, it.trust = [], [], ratings

    private_folder(home.workspace_folder(folder))
    home.permissions(folder).update(restrict)
    return missing


def _word_for_the_model(past: Past, made: Fork) -> str:
    start = f"You are now {made.name}, a fork of {past.agent.name} from this point of the conversation."
    if not made.is_copy:
        return (
            f"{start} The workspace was not wound back: the original went on working in it, and may still. "
            "Look at a file again before you rely on what you saw of it."
        )
    gaps = f" The copy lacks {some_of([it.path for it in made.missing])}." * bool(made.missing)
    return (
        f"{start} Your workspace is {made.workspace}, a copy of the files as they were at this point.{gaps} "
        f"Paths above that begin with {past.workspace} are the original's: use yours instead."
    )
