"""Copying, by every way that leads from here to the operator's clipboard."""

import os
import shutil
import subprocess
from contextlib import suppress
from functools import partial
from typing import Any

from textual.app import App

from me.text import counted

PATIENCE_SECONDS = 3


def copy(app: App[Any], text: str) -> None:
    text = text.encode(errors="replace").decode()
    app.copy_to_clipboard(text)  # OSC 52, which crosses ssh
    if not app.is_headless:
        app.run_worker(partial(_hand_to_programs, text), thread=True)
    app.notify(f"Copied {counted(len(text), 'character')}.", timeout=2)


def _hand_to_programs(text: str) -> None:
    """By default tmux drops a program's OSC 52, but sends its own. Some desktop terminals know none at all."""
    has = os.environ.get
    commands = [["tmux", "load-buffer", "-w", "-"]] if has("TMUX") else []
    if not has("SSH_CONNECTION"):
        desktop = (
            (True, ["pbcopy"]),
            (has("WAYLAND_DISPLAY"), ["wl-copy"]),
            (has("DISPLAY"), ["xclip", "-selection", "clipboard"]),
            (has("DISPLAY"), ["xsel", "--clipboard", "--input"]),
        )
        commands += [command for fits, command in desktop if fits and shutil.which(command[0])][:1]
    for command in commands:
        with suppress(OSError, subprocess.TimeoutExpired):
            quiet = subprocess.DEVNULL
            subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=PATIENCE_SECONDS)
