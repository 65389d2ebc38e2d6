"""Books what a family changes in one workspace to the steps of its eldest, so that one undo takes it all back."""

import threading

from me.boundary.checkpoints import Checkpoints, FileDiff
from me.kernel.faculty import Faculty, Progress


class Bookings(Faculty):
    """The eldest's present step stays open for as long as anyone's tool runs."""

    def __init__(self, checkpoints: Checkpoints, agent: str) -> None:
        self.checkpoints = checkpoints
        self.agent = agent
        self._progress = self._booked = Progress(0, 0)
        self._acting: dict[object, set[str]] = {}
        """For each, what has changed since its tool began."""
        self._lock = threading.Lock()

    async def before_step(self, progress: Progress) -> None:
        self._progress = progress

    def begin(self, who: object, *, background: bool) -> None:
        with self._lock:
            if self._acting and self._booked != self._progress:
                self._close()
            self._open(background=background or bool(self._acting))
            self._acting.setdefault(who, set())

    def diff(self, step: int) -> list[FileDiff]:
        return self.checkpoints.diff(self.agent, step)

    def end(self, who: object) -> tuple[int, list[str]]:
        """The step that got the changes, and their paths."""
        with self._lock:
            step, changed = self._booked.step, self._acting.setdefault(who, set())
            try:
                self._close()
            finally:
                del self._acting[who]
            if self._acting:
                self._open(background=True)  # what they wrote in this instant is theirs too
            return step, sorted(changed)

    def _close(self) -> None:
        paths = self.checkpoints.after(self.agent, self._booked.step)
        for changed in self._acting.values():
            changed.update(paths)

    def _open(self, *, background: bool) -> None:
        self._booked = progress = self._progress
        self.checkpoints.before(self.agent, progress.step, progress.first_step, background=background)


class Account:
    """One member's way to the family's checkpoints. Its methods block."""

    def __init__(self, bookings: Bookings) -> None:
        self._bookings = bookings
        self._step = 0
        self._changed: list[str] = []

    def before(self, *, background: bool) -> None:
        self._bookings.begin(self, background=background)

    def after(self) -> list[str]:
        self._step, self._changed = self._bookings.end(self)
        return self._changed

    def diff(self) -> list[FileDiff]:
        """Of its last tool, since a child's steps have no checkpoints of their own."""
        return [it for it in self._bookings.diff(self._step) if it.path in self._changed]
