"""Makes a theme: a list of its values with an input, and the same as JSON. The cockpit wears it meanwhile."""

import asyncio
from typing import Any

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Label, Static, TextArea

from me.app.preferences import Preferences
from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.store.files import private_folder, write_atomically
from me.text import visible
from me.themes.catalogue import TERMINALS_OWN, is_colour, parse, spell, values_of
from me.themes.jsonfile import parse_object
from me.themes.palette import READABLE, Palette, palette
from me.widgets.choices import Choices
from me.widgets.theme_sample import ThemeSample

PANE_COLOURS = [f"pane {name}" for name in TERMINALS_OWN[1:]]


class ThemeEditor(Dialog[None]):
    AUTO_FOCUS = "#value"
    DEFAULT_CSS = """
    ThemeEditor > .panel { width: 100; height: 100%; max-height: 34; }
    ThemeEditor #sides { height: 1fr; }
    ThemeEditor #form { width: 39; margin-right: 1; }
    ThemeEditor OptionList { height: 1fr; max-height: 100%; margin: 0; padding: 0; }
    ThemeEditor TextArea, ThemeEditor TextArea:focus { height: 1fr; border: none; margin-bottom: 1; }
    ThemeEditor TextArea { background: $surface; scrollbar-size: 0 1; }
    ThemeEditor .line { height: 1; margin-top: 1; }
    ThemeEditor .line Label { width: 21; color: $foreground-muted; }
    ThemeEditor .line:focus-within Label { color: $accent; text-style: bold; }
    ThemeEditor Input { width: 1fr; margin: 0; }
    ThemeEditor #verdict { height: 2; }
    """
    BINDINGS = [
        Binding("ctrl+s", "save", priority=True),
        Binding("escape", "leave", priority=True),
        ("up", "turn(-1)"),
        ("down", "turn(1)"),
    ]

    def __init__(self, preferences: Preferences, start: Palette) -> None:
        super().__init__()
        self._preferences, self._start, self._draft = preferences, start, start
        self._trouble = ""
        self._warned = ""
        """What the operator has been warned of, and may now do by pressing the same key again."""
        is_own = preferences.catalogue.folder / f"{start.name}.json" in preferences.catalogue.paths().values()
        self._fields = Choices(*map(self._row, _flat(start)))
        self._fields.can_focus = False
        self._value = Input(id="value")
        self._json = TextArea(spell(start), soft_wrap=False, highlight_cursor_line=False)
        self._file_name = Input(start.name if is_own else f"my-{start.name}", id="name")
        self._verdict = Static(id="verdict")

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title = "theme editor"
            box.border_subtitle = "↑↓ choose · type a value · tab JSON, name · ctrl+s saves · esc cancels"
            with Horizontal(id="sides"):
                with Vertical(id="form"):
                    yield self._fields
                    with Horizontal(classes="line"):
                        yield Label(id="field")
                        yield self._value
                with Vertical():
                    yield self._json
                    yield ThemeSample()
            with Horizontal(classes="line"):
                yield Label("save as")
                yield self._file_name
            yield self._verdict

    def on_mount(self) -> None:
        self._fields.highlighted = list(_flat(self._draft)).index("accent")
        self._try(values_of(self._draft))

    def action_turn(self, by: int) -> None:
        self._fields.highlighted = ((self._fields.highlighted or 0) + by) % self._fields.option_count

    def on_option_list_option_highlighted(self) -> None:
        self._show_value()
        self._value.focus()

    @on(Input.Changed, "#value")
    def _value_changed(self) -> None:
        values, field = values_of(self._draft), self._field
        if field in PANE_COLOURS:
            values["ansi"] = [self._value.value if it == field else _flat(self._draft)[it] for it in PANE_COLOURS]
        else:
            values[field] = self._value.value
        if self._try(values):
            with self._json.prevent(TextArea.Changed):
                self._json.replace(spell(self._draft), (0, 0), self._json.document.end)

    def on_text_area_changed(self) -> None:
        if self._try(self._json.text):
            self._show_value()

    @on(Input.Submitted, "#value")
    def _next_field(self) -> None:
        if not self._trouble:
            self.action_turn(1)

    @on(Input.Submitted, "#name")
    async def action_save(self) -> None:
        try:
            if self._trouble:
                raise Problem(self._trouble)
            path = self._preferences.catalogue.own_path(self._file_name.value)
            replaces_another = path.exists() and path.stem != self._start.name
            if replaces_another and not self._sure(f"You have a {path.stem} already. Save again to replace it."):
                return
            private_folder(path.parent)
            await asyncio.to_thread(write_atomically, path.resolve(), spell(self._draft).encode())
            self._preferences.choose(self._preferences.catalogue.load(path.stem))
        except (Problem, OSError) as problem:
            self._say(f"✗ Not saved. {problem}", palette().error)
        else:
            self.notify(visible(f"Saved as {path}"), markup=False)
            self.dismiss(None)

    def action_leave(self) -> None:
        if self._draft == self._start or self._sure("Not saved. Press esc again to drop your changes."):
            self._preferences.wear(self._preferences.theme)
            self.dismiss(None)

    @property
    def _field(self) -> str:
        return list(_flat(self._draft))[self._fields.highlighted or 0]

    def _try(self, given: dict[str, Any] | str) -> bool:
        """Wear it, if it is valid."""
        before, self._warned = _flat(self._draft), ""
        try:
            self._draft = parse(self._start.name, parse_object(given.encode()) if isinstance(given, str) else given)
        except Problem as problem:
            self._trouble = str(problem)
            self._say(f"✗ {problem}", palette().error)
            return False
        self._trouble = ""
        self._preferences.wear(self._draft)
        for n, (field, value) in enumerate(_flat(self._draft).items()):
            if value != before[field]:
                self._fields.replace_option_prompt_at_index(n, self._row(field))
        if faint := self._draft.faint_inks():
            ink, ground, ratio = min(faint, key=lambda it: it[2])
            self._say(f"! {ink} on {ground} has a contrast of {ratio:.1f}; text needs {READABLE}.", palette().warning)
        else:
            self._say("✓ Valid, and no text is too faint.", palette().success)
        return True

    def _show_value(self) -> None:
        self.query_one("#field", Label).update(self._field)
        with self._value.prevent(Input.Changed):
            self._value.value = _flat(self._draft)[self._field]
        self._value.select_all()

    def _sure(self, warning: str) -> bool:
        warned, self._warned = self._warned, warning
        self._say(f"! {warning}", palette().warning)
        return warned == warning

    def _say(self, text: str, colour: str) -> None:
        self._verdict.update(Text(visible(text), colour))

    def _row(self, field: str) -> Text:
        value = _flat(self._draft)[field]
        swatch = ("██ ", value) if is_colour(value) else "   "
        return Text.assemble(swatch, f"{field:20}", value if len(value) <= 14 else f"{value[:13]}…")


def _flat(theme: Palette) -> dict[str, str]:
    """The texture has several lines, so it is edited in the JSON."""
    singles = {field: value for field, value in values_of(theme).items() if isinstance(value, str)}
    return singles | dict(zip(PANE_COLOURS, theme.ansi, strict=True))
