"""The built-in tools, for commands that must not disturb the real agent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from me.assembly import Agent
from me.kernel.toolbox import Toolbox
from me.options import Options


@contextmanager
def newborn_toolbox() -> Iterator[Toolbox]:
    """That of a throwaway agent, which is never brought to life."""
    with tempfile.TemporaryDirectory() as folder:
        (workspace := Path(folder, "project")).mkdir()
        agent = Agent(Options(workspace, mode="unrestricted", home=Path(folder, "home")))
        try:
            yield agent.core.toolbox
        finally:
            agent.directory.release()
