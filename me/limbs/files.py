"""The tools that read and change files."""

import asyncio
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, ReadsFile, Result, WritesFile
from me.kernel.faculty import Faculty
from me.kernel.tools import Tool
from me.limbs import editing, reading
from me.limbs.whereabouts import Gateway

LOCAL = "local:"
FilePath = Annotated[str, Field(description="Absolute, or relative to the workspace")]


class Files(Faculty):
    def __init__(
        self, workspace: Path, check_visible: Callable[[Path], None], gateway: Callable[[], Gateway | None]
    ) -> None:
        """A change is planned before it is judged, and planning reads the file: `check_visible` may forbid that."""
        self._check_visible = check_visible
        self._workspace = workspace
        self._gateway = gateway
        self._seen: dict[Path, bytes] = {}
        self._tools = tuple(Tool(it, core=True) for it in (self.read_file, self.write_file, self.edit_file))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def read_file(
        self,
        path: FilePath,
        offset: Annotated[int | None, Field(description="First line, from 1; negative counts from the end")] = None,
        limit: Annotated[int | None, Field(description="Most lines", ge=1)] = None,
    ) -> Action:
        """Read a text file, with line numbers that are not part of it, or look at a PNG, JPEG, GIF or WebP image."""
        target = self.resolve(path)

        def read() -> Result:
            if target.resolve() != target:
                raise Problem(f"{path} became a link meanwhile. Read it again.")
            seen = _fingerprint(target)
            result = reading.read(target, offset or 1, limit)
            self._seen[target] = seen
            return result

        return Action(ReadsFile(target), lambda: asyncio.to_thread(read))

    async def write_file(self, path: FilePath, content: str) -> Action:
        """Create a file, with its folders, or replace all of one. To change part of a file, use edit_file."""
        return await self._change(path, lambda before: editing.rewritten(before, content))

    async def edit_file(
        self,
        path: FilePath,
        old: Annotated[str, Field(description="Exact text, with its indentation, that occurs once")],
        new: str,
        replace_all: bool = False,
    ) -> Action:
        """Replace text in a file. Refused if the file has changed since you read it."""
        return await self._change(path, lambda before: editing.replaced(before, old, new, everywhere=replace_all))

    async def _change(self, path: str, change: Callable[[str | None], str]) -> Action:
        target = self.resolve(path)
        name = str(target.relative_to(self._workspace) if target.is_relative_to(self._workspace) else target)
        stale = Problem(f"Not changed: {name} has changed since you read it. Read it again first.")

        def plan() -> tuple[bytes, str, str, str]:
            self._check_visible(target)
            found = _fingerprint(target)
            if found and self._seen.get(target, found) != found:
                raise stale
            before = editing.load(target)
            after = change(before)
            return found, before or "", after, editing.diff(name, before, after)

        found, before, after, diff = await asyncio.to_thread(plan)

        def write() -> Result:
            # An approval may have taken minutes.
            if _fingerprint(target) != found or target.resolve() != target:
                raise stale
            editing.save(target, after)
            self._seen[target] = _fingerprint(target)
            tally = editing.tally(diff)
            return Result(
                f"{'Changed' if found else 'Created'} {name} ({tally}).", summary=tally, diff=diff, changed_files=True
            )

        return Action(WritesFile(target, before, after, diff), lambda: asyncio.to_thread(write))

    def resolve(self, path: str) -> Path:
        if not path.strip() or "\0" in path:
            raise Problem("The path is empty or holds a NUL character.")
        if (gateway := self._gateway()) and not path.startswith(LOCAL):
            raise Problem(
                f"Not done: your pane is on {gateway.name}, and file tools act only on the operator's machine. "
                f"Use the shell for files there, or write {LOCAL}{path} for the local file."
            )
        return Path(os.path.realpath(self._workspace / os.path.expanduser(path.removeprefix(LOCAL))))


def _fingerprint(path: Path) -> bytes:
    """Of the content, so that a mere `touch` is no change. Empty for what is not a file."""
    if not path.is_file():
        return b""
    if (status := path.stat()).st_size > editing.LARGEST_FILE:
        return f"{status.st_size} {status.st_mtime_ns}".encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "blake2b").digest()
