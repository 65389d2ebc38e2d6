"""Keeps Python's collector from walking the thousands of modules that a start imports."""

import atexit
import gc


def collect_seldom() -> None:
    gc.set_threshold(20_000, 20, 20)
    atexit.register(gc.freeze)
