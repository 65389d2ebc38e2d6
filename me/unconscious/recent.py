"""What daemons know of the agent's work: the request, and the latest calls with their results."""

from collections import deque

from me.kernel.actions import Call
from me.kernel.events import Event, Heard, Replied, RunEnded, ToolFinished, ToolStarted
from me.kernel.records import retell
from me.store.steps import Steps
from me.text import clip, one_line

MOST_ACTIONS, LONGEST_REQUEST = 32, 1_000
DROPPED_TOGETHER = 4
"""So that a prompt keeps its beginning for several runs, and the local model its cache."""


class Recent:
    def __init__(self) -> None:
        self.request = ""
        self.recalled = False
        self._actions: deque[str] = deque(maxlen=MOST_ACTIONS)
        self._count = 0
        self._gist = ""
        self._ended = True

    @classmethod
    def recall(cls, steps: Steps) -> "Recent":
        """Blocks. The work of earlier launches."""
        recent, last = cls(), steps.last()
        recent.request, recent.recalled = clip("".join(steps.prompts()[-1:]), LONGEST_REQUEST), True
        for event in retell(steps, max(last - MOST_ACTIONS, 1), last):
            recent.follow(event)
        return recent

    def follow(self, event: Event) -> None:
        match event:
            case Heard(text):
                self.request = clip(text if self._ended else f"{self.request}\n{text}", LONGEST_REQUEST)
                self._ended = False
            case ToolStarted(call_id, name, arguments):
                self._gist = Call(call_id, name, arguments).gist
            case ToolFinished(text=text, failed=failed):
                shown = clip(text.strip(), 500 if failed else 200).replace("\n", "\n  ")
                self._add(f"{'FAILED' if failed else 'ok'} {self._gist}\n  {shown}")
            case Replied(text) if text and self._count:
                self._add(f"said: {one_line(text, 200)}")
            case RunEnded():
                self._ended = True

    def actions(self) -> list[str]:
        """In batches, the oldest first. A prompt that is too long drops whole ones."""
        batches: dict[int, list[str]] = {}
        for number, action in enumerate(self._actions, self._count - len(self._actions)):
            batches.setdefault(number // DROPPED_TOGETHER, []).append(action)
        return ["\n".join(batch) for batch in batches.values()][-MOST_ACTIONS // DROPPED_TOGETHER + 1 :]

    def _add(self, action: str) -> None:
        self._actions.append(action)
        self._count += 1
