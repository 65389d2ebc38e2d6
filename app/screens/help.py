"""Every key and command by group. Typing narrows them, and enter does the one under the cursor."""

from itertools import zip_longest
from textwrap import wrap
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from me.app.actions import GROUPS
from me.app.keys import Keys
from me.app.screens.dialog import Dialog
from me.themes.palette import palette
from me.widgets.choices import Choices

WIDTH, FRAME, KEY_WIDTH, COMMAND_WIDTH = 104, 5, 10, 20
OTHER_KEYS = {
    "Typing and reading": (
        ("enter", "Send; while the agent works, this steers it"),
        ("ctrl+j", "New line (also shift+enter, or \\ then enter)"),
        ("up, down", "Earlier prompts"),
        ("page up", "Scroll the conversation; with shift, a pane that you hold"),
        ("tab", "Move between panels"),
        ("ctrl+c", "Clear the prompt, else interrupt; twice quits"),
    ),
    "The mouse": (
        ("drag text", "Select and copy (with shift if a program has the mouse)"),
        ("drag edge", "Resize two panels"),
        ("drag title", "Move a panel; a double click zooms it"),
    ),
}


class Line(NamedTuple):
    group: str
    key: str
    command: str
    meaning: str
    action: str | None = None
    label: str = ""


class Help(Dialog[str]):
    """Its result is the action that was chosen."""

    AUTO_FOCUS = "Input"
    DEFAULT_CSS = f"""
    Help > .panel {{ width: {WIDTH}; height: 100%; max-height: 44; }}
    Help Input {{ margin: 0; }}
    Help OptionList {{ height: 1fr; max-height: 100%; padding: 0; }}
    """
    BINDINGS = [
        ("f1", "dismiss(None)"),
        *(
            Binding(key, f"scroll('{how}')", priority=True)
            for key, how in (("up", "cursor_up"), ("down", "cursor_down"))
        ),
        *(Binding(f"page{way}", f"scroll('page_{way}')", priority=True) for way in ("up", "down")),
    ]

    def __init__(self, keys: Keys) -> None:
        super().__init__()
        self._lines = [
            Line(
                group.title,
                keys.of(act.name) if keys.by_action[act.name] else "",
                f"/{act.name} {act.takes}".strip(),
                act.help,
                act.name,
                act.label,
            )
            for group in GROUPS
            for act in group.acts()
        ]
        self._lines += [Line(group, key, "", meaning) for group, rows in OTHER_KEYS.items() for key, meaning in rows]
        self._shown: list[Line | None] = []
        self._list = Choices()
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "keys and commands", "↑↓ choose · enter does it · esc closes"
            yield Input(placeholder="Type to search")
            yield self._list

    def on_resize(self) -> None:
        self._narrow(self.query_one(Input).value)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if (line := self._shown[event.option_index]) and line.action:
            self.dismiss(line.action)

    async def action_scroll(self, how: str) -> None:
        await self._list.run_action(how)
        if self._list.highlighted == 1:
            self._list.scroll_home(animate=False)  # the first heading cannot be pointed at

    def _narrow(self, query: str) -> None:
        words, colours = query.lower().split(), palette()
        found = [it for it in self._lines if all(word in " ".join(filter(None, it)).lower() for word in words)]
        options, self._shown = list[Option](), []
        for group in dict.fromkeys(it.group for it in found):
            lines = [it for it in found if it.group == group]
            options.append(Option(Text("\n" * bool(options) + group, f"bold {colours.heading}"), disabled=True))
            options += [Option(_row(it, min(self.app.size.width, WIDTH) - FRAME)) for it in lines]
            self._shown += [None, *lines]
        self._list.set_options(options or [Option("Nothing matches.", disabled=True)])
        if found:
            name = query.strip().lower().removeprefix("/")
            best = min(found, key=lambda it: (it.action != name, not (it.action or "").startswith(name)))
            self._list.highlighted = self._shown.index(best)


def _row(line: Line, width: int) -> Text:
    widths = KEY_WIDTH, COMMAND_WIDTH, max(width - KEY_WIDTH - COMMAND_WIDTH - 3, 10)
    columns = map(wrap, (line.key, line.command, line.meaning), widths)
    return Text("\n").join(
        Text.assemble(
            (f" {key:{KEY_WIDTH}} ", f"bold {palette().accent}"),
            (f"{command:{COMMAND_WIDTH}} ", palette().operator),
            meaning,
        )
        for key, command, meaning in zip_longest(*columns, fillvalue="")
    )
