"""The operator's theme, layout and keys: read before the first paint, saved when they change, and followed."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING

from textual.app import App

from me.app.actions import ACTS
from me.app.keys import Keys
from me.errors import Problem
from me.themes.catalogue import Catalogue, built_in
from me.themes.jsonfile import read_object
from me.themes.palette import DEFAULT, Palette, put_in_force
from me.themes.saved import Saved
from me.themes.stylesheet import TerminalAware, textual_theme
from me.widgets import arrangement

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit


def colourless() -> bool:
    if not os.environ.get("NO_COLOR"):
        os.environ.pop("NO_COLOR", None)  # empty means unset by its standard, but Textual would go grey
    return "NO_COLOR" in os.environ


class Preferences:
    def __init__(self, app: "Cockpit") -> None:
        self._app = app
        app.stylesheet = TerminalAware(variables=app.get_css_variables())
        self._saved = Saved(app.options.home)
        self.catalogue = Catalogue(self._saved.home)
        self.keys_path = self._saved.home / "keys.json"
        self.theme = built_in("terminal" if app.no_color else DEFAULT)
        """The one chosen. Another may be on show meanwhile."""
        self._name = self._name_on_disk = DEFAULT
        self._worn: Palette | None = None
        self._layout = app.panels.arrangement
        self._saving = asyncio.Lock()
        self._told: set[str] | None = None
        self._troubles = self._read(self._read_layout, self._read_name, self._read_theme, self._read_keys)
        self.wear(self.theme)

    def ready(self) -> None:
        self._told = set()
        self._report(self._troubles)
        self.follow()

    def reload(self) -> None:
        """A file that is not valid is reported once, and what it last held stays in force."""
        if self._told is not None:
            self._report(self._read(self._read_name, self._read_theme, self._read_keys))

    def follow(self) -> None:
        """Only an operator who has files of their own pays for a watcher."""
        from me.store.watch import watch_folders

        folders = [self._saved.home, *filter(os.path.isdir, [self.catalogue.folder])]
        if len(folders) > 1 or self.keys_path.exists():
            self._app.run_worker(
                watch_folders(folders, lambda _: self.reload(), self.reload),
                group="preferences",
                exclusive=True,
                exit_on_error=False,
            )

    def wear(self, theme: Palette) -> None:
        if theme == self._worn:
            return
        app, self._worn = self._app, theme
        put_in_force(theme)
        app.register_theme(styles := textual_theme(theme))
        app.set_reactive(App.theme, styles.name)
        app.mutate_reactive(App.theme)

    def restyle(self) -> None:
        """Once the stylesheet has the new theme, or the keys have changed."""
        for screen in self._app.screen_stack:
            for widget in screen.walk_children(with_self=True):
                if restyle := getattr(widget, "restyle", None):
                    restyle()
                widget.refresh()

    def choose(self, theme: Palette) -> None:
        self.theme, self._name = theme, theme.name
        self.wear(theme)
        self._save(theme=theme.name)
        self.follow()

    def keep_layout(self) -> None:
        if (layout := self._app.panels.arrangement) != self._layout:
            self._layout = layout
            self._save(layout=asdict(layout))

    def _save(self, **values: object) -> None:
        async def save() -> None:
            try:
                async with self._saving:
                    await asyncio.to_thread(self._saved.write, **values)
            except (Problem, OSError) as problem:
                self._app.tell(f"That holds until you quit, but is not saved. {problem}")

        self._app.run_worker(save())

    def _read(self, *readers: Callable[[], None]) -> list[str]:
        troubles = []
        for read in readers:
            try:
                read()
            except Problem as problem:
                troubles.append(str(problem))
        return list(dict.fromkeys(troubles))

    def _report(self, troubles: list[str]) -> None:
        told, self._told = self._told or set(), set(troubles)
        for trouble in troubles:
            if trouble not in told:
                self._app.tell(trouble)

    def _read_layout(self) -> None:
        given = self._saved.read().get("layout", {})
        try:
            self._app.panels.arrangement = self._layout = arrangement.parse(given)
        except Problem as problem:
            raise Problem(f"{self._saved.path}: {problem} The usual layout is in force.") from None

    def _read_name(self) -> None:
        if (name := self._saved.theme()) != self._name_on_disk:
            self._name = self._name_on_disk = name

    def _read_theme(self) -> None:
        try:
            theme = self.theme if self._app.no_color else self.catalogue.load(self._name)
        except Problem as problem:
            raise Problem(f"{problem} The colours stay as they are.") from None
        if theme != self.theme:
            self.theme = theme
            self.wear(theme)

    def _read_keys(self) -> None:
        keyboard = self._app.keyboard
        try:
            keys = Keys(ACTS, read_object(self.keys_path))
        except Problem as problem:
            raise Problem(f"{self.keys_path}: {problem} The keys stay as they are.") from None
        if keys.by_action != keyboard.keys.by_action:
            keyboard.keys = keys
            if self._app.screen_stack:
                self.restyle()
                self._app.update_hints()
