"""Lends the terminal to the operator's editor."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from me.errors import Problem


async def edit(app: App[Any], text: str) -> str:
    """The text as it was saved. The agent goes on meanwhile."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or next(filter(shutil.which, ("nano", "vi")), None)
    if not editor:
        raise Problem("There is no editor. Set EDITOR, as in: export EDITOR=nano")
    with tempfile.TemporaryDirectory(prefix="me-") as folder:
        path = Path(folder, "prompt.md")
        path.write_text(text, encoding="utf-8", errors="replace")
        try:
            with app.suspend():
                status = await _run(editor, path)
        except SuspendNotSupported:
            raise Problem("This terminal cannot be lent to an editor.") from None
        if status:
            raise Problem(f"{editor} ended with status {status}, so the prompt is as it was. Check VISUAL and EDITOR.")
        return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")


async def _run(editor: str, path: Path) -> int:
    """Through a shell, as git does, so that the setting may have arguments. Stdout may be redirected; stderr is not."""
    try:
        process = await asyncio.create_subprocess_exec("/bin/sh", "-c", f'exec {editor} "$1"', "sh", path, stdout=2)
    except OSError:
        return 127  # an exception would leave the cockpit suspended
    try:
        return await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
