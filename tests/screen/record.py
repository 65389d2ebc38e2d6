"""Records real programs and hand-written sequences, with what tmux shows for them.

Run `python -m tests.screen.record [NAME ...]`. Each recording is the bytes written to an 80 by 24 terminal, and the
screen of a private tmux after them. Programs run in a throwaway home. A recording that names the machine is refused.
"""

import getpass
import json
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

RECORDINGS = Path(__file__).with_name("recordings")
COLUMNS, ROWS = 80, 24
QUIET_SECONDS = 0.7

FILES = {
    "tides.py": "".join(
        f'def tide_{n}(hour):\n    """Height at buoy {n}."""\n\treturn {n} * hour  # {"ebb and flow " * (n % 9)}\n\n'
        for n in range(40)
    ),
    "words.txt": "".join(f"{n} 潮の満ち引き cafe\u0301 ภาษาไทย 🌊 {'波' * n}\n" for n in range(50)),
    "bars.py": (
        "from rich.progress import Progress\n"
        "with Progress(auto_refresh=False) as bars:\n"
        "    tasks = [bars.add_task(name, total=4) for name in ('ebb', 'flow')]\n"
        "    for task in tasks * 4:\n"
        "        bars.update(task, advance=1, refresh=True)\n"
    ),
    "inner.conf": "set -g status-right ''\nset -g automatic-rename off\nset -g default-command 'bash --norc'\n",
    # Without the columns that show a user or a path.
    ".config/htop/htoprc": "fields=0 2 46 47 49\n",
}

# What is typed into bash, step by step; then the keys that leave the program, for a second recording.
PROGRAMS = {
    "bash": (["echo " + "ebb and flow " * 9, "\x01\x1bf high\x05\x17", "\r", "\x12flow", "\x05\x7f\x7f\r"], None),
    "vim": (["vim -u DEFAULTS -i NONE -n tides.py\r", "\x04\x04", "ddOslack\x1b", ":vsplit\r", "\x19\x19"], ":qa!\r"),
    "less": (["less -N tides.py\r", " ", "/buoy 2\r", "kkk"], "q"),
    "less_wide": (["less words.txt\r", " ", "kk"], "q"),
    "nano": (["nano tides.py\r", "\x16", "slack water\r", "\x0b"], "\x18n"),
    "htop": (["htop -d 100 -p $$\r", "\x1b[17~", "\x1b[B\r"], "q"),
    "top": (["top -d 100 -U 54321\r", "z", "1"], "q"),
    "python": (["python -q\r", "def tide(hour):\r", "  return hour * 2\r\r", "[*map(tide, range(40))]\r"], "\x04"),
    "node": (["node\r", "const tide = {high: [1, 2], low: 'ebb'}\r", "tide\r", "tide.hi"], "\x15\x04"),
    "tmux": (["tmux -S inner -f inner.conf\r", "\x02%", "seq 40\r", '\x02"', "echo ebb\r"], "\x02:kill-server\r"),
    "progress": (["python bars.py\r", "for n in 1 50 100; do printf '\\r%3d%%\\e[K' $n; done; echo\r"], None),
}  # fmt: skip

_NUMBERED = "".join(f"row {n}\r\n" for n in range(8))
SEQUENCES = {
    "alternate_screen": "under\r\n\x1b[?1049h\x1b[9;9Hover\x1b[?1049lagain",
    "scroll_region": _NUMBERED + "\x1b[3;6r\x1b[6H\n\nlow\x1b[3H\x1bMhigh\x1b[S\x1b[2T\x1b[r",
    "origin": "\x1b[4;9r\x1b[?6h\x1b[2;2Hin\x1b[30;5Hedge\x1b[?6lout",
    "lines": _NUMBERED + "\x1b[2H\x1b[2L\x1b[7H\x1b[3Mhere",
    "cells": "abcdefghij\x1b[3G\x1b[2@\x1b[7G\x1b[P\x1b[2X\x1b[4h+\x1b[4l=\x1b[5b",
    "erasing": _NUMBERED + "\x1b[2;3H\x1b[1J\x1b[4;3H\x1b[1K\x1b[5;3H\x1b[K\x1b[7;2H\x1b[J",
    "tabs": "a\tb\x1b[3g\x1b[20G\x1bH\x1b[30G\x1bH\r\n\tc\td\x1b[2Ze",
    "last_column": "x" * 80 + "\r\n" + "y" * 81 + "\r\n\x1b[?7l" + "z" * 85 + "\x1b[?7h\r\n",
    "wide": "x" * 79 + "潮波\r\n潮の波\x1b[3Gxx\r\n👩\u200d🚀 e\u0301 ภาษาไทย end",
    "strings": "a\x1b]2;name\x07b\x1bP$qm\x1b\\c\x1b_Gq=2\x1b\\d\x1b^note\x1b\\e\x1b]8;;x:y\x1b\\f",
    "private": "a\x1b[?4mb\x1b[>4;1mc\x1b[>1ud\x1b[3 qe\x1b[4:3;58:2::1:2:3mf\x1b[22;0tg\x1b[?2026hh\x1b[?2026l",
    "interrupted": "abc\x1b[2\rCd\x1b[5\x18e\x1b[1\x1b[3Cf",
    "alignment": "\x1b[5;5H\x1b#8x",
    "saved_cursor": "\x1b[5;5H\x1b7\x1b[H1\x1b82\x1b[H\x1b8\x1b[C3\x1b[s\x1b[9;1H4\x1b[u5",
}


class Reference:
    """One pane of a private tmux, and a log of all that is written to it."""

    def __init__(self, home):
        self.home = home
        self.log = home / "log"
        self.log.touch()

    def tmux(self, *arguments):
        environment = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
        }
        command = ["tmux", "-u", "-S", str(self.home / "socket"), "-f", "/dev/null", *arguments]
        return subprocess.run(command, cwd=self.home, env=environment, check=True, capture_output=True).stdout.decode()

    def type(self, keys):
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in keys.encode()))
        self.settle()

    def settle(self):
        size = -1
        while size != (size := self.log.stat().st_size):
            time.sleep(QUIET_SECONDS)

    def save(self, name):
        output = self.log.read_bytes()
        for private in (socket.gethostname(), getpass.getuser(), str(self.home), sys.prefix):
            if private.encode() in output:
                sys.exit(f"{name} shows {private!r}; change its steps.")
        x, y, alternate = map(int, self.tmux("display", "-p", "#{cursor_x} #{cursor_y} #{alternate_on}").split())
        shown = self.tmux("capture-pane", "-p").split("\n")[:ROWS]
        expected = {"cursor": [x, y], "alternate_screen": bool(alternate), "lines": shown}
        (RECORDINGS / f"{name}.bin").write_bytes(output)
        (RECORDINGS / f"{name}.json").write_text(json.dumps(expected, ensure_ascii=False, indent=0) + "\n")


@contextmanager
def reference(command, files):
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        pane = Reference(home)
        pane.tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), f"tmux wait-for logging; {command}")
        try:
            pane.tmux("pipe-pane", f"cat >> {shlex.quote(str(pane.log))}", ";", "wait-for", "-S", "logging")
            pane.settle()
            yield pane
        finally:
            pane.tmux("kill-server")


def record(name):
    if name in SEQUENCES:
        with reference("stty raw -echo; cat output; cat >/dev/null", {"output": SEQUENCES[name]}) as pane:
            pane.save(name)
        return
    steps, leave = PROGRAMS[name]
    with reference("exec env -u TMUX TERM=xterm-256color PS1='$ ' HISTFILE= bash --norc", FILES) as pane:
        for keys in steps:
            pane.type(keys)
        pane.save(name)
        if leave:
            pane.type(leave)
            pane.save(f"{name}_left")


if __name__ == "__main__":
    if not shutil.which("tmux"):
        sys.exit("Recording needs tmux.")
    RECORDINGS.mkdir(exist_ok=True)
    for name in sys.argv[1:] or [*PROGRAMS, *SEQUENCES]:
        record(name)
