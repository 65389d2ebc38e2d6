"""From a workspace, a mode and grants to a policy."""

import os
import pwd
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from me.boundary.sandbox import places as known
from me.boundary.sandbox.caches import find_caches, holds_login, npm_variables
from me.boundary.sandbox.git import find_repository, guarded_paths
from me.boundary.sandbox.grants import PATH_KINDS, SERVICES, Grant, parse
from me.boundary.sandbox.places import Places
from me.boundary.sandbox.policy import KERNEL_FOLDERS, VISIBLE, Access, Policy, Rules, access_at, real
from me.errors import Problem

# Each neighbour of a granted file costs a mount, and mounts slow the start of a sandbox.
MAX_NEIGHBOURS = 300


def build_policy(
    workspace: Path,
    home: Path,
    me_home: Path,
    env: Mapping[str, str],
    read_only: bool = False,
    grants: Iterable[Grant] = (),
    readable: Iterable[Path] = (),
) -> Policy:
    """The policy for the disk as it is now. `env` is the operator's; `readable` stays visible and read-only."""
    draft = _Draft(real(workspace), real(home), real(me_home), env, read_only, tuple(grants))
    draft.hide()
    draft.open_workspace()
    if not read_only:
        draft.open_temp_and_caches()
        draft.open_repository()
    draft.open_services()
    draft.hide_other_sockets()
    draft.open_granted_paths()
    draft.rules.update({real(folder): Access.READ for folder in readable})
    return draft.finish()


class _Draft:
    def __init__(
        self,
        workspace: Path,
        home: Path,
        me_home: Path,
        env: Mapping[str, str],
        read_only: bool,
        grants: tuple[Grant, ...],
    ) -> None:
        self.workspace, self.home, self.me_home = workspace, home, me_home
        self.env, self.read_only, self.grants = env, read_only, grants
        self.places = Places(home, env)
        parsed = [parse(grant) for grant in grants]
        self.paths = [(kind, self._entry(subject)) for kind, subject in parsed if kind in PATH_KINDS]
        self.variables = [subject for kind, subject in parsed if kind == "env"]
        named = {subject for kind, subject in parsed if kind == "service"}
        self.services = named.union(*(SERVICES[name].includes for name in named))
        self.temps = [temp for temp in self.places.expand("$TEMP") if os.path.isdir(temp)]
        self.scratch = _own_folder(self.temps[0] / f"me-{'plan' if read_only else 'scratch'}-{os.getuid()}")
        # A variable may be set to one of these, which are no one service's to hide.
        self.too_broad = {*self.temps, home, *home.parents, Path(os.devnull)}
        self.rules: Rules = {home: Access.READ}
        self.locked: dict[Path, str] = {}
        self.opened: set[Path] = set()
        self.git_guards: set[Path] = set()
        self.environment: dict[str, str] = {}

    def _entry(self, subject: str) -> Path:
        """A link is not followed: the agent could leave one where a lasting grant points."""
        path = Path(os.path.normpath(self.home / subject[2:] if subject.startswith("~/") else subject))
        return real(path.parent) / path.name

    def _conceal(self, paths: Iterable[Path], access: Access, grant: str = "") -> None:
        for path in paths:
            if path in self.too_broad or (path.name in known.NPM_SETTINGS and not holds_login(path)):
                continue
            self.rules[path] = access
            if grant:
                self.locked.setdefault(path, grant)

    def hide(self) -> None:
        # Made now so that a tmux server that the operator starts later listens behind the cover.
        with suppress(OSError):
            Path(f"/tmp/tmux-{os.getuid()}").mkdir(mode=0o700)
        self._conceal(self.places.expand(*known.SOCKETS.split()), Access.PRIVATE)
        for name, service in SERVICES.items():
            self._conceal(self.places.expand(*service.sockets), Access.PRIVATE, name)
        for places in self._homes():
            self._conceal(places.expand(*known.CREDENTIALS.split()), Access.HIDDEN)
            for name, service in SERVICES.items():
                self._conceal(places.expand(*service.credentials), Access.HIDDEN, name)
        self.rules[self.me_home] = Access.HIDDEN
        lookup = [] if self.read_only else self.places.expand(*known.NAME_LOOKUP_SOCKETS.split())
        self.opened.update(lookup)
        for path in (*map(Path, known.RUN_FILES.split()), *lookup, real("/etc/resolv.conf")):
            if path.is_relative_to("/run"):
                self.rules[path] = Access.READ

    def _homes(self) -> list[Places]:
        """HOME may not be the account's home folder, whose keys are as much the operator's."""
        with suppress(KeyError):
            if (account := real(pwd.getpwuid(os.getuid()).pw_dir)) != self.home:
                return [self.places, Places(account, {})]
        return [self.places]

    def open_workspace(self) -> None:
        if self.rules.get(self.workspace, Access.READ) not in VISIBLE:
            raise Problem(f"{self.workspace} holds credentials, sockets or agents. Start in a project's folder.")
        if self.read_only:
            self.rules |= {self.workspace: Access.READ, self.scratch: Access.PRIVATE}
            return
        if self.workspace not in (self.home, Path("/")):
            self.rules[self.workspace] = Access.WRITE
        if self.home.is_relative_to(self.workspace) and self.home != Path("/"):
            self._open_home()

    def _open_home(self) -> None:
        """The folder itself stays read-only, or an rc file that is missing today could be made."""
        programs = self.places.expand("$PATH", "~/bin")
        for entry in _entries(self.home):
            if not entry.name.startswith(".") and entry not in programs:
                self.rules.setdefault(entry, Access.WRITE)
        for path in (*programs, *self.places.expand("~/.*rc", "~/.*profile", "~/.zshenv", "$ZDOTDIR")):
            if path.is_relative_to(self.home) and access_at(self.rules, path) is Access.WRITE:
                self.rules[path] = Access.READ

    def open_temp_and_caches(self) -> None:
        for temp in (*self.temps, real("/var/tmp"), self.scratch):
            self.rules.setdefault(temp, Access.WRITE)
        caches, self.environment = find_caches(self.places, self.env, self.scratch, self.rules)
        for cache in caches:
            if not self.home.is_relative_to(cache) and access_at(self.rules, cache) is Access.READ:
                self.rules[cache] = Access.WRITE

    def open_repository(self) -> None:
        repository = find_repository(self.workspace, self.home)
        if repository is None or repository.root == self.home:
            return
        if access_at(self.rules, repository.common_dir) is Access.READ:
            self.rules[repository.common_dir] = Access.WRITE
        with suppress(OSError):  # only what exists can be made read-only
            (repository.common_dir / "hooks").mkdir()
        granted = [path for kind, path in self.paths if kind != "read"]
        whole = [path for path in granted if ".git" in path.parts]
        for guard in guarded_paths(repository, self.places):
            is_granted = guard in granted or any(guard.is_relative_to(path) for path in whole)
            if not is_granted and access_at(self.rules, guard) is Access.WRITE:
                self.rules[guard] = Access.READ
                self.git_guards.add(guard)

    def open_services(self) -> None:
        for service in (SERVICES[name] for name in self.services):
            for places in self._homes():
                for path in places.expand(*service.credentials, *(() if self.read_only else service.sockets)):
                    self._reveal(path)
            for path in () if self.read_only else self.places.expand(*service.state):
                if any(map(path.is_relative_to, self.opened)) and os.path.exists(path):
                    self.rules[path] = Access.WRITE
            self.variables += service.variables
        for npmrc in self.places.expand("~/.npmrc"):
            if self.rules.get(npmrc) is Access.HIDDEN:
                self.environment |= npm_variables(npmrc, self.env)

    def _reveal(self, path: Path) -> None:
        if not path.is_relative_to(self.me_home) and access_at(self.rules, path) not in VISIBLE:
            self.rules[path] = Access.READ
            self.opened.add(path)

    def open_granted_paths(self) -> None:
        for kind, path in self.paths:
            if kind != "read" and not self.read_only:
                self._open_for_writing(path, needs_parent=kind == "remove")
        for kind, path in self.paths:
            if kind == "read" and not os.path.islink(path):
                self._reveal(path)

    def _open_for_writing(self, path: Path, needs_parent: bool) -> None:
        # Nothing under a hidden place opens for writing, not even when another grant lets it be read.
        access = access_at(self.rules, path)
        is_closed = path in KERNEL_FOLDERS or any(map(path.is_relative_to, (*self.locked, Path("/proc"))))
        if is_closed or access not in (Access.READ, Access.PARENT):
            return
        self.rules[path] = Access.WRITE
        if path.is_relative_to("/dev"):
            return
        if os.path.isdir(path) and not os.path.islink(path) and not needs_parent:
            return
        parent = next((folder for folder in path.parents if os.path.isdir(folder)), path)
        if access_at(self.rules, parent) is Access.WRITE or self.rules.get(parent) is Access.PARENT:
            return
        self.rules[parent] = Access.PARENT
        # Dot files come first, as they are the ones that the operator's shell runs.
        for neighbour in sorted(_entries(parent), key=lambda entry: not entry.name.startswith("."))[:MAX_NEIGHBOURS]:
            if neighbour not in KERNEL_FOLDERS:
                self.rules.setdefault(neighbour, Access.READ)

    def hide_other_sockets(self) -> None:
        own = (self.scratch, *self.opened, *([] if self.home.is_relative_to(self.workspace) else [self.workspace]))
        for socket in known.live_sockets():
            if access_at(self.rules, socket) in VISIBLE and not any(map(socket.is_relative_to, own)):
                self.rules[socket] = Access.SOCKET

    def finish(self) -> Policy:
        return Policy(
            workspace=self.workspace,
            home=self.home,
            me_home=self.me_home,
            read_only=self.read_only,
            rules=MappingProxyType(self.rules),
            git_guards=frozenset(self.git_guards),
            opened=frozenset(self.opened),
            locked=MappingProxyType(self.locked),
            scratch=self.scratch,
            environment=MappingProxyType(self.environment),
            grants=self.grants,
            kept_variables=tuple(self.variables),
        )


def _entries(folder: Path) -> list[Path]:
    """Without links, which take the access of what they point to."""
    try:
        return [entry for entry in folder.iterdir() if not entry.is_symlink()]
    except OSError:
        return []


def _own_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, exist_ok=True)
        status = path.lstat()
    except OSError as error:
        raise Problem(f"Cannot make {path}: {error.strerror}. Set TMPDIR to a writable folder.") from error
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise Problem(f"{path} is a link or belongs to someone else. Remove it, or set TMPDIR to another folder.")
    return path
