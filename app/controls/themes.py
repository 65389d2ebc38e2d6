"""The cockpit's looks and keys."""

import asyncio

from me.app.controls.base import Controls, act
from me.errors import Problem
from me.store.files import private_folder, write_atomically
from me.themes.jsonfile import spell_object


class ThemeControls(Controls):
    title, rank = "Themes and keys", 75

    def ready(self) -> None:
        self._app.preferences.ready()

    @act("theme", "Choose a theme, and see each as you go", takes="[NAME]")
    def theme(self, name: str = "") -> None:
        from me.app.screens.themes import ThemePicker

        self._need_colour()
        preferences = self._app.preferences
        if name:
            preferences.choose(preferences.catalogue.load(name.strip()))
        else:
            self._app.push_screen(ThemePicker(preferences))

    @act("edit a theme", "Make a theme of your own from this one, or from another", takes="[NAME]")
    def edittheme(self, name: str = "") -> None:
        from me.app.screens.theme_editor import ThemeEditor

        self._need_colour()
        preferences = self._app.preferences
        start = preferences.catalogue.load(name.strip()) if name else preferences.theme
        self._app.push_screen(ThemeEditor(preferences, start))

    @act("change keys", "Start the file in which you change the keys")
    async def keys(self) -> None:
        preferences = self._app.preferences
        if not (path := preferences.keys_path).exists():
            in_force = {name: key for name, key in self._app.keyboard.keys.by_action.items() if key}
            private_folder(path.parent)
            await asyncio.to_thread(write_atomically, path, spell_object(in_force).encode())
        preferences.follow()
        self._app.transcript.say(
            f"Edit `{path}`: it takes effect when you save. Any command can have a key; `null` takes one away."
        )

    def _need_colour(self) -> None:
        if self._app.no_color:
            raise Problem("NO_COLOR is set, so the cockpit has no colours. Unset it to use a theme.")
