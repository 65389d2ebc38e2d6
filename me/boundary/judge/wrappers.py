"""Programs that start another one: here, in a container or on another host."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from me.boundary.judge.arguments import Arguments, compile_pattern
from me.boundary.judge.call import Call
from me.boundary.judge.knowledge import Program
from me.boundary.judge.text import DOWNLOADED, UNKNOWN, shown
from me.boundary.judge.variables import set_variable
from me.boundary.judge.verdict import Place, Tier

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell


@dataclass(frozen=True)
class Wrapping:
    kind: str
    args: Arguments
    """The wrapper's own arguments. Their `rest` is the command that it starts."""


def find(program: Program, words: list[str]) -> Wrapping | None:
    for kind, patterns in (("wraps", program.wraps), ("enters", program.enters), ("logs_in", program.logs_in)):
        for pattern in map(compile_pattern, patterns):
            args = Arguments(words, program.valued, stop_at=len(pattern.words))
            if pattern.match(args) is not None and (args.rest or kind != "wraps"):
                return Wrapping(kind, args)
    return None


def command_of(shell: Shell, wrapping: Wrapping) -> list[str]:
    """The inner command, once the assignments before it are made."""
    argv = list(wrapping.args.rest)
    while argv and (assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", argv[0], re.S)):
        set_variable(shell, assignment[1], assignment[2])
        del argv[0]
    return argv


@contextmanager
def inside(shell: Shell, wrapping: Wrapping) -> Iterator[Shell]:
    """The shell that the inner command runs in. On another host, anything more than a read is held."""
    if wrapping.kind == "wraps":
        yield shell
        return
    name = wrapping.args.operands[-1] if wrapping.args.operands else UNKNOWN
    findings, start = shell.report.findings, len(shell.report.findings)
    yield shell.at(Place(Path("/"), Path("/app"), Path("/root"), remote=name))
    if wrapping.kind == "logs_in":
        for found in findings[start:]:
            if found.tier in (Tier.LOG, Tier.NOTIFY) and found.rule != "network.read":
                shell.report.add(Tier.BLOCK, f"remote.change:{name}", f"It runs {found.command} on {name}.")
    # A rule allowed for this workspace says nothing about another machine.
    for index in range(start, len(findings)):
        if name not in findings[index].rule:
            findings[index] = replace(findings[index], rule=shown(f"{findings[index].rule}:{name}"))


def run(call: Call, wrapping: Wrapping) -> str:
    with inside(call.shell, wrapping) as shell:
        if call.program.joins and wrapping.args.rest:
            printed = shell.run_text(" ".join(wrapping.args.rest), call.stdin)
        elif argv := command_of(shell, wrapping):
            printed = shell.call(argv, call.stdin)
        else:
            printed = shell.run_text(call.stdin) if call.stdin and wrapping.kind == "logs_in" else UNKNOWN
    return DOWNLOADED if wrapping.kind == "logs_in" else printed
