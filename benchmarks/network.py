"""Keeps other people's programs from reaching anything but the scripted model."""

import os
import shutil
import subprocess
import sys

import psutil

ISOLATE = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")


def loopback_only() -> bool:
    return [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]


def enter_loopback_only() -> None:
    """Start this program again in a network namespace of its own, where the system allows one."""
    if os.environ.get("ME_BENCHMARK_ISOLATED") or not shutil.which("bwrap"):
        return
    if subprocess.run([*ISOLATE, "true"], capture_output=True).returncode == 0:
        again = [*ISOLATE, sys.executable, *sys.orig_argv[1:]]
        # Not an exec: bubblewrap dies with its parent, which must be us and not a shell that may leave.
        sys.exit(subprocess.call(again, env={**os.environ, "ME_BENCHMARK_ISOLATED": "1"}))
