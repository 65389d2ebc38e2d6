"""Gives our hooks to a shell that began without them: nested, after `exec`, over ssh or in a container."""

import re
from pathlib import Path

from me.errors import Problem
from me.limbs.launch import HOOKS, SHELLS
from me.limbs.whereabouts import Gateway

LONGEST_LINE = 4_095
"""The kernel cuts a longer one for a program that has no line editor."""
SHELL_PROMPT = re.compile(r"(?<!>)[$#%❯➜λ>] ?$")
OPENS_A_SHELL = re.compile(
    r"\s*(?:exec\s+)?(?:(?:ba|z)sh(?:\s+-\S+)*|sudo\s+(?:-i|-s|su)\b.*|su\b.*|ssh(?:\s+-\S+)*\s+[^\s-]\S*)\s*"
)


def is_local_shell(argv: list[str], command: str) -> bool:
    """`read -e` turns the line editor on as a prompt does."""
    program, *arguments = argv or [""]
    operands = [it for it in arguments if not it.startswith("-")][arguments.count("--rcfile") :]
    return Path(program).name.lstrip("-") in SHELLS and not operands and not re.search(r"\b(read|vared)\b", command)


def is_remote_shell(gateway: Gateway, before_cursor: str, command_there: str | None) -> bool:
    """Processes over there cannot be seen, so it takes both a command that opens a shell and the look of a prompt."""
    opens = gateway.opens_shell if command_there is None else bool(OPENS_A_SHELL.fullmatch(command_there))
    return opens and bool(SHELL_PROMPT.search(before_cursor))


def greeting(nonce: str) -> bytes:
    """A line at which a bash or zsh names itself and reads the hooks unechoed, and a plain sh gets a marked prompt."""
    whereabouts = "\\037".join(("$__me_host", "$__me_user", "", "", ""))
    prompt = rf"\033]133;L;{nonce};{whereabouts}\007\033]133;D;{nonce};$?;;0;$PWD\007$ \033]133;R;{nonce};\007"
    return (
        ' __me=${ZSH_VERSION:+zsh}${BASH_VERSION:+bash}; if [ "$__me" ]; then stty -echo; '
        f"printf '\\033]133;S;%s;%s\\007' {nonce} $__me; IFS= read -rd $'\\1' __me; stty echo; eval \"$__me\"; "
        f"else __me_host=$(uname -n) __me_user=$(id -un); PS1=$(printf '{prompt}'); fi\r"
    ).encode()


def for_plain_sh(command: str, nonce: str) -> bytes:
    """It cannot take a paste, so the command goes as one line, in which tabs and line ends are spelt out."""
    spelt = re.sub(r"[\t\n'%\\]", lambda it: f"\\{ord(it[0]):03o}", command)
    line = f"\x15printf '\\033]133;C;{nonce};\\007'; eval \"$(printf -- '{spelt}')\"\r".encode(errors="replace")
    if len(line) > LONGEST_LINE:
        raise Problem("Not run: this shell is a plain sh, which takes only short commands. Send it in parts.")
    return line


def hooks_for(shell: str, nonce: str) -> bytes:
    script = (HOOKS / f"hooks.{shell}").read_text(encoding="utf-8").replace("__me_nonce=$1", f"__me_nonce={nonce}")
    lines = [line for line in script.split("\n") if not line.lstrip().startswith("#")]
    return "\n".join([*lines, "unset __me", "\x01"]).encode()
