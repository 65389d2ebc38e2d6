"""Which files are the agent's own scratch, so that deleting them loses nothing of the operator's."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from me.boundary.checkpoints import Checkpoints
from me.boundary.judge.paths import is_generated
from me.errors import Problem
from me.kernel.faculty import Faculty, Progress


class Scratch(Faculty):
    """What an undo of the present request would itself delete, without a conflict or a doubt."""

    def __init__(self, checkpoints: Checkpoints, agent: str, workspace: Path) -> None:
        self._checkpoints = checkpoints
        self._agent = agent
        self._workspace = workspace
        self._request = 0

    async def before_step(self, progress: Progress) -> None:
        self._request = progress.first_step

    def recogniser(self) -> Callable[[str], bool]:
        """For one verdict. Its first use blocks."""
        paths = cache(self._paths)
        return lambda path: path in paths()

    def _paths(self) -> set[str]:
        try:
            plan = self._checkpoints.plan_undo(self._agent, self._request) if self._request else None
            rows = plan.rows if plan else ()
            foreign = {it.path for it in rows if it.conflict or it.uncertain}
            foreign |= self._may_have_moved_to({it.path for it in rows if it.action == "recreate"})
        except Problem:
            return set()
        holders = {str(folder) for path in foreign for folder in Path(path).parents}
        made = {it.path for it in rows if it.action == "delete"}
        return {str(self._workspace / path) for path in made - foreign - holders}

    def _may_have_moved_to(self, gone: set[str]) -> set[str]:
        """A file that appeared in the step in which one of the operator's went may be that file under a new name."""
        suspects = {path for path in gone if not is_generated(path)}
        for step in self._checkpoints.history(self._agent) if suspects else ():
            if step.request == self._request and not suspects.isdisjoint(step.paths):
                suspects.update(step.paths)
        return suspects
