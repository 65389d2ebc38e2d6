"""What is staged in the workspace's git repository."""

import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

SECONDS = 3


class Staged:
    def __init__(self, workspace: Path, confine: Callable[[Sequence[str]], list[str]]) -> None:
        """A repository's settings can name programs to run, so git runs as the agent's own commands do."""
        self.paths: list[str] = []
        self._workspace = workspace
        self._confine = confine
        self._candidates = [str(folder / ".git") for folder in (workspace, *workspace.parents)]
        self._seen: tuple[int, ...] = (0, 0)

    @property
    def stale(self) -> bool:
        return self._stamp() != self._seen

    def refresh(self) -> None:
        """Blocks."""
        self._seen = self._stamp()
        command = ["git", "-c", "core.fsmonitor=false", "diff", "--cached", "--name-only", "--no-ext-diff", "-z"]
        command.append("--diff-filter=u")  # a file in conflict is not staged
        env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        try:
            listed = subprocess.run(
                self._confine(command),
                cwd=self._workspace,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return
        self.paths = listed.stdout.decode(errors="replace").split("\0")[:-1] if listed.returncode == 0 else []

    def _stamp(self) -> tuple[int, ...]:
        git = next(filter(os.path.exists, self._candidates), None)
        if git is None:
            return 0, 0
        if os.path.isfile(git):  # a linked worktree
            with open(git, errors="replace") as pointer:
                git = os.path.join(os.path.dirname(git), pointer.readline(4096).removeprefix("gitdir:").strip())
        return _changed_at(f"{git}/index"), _changed_at(f"{git}/logs/HEAD")


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0
