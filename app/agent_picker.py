"""The agents and their past conversations, to search and pick from."""

import time
from dataclasses import dataclass
from pathlib import Path

from rich.cells import set_cell_size
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, OptionList, Static

from me.app.dialog import Dialog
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


class AgentPicker(Dialog[Seat]):
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    AgentPicker > Vertical.panel { width: 110; }
    AgentPicker OptionList { text-wrap: nowrap; text-overflow: ellipsis; margin-top: 0; max-height: 50vh; padding: 0; }
    AgentPicker #about { height: 3; margin-top: 1; color: $foreground-muted; }
    """
    BINDINGS = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, title: str, choices: list[Seat], typed: str) -> None:
        super().__init__()
        self._title, self._typed = title, typed
        self._seats = self._shown = choices
        self._list, self._about = OptionList(), Static(id="about")
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = self._title, "↑↓ choose · enter opens · esc closes"
            yield Input(self._typed, placeholder="Search the first words, agents and folders", select_on_focus=False)
            yield from (self._list, self._about)

    def on_mount(self) -> None:
        self._narrow(self._typed)

    def on_input_changed(self, message: Input.Changed) -> None:
        self._narrow(message.value)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(self._shown[message.option_index])

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None:
            seat = self._shown[self._list.highlighted]
            steps = sum(map(len, seat.talk.spans)) if seat.talk else 0
            facts = (
                f"{seat.agent.name} · {counted(steps, 'step')} · {'this workspace' if seat.is_here else seat.workspace}"
            )
            self._about.update(Text(visible(f"{facts}\n{seat.words}")))

    def action_move(self, step: int) -> None:
        if self._shown:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._shown)

    def _narrow(self, typed: str) -> None:
        def fits(seat: Seat) -> bool:
            text = f"{seat.agent.name} {seat.workspace.name} {seat.words}".casefold()
            return all(word in text for word in typed.casefold().split())

        self._shown = list(filter(fits, self._seats))[:MOST_SHOWN]
        width = min(max((len(it.agent.name) for it in self._shown), default=0), 22)
        self._list.set_options(_row(it, width) for it in self._shown)
        self._list.highlighted = 0 if self._shown else None
        if not self._shown:
            self._about.update("None matches." if self._seats else "None yet. Give the agent a task to begin one.")


def _row(seat: Seat, width: int) -> Text:
    colours, name = palette(), set_cell_size(visible(one_line(seat.agent.name, width)), width)
    age = f"{ago(time.time() - seat.talk.when)} ago" if seat.talk else ""
    return Text.assemble(
        (name, colours.accent),
        (f" {age:>10} ", colours.muted),
        (f"{seat.state:11} ", colours.warning),
        visible(seat.words),
    )
