"""The forecasts that have been made."""

from pathlib import Path

from me.errors import Problem
from me.toolkits.forecasts.scoring import Forecast
from me.toolkits.journal import Journal
from me.toolkits.views import flat


class Archive:
    """Its methods block."""

    def __init__(self, agent: Path) -> None:
        self.folder = agent / "forecasts"
        self.journal = Journal(self.folder / "forecasts.jsonl", Forecast)

    def forecasts(self) -> dict[str, Forecast]:
        """The last line of an id counts; the earlier ones are its history."""
        return {it.id: it for it in self.journal.read()}

    def find(self, id: str) -> Forecast:
        if not (found := self.forecasts().get(id.strip().lower())):
            raise Problem(f"There is no forecast {flat(id)}. `me forecast list` has their ids.")
        return found
