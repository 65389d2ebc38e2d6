"""Which files are the agent's own scratch, so that deleting them loses nothing of the operator's."""

import os
from pathlib import Path

from me.boundary.checkpointing import Written
from me.boundary.checkpoints import Checkpoints
from me.boundary.judge.paths import is_generated
from me.boundary.judge.verdict import Verdict
from me.errors import Problem
from me.kernel.faculty import Faculty, Progress

BRIEF_SECONDS = 2
"""While a command runs for longer, the operator may well save a file, and the checkpoints cannot tell who did."""


class Scratch(Faculty):
    """What an undo of the present request would delete without a conflict or a doubt, and the agent plainly made."""

    def __init__(self, checkpoints: Checkpoints, agent: str, workspace: Path) -> None:
        self._checkpoints = checkpoints
        self._agent = agent
        self._workspace = workspace
        self._request = 0
        self._brought: set[str] = set()
        """What may be a file of the operator's under a new name."""
        self._unexplained: set[str] = set()
        """What changed while a command ran that did not name it."""

    async def before_step(self, progress: Progress) -> None:
        if self._request != progress.first_step:
            self._request, self._brought, self._unexplained = progress.first_step, set(), set()

    def note(self, written: Written, verdict: Verdict | None) -> None:
        """The verdict is on the writer's last command."""
        if written.seconds is None:
            return
        gone = {path for path in written.paths if not os.path.lexists(f"{self._workspace}/{path}")}
        there = set(written.paths) - gone
        self._brought -= gone
        self._unexplained -= gone
        if not (verdict and written.command) or self._may_bring(written.command, verdict, gone):
            self._brought |= there
        elif written.seconds >= BRIEF_SECONDS:
            named = {os.path.relpath(it, self._workspace) for path in verdict.writes for it in (path, *path.parents)}
            self._unexplained |= there - named

    def holds(self, path: str) -> bool:
        """Blocks."""
        return self._holds(os.path.relpath(path, self._workspace))

    def _holds(self, path: str) -> bool:
        if path in self._unexplained:  # nobody else saves into a folder that the agent has just made
            return "/" in path and self._holds(os.path.dirname(path))
        try:
            made = self._checkpoints.made_since(self._agent, self._request, path)
        except Problem:
            return False
        return bool(made) and self._brought.isdisjoint(made)

    def _may_bring(self, command: str, verdict: Verdict, gone: set[str]) -> bool:
        from_outside = not all(path.is_relative_to(self._workspace) for path in verdict.deletes)
        return from_outside or "stash" in command.split() or not all(map(is_generated, gone))
