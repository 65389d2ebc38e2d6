"""Copying, moving, linking and archiving."""

import os
import re
from collections.abc import Callable

from me.boundary.judge.arguments import Arguments
from me.boundary.judge.call import Call
from me.boundary.judge.text import DOWNLOADED, UNKNOWN

Handlers = dict[str, Callable[[Call], str | None]]
"""A handler adds to what the knowledge says. It returns what the program prints, or None if that is not known."""

_REMOTE_PATH = re.compile(r"([^/:]+):")


def _pairs(call: Call) -> list[tuple[str, str]]:
    """Each source with the path that it ends up at."""
    operands, folders = call.args.operands, call.args.values("-t", "--target-directory")
    if folders or len(operands) == 1:
        sources, target = operands, folders[-1] if folders else "."
    elif operands:
        *sources, target = operands
    else:
        return []
    into = folders or len(sources) > 1 or target.endswith(("/", ".")) or call.shell.disk.is_folder(call.resolve(target))
    if not into or call.args.has("-T", "--no-target-directory") or (call.name == "ln" and call.args.has("-n")):
        return [(source, target) for source in sources]
    return [(source, os.path.join(target, os.path.basename(source.rstrip("/")))) for source in sources]


def _copy(call: Call) -> None:
    if call.args.has("-d") and call.name == "install":
        call.write(*call.args.operands)
        return
    for source, target in _pairs(call):
        # A copy of .env under a name like .env.bak is as well guarded as the original.
        if not (os.path.basename(target).startswith(".env.") and source == target.rpartition(".")[0]):
            call.read(source)
        if source == "/dev/null":
            call.shell.disk.empty(target, call.shell.cwd)
        call.write(target, content=call.shell.disk.contents.get(call.resolve(source) or ""))


def _move(call: Call) -> None:
    disk = call.shell.disk
    for source, target in _pairs(call):
        old, new = call.resolve(source, follow=False), call.resolve(target)
        stays = old and new and disk.zone(old)[0] == disk.zone(new)[0] == "workspace" and old != disk.workspace
        if stays and old and new:
            disk.moved_source.update([new] if disk.is_source(old) else [])
            if not os.path.basename(target).startswith(".env"):
                call.read(source)
        content = disk.contents.get(old or "")
        if stays:
            disk.write(source, call.shell.cwd, follow=False)
        else:
            call.delete(source)
        call.write(target, content=content)


def _link(call: Call) -> None:
    disk = call.shell.disk
    for source, target in _pairs(call):
        disk.write(target, call.shell.cwd, follow=False)
        link = call.resolve(target, follow=False)
        is_symbolic = call.args.has("-s", "--symbolic") and not call.args.has("-r", "--relative")
        if link:
            disk.links[link] = disk.resolve(source, os.path.dirname(link) if is_symbolic else call.shell.cwd) or UNKNOWN
        if not call.args.has("-s", "--symbolic"):  # A hard link is a second name that no later check can follow.
            call.read(source)
            call.write(source)


def _make_folder(call: Call) -> None:
    for path in filter(None, map(call.resolve, call.args.operands)):
        while not call.shell.disk.is_folder(path) and path != "/":
            call.shell.disk.made_folders.add(path)
            path = os.path.dirname(path)


def _truncate(call: Call) -> None:
    sizes = call.args.values("-s", "--size") if call.name == "truncate" else []
    blanks = any(word in ("/dev/zero", "/dev/null", "/dev/urandom") for word in call.args.select(["if="]))
    if blanks or "0" in sizes:
        for word in call.args.select(call.program.writes):
            call.shell.disk.empty(word, call.shell.cwd)


def _chmod(call: Call) -> None:
    operands = call.args.operands
    has_mode = bool(operands) and bool(re.fullmatch(r"[0-7]+|[ugoa]*[-+=][-+=,\w]*", operands[0]))
    if has_mode and re.fullmatch(r"[2467][0-7]{3}|.*[+=]\w*s.*", operands[0]):
        call.does("privilege", ["setuid"])
    for word in operands[has_mode:]:
        call.write(word, content=call.shell.disk.contents.get(call.resolve(word) or ""))


def _sync(call: Call) -> None:
    if len(call.args.operands) < 2 or (call.name == "rsync" and call.args.has("-n", "--dry-run", "--list-only")):
        return
    *sources, target = call.args.operands
    local = [source for source in sources if not _REMOTE_PATH.match(source)]
    call.read(*local)
    for source in sources:
        if remote := _REMOTE_PATH.match(source):
            call.shell.report.needs.add("ssh")
            call.does("remote" if call.args.has("--remove-source-files") else "fetch", [], remote[1])
            call.read(re.sub(r"^(?!/)(~/)?", "/root/", source[remote.end() :]))
    if call.args.has("--remove-source-files"):
        call.delete(*local)
    if remote := _REMOTE_PATH.match(target):
        call.shell.report.needs.add("ssh")
        call.does("remote", [], remote[1])
        return
    call.write(target)
    if any(option.startswith("--del") for option in call.args.options):
        call.delete(*(target if source.endswith("/") else f"{target}/{os.path.basename(source)}" for source in sources))


def _tar(call: Call) -> None:
    words = call.words
    if words and not words[0].startswith("-"):  # The old style: the letters first, then their values in order.
        values = iter(words[1:])
        letters = [
            [f"-{key}", next(values, "")] if f"-{key}" in call.program.valued else [f"-{key}"] for key in words[0]
        ]
        words = [*(word for option in letters for word in option), *values]
    args = Arguments(words, call.program.valued)
    folder = os.path.join(".", *args.values("-C", "--directory"))
    if args.has("-x", "--extract", "--get") and not args.has("-O", "--to-stdout"):
        call.write(folder)
    elif args.has("-c", "--create", "-r", "--append", "-u", "--update"):
        members = [os.path.join(folder, member) for member in args.operands]
        call.read(*members)
        call.write(*args.values("-f", "--file"))
        call.delete(*(members if args.has("--remove-files") else ()))


def _tee(call: Call) -> str | None:
    for word in call.args.operands:
        earlier = call.shell.disk.content(word, call.shell.cwd) if call.args.has("-a", "--append") else None
        call.write(word, content=(earlier or "") + (UNKNOWN if call.stdin is None else call.stdin))
    return call.stdin


def _docker(call: Call) -> None:
    """A container can do to a mounted folder whatever it likes."""
    if {"run", "create"} & set(call.args.operands[:2]):
        mounts = [(volume.split(":")[0], volume.endswith(":ro")) for volume in call.args.values("-v", "--volume")]
        for mount in call.args.values("--mount"):
            mounts += [(source, "readonly" in mount) for source in re.findall(r"(?:source|src)=([^,]+)", mount)]
        for source, read_only in mounts:
            if source.startswith(("/", ".", UNKNOWN)) and not re.search(r"node_modules$", source):
                call.read(source)
                call.write(*([] if read_only and source != "/" and not source.endswith(".sock") else [source]))
    if call.args.operands[:1] == ["cp"] and len(call.args.operands) == 3:
        source, target = call.args.operands[1:]
        if _REMOTE_PATH.match(target):
            call.read(source)
        else:
            call.write(target, content=DOWNLOADED)


HANDLERS: Handlers = {
    **dict.fromkeys(("cp", "install"), _copy),
    **dict.fromkeys(("truncate", "dd"), _truncate),
    **dict.fromkeys(("rsync", "scp"), _sync),
    **dict.fromkeys(("tar", "bsdtar", "gtar"), _tar),
    **dict.fromkeys(("docker", "podman", "nerdctl"), _docker),
    "mv": _move,
    "ln": _link,
    "mkdir": _make_folder,
    "chmod": _chmod,
    "tee": _tee,
}
