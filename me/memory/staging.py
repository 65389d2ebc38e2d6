"""Notes that are not yet memories: kept between conversations, and settled by sleep."""

import asyncio
import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Result
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import Intent, NewConversation, Say
from me.kernel.tools import Tool
from me.memory import wording
from me.memory.insights import insights
from me.memory.layout import Layout
from me.memory.schemas import Category, Staged, StagedNote
from me.store.files import append_line, encode_json, read_lines, write_atomically
from me.text import counted, one_line, stems, timestamp

IMPORTANCE: dict[Category, float] = {"intention": 0.8, "relational": 0.7, "canary": 0.5, "observation": 0.4}
WEIGHTY = re.compile(r"(?i)\b(?:always|never|must|critical|because|root cause|decided|broke|breaks|fails?|lost)\b")
BRIEFING_BUDGET, OBSERVATIONS_GIVEN, MOST_STAGED = 800, 3, 500
SAME_FACT = 0.7
CATEGORIES = (
    "observation: may matter later; canary: an early sign of trouble; relational: how the operator likes to work; "
    "intention: to be done later"
)
Short = Annotated[str, Field(min_length=1, max_length=1000)]


def archive(layout: Layout, staged: Staged, note: StagedNote, fate: str) -> None:
    append_line(layout.archive, note.model_dump() | {"fate": fate, "archived": timestamp()}, durable=True)
    staged.notes.remove(note)


def drop_copies(layout: Layout, forgotten: str) -> None:
    """A fact is often staged in the operator's words before it is stored, and would open every conversation."""
    words = stems(forgotten)

    def is_copy(text: str) -> bool:
        return len(words & stems(text)) >= max(SAME_FACT * min(len(words), len(stems(text))), 2)

    def drop(staged: Staged) -> None:
        staged.notes = [note for note in staged.notes if not is_copy(note.text)]

    if any(is_copy(note.text) for note in layout.staged.value.notes):
        layout.staged.update(drop)
    archived = list(read_lines(layout.archive))
    if len(kept := [it for it in archived if not is_copy(str(it.get("text", "")))]) < len(archived):
        write_atomically(layout.archive, b"".join(encode_json(it) + b"\n" for it in kept))


class Staging(Faculty):
    def __init__(self, layout: Layout, censor: Callable[[str], str], emit: Emit) -> None:
        self._layout, self._censor, self._emit = layout, censor, emit
        self._briefing: str | None = None
        self._words: list[str] = []
        self._step = 0
        self._tools = (Tool(self.staging_note), Tool(self.staging_done))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def staging_note(
        self,
        category: Annotated[Category, Field(description=CATEGORIES)],
        text: Short,
        why: Annotated[Short, Field(description="Why it matters")],
    ) -> Result:
        """Jot something down for the start of your next conversations, without making it a lasting memory yet."""
        note_id = await asyncio.to_thread(self._add, self._note(category, text, why))
        return Result(f"Staged as {note_id}.", summary="staged")

    async def staging_done(self, id: str) -> Result:
        """Put away a staged note that is done with, or no longer true."""

        def put_away(staged: Staged) -> None:
            if not (note := next((it for it in staged.notes if it.id == id), None)):
                raise Problem(f"No staged note has the id {id!r}. They are in {self._layout.staged.path}.")
            archive(self._layout, staged, note, "done")

        await asyncio.to_thread(self._layout.staged.update, put_away)
        return Result("Put away.", summary="done")

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, Say):
            self._words.append(intent.text)
        elif isinstance(intent, NewConversation):
            self._briefing = None

    async def before_step(self, progress: Progress) -> None:
        self._step, words, self._words = progress.step, self._words, []
        try:
            if self._briefing is None:
                self._briefing = ""
                self._briefing = await asyncio.to_thread(self._brief)
            for signal, sentence in (insight for text in words for insight in insights(text)):
                category: Category = "relational" if signal == "preference" else "observation"
                note = self._note(category, sentence, f"the operator's own {signal}")
                note.source = "operator"
                await asyncio.to_thread(self._add, note)
        except (Problem, OSError) as problem:
            self._emit(Notice("memory", str(problem), "warning"))

    def perceive(self) -> Iterable[Percept]:
        yield Percept("staged earlier", self._briefing or "")

    def _note(self, category: Category, text: str, why: str) -> StagedNote:
        weight = 0.1 * min(len(WEIGHTY.findall(f"{text} {why}")), 2) + 0.1 * bool(re.search(r"\d|\w[/_.]\w", text))
        return StagedNote(
            id=secrets.token_hex(3),
            category=category,
            text=self._censor(text),
            why=self._censor(why),
            importance=round(min(IMPORTANCE[category] + weight, 1), 2),
            created=timestamp(),
            step=self._step,
        )

    def _add(self, note: StagedNote) -> str:
        def add(staged: Staged) -> None:
            mark = note.category, wording.signature(note.text)
            if same := next((it for it in staged.notes if (it.category, wording.signature(it.text)) == mark), None):
                note.id, same.step = same.id, note.step
                same.reactivations += 1
                same.importance = round(min(same.importance + 0.2, 1), 2)
                return
            if len(staged.notes) >= MOST_STAGED:
                archive(self._layout, staged, min(staged.notes, key=lambda it: it.importance), "crowded out")
            staged.notes.append(note)

        self._layout.staged.update(add)
        return note.id

    def _brief(self) -> str:
        """Intentions, then the relationship, then the best observations, as far as the budget goes."""
        lines = list(filter(None, [self._layout.consolidated.value.operator]))
        notes, left_out = self._layout.staged.checked().notes, 0

        def best(category: Category) -> list[StagedNote]:
            newest_first = [note for note in reversed(notes) if note.category == category]
            return sorted(newest_first, key=lambda it: -it.importance - 0.02 * min(it.reactivations, 5))

        for note in [*best("intention"), *best("relational"), *best("observation")[:OBSERVATIONS_GIVEN]]:
            line = f"- {note.category} {note.id}: {one_line(note.text, 240)} ({one_line(note.why)})"
            if sum(map(len, lines)) + len(line) > BRIEFING_BUDGET:
                left_out += 1
            else:
                lines.append(line)
        if (canaries := len(best("canary"))) or left_out:
            lines.append(f"{counted(canaries, 'canary note')} and {left_out} more are in memory/staging.json.")
        return "\n".join(lines)
