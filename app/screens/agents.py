"""The agents and their past conversations, to search and pick from."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.cells import set_cell_size
from rich.text import Text

from me.app.screens.picker import Picker
from me.history.conversations import Talk, talks_of
from me.store.agent import AgentDirectory
from me.store.home import Home
from me.text import ago, counted, one_line, visible
from me.themes.palette import palette

MOST_SHOWN = 200


@dataclass(frozen=True)
class Seat:
    agent: AgentDirectory
    workspace: Path
    talk: Talk | None
    holder: int | None
    is_ours: bool
    is_here: bool

    @property
    def state(self) -> str:
        return "this agent" if self.is_ours else f"pid {self.holder}" if self.holder else ""

    @property
    def words(self) -> str:
        return self.talk.first_words if self.talk else "no conversation yet"


def seats(home: Home, ours: AgentDirectory, workspace: Path, *, every_talk: bool) -> list[Seat]:
    """Blocks. Those of this workspace come first, and then the newest."""
    found = []
    for agent in home.agents():
        is_ours, holder, talks = agent.path == ours.path, agent.owner(), talks_of(agent)
        place = workspace if is_ours else Path(agent.identity.value.workspace)
        listed: list[Talk | None] = [*talks] if every_talk else [talks[-1] if talks else None]
        found += [Seat(agent, place, talk, holder, is_ours, place == workspace) for talk in listed]
    return sorted(found, key=lambda it: (not it.is_here, -(it.talk.when if it.talk else 0)))


class AgentPicker(Picker[Seat]):
    DEFAULT_CSS = "AgentPicker > Vertical.panel { width: 110; }"

    def __init__(self, title: str, choices: list[Seat], typed: str) -> None:
        super().__init__(title, "opens", "Search the first words, agents and folders", typed)
        self._seats = choices

    def matching(self, words: list[str]) -> list[Seat]:
        def fits(seat: Seat) -> bool:
            return all(map(f"{seat.agent.name} {seat.workspace.name} {seat.words}".lower().__contains__, words))

        return list(filter(fits, self._seats))[:MOST_SHOWN]

    def rows(self, listed: Sequence[Seat], words: list[str]) -> list[Text]:
        width = min(max((len(it.agent.name) for it in listed), default=0), 22)
        return [_row(it, width) for it in listed]

    def about(self, chosen: Seat | None, searching: bool) -> str:
        if chosen is None:
            return "None matches." if self._seats else "None yet. Give the agent a task to begin one."
        steps = counted(sum(map(len, chosen.talk.spans)) if chosen.talk else 0, "step")
        place = "this workspace" if chosen.is_here else chosen.workspace
        return f"{chosen.agent.name} · {steps} · {place}\n{chosen.words}"


def _row(seat: Seat, width: int) -> Text:
    colours, name = palette(), set_cell_size(visible(one_line(seat.agent.name, width)), width)
    age = f"{ago(time.time() - seat.talk.when)} ago" if seat.talk else ""
    return Text.assemble(
        (name, colours.accent),
        (f" {age:>10} ", colours.muted),
        (f"{seat.state:11} ", colours.warning),
        visible(seat.words),
    )
