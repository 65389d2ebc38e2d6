"""Every tool of every faculty: a few listed for good, the rest found on demand."""

import difflib
import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Action, Call, Result
from me.kernel.faculty import Faculty, Percept
from me.kernel.tools import Tool
from me.text import stems

MOST_FOUND = 5


class Toolbox(Faculty):
    def __init__(self, faculties: Sequence[Faculty]) -> None:
        """`faculties` includes this one, and may be filled in afterwards."""
        self._faculties = faculties
        self._own = (Tool(self.find_tools, core=True), Tool(self.use_tool, core=True))

    def tools(self) -> Sequence[Tool]:
        return self._own

    def perceive(self) -> Iterable[Percept]:
        yield Percept("more tools", ", ".join(tool.name for tool in self.all().values() if not tool.core))

    def listed(self) -> list[dict[str, Any]]:
        return [tool.schema for tool in self.all().values() if tool.core]

    def unwrap(self, call: Call) -> Call:
        """A call through `use_tool` is judged, shown and recorded as the call that it carries."""
        name, arguments = call.arguments.get("name"), call.arguments.get("arguments") or {}
        if call.name == "use_tool" and isinstance(name, str) and isinstance(arguments, dict):
            return self.unwrap(Call(call.id, name, arguments))
        return call

    async def plan(self, name: str, arguments: dict[str, Any]) -> Action | Result:
        tools = self.all()
        if name not in tools:
            hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, tools, n=1))
            raise Problem(f"There is no tool named {name!r}.{hint} find_tools searches them all.")
        return await tools[name](arguments)

    async def find_tools(
        self, query: Annotated[str, Field(description="Tool names, or what you want to do")]
    ) -> Result:
        """Get the full schemas of tools that are not listed here. The perception names them under "more tools"."""
        wanted = stems(query)

        def fit(tool: Tool) -> int:
            return 9 * (tool.name in query) + 3 * len(wanted & stems(tool.name)) + len(wanted & stems(tool.description))

        unlisted = [tool for tool in self.all().values() if not tool.core]
        found = sorted(filter(fit, unlisted), key=fit, reverse=True)[:MOST_FOUND]
        if not found:
            return Result(f"Nothing matches. There are: {', '.join(tool.name for tool in unlisted)}.", summary="none")
        return Result("\n".join(json.dumps(tool.schema) for tool in found), summary=f"{len(found)} found")

    async def use_tool(self, name: str, arguments: dict[str, Any] | None = None) -> Action | Result:
        """Call a tool that is not listed here, with arguments that fit the schema from find_tools."""
        return await self.plan(name, arguments or {})

    def all(self) -> dict[str, Tool]:
        return {tool.name: tool for faculty in self._faculties for tool in faculty.tools()}
