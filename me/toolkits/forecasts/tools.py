"""The agent's tools for forecasts."""

import asyncio
from typing import Annotated, Literal

from pydantic import Field

from me.kernel.actions import Action, Reaches, Result
from me.kernel.tools import Tool
from me.toolkits.forecasts import reports
from me.toolkits.forecasts.panel import OUTCOMES, Panel

LISTED = 40


class ForecastTools:
    def __init__(self, panel: Panel) -> None:
        self._panel = panel

    def tools(self) -> list[Tool]:
        return [
            Tool(self.forecast_ask),
            Tool(self.forecast_list),
            Tool(self.forecast_resolve),
            Tool(self.forecast_calibration),
        ]

    async def forecast_ask(
        self,
        question: Annotated[str, Field(description="Answerable by yes or no, with a date")] = "",
        about: Annotated[
            str, Field(description="A theory's file name, or a hypothesis's id, that a yes supports")
        ] = "",
        context: Annotated[str, Field(description="Facts for the panel, which sees nothing else")] = "",
        model: Annotated[str, Field(description="One from the operator's list")] = "",
    ) -> Action:
        """How likely is it? A panel of personas (SWARMFISH) each estimates the probability; you get the weighted mean,
        spread and dissent. With `about` alone, it forecasts each open item of that one's `predictions`."""

        async def ask() -> Result:
            made = await self._panel.forecast(question, about, context, model)
            summary = ", ".join(f"{it.id} {reports.percent(it.probability)}" for it in made)
            return Result(reports.in_full(made).text, summary=summary)

        reason = "It asks models from the operator's list."
        return Action(
            Reaches("Ask the panel?", question or about, "forecast", reason, held=False, only_reads=True), ask
        )

    async def forecast_list(
        self, id: Annotated[str, Field(description="Show this one in full")] = "", only_open: bool = False
    ) -> Result:
        """List the panel's forecasts, the latest first."""
        if id:
            return Result(reports.in_full([await asyncio.to_thread(self._panel.find, id)]).text, summary="shown")
        view = await asyncio.to_thread(reports.listing, self._panel, only_open=only_open, limit=LISTED)
        return Result(view.text, summary=f"{len(view.rows)} listed")

    async def forecast_resolve(
        self,
        id: str,
        outcome: Literal["yes", "no", "open"],
        evidence: Annotated[str, Field(description="How you know", pattern=r"\S")],
    ) -> Result:
        """Record whether a forecast came true, or correct that. It scores the personas, and moves the confidence of
        the theory or hypothesis that it is about."""
        forecast, effect = await asyncio.to_thread(self._panel.resolve, id, OUTCOMES[outcome], evidence, "the agent")
        return Result(reports.resolved(forecast, effect), summary=outcome)

    async def forecast_calibration(self) -> Result:
        """How good the forecasts have been: Brier scores, the personas' weights and a calibration plot."""
        return Result((await asyncio.to_thread(reports.calibration, self._panel)).text, summary="scored")
