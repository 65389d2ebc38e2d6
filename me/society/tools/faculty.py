"""Keeps the agent's own tools in step with its `tools/` folder, and tells of the programs in its manifest."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from me.boundary.clearance import Clearance
from me.errors import Problem
from me.kernel.actions import Action, Call, Result, WritesFile
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Percept, Progress, Refused
from me.kernel.kits import Lead, Supplier, within
from me.kernel.toolbox import Toolbox
from me.kernel.tools import AddedTool, Tool
from me.society.tools.folder import check_names, is_tool_file, read_folders, stamps_in
from me.society.tools.reading import Definition, read_tools
from me.society.tools.running import plan_call
from me.store.tool_manifest import manifest_of
from me.text import one_line

CATALOGUE_CHARACTERS = 400
HOW = "The skill writing-a-tool shows how."


class OwnTools(Supplier):
    def __init__(
        self, agents: Sequence[Path], workspace: Path, clearance: Clearance, toolbox: Toolbox, emit: Emit
    ) -> None:
        """`agents` are the directories of the agent and of its elders, whose tools it has too."""
        self.manifest = manifest_of(agents[-1])
        self._faults: list[str] = []
        self._folders = [it.resolve() / "tools" for it in agents]
        self._workspace, self._clearance, self._toolbox, self._emit = workspace, clearance, toolbox, emit
        self._seen: list[dict[str, tuple[int, ...]]] = [{} for _ in agents]
        self._definitions: dict[str, Definition] = {}
        self._tools: tuple[Tool, ...] = ()

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def leads(self) -> Sequence[Lead]:
        programs = self.manifest.value.programs.items()
        return [Lead(name, one_line(use, 500), "An installed program: use run_command.") for name, use in programs]

    def perceive(self) -> Iterable[Percept]:
        yield Percept("your tools", within(CATALOGUE_CHARACTERS, list(self._definitions)))
        yield Percept("broken tools", "\n".join(self._faults[:5]))
        yield Percept("installed programs", within(CATALOGUE_CHARACTERS, list(self.manifest.value.programs)))

    async def before_step(self, progress: Progress) -> None:
        await self.gather()

    async def gather(self, name: str = "") -> Iterable[str]:
        if (stamps := list(map(stamps_in, self._folders))) != self._seen:
            reserved = self._toolbox.built_in_names()  # a kit that loads later takes its names back
            self._definitions, faults = await asyncio.to_thread(read_folders, self._folders, reserved)
            for fault in faults:
                if fault not in self._faults:
                    self._emit(Notice("tools", fault, "warning"))
            self._seen, self._faults = stamps, faults
            self._tools = tuple(map(self._tool, self._definitions.values()))
        return self._faults[:5]

    async def before_tool(self, call: Call, action: Action) -> Action:
        write, folder = action.effect, self._folders[0]
        if not isinstance(write, WritesFile) or not write.path.is_relative_to(folder):
            return action
        if write.path.parent != folder or not is_tool_file(write.path.name):
            raise Refused(f"Not written: a tool is a file tools/NAME.py that stands alone. {HOW}")
        await self._toolbox.load_kits()
        await self.gather()
        others = {name: it for name, it in self._definitions.items() if it.path != write.path}
        try:
            found = await asyncio.to_thread(read_tools, write.path, write.content)
            check_names(found, self._toolbox.built_in_names(), others)
        except Problem as problem:
            raise Refused(f"Not written: {problem} {HOW}") from None

        async def perform() -> Result:
            result = await action.perform()
            names = ", ".join(f"{it.name}({', '.join(it.schema['properties'])})" for it in found)
            told = f"use_tool now calls {names}." if found else "It holds no public function, and so no tool."
            return replace(result, text=f"{result.text} {told}")

        return Action(write, perform)

    def _tool(self, it: Definition) -> Tool:
        plan = partial(plan_call, it, self._clearance, self._workspace)
        return AddedTool(it.name, it.description, it.schema, f"tools/{it.path.name}", plan)
