"""An investigation's report, and the folder that keeps them."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from me.errors import Problem
from me.store.document import Document, Schema, serialise
from me.store.files import folder_lock, write_atomically
from me.text import counted, one_line

MOST_PARTS, MOST_CRITERIA, LONGEST_TASK = 6, 5, 4_000
MARKUP = re.compile(r"[\\`*\[\]<&]|(?<!\w)_|^[#>+-]")
Words = Annotated[str, Field(pattern=r"\S", max_length=LONGEST_TASK)]
Verdict = Literal["met", "partly met", "not met", "not judged", "failed"]


class Part(Schema):
    task: Words
    criteria: list[Words] = Field(min_length=1, max_length=MOST_CRITERIA, description="What its findings must settle")


class Citation(Schema):
    quote: str
    child: str
    step: int
    call: str
    excerpt: str
    """The lines of the call's output that hold the quote, and a few around them."""


class Finding(Schema):
    claim: str
    evidence: list[Citation]


class Dropped(Schema):
    claim: str
    why: str


class Outcome(Part):
    child: str = ""
    verdict: Verdict = "not met"
    unmet: list[str] = []
    findings: list[Finding] = []
    dropped: list[Dropped] = []
    trouble: str = ""


class Report(Schema):
    number: int = 0
    question: str = ""
    when: str = ""
    cost: float = 0.0
    parts: list[Outcome] = []

    @property
    def findings(self) -> list[Finding]:
        return [finding for part in self.parts for finding in part.findings]

    @property
    def failed(self) -> bool:
        return all(part.verdict == "failed" for part in self.parts)

    @property
    def headline(self) -> str:
        met, dropped = sum(it.verdict == "met" for it in self.parts), sum(len(it.dropped) for it in self.parts)
        found = f"{counted(len(self.findings), 'finding')}; {met} of {counted(len(self.parts), 'part')} met"
        if unjudged := sum(it.verdict == "not judged" for it in self.parts):
            found += f", {unjudged} not judged"
        nothing = "Could not investigate" if self.failed else "Found nothing"
        return f"{found if self.findings else nothing}." + f" {counted(dropped, 'claim')} dropped." * bool(dropped)

    def markdown(self) -> str:
        """It leaves out the words of what was dropped, so that no reader takes them up."""
        blocks, number = [f"# {_plain(self.question)}", self.headline], 0
        for part in self.parts:
            blocks += [f"## {_plain(part.task)}", f"{part.verdict.capitalize()}. {_plain(part.trouble)}".strip()]
            for finding in part.findings:
                blocks.append(f"**{(number := number + 1)}.** {_plain(finding.claim)}")
                blocks += [f"    {it.child}, step {it.step}: {it.call}\n    > {it.quote}" for it in finding.evidence]
            reasons = Counter(it.why for it in part.dropped)
            notes = [f"- Not settled: {_plain(it)}" for it in part.unmet]
            blocks.append("\n".join(notes + [f"- Dropped {count}: {why}" for why, count in reasons.items()]))
        return "\n\n".join(filter(None, blocks)) + "\n"


class Reports:
    """Its methods block."""

    def __init__(self, agent: Path) -> None:
        self._folder = agent / "investigations"

    def numbers(self) -> list[int]:
        return sorted(int(it.stem) for it in self._folder.glob("*.json") if re.fullmatch(r"[1-9][0-9]*", it.stem))

    def path(self, number: int) -> Path:
        return self._folder / f"{number}.json"

    def read(self, number: int) -> Report:
        if not self.path(number).exists():
            raise Problem(f"There is no investigation {number}. `me investigate` lists them.")
        return Document(self.path(number), Report).checked()

    def add(self, report: Report) -> None:
        with folder_lock(self._folder):
            report.number = max(self.numbers(), default=0) + 1
            write_atomically(self.path(report.number).with_suffix(".md"), report.markdown().encode(errors="replace"))
            write_atomically(self.path(report.number), serialise(report))


def _plain(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", one_line(text, LONGEST_TASK))
