"""Sleep: the helper consolidates, a phase at a time."""

import asyncio

from me.memory.client import Index
from me.memory.layout import Layout
from me.store.files import append_line
from me.text import timestamp

PHASES = ("staging", "loops", "duplicates", "utility", "episodes", "interaction")
"""Methods of `helper.sleep.Sleep`."""


async def sleep(layout: Layout, index: Index) -> str:
    """Gives the report, which is also kept. Cancelling it stops it after the phase under way."""
    done: dict[str, str] = {}
    try:
        for phase in PHASES:
            done[phase] = await index.ask("sleep", phase=phase)
    finally:
        layout.make()
        record = {"timestamp": timestamp(), "finished": len(done) == len(PHASES), "phases": done}
        await asyncio.shield(asyncio.to_thread(append_line, layout.sleeps, record))
    return "; ".join(f"{phase}: {what}" for phase, what in done.items() if what) or "nothing needed doing"
