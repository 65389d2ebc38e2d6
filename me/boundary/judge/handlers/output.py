"""What simple programs print, so that it can be followed into a pipe, a file or a substitution."""

import os
import re

from me.boundary.judge.call import Call
from me.boundary.judge.handlers.files import Handlers
from me.boundary.judge.handlers.search import lines
from me.boundary.judge.text import DOWNLOADED, SOME_NAME, UNKNOWN, from_base64
from me.boundary.shell.words import unescape

_FORMAT = re.compile(r"%[-+ #0-9.]*([a-zA-Z%])")
_SETUP_WORDS = {"init", "hook", "shellenv", "completion", "completions", "activate", "env", "shell.bash", "docker-env"}


def prints_shell_setup(call: Call) -> bool:
    """Tools such as pyenv print settings that are meant for `eval`."""
    return call.name in ("ssh-agent", "dircolors") or bool(_SETUP_WORDS & set(call.args.operands[:2]))


def _echo(call: Call) -> str:
    words = list(call.words)
    while words and re.fullmatch("-[neE]+", words[0]):
        del words[0]
    # sh and zsh decode escapes unasked.
    return unescape(" ".join(words)) + "\n"


def _printf(call: Call) -> str:
    template, *values = call.words[call.words[:1] == ["--"] :] or [""]
    values.reverse()

    def fill(field: re.Match[str]) -> str:
        value = "%" if field[1] == "%" else values.pop() if values else ""
        return unescape(value) if field[1] == "b" else value

    printed, template = [], unescape(template)
    while True:
        remaining = len(values)
        call.shell.report.spend(1 + len(template) // 100)
        printed.append(_FORMAT.sub(fill, template))
        if not values or len(values) == remaining:
            return "".join(printed)


def _input(call: Call) -> str:
    stdin = UNKNOWN if call.stdin is None else call.stdin
    return "".join(stdin if word == "-" else call.shell.content(word) for word in call.args.operands or ["-"])


def _some_lines(call: Call) -> str | None:
    return None if call.args.has("-c", "--bytes") else _input(call)


def _base64(call: Call) -> str | None:
    text = _input(call)
    if DOWNLOADED in text:
        return DOWNLOADED
    return from_base64(text) if call.args.has("-d", "-D", "--decode") and UNKNOWN not in text else None


def _mktemp(call: Call) -> str:
    folder = next(iter(call.args.values("-p", "--tmpdir")), call.shell.variable("TMPDIR") or "/tmp")
    template = next(iter(call.args.operands), "")
    is_in_temp = not template or call.args.has("-t", "-p", "--tmpdir")
    path = os.path.join(folder if is_in_temp else "", f"{template}{SOME_NAME}.tmp")
    call.write(path)
    call.shell.disk.made_folders.update(filter(None, [call.resolve(path)]))
    return path


def _path_part(call: Call) -> str | None:
    if not call.args.operands:
        return None
    path, *suffix = call.args.operands
    if call.name == "basename":
        return os.path.basename(path.rstrip("/")).removesuffix("".join(suffix)).replace(UNKNOWN, SOME_NAME)
    if call.name == "dirname":
        return UNKNOWN if UNKNOWN in path else os.path.dirname(path.rstrip("/")) or "."
    return call.resolve(path)


HANDLERS: Handlers = {
    **dict.fromkeys(("head", "tail", "sort", "uniq", "tac", "shuf"), _some_lines),
    **dict.fromkeys(("basename", "dirname", "realpath", "readlink"), _path_part),
    **dict.fromkeys(("whoami", "id", "hostname", "uname", "nproc", "seq", "uuidgen", "wc"), lambda call: SOME_NAME),
    "date": lambda call: SOME_NAME,
    "echo": _echo,
    "printf": _printf,
    "cat": _input,
    "base64": _base64,
    "mktemp": _mktemp,
    "pwd": lambda call: call.shell.cwd,
    "which": lambda call: lines([f"/usr/bin/{name}" for name in call.args.operands]),
}
