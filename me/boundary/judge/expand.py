"""Expands words as the shell would: braces, tildes, variables, substitutions, splitting and globs."""

from __future__ import annotations

import glob
import re
from fnmatch import fnmatchcase
from itertools import islice
from typing import TYPE_CHECKING

from me.boundary.judge.report import TooComplex
from me.boundary.judge.text import SOME_NAME, UNKNOWN
from me.boundary.shell.syntax import MAX_CHARACTERS, Arithmetic, Literal, Parameter, Part, Substitution, Word

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell

MAX_MATCHES = 500
MAX_RANGE = 32
SEPARATOR = "\ue002"
"""Parts the items of an array or of "$@", even inside quotes."""

# Quoted characters that would otherwise be special stand aside as private-use ones until expansion is over.
_SPECIAL = "{},*?[]~ \t\n"
_STAND_INS = "".join(chr(0xE010 + index) for index in range(len(_SPECIAL)))
_KEEP_EMPTY = "\ue003"
_PROTECT = str.maketrans(_SPECIAL, _STAND_INS)
_PROTECT_BRACES = str.maketrans("{},~", "".join(_STAND_INS[_SPECIAL.index(sign)] for sign in "{},~"))
_RESTORE = str.maketrans(_STAND_INS, _SPECIAL, _KEEP_EMPTY)
_SPLIT = re.compile(f"[ \t\n{SEPARATOR}]+")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+|-?\d{1,9}\.\.-?\d{1,9}|[a-zA-Z]\.\.[a-zA-Z])\}")
_TILDE = re.compile(r"(\w+=)?~([\w+-]*)(?=/|$)")
_GLOB = re.compile(r"[*?]|\[.")
_GLOB_GROUP = re.compile(r"[?*+@!]\([^()]*\)")
_NUMBERS = frozenset(("$", "!", "?", "#", "RANDOM", "PPID", "BASHPID", "SECONDS", "UID", "LINENO", "EPOCHSECONDS"))


def fields(shell: Shell, word: Word) -> list[str]:
    """The arguments that a word becomes."""
    pieces = []
    for part in word:
        value = _value(shell, part)
        if isinstance(part, Arithmetic) or part.quoted:
            is_list = isinstance(part, Parameter) and part.name == "@"
            pieces.append(value.translate(_PROTECT) + ("" if is_list else _KEEP_EMPTY))
        elif isinstance(part, Literal):
            pieces.append(value)
        else:
            separators = dict.fromkeys(map(ord, shell.variables.get("IFS", "")[:8]), " ")
            pieces.append(value.translate(separators).translate(_PROTECT_BRACES))
    return [
        match
        for alternative in _braces(shell, _bounded("".join(pieces)))
        for field in _SPLIT.split(_tilde(shell, alternative))
        if field
        for match in _matches(shell, field)
    ]


def joined(shell: Shell, word: Word) -> str:
    """A word that is neither split nor globbed, as in an assignment or a heredoc."""
    values = [_value(shell, part) for part in word]
    if word and isinstance(word[0], Literal) and not word[0].quoted:
        values[0] = _tilde(shell, values[0]).translate(_RESTORE)
    return _bounded("".join(values).replace(SEPARATOR, " "))


def _bounded(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise TooComplex(f"a word expands to more than {MAX_CHARACTERS:,} characters")
    return text


def _value(shell: Shell, part: Part) -> str:
    if isinstance(part, Literal):
        return part.text
    if isinstance(part, Arithmetic):
        joined(shell, part.inner)
        return SOME_NAME
    value = shell.substitute(part) if isinstance(part, Substitution) else _parameter(shell, part)
    shell.report.spend(len(value) // 100)
    return value


def _parameter(shell: Shell, parameter: Parameter) -> str:
    argument, operator = joined(shell, parameter.argument), parameter.operator.lstrip(":")
    if parameter.name in _NUMBERS:
        return SOME_NAME
    value = shell.variable(parameter.name)
    if operator in ("-", "="):
        value = value or argument
        if operator == "=":
            shell.variables[parameter.name] = value
    if operator == "+":
        return argument if value else ""
    if value is None:
        return UNKNOWN
    if operator in ("", "-", "=", "?"):
        return value
    if UNKNOWN in value + argument or len(value) > 1000:
        return UNKNOWN
    if operator.startswith("/"):
        old, _, new = argument.partition("/")
        is_plain = old and not _GLOB.search(old) and old[0] not in "#%"
        return value.replace(old, new, -1 if operator == "//" else 1) if is_plain else UNKNOWN
    sizes = range(len(value) + 1)
    for size in reversed(sizes) if len(operator) == 2 else sizes:
        cut = size if operator[0] == "#" else len(value) - size
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(removed, argument):
            return kept
    return value


def _braces(shell: Shell, text: str) -> list[str]:
    done, pending = [], [text]
    while pending:
        text = pending.pop()
        if not (group := _BRACES.search(text)):
            done.append(text)
            continue
        items = group[1].split(",") if "," in group[1] else _range(*group[1].split(".."))
        shell.report.spend(len(items) * (1 + len(text) // 100))
        pending += [text[: group.start()] + item + text[group.end() :] for item in reversed(items)]
    return list(dict.fromkeys(done))


def _range(first: str, last: str) -> list[str]:
    if first.isalpha():
        return [chr(code) for code in range(ord(min(first, last)), ord(max(first, last)) + 1)]
    low, high = sorted((int(first), int(last)))
    width = len(first) if first.startswith("0") else 0
    return [str(number).zfill(width) for number in range(low, high + 1)] if high - low < MAX_RANGE else [SOME_NAME]


def _tilde(shell: Shell, text: str) -> str:
    if not (tilde := _TILDE.match(text)):
        return text
    named = {"": shell.variable("HOME"), "+": shell.cwd, "-": shell.variable("OLDPWD"), "root": "/root"}
    folder = named.get(tilde[2], f"/home/{tilde[2]}") or UNKNOWN
    return (tilde[1] or "") + folder.translate(_PROTECT) + text[tilde.end() :]


def _matches(shell: Shell, field: str) -> list[str]:
    if "(" in field:
        field = _GLOB_GROUP.sub("*", field)
    plain = field.translate(_RESTORE)
    if not _GLOB.search(field) or shell.disk.remote or UNKNOWN in plain + shell.cwd:
        return [plain]
    # A recursive or many-levelled glob could walk a whole disk, so it is judged as a pattern.
    if "**" in field or sum(bool(_GLOB.search(name)) for name in field.split("/")) > 2:
        return [plain]
    pattern = "".join(glob.escape(c.translate(_RESTORE)) if c >= _KEEP_EMPTY else c for c in field)
    found = sorted(islice(glob.iglob(pattern, root_dir=shell.cwd), MAX_MATCHES))
    shell.report.spend(len(found))
    # Emptying a shared folder such as /tmp is worse than the sum of its files.
    sweeps = plain.endswith("/*") and shell.disk.zone(plain[:-2]) == ("writable", plain[:-2])
    return found if 0 < len(found) < MAX_MATCHES and not sweeps else [*found, plain]
