"""Investigations, and the geometry of the conversation."""

import re

from me.app.controls.base import Controls, act
from me.errors import Problem
from me.kernel.intents import Say


class InvestigationControls(Controls):
    title, rank = "Toolkits", 68

    @act(
        "investigate", "Have children look into a question, or read the reports and their evidence", takes="[QUESTION]"
    )
    def investigate(self, question: str = "") -> None:
        from me.app.screens.investigations import InvestigationScreen

        agent = self._app.loaded_agent
        if question.strip():
            agent.send(Say(f"Use the investigate tool on this question: {question.strip()}"))
        else:
            self._app.push_screen(InvestigationScreen(agent.directory.path))

    @act("geometry", "Plot the agent's turns: registers, drift from the goal, recurrence, phases", takes="[STEPS]")
    def geometry(self, steps: str = "") -> None:
        from me.app.screens.geometry import GeometryScreen

        if not re.fullmatch(r"[0-9]{0,9}", steps := steps.strip()):
            raise Problem("Say how many of the latest steps to plot, as in /geometry 2000.")
        agent = self._app.loaded_agent
        self._app.push_screen(GeometryScreen(agent.home.path, agent.directory.path, int(steps or 0)))
