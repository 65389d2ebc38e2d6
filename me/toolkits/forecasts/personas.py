"""The panel's members: a Markdown file each, which the operator may edit, add or delete."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from me.errors import Problem
from me.memory import notes
from me.store.files import folder_lock

SHIPPED = Path(__file__).with_name("shipped")
MOST_PERSONAS, MOST_BYTES = 12, 16 << 10


@dataclass(frozen=True)
class Persona:
    name: str
    outlook: str
    model: str
    """Its own, which it keeps whichever the panel is asked on."""


def read_personas(folder: Path) -> list[Persona]:
    """Blocks. The first use copies the shipped ones, all or none."""
    with folder_lock(folder.parent):
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
            for path in SHIPPED.glob("*.md"):
                shutil.copyfile(path, draft / path.name)
            draft.rename(folder)
    paths = sorted(folder.glob("[!.]*.md"))
    if not 0 < len(paths) <= MOST_PERSONAS:
        remedy = "Delete the folder to get the first three back."
        raise Problem(f"{folder} has {len(paths)} personas, and a panel takes 1 to {MOST_PERSONAS}. {remedy}")
    return [_read(path) for path in paths]


def _read(path: Path) -> Persona:
    if path.stat().st_size > MOST_BYTES:
        raise Problem(f"{path} is over {MOST_BYTES >> 10} KB. Shorten it.")
    front, outlook = notes.split(path, path.read_text("utf-8-sig", "replace"))
    if not outlook:
        raise Problem(f"{path} is empty. Say in it how this persona thinks, or delete it.")
    return Persona(path.stem, outlook, str(front.get("model", "")))
