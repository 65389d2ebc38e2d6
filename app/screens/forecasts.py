"""The forecasts, each persona's reasons, and the panel's calibration."""

import asyncio

from textual.binding import Binding

from me.app.screens.ask_text import AskText
from me.app.screens.paged import PagedScreen
from me.toolkits.forecasts import reports
from me.toolkits.forecasts.panel import OUTCOMES, Panel

RESOLVED_SHOWN = 200


class ForecastsScreen(PagedScreen):
    BINDINGS = [Binding("a", "ask"), *(Binding(word[0], f"resolve('{word}')") for word in OUTCOMES)]
    heading, keys, pages = "forecasts", "a ask · y it happened · n it did not · o reopen", ("forecast", "calibration")
    empty = "The panel's forecasts will show here. Press a to put a yes-or-no question to it, or ask the agent to."

    def __init__(self, panel: Panel, question: str) -> None:
        super().__init__()
        self._panel, self._question = panel, question

    def rows(self) -> dict[str, str]:
        latest = enumerate(reversed(self._panel.forecasts().values()))
        return {it.id: reports.headline(it) for n, it in latest if n < RESOLVED_SHOWN or it.outcome is None}

    def read(self, page: str, id: str) -> str:
        return (
            reports.in_full([self._panel.find(id)]) if page == "forecast" else reports.calibration(self._panel)
        ).text

    def on_mount(self) -> None:
        self._convene(self._question)

    def action_ask(self) -> None:
        self.app.push_screen(AskText("A question that a yes or a no will answer, with its date", ""), self._convene)

    def action_resolve(self, word: str) -> None:
        def resolve(id: str) -> str:
            return reports.resolved(*self._panel.resolve(id, OUTCOMES[word], "", "the operator"))

        if id := self.chosen:
            self.do(lambda: asyncio.to_thread(resolve, id))

    def _convene(self, question: str | None) -> None:
        async def forecast(question: str) -> str:
            (made,) = await self._panel.forecast(question)
            return f"The panel puts {made.id} at {reports.percent(made.probability)}."

        if question:
            self.do(lambda: forecast(question), "The panel is thinking…")
