"""Puts a line back together that reaches a program in pieces."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from me.boundary.judge.verdict import Tier, Verdict

# Besides Enter, ctrl+d hands over an unfinished line, and ctrl+o and ctrl+x ctrl+e run it.
SUBMITS = re.compile(r"(?s).*(?:[\n\x04\x0f]|\x18\x05)")
PLAIN_EDIT = re.compile(r"(?<![\x00-\x1f])[ -~][\x7f\b]")
NAMING = re.compile(
    r"""^(?:import [\w., ]+|from [\w.]+ import [\w, *]+|(?:(?:const|let|var) )?[\w{}, :]+ = ?(?:(?:require|Path)\()?"""
    r"""(?:'[^'\n]*'|"[^"\n]*"|[\w.]+)\)?;?)\n""",
    re.MULTILINE,
)
NOTHING_YET = Verdict(Tier.AUTONOMOUS, "Nothing runs until the line is finished.")


@dataclass(frozen=True)
class Line:
    receiver: object = None
    unfinished: str = ""
    """Whole lines whose statement is still open."""
    typed: str = ""
    """What stands on the present line."""
    names: str = ""
    """Earlier lines that gave a name to a module or a path, without which later ones cannot be understood."""

    def extended(self, keystrokes: str, judge: Callable[[str], Verdict]) -> tuple["Line", str, Verdict]:
        """The line afterwards, the text that these keystrokes would have the program act on, and its verdict."""
        text = self.typed + keystrokes.replace("\r\n", "\n").replace("\r", "\n")
        # After a cursor key, an erasure takes out something that we cannot see, so it stays in for the judge.
        while "\x1b" not in text and (edited := PLAIN_EDIT.sub("", text)) != text:
            text = edited
        text = re.sub(r"[^\n\x04\x0f\x16\x18]*\x03", "\x03", text)
        whole = found[0] if (found := SUBMITS.match(text)) else ""
        typed = text[len(whole) :]
        if not whole:
            cancelled = typed.startswith("\x03")
            return (
                replace(self, unfinished="" if cancelled else self.unfinished, typed=typed.lstrip("\x03")),
                "",
                NOTHING_YET,
            )
        submitted = ("" if whole.startswith("\x03") else self.unfinished) + whole.lstrip("\x03")
        verdict = judge(self.names * bool(submitted.strip("\x04\n")) + submitted)
        # A reader that takes its input from the kernel keeps a line that ctrl+d handed over, and joins it to the next.
        is_open = verdict.incomplete or not submitted.endswith("\n")
        unfinished = submitted.replace("\x04", "") if is_open and not typed.startswith("\x03") else ""
        names = self.names + "".join(NAMING.findall("" if is_open else submitted))
        return Line(self.receiver, unfinished, typed.lstrip("\x03"), names), submitted, verdict
