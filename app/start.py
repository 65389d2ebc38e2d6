"""Runs the cockpit in this terminal, and cleans up however it ends."""

import asyncio
import atexit
import ctypes
import gc
import os
import platform
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from me.errors import Problem
from me.options import Options

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

# A thread that loads libraries or reads a flood would otherwise keep a key waiting for 5 ms at every turn.
SWITCH_INTERVAL = 0.001
M_ARENA_MAX = -8


def open_cockpit(options: Options, prompt: str, welcome: str | None = None) -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Problem('The cockpit needs a terminal. Without one, use: me run "TASK"')
    for stale in ("COLUMNS", "LINES"):  # Textual would believe them, and not the terminal
        os.environ.pop(stale, None)
    atexit.register(gc.freeze)  # or leaving would take a walk through every module
    gc.disable()  # nothing that start-up builds is garbage; the cockpit turns it on again
    sys.setswitchinterval(SWITCH_INTERVAL)
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)  # else each thread keeps freed memory of its own: 7 MB in all
    from me.app.cockpit import WELCOME, Cockpit
    from me.app.controls.run import RunControls
    from me.app.driver import ForgivingDriver

    launch: tuple[Options, str] | None = options, prompt
    while launch:
        app = Cockpit(*launch, welcome or WELCOME)
        app.driver_class = ForgivingDriver
        if failure := asyncio.run(_run(app)):
            raise Problem(failure)
        if app.return_code:
            sys.exit(app.return_code)
        launch, welcome = app.actions.of(RunControls).next_launch, None
        gc.unfreeze()  # or the cockpit that has just closed would stay in memory


def reopen(app: "Cockpit", options: Options, prompt: str = "") -> None:
    """Close this cockpit as quitting does, and then open one with these options."""
    from me.app.controls.run import RunControls

    app.actions.of(RunControls).next_launch = options, prompt
    app.exit()


def open_demo() -> None:
    from me.app.demo.shop import WELCOME, demo

    with demo() as (options, prompt):
        open_cockpit(options, prompt, WELCOME)


async def _run(app: "Cockpit") -> str | None:
    def hang_up() -> None:
        with suppress(OSError), open(os.devnull, "w") as nowhere:
            for descriptor in (1, 2):
                if not os.isatty(descriptor):
                    os.dup2(nowhere.fileno(), descriptor)
        app.exit()

    def interrupt() -> None:
        if not getattr(app._driver, "lent", False):  # else it was ctrl+c, meant for an editor
            hang_up()

    for number, handler in ((signal.SIGHUP, hang_up), (signal.SIGTERM, hang_up), (signal.SIGINT, interrupt)):
        asyncio.get_running_loop().add_signal_handler(number, handler)
    async with app.lifetime:
        return await app.run_async()
