"""Claims from feeds, and forecasts."""

from me.app.controls.base import Controls, act


class FeedControls(Controls):
    title, rank = "Toolkits", 67

    @act("feeds", "Show what the watched feeds claim, and what has shifted")
    def oss(self) -> None:
        from me.anatomy.toolkits.claims import Feeds
        from me.app.screens.feeds import FeedsScreen

        self._app.push_screen(FeedsScreen(self._app.loaded_agent.faculty(Feeds).desk()))

    @act("forecasts", "Show and resolve the panel's forecasts, or put a question to it", takes="[QUESTION]")
    def forecasts(self, question: str = "") -> None:
        from me.anatomy.toolkits.forecasts import panel_of
        from me.app.screens.forecasts import ForecastsScreen

        self._app.push_screen(ForecastsScreen(panel_of(self._app.loaded_agent.core), question.strip()))
