"""The tools with which an agent looks at its own trajectory."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.errors import Problem
from me.kernel.actions import Result
from me.kernel.tools import Tool
from me.store.agent import AgentDirectory
from me.text import counted
from me.toolkits.geometry import picture
from me.toolkits.geometry.client import RECENT_STEPS, analyse, saved_at

WIDTH = 52


class Geometry:
    def __init__(self, home: Path, agent: AgentDirectory) -> None:
        self._home, self._agent = home, agent

    def tools(self) -> Sequence[Tool]:
        return (Tool(self.geometry_trajectory), Tool(self.geometry_layers))

    async def geometry_trajectory(
        self,
        last: Annotated[int, Field(gt=0, description="How many of the latest steps")] = RECENT_STEPS,
        child: Annotated[str, Field(description="A child agent's name. Default: yourself")] = "",
    ) -> Result:
        """Measure the geometry of the conversation from embeddings of its turns: registers, entropy, drift from the
        goal, recurrence (going in circles), spectral phases, and who leads."""
        children = {it.name: it for it in await asyncio.to_thread(self._agent.children)}
        if child and child not in children:
            raise Problem(f"You have no child named {child!r}. You have: {', '.join(children) or 'none'}.")
        agent = children.get(child, self._agent).path
        analysis = await analyse("trajectory", self._home, agent, last)
        text = picture.summary(analysis, WIDTH)
        kept = f"Each turn's figures are in {saved_at(agent, 'trajectory')}. /geometry shows the operator the plots."
        return Result(f"{text}\n{kept}", summary=counted(len(analysis["turns"]), "turn"))

    async def geometry_layers(self) -> Result:
        """Read the local model's hidden states: how well each layer separates the registers, and their centroids."""
        analysis = await analyse("layers", self._home, self._agent.path)
        kept = f"The centroids are in {saved_at(self._agent.path, 'layers')}."
        return Result(f"{picture.layers(analysis, WIDTH)}\n{kept}", summary=f"layer {analysis['best_layer']}")
