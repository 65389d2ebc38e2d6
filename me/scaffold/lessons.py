"""What memory keeps of a loop: the anti-pattern, and a doubt on what was written meanwhile."""

import asyncio
import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from me.errors import Problem
from me.kernel.actions import Action, Call, Result, WritesFile
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Heard, Notice
from me.kernel.faculty import Advice, Faculty, Percept, Progress
from me.kernel.ledger import VOLATILE, Ledger, Outcome, essence
from me.memory.layout import Layout
from me.memory.schemas import Consolidated, Doubt, LoopEnding
from me.scaffold.layers import Layers
from me.scaffold.trail import Loop
from me.text import clip, one_line

BOOKKEEPING = re.compile(r"memor|staging|decision|working_set|find_tools")
"""Tools that are never what got the agent out."""
STORED = re.compile(r"Remembered as (\S+)\.")
LAST_LINES = 3


def _name(call: Call, said: str) -> str:
    """The same dead end gets the same file, in any run."""
    ending = VOLATILE.sub("", said.rpartition("\n")[2][-200:])
    return "anti-pattern-" + hashlib.sha256(f"{essence(call)}\n{ending}".encode(errors="replace")).hexdigest()[:12]


class Lessons(Faculty):
    def __init__(
        self, layers: Layers, ledger: Ledger, layout: Layout, censor: Callable[[str], str], chores: Chores, emit: Emit
    ) -> None:
        self._layers, self._layout, self._censor, self._chores, self._emit = layers, layout, censor, chores, emit
        self._request = ""
        self._loop: Loop | None = None
        self._doubted: list[str] = []
        self._new_note: WritesFile | None = None
        self._known: list[Path] = []
        self._warned: set[Path] = set()
        self._recalled = ""
        ledger.listeners.append(self._recognise)

    def suspect(self, loop: Loop) -> None:
        self._loop = loop

    def give_up(self) -> None:
        self._loop, self._doubted = None, []

    def learn(self, loop: Loop, since: Sequence[Outcome], *, mended: bool) -> None:
        way_out = [it.call.gist for it in since if not it.failed and not BOOKKEEPING.search(it.call.name)]
        if way_out and self._layers.on("supervisor"):
            if self._doubted:
                self._chores.do(partial(self._doubt, self._doubted, loop, "mended" if mended else "left"))
            self._keep(loop, way_out, mended)
        self.give_up()

    async def before_step(self, progress: Progress) -> None:
        known, self._known, self._recalled = self._known, [], ""
        if known and self._layers.on("supervisor"):
            self._recalled = await asyncio.to_thread(self._read, known[0])

    def perceive(self) -> Iterable[Percept]:
        """A memory is data, so the advice only points at it."""
        return [Percept("anti-pattern", self._recalled, news=True)] if self._recalled else []

    def advise(self) -> Advice | None:
        text = "This call led into a loop before. The anti-pattern memory says how you got out."
        return Advice("supervisor", text, 6, self._recalled) if self._recalled else None

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard):
            self._request = event.text
            self._warned.clear()

    async def before_tool(self, call: Call, action: Action) -> Action:
        if isinstance(write := action.effect, WritesFile) and not write.before and write.path.suffix == ".md":
            self._new_note = write
        return action

    async def after_tool(self, call: Call, result: Result) -> Result:
        write, self._new_note = self._new_note, None
        if not self._loop or result.failed:
            return result
        if call.name == "store_memory" and (stored := STORED.match(result.text)):
            self._flag(stored[1], self._loop)
        elif write and write.path.is_relative_to(self._layout.folder):
            from me.memory import notes

            self._flag(notes.parse(self._layout, write.path, write.content).id, self._loop)
        return result

    def _flag(self, memory_id: str, loop: Loop) -> None:
        self._doubted.append(memory_id)
        self._chores.do(partial(self._doubt, [memory_id], loop, "unresolved"))
        self._emit(Notice("supervisor", f"{memory_id} was written during a loop. Sleep will judge it."))

    def _doubt(self, ids: list[str], loop: Loop, ending: LoopEnding) -> None:
        def note(conclusions: Consolidated) -> None:
            conclusions.doubted |= dict.fromkeys(ids, Doubt(loop=self._censor(loop.evidence), ending=ending))

        self._layout.consolidated.update(note)

    def _keep(self, loop: Loop, way_out: list[str], mended: bool) -> None:
        # Whichever call a cycle was entered by, the same one names it.
        tread = min(loop.treads, key=lambda it: (not it.outcome.failed, essence(it.outcome.call)))
        path = self._path(tread.outcome.call, tread.said)
        lines = [
            f"Dead end: {loop.headline}. Do not repeat it.",
            f"{'What mended it' if mended else 'What was done instead'}: {'; '.join(way_out)}",
            f"It gave: {one_line(' '.join(tread.said.splitlines()[-LAST_LINES:]), 300)}",
            f"The request was: {one_line(self._request, 300)}",
        ]

        def write() -> None:
            from me.memory import notes

            if not path.exists():
                notes.write(self._layout, self._censor("\n".join(lines)), name=path.stem, kind="anti-pattern")

        self._warned.add(path)
        self._chores.do(write)

    def _path(self, call: Call, said: str) -> Path:
        return self._layout.folder / "notes" / f"{_name(call, said)}.md"

    def _recognise(self, outcome: Outcome, result: Result) -> None:
        """A known dead end is recalled at its first failure or its first repeat, whatever the request was."""
        if outcome.failed or outcome.repeats:
            path = self._path(outcome.call, result.text)
            if path not in self._warned and path.is_file() and not path.is_symlink():
                self._warned.add(path)
                self._known.append(path)

    def _read(self, path: Path) -> str:
        from me.memory import notes

        with suppress(Problem, OSError):
            return clip(notes.read(self._layout, path).text, 1_200)
        return ""
