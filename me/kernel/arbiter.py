"""Lets at most one piece of advice reach the model in a step."""

from collections.abc import Iterable

from me.kernel.faculty import Advice


class Arbiter:
    def __init__(self) -> None:
        self._given: set[Advice] = set()

    def choose(self, offers: Iterable[Advice | None]) -> Advice | None:
        """The most urgent offer. One that was given is not repeated for as long as it stays on offer."""
        offered = [advice for advice in offers if advice]
        self._given.intersection_update(offered)
        chosen = max((it for it in offered if it not in self._given), key=lambda it: it.urgency, default=None)
        if chosen:
            self._given.add(chosen)
        return chosen
