"""Looks for well-known calls in JavaScript, Ruby, Perl, PHP and the like. It matches patterns; it does not parse."""

import re

from me.boundary.judge.call import Call
from me.boundary.judge.handlers.network import request
from me.boundary.judge.languages import database
from me.boundary.judge.text import UNKNOWN

_STRING = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`(?:[^`\\]|\\.)*+`?"""
_CALLS = {
    "delete": r"(?:rm|rmdir|unlink|remove|emptyDir)Sync|rimraf(?:\.sync)?|(?:fs\w*|promises|\))\.(?:rm|rmdir)|unlink"
    r"|rm_rf?|rm_f|remove_(?:dir|entry\w*|tree)|rmtree|(?:File|FileUtils|Dir)\.(?:delete|rm)|(?:Deno|os|file)\.remove",
    "write": r"(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|File\.write|file_put_contents|truncateSync",
    "read": r"read(?:Text)?File(?:Sync)?|createReadStream|(?:File|IO)\.(?:read\w*|binread)|file_get_contents",
    "open": r"f?open",
    "run": r"(?:exec|spawn|execFile)Sync|spawn|execFile|(?:(?<![.\w])|(?<=\)\.)|(?<=cp\.)|(?<=process\.))exec|system"
    r"|shell_exec|passthru|popen|os\.execute",
    "send": r"(?:axios|got|ky|HTTP|HTTParty|Faraday|requests|httpx)\.(?:post\w*|put|patch|delete)",
    "fetch": r"fetch|(?:https?|\))\.request|https?\.get|axios(?:\.get)?",
    "evaluate": r"eval",
    "query": r"query|execute",
    "drop": r"(?:delete|destroy)_all|dropDatabase|deleteMany|flushall|drop_table",
}
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|(?P<percent>\b(?:qx)[({{][^)}}]*+|%x[({{][^)}}]*+)|"
    + "|".join(rf"(?P<{kind}>(?:(?<!\w)|(?=\)))(?:{names})\b)" for kind, names in _CALLS.items()),
    re.S,
)
_ARGUMENT_TOKEN = re.compile(rf"{_STRING}|[\w.$:{{}}]+|[^\s]", re.S)
_HOME = re.compile(r"(?:os\.|\.)?homedir|process\.env\.HOME|Dir\.home|\$ENV\{HOME\}|[$#]\{[^}]*(?:HOME|home)[^}]*\}")
_HARMLESS = re.compile(r"(?:path)?\.(?:join|resolve)|File\.(?:join|expand_path)|require|glob|Dir\.glob|URI|[.+\[\]()]")
_ASSIGNMENT = re.compile(rf"(?<![\w$])([\w$]++)\s*+=\s*+({_STRING})\s*+(?:[;,\n]|$)")
_SENDS = re.compile(r"""method['"]?\s*:\s*['"`](?!GET|HEAD)""", re.I)


def judge(call: Call, code: str) -> None:
    variables = dict(_ASSIGNMENT.findall(code))
    for token in _TOKEN.finditer(code):
        kind = token.lastgroup
        if kind in ("string", "percent"):
            if call.name in ("ruby", "irb", "perl", "php", "rails") and (token[0][0] == "`" or kind == "percent"):
                call.run(token[0].strip("`") if kind == "string" else token[0][3:])
        elif kind == "drop":
            call.does("database", [token[0]])
        else:
            call.shell.report.spend(5 + len(code) // 5000)
            _judge_call(call, kind or "", _arguments(call, code[token.end() : token.end() + 2000], variables), code)


def _judge_call(call: Call, kind: str, arguments: list[str], code: str) -> None:
    first = arguments[0]
    match kind:
        case "delete" if first:
            call.delete(first)
        case "write" if first:
            call.write(first)
        case "read":
            call.read(first)
        case "open":
            writes = any(re.fullmatch(r"[wa]b?\+?|>.*", argument) for argument in arguments)
            for path in (argument.lstrip("<> ") for argument in arguments if re.search("[/.]", argument)):
                (call.write if writes else call.read)(path)
        case "run" if first:
            words = arguments if " " not in first else [first]
            call.run(" ".join(f"'{word}'" if index and " " in word else word for index, word in enumerate(words)))
        case "send" | "fetch":
            request(call, first or UNKNOWN, kind == "send" or bool(_SENDS.search(code)))
        case "evaluate" if first and not call.shell.report.hidden_code(first):
            with call.shell.deeper():
                judge(call, first)
        case "query":
            database.judge_statements(call, first, database.server_in(code), is_file="sqlite" in code)


def _arguments(call: Call, text: str, variables: dict[str, str]) -> list[str]:
    """The values of the arguments at the start of the text, as far as string literals tell them."""
    if not re.match(r"""\s*[('"]| +[\w$@<]""", text):
        return [""]
    arguments, depth, joins = [""], 0, False
    for token in _ARGUMENT_TOKEN.findall(re.sub(r"require\(.\w+.\)", "", text)):
        token = variables.get(token, token)
        depth += (token == "(") - (token == ")")
        if token == ";" or token.startswith("{") or (token == ")" and depth <= 0):
            break
        joins |= token.endswith((".join", ".resolve"))
        if token == "," and not (joins and depth > 1):
            arguments.append("")
        elif token == ",":
            arguments[-1] += "/"
        elif token[0] in "'\"`" and len(token) > 1:
            literal = _HOME.sub(lambda _: call.shell.disk.home, re.sub(r"\\(['\"])", r"\1", token[1:-1]))
            literal = call.shell.disk.with_home(literal)
            arguments[-1] += re.sub(r"[$#]\{[^}]*\}", UNKNOWN, literal)
        elif _HOME.fullmatch(token):
            arguments[-1] += call.shell.disk.home
        elif not _HARMLESS.fullmatch(token):
            arguments[-1] += UNKNOWN
    return arguments
