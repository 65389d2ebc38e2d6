"""The forecasting panel."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.kernel.kits import Kit
from me.kernel.tools import Tool

if TYPE_CHECKING:
    from me.toolkits.forecasts.panel import Panel


def panel_of(core: Core) -> "Panel":
    from me.toolkits.forecasts.panel import Panel

    return Panel(core.agent.path, core.roster.ask, core.masker.mask)


def build(core: Core) -> list[Faculty]:
    def load() -> Iterable[Tool]:
        from me.toolkits.forecasts.tools import ForecastTools

        return ForecastTools(panel_of(core)).tools()

    return [Kit("forecast", "a panel's probabilities", load)]
