"""The skills, to search and pick from."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from me.app.dialog import Dialog
from me.society.skills.shelf import Skill
from me.text import one_line, visible


class SkillPicker(Dialog[str]):
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    SkillPicker OptionList { text-wrap: nowrap; text-overflow: ellipsis; scrollbar-size-vertical: 1; }
    SkillPicker #about { height: 5; margin-top: 1; color: $foreground-muted; }
    """
    BINDINGS = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, skills: list[Skill]) -> None:
        super().__init__()
        self._skills = self._shown = skills
        self._list, self._about = OptionList(), Static(id="about")
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "skills", "↑↓ choose · enter picks · esc closes"
            yield Input(placeholder="Type to narrow the list")
            yield self._list
            yield self._about

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, message: Input.Changed) -> None:
        self._narrow(message.value.lower())

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(message.option.id)

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None:
            self._about.update(Text(visible(one_line(self._shown[self._list.highlighted].description, 340))))

    def action_move(self, step: int) -> None:
        if self._shown:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._shown)

    def _narrow(self, typed: str) -> None:
        found = [
            it for it in self._skills if all(word in f"{it.name} {it.description}".lower() for word in typed.split())
        ]
        self._shown = sorted(found, key=lambda it: typed not in it.name)
        self._list.set_options(Option(Text(visible(f"{it.name:40}  {it.source}")), it.name) for it in self._shown)
        self._list.highlighted = 0 if self._shown else None
        if not self._shown:
            self._about.update("None matches. A folder with a SKILL.md in ~/.agents/skills adds one.")
