"""Python that runs outside a pane, as an effect."""

import shlex
from dataclasses import dataclass, field

from me.kernel.actions import RunsCommand


@dataclass(frozen=True)
class RunsCode(RunsCommand):
    """It is judged as the command that would run the same code, so that it is never a way round the judge."""

    title: str = ""
    code: str = ""
    grants: list[str] = field(default_factory=list, compare=False)
    """Filled by the gate: what an approval has opened for this one run."""


def runs_code(title: str, code: str) -> RunsCode:
    return RunsCode(f"python -c {shlex.quote(code)}", "", title=title, code=code)
