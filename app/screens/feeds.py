"""The watched topics, and for the chosen one its claims, drift, dynamics, hypotheses and health."""

import asyncio

from textual.binding import Binding

from me.app.screens.ask_text import AskText
from me.app.screens.paged import PagedScreen
from me.kernel.events import Event, Notice
from me.toolkits.claims import reports
from me.toolkits.claims.desk import Desk
from me.toolkits.claims.ledger import feeds_at


class FeedsScreen(PagedScreen):
    BINDINGS = [Binding("w", "add_feeds"), Binding("r", "poll"), Binding("p", "pause")]
    heading, keys, pages = "claims from feeds", "w watch · r poll now · p pause or resume", tuple(reports.PAGES)
    empty = "What changelogs, advisories and news claim will show here. Press w to watch a feed, or ask the agent to."

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._ledger = desk, desk.ledger

    def rows(self) -> dict[str, str]:
        view = reports.topics(self._ledger)
        return {row["topic"]: line for row, line in zip(view.rows, view.text.split("\n"), strict=False)}

    def read(self, page: str, id: str) -> str:
        return self._desk.page(page, id).text

    def show(self, event: Event) -> None:
        if isinstance(event, Notice) and event.layer == "feeds":
            self.reload()

    def action_add_feeds(self) -> None:
        async def watch(words: list[str]) -> str:
            topic, feeds = (
                " ".join(it for it in words if "://" not in it),
                feeds_at([it for it in words if "://" in it]),
            )
            lines = (await self._desk.watch(topic, "", feeds, "the operator")).split("\n")
            return " ".join(line for line in lines if not line.startswith(("  ", "Shift")))

        def typed(text: str | None) -> None:
            if text:
                self.do(lambda: watch(text.split()), "Fetching and reading…")

        self.app.push_screen(AskText("A topic, then the addresses of its feeds", ""), typed)

    def action_poll(self) -> None:
        async def poll() -> str:
            done = await self._desk.poll(again=True)
            return " ".join([done.summary, *(f"{it.title}." for it in done.shifts), *done.troubles])

        self.do(poll, "Polling…")

    def action_pause(self) -> None:
        def switch() -> str:
            if not self._ledger.choices.checked().paused_by:
                return self._ledger.pause("the operator")
            self._ledger.resume()
            return "Resumed."

        self.do(lambda: asyncio.to_thread(switch))
