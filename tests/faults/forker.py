"""Imports the product once, and forks a `me` or `me-tui` for each order on stdin. `nursery` is the other end.

It adopts orphans, so whatever a killed process leaves behind is still among its descendants.
"""

import ctypes
import gc
import importlib
import json
import os
import random
import sys
import time

from me.app import cli
from me.discovery import modules_in
from me.store.document import Schema

LIBC = ctypes.CDLL(None)
PR_SET_CHILD_SUBREAPER = 36
MODULES = (
    "app.console.headless",
    "app.cockpit",
    "app.driver",
    "widgets.rich_markdown",
    "cortex.client",
    "cortex.model",
)
JUMPS = (0, 0, 3_600, -3_600, 400 * 86_400, -400 * 86_400)


def build(schema):
    for kind in schema.__subclasses__():
        kind.model_rebuild(raise_errors=False)
        build(kind)


def enter(pid):
    """The namespaces of that process."""
    for descriptor in [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt")]:
        assert LIBC.setns(descriptor, 0) == 0
        os.close(descriptor)


def unsettle_clock(seed):
    real, chance = time.time_ns, random.Random(seed)
    time.time_ns = lambda: real() + chance.choice(JUMPS) * 10**9
    time.time = lambda: time.time_ns() / 1e9


def become(argv, cwd, env, output, inside=None, clock=None):
    os.environ.clear()
    os.environ.update(env)
    descriptor = os.open(output, os.O_RDWR | os.O_APPEND | os.O_NOCTTY)
    if os.isatty(descriptor):
        os.login_tty(descriptor)
    else:
        os.setsid()
        for number, source in enumerate((os.open(os.devnull, os.O_RDONLY), descriptor, descriptor)):
            os.dup2(source, number)
    if inside:
        enter(inside)
    if clock is not None:
        unsettle_clock(clock)
    os.chdir(cwd)
    {"me": cli.me, "me-tui": cli.cockpit}[argv[0]](argv[1:], argv[0])


def serve():
    """Returns only in a child, so that it ends as any program does."""
    for line in sys.stdin:
        if not (pid := os.fork()):
            return json.loads(line)
        print(pid, flush=True)
        while (ended := os.wait())[0] != pid:
            pass
        print(os.waitstatus_to_exitcode(ended[1]), flush=True)
    sys.exit()


if __name__ == "__main__":
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in MODULES:
        importlib.import_module(f"me.{name}")
    cli.me.list_commands(None)
    for package in ("me.anatomy", "me.app.controls", "me.widgets.sections"):
        list(modules_in(package))
    build(Schema)
    gc.freeze()
    become(**serve())
