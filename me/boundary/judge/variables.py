"""Assignments, and the variables that run commands or hold credentials."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from me.boundary.judge.expand import SEPARATOR, fields, joined
from me.boundary.judge.text import UNKNOWN
from me.boundary.judge.verdict import Tier
from me.boundary.shell import syntax

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell

_COMMAND_VARIABLE = re.compile(r"(GIT_|MAN)?PAGER|(GIT_(SEQUENCE_)?)?EDITOR|VISUAL|PROMPT_COMMAND|GIT_SSH_COMMAND")
_SECRET_VARIABLE = re.compile(r"(.*_)?(TOKEN|SECRET|PASSWORD|PASSWD|(API|ACCESS|PRIVATE|SECRET)_KEY)|PGPASSWORD")


def set_variable(shell: Shell, name: str, value: str) -> None:
    shell.variables[name] = value
    if value and _COMMAND_VARIABLE.fullmatch(name):
        shell.fork().run_text(value)


def hold_printed_secrets(shell: Shell, argv: list[str], words: list[syntax.Word]) -> None:
    names = argv[1:] if argv[:1] == ["printenv"] else []
    if argv[:1] in (["echo"], ["printf"]):
        parameters = [part for word in words for part in word if isinstance(part, syntax.Parameter)]
        names = [parameter.name for parameter in parameters if "+" not in parameter.operator]
    for name in filter(_SECRET_VARIABLE.fullmatch, names):
        shell.report.add(Tier.BLOCK, f"secret.print:{name}", f"It prints ${name}, which holds a credential.")


def restore(shell: Shell, earlier: dict[str, str | None]) -> None:
    for name, value in earlier.items():
        if value is None:
            shell.variables.pop(name, None)
        else:
            shell.variables[name] = value


def assign(shell: Shell, assignment: syntax.Assignment) -> None:
    earlier = shell.variables.get(assignment.name, UNKNOWN)
    if assignment.is_array:
        items = [field for word in assignment.values for field in fields(shell, word)]
        value = SEPARATOR.join([earlier, *items] if assignment.appends else items)
    else:
        value = (earlier if assignment.appends else "") + joined(shell, assignment.values[0])
    set_variable(shell, assignment.name, value)
