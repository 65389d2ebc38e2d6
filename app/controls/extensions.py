"""Skills and MCP servers."""

from me.app.controls.base import Controls, act
from me.errors import Problem
from me.kernel.events import Asked, Choice
from me.kernel.intents import Say

APPROVALS = (
    Choice("y", "once", "until me-tui quits"),
    Choice("+", "always", "always in this workspace"),
    Choice("n", "no", "refuse"),
)


class ExtensionControls(Controls):
    title, rank = "Skills and tools", 55

    @act("use a skill", "Have the agent follow a skill; alone, pick one", takes="[NAME [TEXT]]")
    def skill(self, words: str = "") -> None:
        self._aside(self._skill(words))

    @act("MCP servers", "See, approve, restart and stop MCP servers")
    def mcp(self) -> None:
        self._aside(self._mcp())

    async def _skill(self, words: str) -> None:
        from me.app.screens.skills import SkillPicker
        from me.society.skills.faculty import Skills

        skills = self._app.loaded_agent.faculty(Skills)
        if not words.strip():
            await skills.gather()
            if chosen := await self._app.push_screen_wait(SkillPicker(list(skills.skills.values()))):
                self._app.prompt.put(f"/skill {chosen.name} ")
            return
        name, *rest = words.split(maxsplit=1)
        await skills.hand(name, "".join(rest))
        self._app.send(Say(" ".join([f"Follow the skill {name}.", *rest])))

    async def _mcp(self) -> None:
        """An approval is asked in the cockpit's one place for questions, and the view then returns."""
        import asyncio

        from me.app.screens.mcp import McpView
        from me.society.mcp.faculty import Mcp

        servers, name = self._app.loaded_agent.faculty(Mcp).servers, None
        await servers.reconcile()
        while name := await self._app.push_screen_wait(McpView(servers, start=name)):
            start = servers.start_effect(entry := servers.registries.named(name))
            facts = (("held", start.reason), ("rule", start.rule))
            shown = servers.launcher.masker.mask(start.content)
            answer = await self._app.ask(Asked(entry.id, start.question, APPROVALS, shown, facts=facts))
            if answer.choice == "no":
                raise Problem(f"{name} stays unapproved.")
            if answer.choice == "always":
                await asyncio.to_thread(servers.approve_for_good, entry)
            else:
                servers.approved_once.add(entry.id)
