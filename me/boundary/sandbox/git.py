"""Which of a repository's folders a commit needs, and which of its files make git run code."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from me.boundary.sandbox.places import Places, read_small
from me.boundary.sandbox.policy import real

_RUNS_CODE = ("hooks", "config", "config.worktree", "commondir", "gitdir")


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path


def find_repository(workspace: Path, home: Path) -> Repository | None:
    """The repository around the workspace, unless it is a whole home folder or its link to a git folder is one-way."""
    for root in (workspace, *workspace.parents):
        if home.is_relative_to(root) and root != workspace:
            return None
        entry = root / ".git"
        if os.path.islink(entry):
            return None
        if _is_git_dir(entry):
            return Repository(root, entry, entry)
        if os.path.isfile(entry):
            return _follow_link(root)
    return None


def _follow_link(root: Path) -> Repository | None:
    # The agent may have written this file, so only what the other end says counts.
    git_dir = real(root / read_small(root / ".git").removeprefix("gitdir:").strip())
    common_dir = git_dir.parent.parent
    if git_dir.parent.name == "worktrees" and _is_git_dir(common_dir):
        links_back = real(git_dir / read_small(git_dir / "gitdir").strip()) == root / ".git"
        return Repository(root, git_dir, common_dir) if links_back else None
    if _is_git_dir(git_dir) and any(real(git_dir / tree) == root for tree in _settings(git_dir / "config", "worktree")):
        return Repository(root, git_dir, git_dir)
    return None


def _is_git_dir(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects")


def _settings(config: Path, key: str) -> list[str]:
    values = re.findall(rf'(?im)^[ \t]*{key}[ \t]*=[ \t]*(?:"([^"\n]*)"|([^#;\n]*))', read_small(config))
    return [value for quoted, bare in values if (value := quoted or bare.strip())]


def _submodules(git_dir: Path) -> Iterator[Path]:
    for folder, children, _ in os.walk(git_dir / "modules"):
        if _is_git_dir(Path(folder)):
            children[:] = [child for child in children if child == "modules"]
            yield Path(folder)


def guarded_paths(repository: Repository, places: Places) -> set[Path]:
    """Hooks, settings, the files that those settings include, and the links that lead git to them."""
    git_dirs = {repository.git_dir, repository.common_dir, *_submodules(repository.git_dir)}
    guarded = {real(git_dir / name) for git_dir in git_dirs for name in _RUNS_CODE}
    if repository.git_dir != repository.root / ".git":
        guarded.add(repository.root / ".git")

    def locate(setting: str, base: Path) -> Path:
        return real(places.expand("~")[0] / setting[2:] if setting.startswith("~/") else base / setting)

    configs = [repository.common_dir / "config", repository.git_dir / "config.worktree"]
    configs += places.expand("~/.gitconfig", "$XDG_CONFIG_HOME/git/config")
    for config in configs:  # grows by the files that each includes
        guarded.update(locate(hooks, repository.root) for hooks in _settings(config, "hookspath"))
        included = {locate(path, config.parent) for path in _settings(config, "path")} - guarded
        configs += included
        guarded |= included
    return {path for path in guarded if not repository.root.is_relative_to(path)}
