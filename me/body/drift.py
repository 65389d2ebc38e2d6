"""Notices by meaning what words miss: a long run that began near its goal, and has gone far from it."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from statistics import fmean

from me.errors import Problem
from me.kernel.actions import Result
from me.text import one_line, stems

Similarities = Callable[[str, list[str]], Awaitable[list[float]]]

LONGEST_TEXT, RESULT_SHOWN = 400, 200
OPENING, WINDOW = 12, 24
"""Calls. The first are compared with the latest."""
FEW = 2
"""With more of the latest calls than this naming the goal, the work is ordinary, and no embedder is asked."""
NEAR, SHARE_LEFT, UNLIKE = 0.15, 1 / 3, 0.37
"""For mean cosines. `python -m benchmarks.geometry drift` shows how they fare."""
MOST_AIMS = 8
REMARK = re.compile(r"^\[(?:exit |… ).*", re.MULTILINE)
UPKEEP = re.compile(r"type |read_output|\$ .*(?:test|build|install|lint|check|\b(?:git|make|tox|mypy|tsc|sleep)\b)")
"""Calls that serve any goal, and so say nothing of which."""


def deed(gist: str, result: str) -> str:
    """A call as it is embedded. The runtime's remarks would make all calls alike."""
    return f"{gist} {one_line(REMARK.sub('', result[: RESULT_SHOWN * 4]), RESULT_SHOWN)}"


async def has_drifted(similarities: Similarities, aims: Sequence[str], opening: list[str], latest: list[str]) -> bool:
    """A goal that nothing was ever near, such as "tidy up", is too vague to drift from. Nor is it drift to go on with
    what the work on the goal led to."""

    async def closeness(points: Sequence[str], texts: list[str]) -> float:
        """The mean over the texts, since a single call says little."""
        return fmean(map(max, zip(*[await similarities(point, texts) for point in points], strict=True)))

    if (at_first := await closeness(aims, opening)) < NEAR:
        return False
    return await closeness(aims, latest) < SHARE_LEFT * at_first and await closeness(opening, latest) < UNLIKE


class Drift:
    """No step waits for it: its finding is there for a later one."""

    def __init__(self, similarities: Similarities) -> None:
        self.found = False
        self._similarities = similarities
        self._opening: list[str] = []
        self._latest: deque[tuple[str, bool]] = deque(maxlen=WINDOW)
        self._unmeasured = 0
        self._measuring: asyncio.Task[None] | None = None

    def reset(self) -> None:
        if self._measuring:
            self._measuring.cancel()
        self.found, self._opening, self._unmeasured, self._measuring = False, [], 0, None
        self._latest.clear()

    def add(self, gist: str, result: Result, aims: Sequence[str], words: set[str]) -> None:
        """`words` are the telling ones of the aims."""
        text = deed(gist, result.text)
        names_goal = bool(words & stems(text))
        if not names_goal and (result.failed or UPKEEP.match(gist)):
            return
        if len(self._opening) < OPENING:
            self._opening.append(text)
            return
        self._latest.append((text, names_goal))
        self._unmeasured += 1
        if sum(named for _, named in self._latest) > FEW:
            self.found = False
        elif self._unmeasured >= WINDOW and not self._measuring:
            self._unmeasured = 0
            self._measuring = asyncio.create_task(self._measure(aims, [it for it, _ in self._latest]))  # noqa: RUF006

    async def _measure(self, aims: Sequence[str], latest: list[str]) -> None:
        aims = [one_line(it, LONGEST_TEXT) for it in aims if it.strip()][:MOST_AIMS]
        try:
            self.found = await has_drifted(self._similarities, aims, self._opening, latest)
        except (Problem, OSError):
            return  # there is no embedder, so it is not asked again in this request
        self._measuring = None
