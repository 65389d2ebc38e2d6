"""Notices that the same failure keeps coming back."""

from me.kernel.faculty import Advice, Faculty
from me.kernel.ledger import Ledger

STUCK_AT = 3


class Frustration(Faculty):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def advise(self) -> Advice | None:
        if self._ledger.stuck < STUCK_AT:
            return None
        text = f"The same failure came {STUCK_AT} times with nothing changed. Find its cause, or take another way."
        return Advice("ledger", text, urgency=5)
