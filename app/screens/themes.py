"""The list of themes. The cockpit behind it wears the one under the cursor."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import OptionList, Static

from me.app.preferences import Preferences
from me.app.screens.dialog import Dialog
from me.app.screens.theme_editor import ThemeEditor
from me.errors import Problem
from me.text import visible
from me.themes.palette import Palette
from me.widgets.choices import Choices
from me.widgets.theme_sample import ThemeSample


class ThemePicker(Dialog[None]):
    DEFAULT_CSS = """
    ThemePicker > .panel { width: 46; }
    ThemePicker OptionList { max-height: 11; margin: 0; padding: 0; }
    ThemePicker #about { height: 2; color: $foreground-muted; }
    """
    BINDINGS = [("e", "edit")]

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._themes = preferences.catalogue.load_all()

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "theme", "enter keeps · e edits · esc cancels"
            choices = Choices(*map(self._row, self._themes))
            choices.highlighted = next(
                (n for n, it in enumerate(self._themes) if it == self._preferences.theme.name), 0
            )
            yield choices
            yield Static(id="about")
            yield ThemeSample()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index != event.option_list.highlighted:
            return  # a held key has already moved on
        theme = self._under_cursor()
        about = theme.description if isinstance(theme, Palette) else str(theme).rpartition(".json: ")[2]
        self.query_one("#about", Static).update(Text(visible(about)))
        self._preferences.wear(theme if isinstance(theme, Palette) else self._preferences.theme)

    def on_option_list_option_selected(self) -> None:
        if isinstance(theme := self._under_cursor(), Palette):
            self._preferences.choose(theme)
            self.dismiss(None)

    def action_edit(self) -> None:
        if isinstance(theme := self._under_cursor(), Palette):
            self.dismiss(None)
            self.app.push_screen(ThemeEditor(self._preferences, theme))

    async def action_dismiss(self, result: None = None) -> None:
        self._preferences.wear(self._preferences.theme)
        self.dismiss(None)

    def _under_cursor(self) -> Palette | Problem:
        return list(self._themes.values())[self.query_one(OptionList).highlighted or 0]

    def _row(self, name: str) -> Text:
        row = Text(f"{'●' if name == self._preferences.theme.name else ' '} {visible(name)}")
        row.truncate(24, overflow="ellipsis", pad=True)
        if isinstance(it := self._themes[name], Problem):
            return row + Text(" ! not valid")
        inks = (it.text, it.accent, it.operator, it.success, it.warning, it.error)
        return Text.assemble(row, *((" ■", f"{ink} on {it.background}") for ink in inks), (" ", f"on {it.background}"))
