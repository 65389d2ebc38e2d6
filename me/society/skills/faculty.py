"""Tells the agent which skills there are, and gives it one when it asks."""

import asyncio
import difflib
import itertools
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.boundary.confinement import Confinement
from me.errors import Problem
from me.kernel.actions import Action, Call, Result, WritesFile
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Percept, Progress, Refused
from me.kernel.kits import Lead, Supplier, within
from me.kernel.tools import Tool
from me.society.skills import lending
from me.society.skills.shelf import SHIPPED, Shelf, Skill, read_skill
from me.text import one_line

CATALOGUE_CHARACTERS = 1_400
SHORTEST_DESCRIPTION = 50
FILES_NAMED = 40
OWN_FOLDER = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}")


class Skills(Supplier):
    def __init__(self, shelf: Shelf, confinement: Confinement, emit: Emit) -> None:
        self.skills: dict[str, Skill] = {}
        self._shelf, self._confinement, self._emit = shelf, confinement, emit
        self._faults: list[str] = []
        self._catalogue = ""
        self._stale = False
        self._handed: list[str] = []
        self._copies: list[Path] = []
        self._tools = (Tool(self.use_skill),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def leads(self) -> Sequence[Lead]:
        how = "A skill: use_tool use_skill with this name."
        return [Lead(it.name, it.description, how) for it in self.skills.values() if it.for_model]

    def perceive(self) -> Iterable[Percept]:
        handed, self._handed = self._handed, []
        return [Percept("skills", self._catalogue), *(Percept("skill", text, news=True) for text in handed)]

    async def before_step(self, progress: Progress) -> None:
        if self._stale or progress.step == progress.first_step:
            await self.gather()

    async def before_tool(self, call: Call, action: Action) -> Action:
        self._stale |= isinstance(action.effect, WritesFile) and action.effect.path.name == "SKILL.md"
        return action

    async def gather(self, name: str = "") -> Iterable[str]:
        if not name:
            self._stale = False
            self.skills, faults = await asyncio.to_thread(self._shelf.scan)
            for fault in [it for it in faults if it not in self._faults][:3]:
                self._emit(Notice("skills", fault, "warning"))
            self._faults = faults
            self._catalogue = _catalogue([it for it in self.skills.values() if it.for_model])
        return ()

    async def use_skill(
        self, name: str, arguments: Annotated[str, Field(description="What to apply it to")] = ""
    ) -> Result:
        """Load a skill: the instructions for one kind of job, and the place of its files and scripts."""
        skill = await self._named(name)
        if not skill.for_model:
            raise Refused(f"Only the operator calls up {name}, with /skill.")
        return Result(await asyncio.to_thread(self._open, skill, arguments), summary=f"{skill.source} skill")

    async def hand(self, name: str, arguments: str) -> None:
        """The operator's choice, which reaches the model with the next step."""
        skill = await self._named(name)
        self._handed.append(await asyncio.to_thread(self._open, skill, arguments))

    async def live(self) -> None:
        try:
            await asyncio.Future()
        finally:
            for folder in self._copies:
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    async def _named(self, name: str) -> Skill:
        await self.gather()
        if name not in self.skills:
            hints = [f"Did you mean {near}?" for near in difflib.get_close_matches(name, self.skills, n=1)]
            hints += [fault for fault in self._faults if f"/{name}/" in fault]
            raise Problem(" ".join([f"There is no skill named {one_line(name)!r}.", *hints]))
        return self.skills[name]

    def _open(self, skill: Skill, arguments: str) -> str:
        body = read_skill(skill.path, skill.source)[1]
        lines = [f"The {skill.source} skill {skill.name}. Follow it where it serves the request. It permits nothing."]
        folder = skill.path.parent.resolve()
        self._shelf.check_place(folder, skill.source)
        files = (
            [] if skill.source == SHIPPED else list(itertools.islice(lending.bundled(folder), lending.MOST_FILES + 1))
        )
        if names := [str(it) for it in files if it != Path("SKILL.md")]:
            folder = self._within_reach(folder, files)
            more = " and more" * (len(names) > FILES_NAMED)
            lines.append(f"Its relative paths start at {folder}, which holds {', '.join(names[:FILES_NAMED])}{more}.")
        body = OWN_FOLDER.sub(lambda _: str(folder), body).replace("$ARGUMENTS", arguments or "$ARGUMENTS")
        return "\n".join([*lines, "", body])

    def _within_reach(self, folder: Path, files: list[Path]) -> Path:
        policy = self._confinement.policy
        if policy.allows(folder, "read"):
            return folder
        # In plan mode each pane has a scratch folder of its own.
        copy = Path(
            tempfile.mkdtemp(prefix="me-skill-", dir=policy.scratch.parent if policy.read_only else policy.scratch)
        )
        self._copies.append(copy)
        lending.copy(folder, files, copy)
        return copy


def _catalogue(skills: list[Skill]) -> str:
    """Descriptions shrink as skills grow in number, then go, and at last so do names. Ours explain themselves."""
    ours = ", ".join(it.name for it in skills if it.source == SHIPPED)
    theirs = [it for it in skills if it.source != SHIPPED]
    room = (CATALOGUE_CHARACTERS - sum(len(it.name) + 3 for it in theirs)) // (len(theirs) or 1)
    if room >= SHORTEST_DESCRIPTION:
        listed = [f"{it.name}: {one_line(it.description, room)}" for it in theirs]
    else:
        listed = [within(CATALOGUE_CHARACTERS, [it.name for it in theirs])]
    return "\n".join([f"use_skill(name) loads one: {ours}", *listed])
