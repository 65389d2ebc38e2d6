"""Reads the exported variables and the aliases that a shell reports at each prompt."""

import codecs
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

EXPORT = re.compile(
    r"""^(?:declare -[a-zA-Z]+|export) (\w+)=(?:"((?:[^"\\]|\\.)*+)"|\$'((?:[^'\\]|\\.)*+)')$""",
    re.MULTILINE | re.DOTALL,
)
BASH_ALIAS = re.compile(r"^alias ([^\s=$]+)='((?:[^']|'\\'')*+)'$", re.MULTILINE)
ZSH_ALIAS = re.compile(r"^alias \$'([^\s'\\]+)'=\$'((?:[^'\\]|\\.)*+)'$", re.MULTILINE)
ANSI_C_ESCAPE = re.compile(rb"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)", re.DOTALL)


class ShellState(NamedTuple):
    variables: Mapping[str, str]
    aliases: Mapping[str, str]


@lru_cache(maxsize=32)
def read_state(report: str) -> ShellState:
    """Values come quoted as "…", '…' or $'…'."""
    report = report.replace("\r\n", "\n")
    variables = {
        name: re.sub(r'\\([$`"\\])', r"\1", double_quoted) or _unescape(ansi_c)
        for name, double_quoted, ansi_c in EXPORT.findall(report)
    }
    aliases = {name: text.replace("'\\''", "'") for name, text in BASH_ALIAS.findall(report)}
    return ShellState(variables, aliases | {name: _unescape(text) for name, text in ZSH_ALIAS.findall(report)})


def _unescape(text: str) -> str:
    def one(escape: re.Match[bytes]) -> bytes:
        if escape[1] in (b"e", b"E"):
            return b"\x1b"
        if escape[1][:1] not in b"01234567xabfnrtv" or escape[1] == b"x":
            return escape[1]
        return codecs.decode(escape[0], "unicode_escape").encode("latin-1", errors="replace")

    return ANSI_C_ESCAPE.sub(one, text.encode()).decode(errors="surrogateescape")
