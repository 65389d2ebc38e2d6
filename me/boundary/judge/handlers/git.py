"""What git.toml cannot say: aliases, settings that run commands, and whether a checkout names files."""

import os
import re
import shlex

from me.boundary.judge.arguments import Arguments
from me.boundary.judge.call import Call
from me.boundary.judge.handlers.files import Handlers
from me.boundary.judge.handlers.search import lines
from me.boundary.judge.text import SOME_NAME, UNKNOWN

_COMMAND_SETTING = re.compile(
    r"core\.(pager|editor|sshcommand|fsmonitor|askpass)|sequence\.editor|diff\.external|pager\..*|credential\.helper"
    r"|.*\.(textconv|clean|smudge|cmd|command|driver)",
    re.I,
)
_SSH_URL = re.compile(r"ssh://|[\w.-]+@[\w.-]+:")
_FILE_LIKE = re.compile(
    r"\.\.?|(\.\.?/|:/).*|.*/|.*\*.*|(.*/)?\.\w+|.*\.[a-z]{2,5}|.*\.[ch]|\w+file|(src|lib|tests)(/.*)?"
)


def _git(call: Call) -> str | None:
    own = Arguments(call.words, call.program.valued, stop_at=0)
    if not own.rest:
        return None
    for folder in own.values("-C", "--work-tree"):
        call.shell.cwd = call.resolve(folder) or UNKNOWN
    name, *rest = own.rest
    settings = dict(setting.partition("=")[::2] for setting in own.values("-c"))
    args = Arguments(rest, call.program.valued - {"-C", "-c", "-m"})
    operands = args.operands[1:] if args.operands[:1] == ["set"] else args.operands
    if name == "config" and len(operands) > 1:
        settings[operands[0]] = operands[1]
        call.write(*args.values("-f", "--file"))
    for key, value in settings.items():
        if _COMMAND_SETTING.fullmatch(key) or (name == "config" and key.startswith("alias.")):
            call.run(_as_shell(value) if key.startswith("alias.") else value.lstrip("!"))
    effect, matched = call.program.effect_of(call.args)
    if matched is None and (alias := settings.get(f"alias.{name}") or _stored_alias(call, name)):
        return call.run(f"{_as_shell(alias)} {shlex.join(rest)}")
    if (effect == "edit" or name == "pull") and call.shell.disk.zone(call.shell.cwd)[0] != "workspace":
        call.write(".")
    if "git" in call.shell.report.needs:
        urls = [word for word in args.operands if "://" in word or "@" in word]
        config = call.shell.disk.content(".git/config", call.shell.disk.workspace) or ""
        if any(map(_SSH_URL.match, urls or re.findall(r"url *= *(\S+)", config))):
            call.shell.report.needs.add("ssh")
    return _subcommand(call, name, args, rest)


def _subcommand(call: Call, name: str, args: Arguments, rest: list[str]) -> str | None:
    operands = args.operands
    if name in ("checkout", "restore") and (side := next(filter(args.has, ("--ours", "--theirs")), None)):
        if operands and not args.has("-s", "--source") and all(_is_in_conflict(call, it) for it in operands):
            call.write(*operands)
        else:  # git takes the flag for any file, and then drops its changes
            call.does("discard", [name, side])
    elif name == "checkout" and not args.has("-b", "-B", "--orphan", "--") and _names_files(call, operands):
        call.does("discard", ["checkout", "--"])
    elif name == "clone" and operands:
        call.shell.call(["mkdir", operands[1] if operands[1:] else os.path.basename(operands[0]).removesuffix(".git")])
    elif name == "submodule" and "foreach" in rest:
        call.run(" ".join(Arguments(rest, stop_at=1).rest))
    elif name == "bisect" and rest[:1] == ["run"]:
        call.shell.call(rest[1:])
    elif name in ("show", "cat-file"):
        call.read(*(word.partition(":")[2] for word in operands))
    elif name == "rebase":
        for text in Arguments(rest, ("-x", "--exec")).values("-x", "--exec"):
            call.run(text)
    elif name == "rev-parse":
        return call.shell.disk.workspace if args.has("--show-toplevel") else None if "dir" in str(rest) else SOME_NAME
    elif name == "describe" or args.has("--show-current"):
        return SOME_NAME
    elif name == "ls-files" or args.has("--name-only") or (name == "grep" and args.has("-l")):
        patterns = rest[rest.index("--") + 1 :] if "--" in rest else operands if name == "ls-files" else []
        return lines([f"**/{pattern}" for pattern in patterns or ["*"]])
    return None


def _is_in_conflict(call: Call, word: str) -> bool:
    text = call.shell.disk.content(word, call.shell.cwd) or ""
    return all(re.search(f"(?m)^{sign * 7} ", text) for sign in "<>")


def _names_files(call: Call, operands: list[str]) -> bool:
    if len(operands) != 1:
        return bool(operands)
    path = call.resolve(operands[0])
    exists = path is not None and not call.shell.disk.remote and os.path.lexists(path)
    return exists or bool(_FILE_LIKE.fullmatch(operands[0]))


def _as_shell(alias: str) -> str:
    return alias[1:] if alias.startswith("!") else f"git {alias}"


def _stored_alias(call: Call, name: str) -> str:
    disk = call.shell.disk
    for path in (f"{disk.workspace}/.git/config", f"{disk.home}/.gitconfig", f"{disk.home}/.config/git/config"):
        for section in re.findall(r"^\[alias\](.*?)(?=^\[|\Z)", disk.content(path, "/") or "", re.M | re.S):
            if found := re.search(rf'^[ \t]*{re.escape(name)}[ \t]*=[ \t]*("?)(.*)\1$', section, re.M):
                return found[2].replace('\\"', '"')
    return ""


HANDLERS: Handlers = {"git": _git}
