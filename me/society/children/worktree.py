"""A child's own checkout. Git runs as the parent's commands do: judged, and in its sandbox."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from me.boundary.checkpoints.coverage import FOLDER_GAPS
from me.boundary.clearance import Clearance
from me.boundary.losses import some_of
from me.errors import Problem
from me.text import one_line

GIT_SECONDS = 300
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "me-tui"), ("EMAIL", "me-tui@localhost"))
}


def place_for(label: str) -> Path:
    """Every sandbox can write there, and unlike /tmp it outlasts a restart of the machine."""
    return Path(os.environ.get("TMPDIR") or "/var/tmp").resolve() / f"me-worktree-{label}"


class Worktree:
    """Its methods block."""

    def __init__(self, clearance: Clearance, workspace: Path, path: Path, branch: str) -> None:
        self._clearance = clearance
        self._workspace = workspace
        self._path = path
        self._branch = branch

    def open(self) -> Path:
        """Check the branch out, and give the folder in it that stands for the workspace."""
        try:
            self._clearance.require_writing()
            prefix = self._git("rev-parse", "--show-prefix")
            if not (self._path / ".git").exists():
                self._path.mkdir(mode=0o700, exist_ok=True)
                if self._path.is_symlink() or self._path.stat().st_uid != os.getuid():
                    raise Problem(f"{self._path} belongs to someone else.")
                exists = self._git("branch", "--list", self._branch)
                where = (str(self._path), self._branch) if exists else (str(self._path), "-b", self._branch, "HEAD")
                self._git("worktree", "add", *where)
        except Problem as problem:
            with suppress(OSError):
                self._path.rmdir()
            raise Problem(f"No worktree could be made. {problem} Leave worktree out, or mend that.") from None
        (self._path / prefix).mkdir(parents=True, exist_ok=True)
        return self._path / prefix

    def put_away(self, subject: str) -> str:
        """Commit what is there, remove the folder only if that loses nothing, and say where the work is."""
        there = ("-C", str(self._path))
        try:
            if self._git(*there, "branch", "--show-current") != self._branch:
                raise Problem(f"It is no longer on {self._branch}.")
            if self._git(*there, "status", "--porcelain", "--untracked-files=all"):
                self._git(*there, "add", "--all")
                self._git(*there, "commit", "--message", one_line(subject, 72))
            ignored = self._git(*there, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
            changes = self._git("diff", "--shortstat", f"HEAD...{self._branch}").strip()
            merge = f"Its work is on the branch {self._branch} ({changes}). To take it: git merge {self._branch}"
            if kept := [it for it in ignored.split("\0") if it and os.fsencode(Path(it).name) not in FOLDER_GAPS]:
                stays = f"Its worktree stays at {self._path}, for files that git ignores: {some_of(kept)}"
                return f"{merge}\n{stays}" if changes else stays
            self._git("worktree", "remove", str(self._path))
        except Problem as problem:
            return f"Its work is still in the worktree {self._path}: look there, commit it and merge it. {problem}"
        if changes:
            return merge
        with suppress(Problem):
            self._git("branch", "--delete", self._branch)
        return "It changed nothing in its worktree."

    def _git(self, *arguments: str) -> str:
        argv, env = self._clearance.command(shlex.join(["git", *arguments]))
        try:
            done = subprocess.run(
                argv,
                cwd=self._workspace,
                env=env | IDENTITY,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=GIT_SECONDS,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Problem(f"Git did not finish: {error}.") from None
        if done.returncode:
            raise Problem(f"Git says: {one_line(done.stderr or done.stdout, 300)}")
        return done.stdout.removesuffix("\n")
