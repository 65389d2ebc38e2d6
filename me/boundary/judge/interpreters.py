"""Finds the code that a program would run, in its arguments, its input or a file, and has it read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from me.boundary.judge.arguments import Arguments
from me.boundary.judge.builtins import script_to_read
from me.boundary.judge.call import Call
from me.boundary.judge.knowledge import Program
from me.boundary.judge.languages import database, python, scripts, tools
from me.boundary.judge.text import DOWNLOADED, UNKNOWN

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell, Stdin

READERS: dict[str, Callable[[Call, str], None]] = {
    "python": python.judge,
    "script": scripts.judge,
    "sql": database.judge_sql,
    "redis": database.judge_redis,
    "mongo": database.judge_mongo,
    "awk": tools.judge_awk,
    "sed": tools.judge_sed,
    "vim": tools.judge_vim,
    "pager": tools.judge_pager,
    "debugger": tools.judge_debugger,
    "text": lambda call, code: None,
}
_STDIN_NAMES = ("-", "/dev/stdin")


def run_executable(shell: Shell, argv: list[str], stdin: Stdin, program: Program | None) -> str | None:
    """Judge a file that is run by its path from its content. None leaves it to the knowledge."""
    path = shell.disk.resolve(argv[0], shell.cwd) or argv[0]
    is_new = path in shell.disk.contents
    if program and not is_new and (program.default == "task" or not shell.disk.is_source(path)):
        return None
    text = script_to_read(shell, argv[0])
    if text is None:
        if program:
            shell.report.unknown.append(argv[0])
        return None
    shell.report.unseen(argv[0])
    shebang = re.match(r"#![ \t]*(?:\S*/env[ \t]+(?:-S[ \t]+)?)?(\S+)", text)
    if shebang:
        return shell.call([os.path.basename(shebang[1]), *argv], stdin)
    return shell.run_script(text, argv, stdin)


def python_module(words: list[str]) -> list[str]:
    """The command line that follows `python -m`."""
    for index, word in enumerate(words):
        if found := re.fullmatch(r"-[uBIOEsSqb]*m(.*)", word):
            return [found[1], *words[index + 1 :]] if found[1] else words[index + 1 :]
        if word in ("-c", "-") or not (word.startswith("-") or (index and words[index - 1] in ("-W", "-X"))):
            break
    return []


def as_console(call: Call) -> Call:
    """A framework's database console takes SQL, whatever language the framework has."""
    if call.args.operands[:1] in (["dbshell"], ["dbconsole"]):
        return replace(call, program=replace(call.program, language="sql", host=("--host",)))
    return call


def interpret(call: Call) -> str:
    call = as_console(call)
    program, language = call.program, call.program.language
    if language == "shell":
        return _run_shell(call)
    if language == "python" and (module := python_module(call.words)):
        return call.shell.call(module, call.stdin)
    args = call.args
    if language == "python" and program.source:  # Its options end at the script's name.
        args = Arguments(call.words, program.valued, stop_at=0)
        args.operands = args.rest
    codes = args.select(program.inline)
    if language == "redis" and codes:
        codes = [" ".join(codes)]
    is_general = language in ("python", "script")
    files = [] if codes and is_general else args.select(program.source)
    for word in files:
        runner = call.shell.knowledge.find(os.path.basename(word))
        if is_general and runner and runner.default == "task":
            call.shell.call(call.words[call.words.index(word) :], call.stdin)
        codes += _code_in(call, word, is_general)
    reads_input = not (codes or files) if is_general else language not in ("awk", "sed", "pager", "text")
    if reads_input and call.stdin is not None:
        codes.append(call.stdin)
    for code in codes:
        _read(call, code)
    return DOWNLOADED if DOWNLOADED in (call.stdin or "") else UNKNOWN


def _code_in(call: Call, word: str, is_general: bool) -> list[str]:
    if word in _STDIN_NAMES:
        return [call.stdin or ""]
    if re.match(r"https?://", word):
        return [DOWNLOADED]
    if is_general:  # A project's own programs are not read, only what the judged text has just written.
        written = call.shell.disk.contents.get(call.resolve(word) or "")
        return [] if written is None else [written]
    return [call.shell.content(word)]


def _read(call: Call, code: str) -> None:
    language = call.program.language
    if code.lstrip().startswith(UNKNOWN) and DOWNLOADED not in code and language not in ("python", "script"):
        if language in ("sql", "redis", "mongo"):
            database.judge_unseen(call)
        else:
            call.shell.report.unseen(call.name)
    elif (language in ("awk", "sed") and not code.startswith(DOWNLOADED)) or not call.shell.report.hidden_code(code):
        call.shell.report.spend(len(code) // 100)
        with call.shell.deeper():
            READERS[language](call, code)


def _run_shell(call: Call) -> str:
    words = list(call.words)
    for index, word in enumerate(words):  # +x and +o name are options too.
        if word.startswith("+"):
            words[index] = "-o" if word == "+o" else "-x"
        elif not word.startswith("-") and words[index - 1] != "-o":
            break
    args = Arguments(words, call.program.valued, stop_at=0)
    if args.has("-n"):
        return UNKNOWN
    call.shell.stops_on_error = args.has("-e")
    if args.has("-c") and args.rest:
        return call.shell.run_script(args.rest[0], args.rest[1:], call.stdin)
    if args.has("-s") or not args.rest or args.rest[0] in _STDIN_NAMES:
        if call.stdin is not None:
            return call.shell.run_script(call.stdin, ["sh", *args.rest])
        call.shell.report.unseen(call.name, "starts another shell")
        return UNKNOWN
    call.read(args.rest[0])
    text = script_to_read(call.shell, args.rest[0])
    if text is not None:
        return call.shell.run_script(text, args.rest, call.stdin)
    call.shell.report.unseen(args.rest[0])
    return UNKNOWN
