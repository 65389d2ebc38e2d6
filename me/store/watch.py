"""Hears of changes to files."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import watchfiles

STEP_MILLISECONDS = 70
"""How often the watcher wakes. A change is told within twice this; more often would cost idle CPU."""


class Stop(threading.Event):
    """watchfiles first asks it once the watches are in place, which it tells in no other way."""

    first_asked: Callable[[], object] | None = None

    def is_set(self) -> bool:
        if (tell := self.first_asked) and not super().is_set():
            self.first_asked = None
            tell()
        return super().is_set()


async def watch_folders(folders: list[Path], changed: Callable[[set[Path]], None], begun: Callable[[], None]) -> None:
    """Calls back on the event loop until cancelled. What changed before `begun` is not told.

    `watchfiles.awatch` can swallow a cancellation, and hang."""
    loop, stop = asyncio.get_running_loop(), Stop()
    stop.first_asked = lambda: loop.call_soon_threadsafe(begun)

    def watch() -> None:
        try:
            relay(ignoring_errors=False)
        except (PermissionError, FileNotFoundError):  # one folder must not cost the others their watch
            relay(ignoring_errors=True)

    def relay(*, ignoring_errors: bool) -> None:
        for changes in watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            step=STEP_MILLISECONDS,
            debounce=STEP_MILLISECONDS,
            rust_timeout=0,
            stop_event=stop,
            ignore_permission_denied=ignoring_errors,  # despite its name, also that no watch is left
        ):
            loop.call_soon_threadsafe(changed, {Path(path) for _, path in changes})

    thread = ThreadPoolExecutor(1, "watcher")
    try:
        await loop.run_in_executor(thread, watch)
    finally:
        stop.set()
        thread.shutdown(wait=False)
