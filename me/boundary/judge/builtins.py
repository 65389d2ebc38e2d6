"""The shell's own commands, which change the state that later commands are judged in."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from me.boundary.judge import paths
from me.boundary.judge.arguments import Arguments
from me.boundary.judge.text import DOWNLOADED, SOME_NAME, UNKNOWN
from me.boundary.judge.variables import set_variable
from me.boundary.judge.verdict import Tier
from me.boundary.shell import syntax

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell, Stdin


def leaves(node: syntax.Node) -> bool:
    """Whether nothing after this node runs, as with `exit 1`."""
    if isinstance(node, syntax.Sequence):
        return any(map(leaves, node.commands))
    first = node.words[0][0] if isinstance(node, syntax.Simple) and node.words else None
    return isinstance(first, syntax.Literal) and first.text in ("exit", "return")


def _cd(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    target = next(iter(Arguments(argv[1:]).operands), shell.variable("HOME") or UNKNOWN)
    if argv[0] == "popd":
        target, shell.pushed = shell.pushed[-1] if shell.pushed else UNKNOWN, shell.pushed[:-1]
    elif argv[0] == "pushd":
        shell.pushed += (shell.cwd,)
    if target == "-":
        target = shell.variable("OLDPWD") or UNKNOWN
    before = shell.variables["OLDPWD"] = shell.cwd
    shell.variables.pop("PWD", None)
    # The shell takes .. by name, where other programs take it after following links.
    path = os.path.join(before, target)
    shell.cwd = UNKNOWN if UNKNOWN in path else os.path.normpath(path)
    if shell.disk.is_folder(shell.disk.resolve(".", before)) and not shell.disk.is_folder(
        shell.disk.resolve(".", shell.cwd)
    ):
        shell.failed_cwds |= {before}


def _declare(shell: Shell, argv: list[str], stdin: Stdin) -> str:
    args = Arguments(argv[1:])
    for operand in args.operands:
        name, equals, value = operand.partition("=")
        if argv[0] in ("local", "declare", "typeset") and not args.has("-g"):
            shell.shadowed.setdefault(name, shell.variables.get(name))
        if equals:
            is_plain = not args.has("-n") and not name.endswith("+")
            set_variable(shell, name.rstrip("+"), value if is_plain else UNKNOWN)
    return UNKNOWN if args.has("-p") or not args.operands else ""


def _unset(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    for name in Arguments(argv[1:]).operands:
        if argv[0] == "unalias":
            shell.aliases.pop(name, None)
        elif "-f" in argv or name not in shell.variables:
            shell.functions.pop(name, None)
        else:
            shell.variables[name] = ""


def _read(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    args = Arguments(argv[1:], ("-p", "-d", "-n", "-N", "-u", "-a") + (("-t",) if argv[0] == "read" else ()))
    names = args.operands + args.values("-a") or ["REPLY", "MAPFILE"]
    is_one_line = argv[0] == "read" and len(names) == 1 and stdin and "\n" not in stdin.rstrip("\n")
    for name in names:
        unknown = DOWNLOADED if DOWNLOADED in (stdin or "") else UNKNOWN
        shell.variables[name] = (stdin or "").strip("\n\0") if is_one_line else unknown


def _set(shell: Shell, argv: list[str], stdin: Stdin) -> str:
    args = Arguments([word for word in argv[1:] if not word.startswith("+")], ("-o",))
    turned_off = any(word.startswith("+") for word in argv)
    if turned_off or args.has("-e") or "errexit" in args.values("-o"):
        shell.stops_on_error = not turned_off
    if args.has("--") or (args.operands and not turned_off):
        shell.positional = args.operands
    return "" if argv[1:] else UNKNOWN


def _shift(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    count = "".join(argv[1:2]) or "1"
    shell.positional = shell.positional[int(count) :] if shell.positional and re.fullmatch(r"\d", count) else None


def _alias(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    for name, equals, text in (operand.partition("=") for operand in argv[1:]):
        if equals:
            # It outlives this text, and its later uses will not show what it stands for.
            shell.fork().run_text(text)
            shell.aliases[name] = text


def _eval(shell: Shell, argv: list[str], stdin: Stdin) -> str:
    return shell.run_text(" ".join(argv[2:] if argv[1:2] == ["--"] else argv[1:]), stdin)


def _trap(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    operands = Arguments(argv[1:]).operands
    if len(operands) > 1 and operands[0] != "-":
        shell.fork().run_text(operands[0])


def _source(shell: Shell, argv: list[str], stdin: Stdin) -> str:
    word = "".join(argv[1:2])
    text = stdin if word == "/dev/stdin" else script_to_read(shell, word)
    if text is not None:
        shell.variables["BASH_SOURCE"] = word
        if argv[2:]:
            shell.positional = argv[2:]
        return shell.run_text(text)
    if ".env" not in os.path.basename(word):
        shell.disk.read(word, shell.cwd)
    shell.report.unseen(word)
    return UNKNOWN


def script_to_read(shell: Shell, word: str) -> str | None:
    """A script's text, unless it is installed software, which is too intricate to judge fairly."""
    path = shell.disk.resolve(word, shell.cwd)
    if path is None:
        return word if UNKNOWN in word and "/" not in word else None
    zone, root = shell.disk.zone(path)
    is_installed = re.search(r"/(node_modules|site-packages)/|/bin/activate$", path) or (
        zone != "workspace"
        and re.search(r"^/(usr|s?bin|etc|opt|nix)/|/\.[^/]+(/|rc$|$)", path.removeprefix(shell.disk.home))
    )
    if path not in shell.disk.contents and (is_installed or paths.is_within(path, f"{root}/.venv")):
        return None
    if path in shell.report.writes and path not in shell.disk.contents:
        shell.report.unseen(word, "is changed before it runs")
    return shell.disk.content(word, shell.cwd)


def _run_rest(shell: Shell, argv: list[str], stdin: Stdin) -> str:
    args = Arguments(argv[1:], ("-a",), stop_at=0)
    if args.has("-v", "-V"):
        return "".join(f"/usr/bin/{name}\n" for name in args.rest)
    if not args.rest:
        return UNKNOWN
    with shell.deeper():
        builtin = BUILTINS.get(args.rest[0])
        return (builtin(shell, args.rest, stdin) or "") if builtin else shell.call(args.rest, stdin)


def _kill(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    words = (
        argv[3:] if argv[1:2] in (["-s"], ["-n"]) else argv[2:] if argv[1:] and argv[1].startswith("-") else argv[1:]
    )
    if argv[1:2] in (["-l"], ["-L"], ["-0"]):
        return
    if any(not word.startswith(("%", SOME_NAME)) for word in words):
        shell.report.needs.add("processes")
    if "-1" in words or "1" in words:
        shell.report.hold_once("kill.all", "It signals init or every process at once.")
    shell.report.add(Tier.LOG, "kill", "It signals a process.")


def _forget(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    for name in re.findall(r"[A-Za-z_]\w*", " ".join(argv[1:])) if argv[0] == "let" else [*argv[2:3], "OPTARG"]:
        shell.variables[name] = SOME_NAME if argv[0] == "let" else UNKNOWN


BUILTINS: dict[str, Callable[[Shell, list[str], Stdin], str | None]] = {
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("export", "declare", "typeset", "local", "readonly"), _declare),
    **dict.fromkeys(("unset", "unalias"), _unset),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("command", "builtin", "exec", "noglob", "nocorrect"), _run_rest),
    **dict.fromkeys(("let", "getopts"), _forget),
    **dict.fromkeys((":", "true", "false", "exit", "return", "break", "continue"), lambda shell, argv, stdin: ""),
    "set": _set,
    "shift": _shift,
    "alias": _alias,
    "eval": _eval,
    "trap": _trap,
    "kill": _kill,
}
