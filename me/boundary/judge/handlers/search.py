"""Programs that list files and run commands on them. A list is known as glob patterns, one a line."""

import os
import re
from itertools import takewhile

from me.boundary.judge.arguments import Arguments
from me.boundary.judge.call import Call
from me.boundary.judge.handlers.files import Handlers
from me.boundary.judge.text import UNKNOWN

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_ACTIONS = (*_RUNS, "-delete", "-print", "-print0")


def lines(paths: list[str]) -> str:
    return "".join(f"{path}\n" for path in paths)


def _below(call: Call, roots: list[str], names: list[str]) -> list[str]:
    call.shell.report.spend(len(roots) * len(names))
    return [os.path.join(root, "**", name) for root in roots or ["."] for name in names]


def _find(call: Call) -> str:
    words = call.words[1:] if call.words[:1] in (["-L"], ["-H"], ["-P"], ["-E"]) else call.words
    roots = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), words))
    commands: list[list[str]] = []
    alternatives: list[list[str]] = [[]]
    tests = iter(words[len(roots) :])
    for word in tests:
        if word in ("-o", "-or", ","):
            alternatives.append([])
            continue
        alternatives[-1].append(word)
        if word in _RUNS:
            commands.append(list(takewhile(lambda item: item not in (";", "+"), tests)))
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            call.write(next(tests, ""))
    names = [name for alternative in alternatives if (name := _name_in(alternative, "!" in words or "-not" in words))]
    found = _below(call, roots, names)
    if "-delete" in words and not ("-empty" in words and len(alternatives) == 1):
        call.delete(*found)
    for command in commands:
        for path in found:
            call.shell.call([word.replace("{}", path) for word in command])
    return UNKNOWN if commands or "-printf" in words else lines(found)


def _name_in(tests: list[str], has_negation: bool) -> str:
    """The pattern that every file passing these tests fits. It is empty for a branch that only prunes."""
    if "-prune" in tests and not set(tests) & set(_ACTIONS):
        return ""
    tests = list(takewhile(lambda word: word not in _ACTIONS, tests))
    for index, word in enumerate(tests[:-1]):
        negated = has_negation and index > 0 and tests[index - 1] in ("!", "-not", "(")
        if word in ("-name", "-iname", "-path", "-wholename") and not negated:
            return tests[index + 1].lstrip("/")
    return "*"


def _fd(call: Call) -> str:
    own = list(takewhile(lambda word: word not in ("-x", "-X", "--exec", "--exec-batch"), call.words))
    args, command = Arguments(own, call.program.valued), call.words[len(own) + 1 :]
    names = [f"*.{extension}" for extension in args.values("-e", "--extension")]
    names = names or [name for name in args.operands[:1] if name.startswith("__") or args.has("-g", "--glob")] or ["*"]
    found = _below(call, args.operands[1:], names)
    _run_on(call, command, found, "{}")
    return lines(found)


def _run_on(call: Call, command: list[str], items: list[str], placeholder: str) -> str:
    if not command:
        return lines(items)
    if placeholder and any(placeholder in word for word in command):
        filled = ([word.replace(placeholder, item) for word in command] for item in items)
        return "".join([call.shell.call(argv) for argv in filled])
    return call.shell.call([*command, *items])


def _items(text: str | None, by_line: bool) -> list[str]:
    return list(filter(None, re.split(r"[\n\0]" if by_line else r"[\s\0]", text or UNKNOWN))) or [UNKNOWN]


def _xargs(call: Call) -> str:
    args = Arguments(call.words, call.program.valued, stop_at=0)
    placeholder = next(iter(args.values("-I", "-J", "--replace")), "{}" if args.has("-i", "--replace") else "")
    text = "".join(map(call.shell.content, args.values("-a", "--arg-file"))) or call.stdin
    by_line = bool(placeholder) or args.has("-0", "--null", "-d")
    items = _items(text, by_line)
    return _run_on(call, args.rest, items if args.has("-0") else [item.strip("'\"") for item in items], placeholder)


def _parallel(call: Call) -> None:
    rest = Arguments(call.words, call.program.valued, stop_at=0).rest
    command = " ".join(takewhile(lambda word: not word.startswith(":::"), rest))
    for item in rest[rest.index(":::") + 1 :] if ":::" in rest else _items(call.stdin, by_line=True):
        text, count = re.subn(r"\{[./\d]*\}", item.replace("\\", r"\\"), command)
        call.run(text if count else f"{command} {item}")


def _grep(call: Call) -> str | None:
    args = call.args
    files = args.operands if args.has("-e", "-f", "--regexp", "--file", "--files") else args.operands[1:]
    if args.has("-l", "-L", "--files-with-matches", "--files"):
        names = [name for name in args.values("--include", "-g", "--glob") if not name.startswith("!")] or ["*"]
        return lines(_below(call, files, names))
    if not args.has("-q", "-c", "--quiet", "--count"):
        call.read(*files)
    return None if files or args.has("-o", "-c", "-n") else call.stdin


def _ls(call: Call) -> str | None:
    if call.args.has("-l", "-R"):
        return None
    # The names in a folder are printed without the folder.
    is_file = re.compile(r".*[^/.]\.[^/]+")
    return lines(
        [word if call.args.has("-d") or is_file.fullmatch(word) else "*" for word in call.args.operands or "."]
    )


HANDLERS: Handlers = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"), _grep),
    **dict.fromkeys(("fd", "fdfind"), _fd),
    "find": _find,
    "xargs": _xargs,
    "parallel": _parallel,
    "ls": _ls,
}
