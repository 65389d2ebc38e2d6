"""What each request since launch has used."""

from dataclasses import dataclass

from me.kernel.events import Event, Heard, Metered, RunEnded, StepEnded
from me.text import one_line


@dataclass
class Spent:
    words: str
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


class Spending:
    def __init__(self) -> None:
        self.requests: list[Spent] = []
        self.meter: Metered | None = None
        self._under_way = False

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard) and not self._under_way:
            self._under_way = True
            self.requests.append(Spent(one_line(event.text)))
        elif isinstance(event, RunEnded):
            self._under_way = False
        elif isinstance(event, StepEnded) and self.requests:
            self.requests[-1].steps += 1
        elif isinstance(event, Metered):
            before, self.meter = self.meter or Metered("", 0, 0, 0, 0, None), event
            for spent in self.requests[-1:]:
                spent.input_tokens += event.input_tokens - before.input_tokens
                spent.output_tokens += event.output_tokens - before.output_tokens
                spent.cost += (event.cost or 0) - (before.cost or 0)
