"""What comes to mind unasked: memories that bear on a request, and intentions whose trigger has appeared."""

import asyncio
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from me.errors import Problem
from me.kernel.actions import Action, Call, Result, WritesFile
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import Intent, NewConversation, Say
from me.memory.client import Index
from me.memory.layout import Layout
from me.memory.schemas import Hit
from me.text import clip, one_line

PATIENCE_SECONDS = 4.0
"""How long a request waits for search by meaning, before it goes on by keyword."""
LONGEST_WAIT_SECONDS = 6.0
"""How long it waits for the helper at all."""
RETRY_WAIT_SECONDS = 0.25
MOST_OFFERED, BUDGET, LEAST_SHOWN = 3, 1000, 200
WATCHED_TOOLS = ("run_command", "send_input", "read_output", "read_file")


def spell(hit: Hit, most: int, censor: Callable[[str], str]) -> str:
    """Censored before it is cut short, since half a secret would not be recognised."""
    facts = ", ".join(filter(None, [hit.kind, re.sub(r"(?<=\d)T\d.*", "", hit.when), hit.standing]))
    text = " ".join(censor(hit.text).split())
    text = text if hit.gist.rstrip("…") in text[:most] else f"{hit.gist}: {text}"
    return f"- {hit.id} ({facts}): {one_line(text, most)}"


class Recollection(Faculty):
    def __init__(self, layout: Layout, index: Index, censor: Callable[[str], str], emit: Emit) -> None:
        self._layout, self._index, self._censor, self._emit = layout, index, censor, emit
        self._words: list[str] = []
        self._unfinished = ""
        """A request whose recall was not whole, and is tried again at the next step."""
        self._recalled = ""
        self._intentions: list[tuple[str, list[str], str]] = []
        self._intentions_stale = False
        self._surfaced: set[str] = set()
        self._due: list[str] = []
        self._notices: list[Notice] = []
        self._told: set[str] = set()

    def obey(self, intent: Intent) -> None:
        match intent:
            case Say(text) if text.strip():
                self._words.append(text)
            case NewConversation():
                self._recalled = ""

    def forget(self) -> None:
        self._surfaced.clear()

    async def before_step(self, progress: Progress) -> None:
        words, self._words = "\n".join(self._words), []
        if not (words or self._unfinished or self._intentions_stale):
            return
        if not await asyncio.to_thread(self._layout.has_memories):
            self._recalled, self._unfinished, self._intentions, self._intentions_stale = "", "", [], False
            return
        self._unfinished = request = clip(words, 2000) or self._unfinished
        self._intentions_stale |= bool(words)
        try:
            async with asyncio.timeout(LONGEST_WAIT_SECONDS if words or not request else RETRY_WAIT_SECONDS):
                if request:
                    await self._recall(request, PATIENCE_SECONDS if words else 0)
                if self._intentions_stale:
                    self._intentions, self._intentions_stale = await self._index.ask("intentions"), False
                    self._watch(words or request)
        except TimeoutError:
            self._tell_once("The index is still starting, so this step goes on without recall.")
        except (Problem, OSError) as problem:
            self._unfinished, self._intentions_stale = "", False
            self._tell_once(str(problem))

    def perceive(self) -> Iterable[Percept]:
        """The operator is told here, so that it follows their words in the conversation."""
        notices, due, self._notices, self._due = self._notices, self._due, [], []
        for notice in notices:
            self._emit(replace(notice, text=self._censor(notice.text)))
        yield Percept("recalled", self._recalled)
        if due:
            yield Percept(
                "intention due", "\n".join([*due, "Once one is done, set `status: done` in its file."]), news=True
            )

    async def before_tool(self, call: Call, action: Action) -> Action:
        if isinstance(action.effect, WritesFile) and action.effect.path.is_relative_to(self._layout.folder):
            self._intentions_stale = True
        return action

    async def after_tool(self, call: Call, result: Result) -> Result:
        if self._intentions and call.name in WATCHED_TOOLS and str(self._layout.agent) not in str(call.arguments):
            self._watch(f"{call.gist}\n{clip(result.text, 20_000)}")
        return result

    async def _recall(self, request: str, patience: float) -> None:
        found, caveat, problems = await self._index.ask("offer", request=request, limit=MOST_OFFERED, patience=patience)
        self._unfinished = request if caveat else ""
        for warning in filter(None, [caveat, *problems]):
            self._tell_once(warning)
        lines: list[str] = []
        hits = []
        for hit in (Hit(**fields) for fields in found):
            if (room := BUDGET - sum(map(len, lines)) - len(hit.id) - 60) >= LEAST_SHOWN:
                lines.append(spell(hit, room, self._censor))
                hits.append(hit)
        recalled = "\n".join(lines + ["(found by keyword only)"] * bool(lines and caveat))
        before, self._recalled = self._recalled, recalled
        if new := [hit for hit in hits if f"- {hit.id} (" not in before]:
            self._notices += [Notice("memory", f"recalled {hit.kind}: {hit.gist}") for hit in new]
            await self._index.ask("count_recall", ids=[hit.id for hit in new])

    def _watch(self, text: str) -> None:
        text = text.casefold()
        for memory_id, triggers, reminder in self._intentions:
            present = (it for it in map(str.casefold, triggers) if it in text)
            found = next(
                (it for it in present if re.search(rf"(?<![^\W_]){re.escape(it)}(?:s|es|ing|ed)?(?![^\W_])", text)),
                None,
            )
            if found and memory_id not in self._surfaced and len(self._due) < MOST_OFFERED:
                self._surfaced.add(memory_id)
                self._due.append(f"- {memory_id}, as {found!r} came up: {one_line(reminder, 300)}")
                self._notices.append(Notice("memory", f"intention due: {one_line(reminder)}"))

    def _tell_once(self, warning: str) -> None:
        if (sort := re.sub(r"\d[\d,]*", "", warning)) not in self._told:
            self._told.add(sort)
            self._notices.append(Notice("memory", warning, "warning"))
