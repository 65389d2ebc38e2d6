"""`cockpit.json`: the theme and the layout that the operator chose last."""

from pathlib import Path
from typing import Any

from me.errors import Problem
from me.store.files import folder_lock, home_folder, write_atomically
from me.themes.jsonfile import read_object, spell_object
from me.themes.palette import DEFAULT


class Saved:
    def __init__(self, home: Path | None = None) -> None:
        self.home = home_folder(home)
        self.path = self.home / "cockpit.json"

    def read(self) -> dict[str, Any]:
        try:
            return read_object(self.path)
        except Problem as problem:
            raise Problem(f"{self.path}: {problem} Mend or delete it.") from None

    def theme(self) -> str:
        return str(self.read().get("theme", DEFAULT))

    def write(self, **values: object) -> None:
        """Leaves the other values as they are, and a file that it cannot read too."""
        with folder_lock(self.home):
            write_atomically(self.path.resolve(), spell_object(self.read() | values).encode())
