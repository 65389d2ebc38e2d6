"""Gives an agent text that the operator did not write, as data for its next step."""

import time
from typing import TYPE_CHECKING

from me.store.files import private_folder, write_atomically
from me.text import clip, counted

if TYPE_CHECKING:
    from me.assembly import Agent

MOST_TOLD = 16_000
MOST_FILES = 20


def masked(agent: "Agent", text: str) -> str:
    """Blocks."""
    agent.core.masker.learn_env_files(agent.options.workspace)
    return agent.core.masker.mask(text)


def share(agent: "Agent", what: str, text: str) -> None:
    """Blocks. A long text is told by its start and end, and kept whole where the agent can read it."""
    what, text = masked(agent, what), masked(agent, text)
    if len(text) > MOST_TOLD:
        folder = private_folder(agent.directory.path / "given")
        path = folder / f"{time.time_ns() // 1_000}.txt"
        write_atomically(path, text.encode(errors="replace"))
        for old in sorted(folder.glob("*.txt"))[:-MOST_FILES]:
            old.unlink()
        what += f" (its middle is left out here; read_file has all {counted(len(text.splitlines()), 'line')} at {path})"
    news = f"{what}:\n{clip(text, MOST_TOLD) or '(nothing)'}".encode(errors="replace").decode()
    agent.directory.inbox.update(lambda it: it.news.append(news))
