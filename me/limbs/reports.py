"""What the model is told about a pane."""

import asyncio
import time

from me.kernel.actions import Ran, Result
from me.limbs.capture import IN_MEMORY, Capture
from me.limbs.pane import Pane
from me.limbs.plain import LEAVES_FULL_SCREEN
from me.limbs.shell import Job, Phase
from me.limbs.statuses import BROKEN_PIPE, failing_status
from me.text import one_line

BRIEF = 0.15
"""A command that ends within these seconds is not announced as running."""
NEWS_CHARACTERS = 3_000
NO_NEWS = "(no new output)"
QUICK_TO_CLEAN = IN_MEMORY // 16


def title(job: Job) -> str:
    return f"`{one_line(job.command, 60)}`" if job.command else "a command"


def doing(pane: Pane) -> str | None:
    job = pane.shell.job
    return (job.command or "") if job.status is None and time.monotonic() - job.began >= BRIEF else None


def standing(pane: Pane) -> str:
    host = f"{gateway.name}:" if (gateway := pane.shell.gateway()) else ""
    return f"{pane.name} in {host}{pane.shell.known_cwd}{remarks(pane)}"


def remarks(pane: Pane) -> str:
    exited = pane.shell.phase is Phase.DEAD
    return " (its shell has exited)" * exited + " (held by the operator)" * pane.held_by_operator


def failed(job: Job, output: str | None = None) -> bool:
    output = job.output.glimpse(NEWS_CHARACTERS) if output is None else output
    return bool(failing_status(job.command or "", job.status or 0, job.pipe_statuses, output))


def ran(job: Job) -> Ran:
    return Ran(job.command or "", job.status, job.pipe_statuses, job.waits)


def status_line(job: Job) -> str:
    in_a_stage = len(job.pipe_statuses) > 1 and any(it not in (0, BROKEN_PIPE) for it in job.pipe_statuses[:-1])
    return f"exit {job.status}" + (f" (pipeline: {' | '.join(map(str, job.pipe_statuses))})" if in_a_stage else "")


async def untold(pane: Pane, job: Job) -> str:
    """The job's output that the model has not had yet."""
    start, end = _take_untold(job)
    if end < QUICK_TO_CLEAN:
        text = job.output.excerpt(start, end)
    else:
        text = await asyncio.to_thread(job.output.excerpt, start, end)
    if job.output.was_cut:
        pane.long_output = job.output
    return text


async def ended(pane: Pane, job: Job) -> Result:
    status = status_line(job)
    dead = " The shell itself ended. The next command gets a new one in the same directory, without its variables."
    head = f"[{status}{'.' + dead if job.ended_shell and pane.shell.job is job else ''}]"
    head += (
        "\n[It ran in a shell of its own, and its background jobs ended with that. Run them without &.]"
        * job.ended_jobs
    )
    output = await untold(pane, job)
    return Result(f"{head}\n{output}".strip(), failed(job, output), status, ran=ran(job))


def screen(pane: Pane, headline: str, summary: str, *, failed: bool = False, only_news: bool = False) -> Result:
    """With `only_news`, lines at the top that the model has had are left out."""
    job = pane.shell.job
    text = pane.display.text(since=job.command if job.status is None else None)
    with pane.display.held() as shown:
        (column, row), full_screen, rows = shown.cursor, shown.modes.alternate_screen, shown.size[1]
    what = f"The screen of {pane.name}" + f", cursor at row {row + 1}, column {column + 1}" * full_screen
    end = job.output.size
    new_lines = job.output.read(max(job.told_up_to, end - QUICK_TO_CLEAN), end).count(b"\n")
    above = text.rsplit("\n", new_lines + 1)[0] if text.count("\n") > new_lines else ""
    is_known = only_news and above and not (full_screen or job.told_full_screen) and above in job.told_screen
    job.told_up_to, job.told_screen, job.told_full_screen = end, text, full_screen
    if is_known:
        what, text = f"New in {pane.name}", text[len(above) + 1 :]
    elif not full_screen and job.status is None and new_lines >= rows:
        pane.long_output = job.output
        headline += " Output has scrolled off the screen: read_output(offset=1) has it all."
    return Result(f"[{headline} {what}:]\n{text}", failed, summary, ran=ran(job) if job.status is None else None)


async def running(pane: Pane, job: Job, headline: str) -> Result:
    if pane.display.modes.alternate_screen:
        return screen(pane, headline, "running")
    return Result(f"[{headline}]\n{await untold(pane, job) or NO_NEWS}", summary="running", ran=ran(job))


def late_end(job: Job) -> str:
    output = job.output.glimpse(NEWS_CHARACTERS, _take_untold(job)[0])
    return f"{title(job)} ended: {status_line(job)}." + (f" Its last output:\n{output}" if output else "")


def takeover(pane: Pane, seen: Capture) -> str:
    text = (
        f"The operator took this pane over, typed in it and handed it back. It showed:\n{seen.glimpse(NEWS_CHARACTERS)}"
    )
    if pane.display.modes.alternate_screen:
        text += f"\nIts screen now:\n{pane.display.text()}"
    return text


def _take_untold(job: Job) -> tuple[int, int]:
    """Where it starts and ends. What a full-screen program drew before it left is no part of it."""
    start, end = job.told_up_to, job.output.size
    if job.told_full_screen and (left := LEAVES_FULL_SCREEN.search(job.output.read(start, start + IN_MEMORY))):
        start = min(start + left.end(), end)
    job.told_up_to, job.told_full_screen = end, False
    return start, end
