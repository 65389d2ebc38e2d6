"""Types the agent's input into a pane, and only for the program that it was meant for."""

import re

from me.errors import Problem
from me.limbs.adoption import LONGEST_LINE
from me.limbs.pane import Pane, Rest
from me.limbs.screen.input import encode_key
from me.limbs.shell import SET_ASIDE, Phase

SECONDS_A_LINE = 5.0
# Enter goes by itself. So does escape, which with the key after it would read as one key with alt.
STROKE = re.compile(r"\r|(?:[^\r\x1b]|\x1b[\[O])+\x1b?|\x1b")


async def type_into(pane: Pane, text: str, keys: list[str]) -> str:
    """Gives what was left untyped, because the program ended, was busy, or gave way to another."""
    shell = pane.shell
    signs = shell.signs()
    if signs.asks_for_password and (text.strip("\n") or any(len(key) == 1 for key in keys)):
        raise Problem("Not typed: this is a password prompt, and the operator's to answer. ctrl+c cancels it.")
    if signs.line_mode and any(len(line.encode(errors="replace")) > LONGEST_LINE for line in text.split("\n")):
        raise Problem(f"Not typed: the terminal would cut a line at {LONGEST_LINE} bytes. Use a file.")
    receiver = shell.foreground()[-1]
    strokes = [(it, False) for it in STROKE.findall(text.replace("\r\n", "\n").replace("\n", "\r"))]
    strokes += [(key, True) for key in keys]
    last = b""
    for n, (stroke, is_key) in enumerate(strokes):
        if (n and not await _still_listens(pane, last)) or pane.shell is not shell or pane.held_by_operator:
            return _spelled(strokes[n:])
        if n and shell.foreground()[-1] != receiver:
            return _spelled(strokes[n:])
        if shell.phase is Phase.READY and not shell.line_is_agents:
            shell.write(b"\x15" if shell.is_plain_sh else SET_ASIDE)
            shell.line_is_agents = True
        last = encode_key(stroke, pane.display.modes) if is_key else stroke.encode(errors="replace")
        shell.write(last)
    return ""


async def _still_listens(pane: Pane, last: bytes) -> bool:
    await pane.hush()
    shell = pane.shell
    if (
        last == b"\r"
        and shell.phase is Phase.RUNNING
        and await pane.settle(SECONDS_A_LINE) in (Rest.TIMEOUT, Rest.PASSWORD)
    ):
        return False
    if shell.job.status is not None:
        await pane.until(lambda: shell.phase in (Phase.READY, Phase.DEAD), SECONDS_A_LINE)
    return shell.phase is not Phase.DEAD


def _spelled(strokes: list[tuple[str, bool]]) -> str:
    return "".join(f"‹{stroke}›" if is_key else stroke.replace("\r", "\n") for stroke, is_key in strokes)
