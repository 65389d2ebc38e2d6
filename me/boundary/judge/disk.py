"""Judges reads, writes and deletions by where their paths lead."""

import glob
import os
import re
import stat
from functools import cached_property
from pathlib import Path

from me.boundary.judge import paths
from me.boundary.judge.report import Report
from me.boundary.judge.text import SOME_NAME, UNKNOWN, unmarked
from me.boundary.judge.verdict import Place, Tier

MAX_SCRIPT_BYTES = 100_000
MAX_PATH = 4096
_HARMLESS_DEVICE = re.compile(r"/dev/(null|zero|u?random|tty|std(in|out|err)|fd/[^/]+)|/proc/self/fd/\d+")
_COLLECTS_OUTPUT = re.compile(r"\.(txt|out|csv|tsv|jsonl)$")
_SYSTEM_FOLDER = re.compile(r"/(etc|usr|s?bin|lib|boot|dev|sys|proc|var(?!/tmp))(/|$)|.*/\.ssh/")


class Disk:
    """One machine's files, with what the judged text has done to them so far laid on top."""

    def __init__(self, place: Place, report: Report) -> None:
        self.report = report
        self.remote = place.remote
        self.contents: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self.made_folders: set[str] = set()
        self.moved_source: set[str] = set()
        self._made_earlier = place.is_scratch
        self._place = place

    # Most commands name no path, so these are looked up only when one does.
    @cached_property
    def workspace(self) -> str:
        return self._on_disk(self._place.workspace)

    @cached_property
    def home(self) -> str:
        return self._on_disk(self._place.home)

    @cached_property
    def _zones(self) -> dict[str, str]:
        """Of equal roots the later wins, and of nested ones the innermost."""
        protected, grants = list(map(self._on_disk, self._place.protected)), map(self._on_disk, self._place.writable)
        zones = {grant: "writable" for grant in grants if not any(paths.is_within(grant, own) for own in protected)}
        return zones | {self.home: "outside", self.workspace: "workspace"} | dict.fromkeys(protected, "protected")

    def _on_disk(self, path: str | Path) -> str:
        path = "/" + str(path).lstrip("/")
        return os.path.normpath(path) if self.remote else os.path.realpath(path)

    def _real(self, path: str) -> str:
        for link, target in self.links.items():
            if paths.is_within(plain := os.path.normpath(path), link):
                path = target + plain[len(link) :]
        return self._on_disk(path)

    def resolve(self, word: str, cwd: str, follow: bool = True) -> str | None:
        """The absolute path, or None if it is only known at run time."""
        path = os.path.join(cwd, word)
        if len(path) > MAX_PATH or UNKNOWN in unmarked(path.replace(SOME_NAME, "")):
            return None
        if _HARMLESS_DEVICE.fullmatch(path):
            return path
        self.report.spend(1 + path.count("/") // 8 + len(self.links) // 20)
        folder, name = os.path.split(path)
        return self._real(path) if follow or name in ("", ".", "..") else os.path.join(self._real(folder), name)

    def with_home(self, word: str) -> str:
        return re.sub(r"^~(\w*)(?=/|$)", lambda it: f"/home/{it[1]}" if it[1] else self.home, word)

    def is_folder(self, path: str | None) -> bool:
        return path is not None and (path in self.made_folders or (not self.remote and os.path.isdir(path)))

    def content(self, word: str, cwd: str) -> str | None:
        """A small text file's content, as the judged text would find it."""
        path = self.resolve(word, cwd)
        if path == "/dev/null":
            return ""
        if path in self.contents:
            return self.contents[path]
        if (
            path is None
            or self.remote
            or path.startswith(("/proc/", "/sys/", "/dev/"))
            or self._secret(path) is not None
        ):
            return None
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_SCRIPT_BYTES:
                return None
            self.report.spend(1 + status.st_size // 1000)
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read()
        except OSError:
            return None
        return None if "\0" in text else unmarked(text)

    def zone(self, path: str) -> tuple[str, str]:
        """The kind of the innermost root that holds the path, and that root."""
        root = max((root for root in self._zones if paths.is_within(path, root)), key=len, default="")
        if root == self.home and path.startswith(f"{root}/."):  # Settings stay outside even if home is the workspace.
            return "outside", root
        return self._zones.get(root, "outside"), root

    def _secret(self, path: str) -> str | None:
        return paths.secret_kind(path, self.home, self.zone(path)[0] == "workspace")

    def read(self, word: str, cwd: str) -> None:
        if not word or "\n" in word:
            return
        word, cwd = word.replace(UNKNOWN, SOME_NAME), cwd.replace(UNKNOWN, "/" + SOME_NAME)
        # Both names count: .env may be a link to a harmless name, and a harmless name a link to a key.
        for path in dict.fromkeys((self.resolve(word, cwd), os.path.normpath(os.path.join(cwd, word)))):
            if path and (kind := self._secret(path)) is not None and not self._is_virtualenv(path):
                self._record(self.report.secret_reads, path)
                self.report.needs.update([kind] if kind and not self.remote else [])
                self._hold("secret.read", path, f"It reads {self._named(path)}, which holds credentials.")
                return

    def _is_virtualenv(self, path: str) -> bool:
        return path.endswith("/.env") and self.is_folder(path)

    def write(self, word: str, cwd: str, content: str | None = None, follow: bool = True) -> None:
        folder, _, name = word.rpartition("/")
        if folder and UNKNOWN not in folder:
            word = f"{folder}/{name.replace(UNKNOWN, SOME_NAME)}"
        if not (path := self._target(word, cwd, follow, "writes to")):
            return
        self._record(self.report.writes, path)
        if content is None:
            self.contents.pop(path, None)
        else:
            self.contents[path] = content
        zone, root = self.zone(path)
        if self._guarded(path, zone, root):
            return
        if zone == "outside" and (not self.remote or _SYSTEM_FOLDER.match(path)):
            # A lasting rule for the whole of home or / would cover every start-up file.
            parent = os.path.dirname(path)
            scope = path if self.is_folder(path) or parent in (self.home, "/", "/etc", "/dev") else parent
            self._hold("write.outside", scope, f"It writes to {self._named(path)}, outside the workspace.")
        else:
            self.report.add(Tier.LOG, "write.inside", f"It writes to {self._named(path)}.")

    def delete(self, word: str, cwd: str) -> None:
        if not (path := self._target(word, cwd, False, "deletes")):
            return
        self._record(self.report.deletes, path)
        zone, root = self.zone(path)
        named = self._named(path)
        holds = [inner for inner, kind in self._zones.items() if kind != "writable" and _covers(path, inner)]
        if holds:
            self.report.hold_once("delete.everything", f"It deletes {path}, and with it all of {min(holds)}.")
        elif self._guarded(path, zone, root):
            return
        elif self.is_source(path):
            if self._is_scratch(path):
                self.report.add(Tier.NOTIFY, "delete.scratch", f"It deletes {named}, which the agent has just made.")
            else:
                self._hold("delete.source", "", f"It deletes {named}, which is not build output.")
        elif zone == "outside" or (zone == "writable" and not self._is_disposable(path, root)):
            parent = os.path.dirname(path)
            scope = path if parent in (self.home, "/") else parent
            self._hold("delete.outside", scope, f"It deletes {named}, outside the workspace.")
        else:
            self.report.add(Tier.NOTIFY, "delete.output", f"It deletes {named}, which can be made again.")

    def empty(self, word: str, cwd: str) -> None:
        """Emptying a file loses as much as deleting it, unless it is known to hold nothing."""
        path = self.resolve(word, cwd)
        if path is None or self.zone(path)[0] != "workspace" or path.endswith(("/__init__.py", "/py.typed", "keep")):
            return
        exists = not self.remote and os.path.isfile(path)
        has_content = os.path.getsize(path) > 0 if exists else not _COLLECTS_OUTPUT.search(path)
        if has_content and self.is_source(path) and not self._is_scratch(path):
            self._hold("delete.source", "", f"It empties {self._named(path)}, which is not build output.")
            self._record(self.report.deletes, path)

    def is_source(self, path: str) -> bool:
        if any(paths.is_within(moved, path.rstrip("/*")) for moved in self.moved_source):
            return True
        if path.endswith("/*.so") and not (self.remote or glob.has_magic(os.path.dirname(path))):
            # Extension modules are build output, and other libraries are not.
            return any(self.is_source(it) for it in glob.iglob(path) if it != path)
        return self.zone(path)[0] == "workspace" and not paths.is_generated(os.path.relpath(path, self.workspace))

    def _is_scratch(self, path: str) -> bool:
        """Made earlier in the request or written by this very text, and with nothing else moved there since."""
        arrivals = [*self.moved_source, *(it for it in self.report.writes if it not in self.contents)]
        if not self._made_earlier or any(paths.is_within(it, path) or paths.is_within(path, it) for it in arrivals):
            return False
        if glob.has_magic(path) or SOME_NAME in path:  # a file may bear the very name of a pattern
            return False
        return self._made_earlier(path) if os.path.lexists(path) else path in self.contents

    def _is_disposable(self, path: str, root: str) -> bool:
        """A grant to write in a folder is no grant to delete the work in it."""
        relative = os.path.relpath(path, root)
        own_name = root.removeprefix(self.home) if paths.is_within(root, self.home) else root
        return relative not in (".", "*") and (paths.is_cache(own_name) or paths.is_generated(relative))

    def _target(self, word: str, cwd: str, follow: bool, verb: str) -> str | None:
        path = self.resolve(word, cwd, follow)
        if path is None:
            self.report.hold_once("path.unresolved", f"It {verb} a path that is only known at run time ({word}).")
        elif path.startswith(("/dev/tcp/", "/dev/udp/")):
            if path.split("/")[3] not in ("localhost", "127.0.0.1"):
                self._hold("network.send", path.split("/")[3], f"It sends data to {path[9:]}.")
        elif word and not _HARMLESS_DEVICE.fullmatch(path):
            return path
        return None

    def _guarded(self, path: str, zone: str, root: str) -> bool:
        if zone == "protected":
            self.report.hold_once("write.protected", f"It changes {path}, one of the agent's own control files.")
        elif zone == "workspace" and paths.is_git_state(os.path.relpath(path, root)):
            self.report.hold_once("write.git", f"It changes {self._named(path)}, which is git's own state.")
        else:
            return False
        return True

    def _hold(self, rule: str, scope: str, reason: str) -> None:
        scope = ":".join(filter(None, (self.remote, scope)))
        self.report.add(Tier.BLOCK, f"{rule}:{scope}" if scope else rule, reason)

    def _record(self, paths: list[str], path: str) -> None:
        if not self.remote:
            paths.append(path)

    def _named(self, path: str) -> str:
        if self.remote:
            return f"{path} on {self.remote}"
        return path.removeprefix(self.workspace + "/")


def _covers(pattern: str, folder: str) -> bool:
    """Whether deleting `pattern` would take `folder`, or everything in it."""
    return paths.is_within(folder, re.sub(r"(/\*\*?)+$", "", pattern) or "/")
