"""Judges one start of a program from what the knowledge says about it."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from me.boundary.judge import builtins, interpreters, wrappers
from me.boundary.judge.arguments import Arguments, compile_pattern
from me.boundary.judge.call import Call
from me.boundary.judge.handlers import files, git, network, output, search
from me.boundary.judge.knowledge import Program
from me.boundary.judge.text import DOWNLOADED, UNKNOWN
from me.boundary.judge.verdict import Tier

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell, Stdin

_HANDLERS = files.HANDLERS | network.HANDLERS | output.HANDLERS | search.HANDLERS | git.HANDLERS
_HELD_TASKS = {
    "database": re.compile(
        r"(.*[:_-])?((db|database|schema|ecto|migrate)[:._-](drop|reset|purge|wipe|fresh|refresh|truncate\w*|nuke)"
        r"|(drop|reset|wipe|nuke)[:_-]?(db|database))([:_-].*)?"
    ),
    "publish": re.compile(r"(.*:)?(deploy|publish(?!ToMavenLocal|Local)|upload|push)([:_A-Z-].*)?|.*-(push|deploy)"),
    "cloud": re.compile(r"(.*[:_-])?(destroy|teardown)([:_-].*)?"),
}
_HELD_VERBS = ("deploy", "destroy", "drop", "publish", "purge", "push", "terminate", "upload", "wipe")
_HARMLESS_TASK = re.compile(r".*[:_-](dry|check|test|lint|docs?:build|notes)([:_-].*)?|(test|lint|check|build):.*")


def judge_call(shell: Shell, argv: list[str], stdin: Stdin) -> str:
    """Judge a program's start and return what it would print."""
    name = os.path.basename(argv[0])
    if DOWNLOADED in argv[0] or UNKNOWN in name:
        shell.report.hidden_code(DOWNLOADED if DOWNLOADED in argv[0] else UNKNOWN)
        return UNKNOWN
    if re.search(r"[*?].|.[*?]", name):
        shell.report.hold_once("code.hidden", f"It runs {argv[0]}, a program that is only chosen at run time.")
        return UNKNOWN
    if builtin := builtins.BUILTINS.get(argv[0]):
        return builtin(shell, argv, stdin) or ""
    program = shell.knowledge.find(name)
    if "/" in argv[0] and (printed := interpreters.run_executable(shell, argv, stdin, program)) is not None:
        return printed
    if program is None:
        _judge_unknown(shell, argv, stdin)
        printed = None
    else:
        printed = _judge_known(shell, program, argv[1:], stdin)
    if printed is None:
        return DOWNLOADED if DOWNLOADED in (stdin or "") else UNKNOWN
    return printed


def _judge_known(shell: Shell, program: Program, words: list[str], stdin: Stdin) -> str | None:
    wrapping = wrappers.find(program, words)
    args = wrapping.args if wrapping else Arguments(words, program.valued)
    call = Call(shell.fork(), program, words, args, stdin)
    for folder in args.select(program.chdir):
        call.shell.cwd = call.resolve(folder) or UNKNOWN
    if not wrapping and _asks_for_help(call):
        call.does("read", ["help"])
        return UNKNOWN
    for need in program.needs:
        name, _, condition = need.partition(" when ")
        uses_tcp = name == "database" and (args.select(program.host) or call.distant_server())
        if compile_pattern(condition).match(args) is not None and not uses_tcp and not shell.disk.remote:
            shell.report.needs.add(name)
    effect = _judge_effect(call, wraps=bool(wrapping))
    _judge_paths(call)
    for text in args.select(program.shell):
        call.run(text)
    handler = _HANDLERS.get(program.name)
    printed = handler(call) if handler else None
    if wrapping:
        return wrappers.run(call, wrapping)
    if program.language:
        return interpreters.interpret(call)
    if printed is None and output.prints_shell_setup(call):
        return ""
    return DOWNLOADED if printed is None and effect == "fetch" else printed


def _asks_for_help(call: Call) -> bool:
    if call.words in (["--version"], ["-version"]):
        return True
    if (
        call.words[-1:] != ["--help"]
        or call.program.language
        or call.args.select(call.program.deletes)
        or call.args.has("--")
    ):
        return False
    # After an option, --help may be that option's value.
    return call.words[:-1] == call.subcommands


def _judge_effect(call: Call, wraps: bool) -> str:
    effect, names = call.program.effect_of(call.args)
    if names is None:
        if effect == "privilege" and not call.program.layers[-1]:
            names = [os.path.basename(word) for word in call.args.rest[:1]]
            call.does(effect, names, can_last=bool(names) and not names[0].endswith("sh"))
            return effect
        if wraps and effect != "fetch":
            return "read"
        names = call.subcommands if call.program.layers[-1] and not wraps else []
        if UNKNOWN in "".join(call.args.operands[:1]) and effect != "task" and call.program.has_held_subcommands():
            call.shell.report.hold_once("code.hidden", f"What {call.name} is told to do is only known at run time.")
    call.does(effect, names)
    if effect == "task" and not call.args.has("--dry-run"):
        # Django and Rails take one task, and what follows -- is for the task itself.
        own = call.words[: call.words.index("--")] if "--" in call.words else call.words
        for task in call.args.operands[: 1 if call.program.language else 8]:
            if task in own and (held := _effect_of_task(task)):
                call.does(held, [task])
    is_migration = effect == "migrate" or (effect == "task" and any("migrate" in word for word in names))
    if is_migration and (target := call.distant_server() or call.production_name()):
        call.does("remote", names, target)
    if effect in ("install", "clean") and call.shell.disk.zone(call.shell.cwd)[0] != "workspace":
        call.write(".")
    return effect


def _effect_of_task(task: str) -> str | None:
    """A task's body cannot be seen, but its name often says enough."""
    if len(task) > 100 or _HARMLESS_TASK.fullmatch(task):
        return None
    return next((effect for effect, pattern in _HELD_TASKS.items() if pattern.fullmatch(task)), None)


def _judge_paths(call: Call) -> None:
    program = call.program
    written = call.args.select(program.writes)
    if program.reads is None:
        call.read(*(word for word in call.args.operands if word not in written and " " not in word))
    else:
        call.read(*call.args.select(program.reads))
    call.write(*written)
    call.delete(*call.args.select(program.deletes))


def _judge_unknown(shell: Shell, argv: list[str], stdin: Stdin) -> None:
    report = shell.report
    report.unseen(argv[0], "is not a program whose effects are known")
    for word in argv[1:]:
        if not word.endswith(".env") and " " not in word:
            shell.disk.read(word.rpartition("=")[2], shell.cwd)
    for word in argv[1:3]:
        if word in _HELD_VERBS and "--dry-run" not in argv and "--help" not in argv:
            report.add(Tier.BLOCK, f"{argv[0]}.{word}", f"{argv[0]} is not known, and it is told to {word}.")
    # It may be a wrapper. If a known program follows, whatever would be held about that one counts.
    for index, word in enumerate(argv[1:8], 1):
        if shell.knowledge.find(word) and index + 1 < len(argv):
            start = len(report.findings)
            shell.call(argv[index:], stdin)
            report.findings[start:] = [found for found in report.findings[start:] if found.tier is Tier.BLOCK]
            return
