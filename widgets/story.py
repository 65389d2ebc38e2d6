"""Turns an agent's events into the entries of a transcript. It draws nothing, so it can be filled on a thread."""

import re
from collections.abc import Iterable

from me.kernel.actions import Call
from me.kernel.events import Event, Heard, Notice, Replied, RunEnded, Spoke, Streamed, ToolFinished, ToolStarted
from me.kernel.events.scaffold import Audited
from me.widgets.entries import Audit, Prose, Remark, Thought, Words
from me.widgets.entry import Entry
from me.widgets.runs import OWN_SHELL, OwnRun, ToolUse

SAY_WHAT_TO_DO = ("cockpit", "boundary", "secrets", "model")
"""The notices of these layers answer the operator, and are shown whole."""
NAMES_A_COMMAND = re.compile(r"(?<!\S)/[a-z]+\b(?!/)")


class Story:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.entries: list[Entry] = []
        self.unfolded = False
        self._draft: tuple[Thought, Prose] | None = None
        self._tool: ToolUse | None = None
        self._answer: Prose | None = None
        """A reply that no call and no end has followed."""
        self._objector = ""
        """The layer that has spoken since."""
        for event in events:
            self.tell(event)

    @property
    def last_answer(self) -> str:
        replies = (it for it in reversed(self.entries) if isinstance(it, Prose) and not (it.own or it.growing))
        return next((it.text for it in replies if it.text.strip()), "")

    def add(self, entry: Entry) -> None:
        entry.unfolded = self.unfolded
        self.entries.append(entry)

    def tell(self, event: Event) -> bool:
        """Whether it changed anything."""
        match event:
            case Heard(text):
                self._answer = None
                self.add(Words(text))
            case Streamed("discard"):
                if self._draft:
                    self._fill_draft("", "")
            case Streamed(kind, piece):
                entry = self._open_draft()[kind == "text"]
                entry.text += piece
                entry.changed()
            case Replied(text, thinking):
                self._answer, self._objector = self._fill_draft(thinking, text), ""
            case ToolStarted(call_id, name, arguments, step):
                self._answer, self._tool = None, ToolUse(Call(call_id, name, arguments), step)
                self.add(self._tool)
            case ToolFinished() if self._tool:
                self._tool.end = event
                self._tool.changed()
            case Spoke(text, target, also_in_response=False):
                for said in self.entries[-50:]:
                    if isinstance(said, Prose) and said.text == text and not said.set_aside:
                        said.set_aside = f"mouth: said to {target}"
                        said.changed()
            case Notice("integrity", level="warning") if self.entries and isinstance(self.entries[-1], Audit):
                return False  # the audit has just said it
            case Notice(layer) if layer == OWN_SHELL:
                self.add(OwnRun.from_notice(event))
            case Notice():
                self._remark(event)
            case Audited(claims) if claims:
                self.add(Audit(claims))
            case RunEnded(ending, text):
                self._answer = None
                if ending != "done":
                    self.add(Remark("■", text, "error" if ending == "failed" else "warning"))
            case _:
                return False
        return True

    def _remark(self, notice: Notice) -> None:
        if notice.layer == "model":  # a reply that was cut off goes on, and is not given again
            self._answer = None
        elif notice.layer not in SAY_WHAT_TO_DO:
            self._objector = notice.layer
        text = f"{notice.layer}: {notice.text}"
        if notice.level == "info":
            for_operator = notice.layer in SAY_WHAT_TO_DO or NAMES_A_COMMAND.search(notice.text)
            self.add(Remark("·", text, "muted", notice.evidence or (None if for_operator else "")))
        else:
            self.add(Remark("!", text, "warning", notice.evidence or None))

    def _open_draft(self) -> tuple[Thought, Prose]:
        if self._draft is None:
            if self._answer and self._objector:
                self._send_back(self._answer)
            self._draft = Thought(), Prose(growing=True)
            for entry in self._draft:
                self.add(entry)
        return self._draft

    def _fill_draft(self, thinking: str, text: str) -> Prose:
        thought, prose = self._open_draft()
        thought.text, prose.text, prose.growing, self._draft = thinking, text, False, None
        thought.changed()
        prose.changed()
        return prose

    def _send_back(self, answer: Prose) -> None:
        """The model replies again to no new words, so its answer did not stand, and neither does that one's audit."""
        answer.set_aside, self._answer = f"an answer that {self._objector} sent back", None
        answer.changed()
        for entry in reversed(self.entries):
            if entry is answer:
                break
            if isinstance(entry, Audit):
                entry.claims = ()
                entry.changed()
