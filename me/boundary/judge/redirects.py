"""Where a command's input comes from and where its output goes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from me.boundary.judge.expand import fields, joined
from me.boundary.shell.syntax import Redirect

if TYPE_CHECKING:
    from me.boundary.judge.walk import Shell, Stdin


def redirected(shell: Shell, redirects: list[Redirect], stdin: Stdin, text: str, body: Callable[[Stdin], str]) -> str:
    cwd, outputs, diverted = shell.cwd, [], False
    for redirect in redirects:
        operator = redirect.operator
        if operator.startswith("<<"):
            stdin = joined(shell, redirect.target)
            continue
        for target in fields(shell, redirect.target):
            if operator.endswith("&") and (target.rstrip("-").isdigit() or target == "-"):
                continue
            if operator.startswith("<"):
                shell.report.command = text
                shell.disk.read(target, cwd)
                stdin = shell.content(target)
            if ">" in operator:
                outputs.append((redirect, target))
    output = body(stdin)
    shell.report.command = text
    for redirect, target in outputs:
        content = None
        if redirect.descriptor in ("", "1"):
            diverted = True
            if redirect.operator in (">>", "&>>", "<>"):
                content = (shell.disk.content(target, cwd) or "") + output
            elif not (content := output).strip():
                shell.disk.empty(target, cwd)
        shell.disk.write(target, cwd, content)
    return "" if diverted else output
