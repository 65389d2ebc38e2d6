"""A step in one line. `steps/.summaries.jsonl` is a cache of these, so that thousands are listed at once."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from me.store.files import append_lines, last_lines, read_lines
from me.store.steps import Steps
from me.text import one_line

CACHED_EVERY = 50
SHAPE = (int, str, str, str, bool, bool)


class Summary(NamedTuple):
    step: int
    ended_at: str | None
    """None for a step that is under way, or that a crash cut short."""
    request: str
    """What the operator said before it."""
    gist: str
    failed: bool
    changed_files: bool

    @property
    def clock(self) -> str:
        try:
            return datetime.fromisoformat(self.ended_at or "").astimezone().time().isoformat("seconds")
        except (ValueError, OverflowError):
            return "--:--:--"

    @property
    def sign(self) -> str:
        return "✗" if self.failed else "±" if self.changed_files else " "


def summarise(steps: Steps, step: int) -> Summary:
    from me.kernel.actions import Call

    heard, gists, words, failed, changed_files = [], [], [], False, False
    for event in steps.events(step):
        match event:
            case {"type": "heard", "text": str(text)}:
                heard.append(text)
            case {"type": "tool_started", "name": str(name), "arguments": dict(arguments)}:
                gists.append(Call("", name, arguments).gist)
            case {"type": "tool_finished"}:
                failed |= event.get("failed") is True
                changed_files |= event.get("changed_files") is True
            case {"type": "replied" | "run_ended", "text": str(text)}:
                words.append(text)
                failed |= event.get("ending") == "failed"
    gist = "; ".join(gists) or next(filter(None, words), "")
    return Summary(
        step, steps.ended_at(step), one_line(" ".join(heard), 200), one_line(gist, 200), failed, changed_files
    )


def summaries_of(steps: Steps, numbers: Iterable[int]) -> list[Summary]:
    cached: dict[int, Summary] = {}
    for line in read_lines(steps.summaries):
        rows = rows if isinstance(rows := line.get("steps"), list) else []
        sound = [Summary(*it) for it in rows if isinstance(it, list) and tuple(map(type, it)) == SHAPE]
        # If the steps were deleted, their numbers now belong to others.
        if sound and sound[-1].ended_at == steps.ended_at(sound[-1].step):
            cached |= {it.step: it for it in sound}
    return [cached.get(step) or summarise(steps, step) for step in numbers]


def cache_summaries(steps: Steps, before: int) -> None:
    """Of all that the cache lacks. Steps before `before` get no more events."""
    match last_lines(steps.summaries, 1, longest=CACHED_EVERY * 2_000):
        case [{"before": int(first)}] if first <= before:
            pass
        case _:
            first = 1
    for start in range(first, before, CACHED_EVERY):
        end = min(start + CACHED_EVERY, before)
        append_lines(steps.summaries, [{"before": end, "steps": [summarise(steps, n) for n in range(start, end)]}])
