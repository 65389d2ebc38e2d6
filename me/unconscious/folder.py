"""An agent's `unconscious/` folder."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

from me.store.daemon_schemas import Control, DaemonStatus, Groups, Rewards
from me.store.document import Document
from me.store.files import append_lines, private_folder, read_lines, write_atomically

Level = Literal["debug", "info", "warn", "error", "critical"]
LEVELS: tuple[Level, ...] = get_args(Level)
JOURNAL_BYTES, RUNS_BYTES = 512 << 10, 8 << 20
LONGEST_STREAM = 64 << 10
SHIPPED = Path(__file__).with_name("shipped")
HOUR = 3_600
"""For so long, `status.json` keeps what was spent."""


class Log:
    """JSON Lines that keep between one and two times `most_bytes` of the newest entries. Its methods block."""

    def __init__(self, path: Path, most_bytes: int) -> None:
        self._path, self._older = path, path.with_suffix(".older.jsonl")
        self._most_bytes = most_bytes

    def add(self, *entries: Mapping[str, object]) -> None:
        private_folder(self._path.parent)
        with suppress(FileNotFoundError):
            if self._path.stat().st_size > self._most_bytes:
                self._path.replace(self._older)
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        append_lines(self._path, ({"timestamp": now, **entry} for entry in entries))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        yield from read_lines(self._older)
        yield from read_lines(self._path)


class Folder:
    def __init__(self, agent: Path) -> None:
        self.path = path = agent / "unconscious"
        self.pipelines, self.streams = path / "pipelines", path / "streams"
        self.groups = Document(path / "groups.json", Groups, keeps_copy=True)
        self.control = Document(path / "control.json", Control, keeps_copy=True)
        self.status = Document(path / "status.json", DaemonStatus)
        self.rewards = Document(path / "rewards.json", Rewards)
        self.journal = Log(path / "journal.jsonl", JOURNAL_BYTES)

    def furnish(self) -> None:
        """Blocks. Only once, so that a shipped pipeline that was deleted stays so."""
        for folder in (self.pipelines, self.streams):
            private_folder(folder)
        if (mark := self.path / ".furnished").exists():
            return
        for shipped in SHIPPED.iterdir():
            if not (self.pipelines / shipped.name).exists():
                write_atomically(self.pipelines / shipped.name, shipped.read_bytes())
        if not self.groups.path.exists():
            self.groups.update(lambda it: None)
        mark.touch()

    def runs(self, daemon: str) -> Log:
        return Log(self.path / "runs" / f"{daemon}.jsonl", RUNS_BYTES)

    def stream(self, file: str) -> str:
        with suppress(OSError), (self.streams / file).open(encoding="utf-8-sig", errors="replace") as text:
            return text.read(LONGEST_STREAM).strip()
        return ""

    def read_journal(self, daemon: str | None, level: Level, limit: int) -> list[dict[str, Any]]:
        levels = LEVELS[LEVELS.index(level) :]
        return [it for it in self.journal if it.get("level") in levels and daemon in (None, it.get("daemon"))][-limit:]


def spell_entry(entry: Mapping[str, Any]) -> str:
    when = ""
    with suppress(KeyError, TypeError, ValueError):
        when = datetime.fromisoformat(entry["timestamp"]).astimezone().strftime("%m-%d %H:%M:%S")
    return f"{when} {entry['level']:5} {entry.get('daemon')}: {entry.get('message')}"
