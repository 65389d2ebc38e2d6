"""What could follow a `/` or an `@` in the prompt."""

import asyncio
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from me.widgets.menu import Offer

if TYPE_CHECKING:
    from me.widgets.files_index import FilesIndex

COMMAND = re.compile(r"/[\w:.-]*")
MENTION = re.compile(r"(?<![^\s(\[`'\"])@(?:\"[^\"]{0,200}|[^\s\"]{0,200})$")
MOST_FILES_OFFERED = 50


class Command(Protocol):
    @property
    def help(self) -> str: ...

    @property
    def takes(self) -> str: ...


class Completer:
    """Files and the operator's own commands are read once for each word, and kept only while it is typed."""

    def __init__(self, built_in: Mapping[str, Command]) -> None:
        self.workspace: Path | None = None
        self.read_commands: Callable[[], Mapping[str, Command]] = dict
        """Blocks. The operator's own, and other names of those that are built in."""
        self._built_in = built_in
        self._own: Mapping[str, Command] | None = None
        self._files: FilesIndex | None = None
        self._latest = ""

    def word(self, before: str, *, is_all: bool) -> str:
        """The word to complete at the end of this text, if there is one."""
        found = (is_all and COMMAND.fullmatch(before)) or MENTION.search(before[-300:])
        if not found:
            self._own = self._files = None
        self._latest = found[0] if found else ""
        return self._latest

    def at_once(self, word: str) -> list[Offer]:
        if not word.startswith("/"):
            return []
        typed, commands = word[1:].lower(), {**self._built_in, **(self._own or {})}
        names = sorted((name for name in commands if typed in name), key=lambda it: (it != typed, it.find(typed) > 0))
        return [
            Offer(f"/{name} ", f"/{name} {it.takes}".strip(), it.help, whole=it.takes[:1] in ("", "["))
            for name, it in ((name, commands[name]) for name in names)
        ]

    async def in_full(self, word: str) -> list[Offer]:
        if word.startswith("/"):
            if self._own is None:
                self._own = await asyncio.to_thread(self.read_commands)
            return self.at_once(word)
        if not self.workspace:
            return []
        from me.widgets.files_index import FilesIndex

        files = self._files = self._files or await asyncio.to_thread(FilesIndex, self.workspace)
        if word != self._latest:  # more was typed while they were listed
            return []
        paths = await asyncio.to_thread(files.best, word.lstrip('@"'), MOST_FILES_OFFERED)
        return [Offer(_mention(path), path) for path in paths if path.isprintable()]


def _mention(path: str) -> str:
    """A folder stays open, to go on into it."""
    quote = '"' * (" " in path)
    return f"@{quote}{path}" + ("" if path.endswith("/") else f"{quote} ")
