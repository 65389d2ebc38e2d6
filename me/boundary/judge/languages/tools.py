"""The ways out of awk, sed, vim, pagers and debuggers to the shell and the disk."""

import re

from me.boundary.judge.call import Call
from me.boundary.judge.languages import python, scripts
from me.boundary.judge.text import UNKNOWN

_AWK_STRING = r'"((?:[^"\\]|\\.)*+)"'
_AWK_TOKEN = re.compile(
    rf"\bsystem\s*\((?P<system>(?:{_AWK_STRING}|[^\")])*+)|(?<!\|)\|&?\s*(?P<pipe>{_AWK_STRING})"
    rf"|(?P<getline>{_AWK_STRING})\s*\|\s*getline|\bprintf?\b(?:{_AWK_STRING}|[^\";}}>|]){{0,200}}+>>?\s*(?P<file>{_AWK_STRING})"
    rf"|getline[\w\s]*<\s*(?P<read>{_AWK_STRING})|{_AWK_STRING}|(?:^|(?<=[~!({{;&| ]))/(?:[^/\\\n]|\\.)++/"
)
_SED_SUBSTITUTION = re.compile(r"s([^\w\s\\])(?:(?!\1)[^\\\n]|\\.)*+\1(?:(?!\1)[^\\\n]|\\.)*+\1([gpiImM\d]*)")
_SED_COMMAND = re.compile(r"(?:^|[;{}])[ \t\d,$!]*+([ewWr])(?:[ \t]+(.*)|$)", re.M)
_VIM_COMMAND = re.compile(
    r"(?:^|[:|])[ \t]*+(?:sil(?:ent)?!? +)?[%.,$\d'<>]*+(?:(?:(?:r|read|w|write) +|r)?!|ter(?:m|minal)? +)(?P<shell>.+)"
    r"|(?:^|[:|])[%.,$\d'<>]*+(?:w|wq|write|x|sav|saveas|up|update)!? +(?:>> *)?(?P<write>[^|\n!]+)"
    r"|(?:^|:)(?:e|edit|r|read|sp|split|vs|vsplit|tabe|tabedit|view)!? +(?P<read>[^|\n!]+)"
    r"|(?:^|:)(?:py3?|python3?|lua|ruby|perl|call|echo|exe\w*) +(?P<script>.+)",
    re.M,
)


def _path(call: Call, text: str) -> str:
    return call.shell.disk.with_home(re.sub(r"^\$HOME(?=/|$)", "~", text.strip()))


def judge_awk(call: Call, code: str) -> None:
    for token in _AWK_TOKEN.finditer(code):
        if token["system"] is not None:
            pieces = re.findall(rf'{_AWK_STRING}|([^"\s]+)', token["system"])
            call.run("".join(UNKNOWN if other else literal for literal, other in pieces))
        elif command := token["pipe"] or token["getline"]:
            call.shell.fork().run_text(command[1:-1], UNKNOWN)
        elif token["file"]:
            call.write(token["file"][1:-1])
        elif token["read"]:
            call.read(token["read"][1:-1])


def judge_sed(call: Call, code: str) -> None:
    bare = _SED_SUBSTITUTION.sub(";", code)
    bare = re.sub(
        r"(?s)(?:^|(?<=[;{]))[\d,$]*[aic][ \\].*",
        "",
        re.sub(r"(?<![\w~/.] )(?<![\w~/.])/(?:[^/\\\n]|\\.)*+/", "", bare),
    )
    for command, argument in _SED_COMMAND.findall(bare):
        if command == "e":
            call.run(argument or UNKNOWN)
        elif argument:
            (call.read if command == "r" else call.write)(argument)


def judge_vim(call: Call, code: str) -> None:
    for command in _VIM_COMMAND.finditer(code):
        if command["shell"]:
            call.run(command["shell"].lstrip("!"))
        elif command["write"]:
            call.write(_path(call, command["write"]))
        elif command["read"]:
            call.read(_path(call, command["read"]))
        else:
            scripts.judge(call, command["script"].replace("delete(", "unlink("))


def judge_pager(call: Call, code: str) -> None:
    for line in code.splitlines():
        if escape := re.match(r"[^/?&!|#]*(?:[!#]|\|.)(.+)", line):
            call.run(escape[1])
        elif named := re.match(r"(s|:e) *([~/.].*)", line):
            (call.write if named[1] == "s" else call.read)(_path(call, named[2]))


def judge_debugger(call: Call, code: str) -> None:
    for line in code.splitlines():
        if "pdb" in call.name:
            python.judge(call, re.sub(r"^\s*(!|pp? +)", "", line).strip())
        elif escape := re.match(r"\s*(?:!|(?:platform +)?she(?:ll?)? +|(?:pipe +|\|)[^|]*\|)(.+)", line):
            call.run(escape[1])
        else:
            scripts.judge(call, line)
