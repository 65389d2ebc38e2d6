"""Standing orders, and the briefing."""

import asyncio
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.app.reporting import reporting
from me.errors import Problem
from me.kernel.events import Asked, Choice, Event, Status
from me.text import counted, one_line
from me.widgets.entries import Remark

if TYPE_CHECKING:
    from me.society.orders.entry import Entry
    from me.society.orders.keeper import Keeper

LATER = Choice("l", "later", "later")
GRANT_CHOICES = (Choice("y", "grant", "grant"), Choice("d", "delete", "delete it"), LATER)
VERBS = ("show", "grant", "revoke", "pause", "resume", "run", "remove")
MOST_UNASKED = 8


class OrderControls(Controls):
    title, rank = "Standing orders", 45
    _away = False

    def ready(self) -> None:
        self._greet()

    def show(self, event: Event) -> None:
        if isinstance(event, Status):
            if self._away and not event.away:
                self._greet()
            self._away = event.away

    @act("briefing", "Show what is new and what waits for you; with all, what you have read too", takes="[all]")
    async def briefing(self, everything: str = "") -> None:
        await self._brief(asked=True, everything=bool(everything))

    @act("standing orders", f"List them and decide what waits; or {', '.join(VERBS)} one", takes="[VERB NAME]")
    def orders(self, words: str = "") -> None:
        match words.split():
            case [] | ["list"]:
                self._aside(self._review())
            case [verb, name] if verb in VERBS:
                self._aside(self._do(verb, name))
            case _:
                raise Problem(f"Try /orders, or /orders {'|'.join(VERBS)} NAME. To add one, ask the agent.")

    @property
    def _keeper(self) -> "Keeper":
        from me.society.orders.keeper import Keeper

        return self._app.loaded_agent.faculty(Keeper)

    def _greet(self) -> None:
        agent = self._app.loaded_agent
        inbox = agent.directory.inbox.value
        if not agent.options.in_child and (inbox.actions or inbox.findings or self._keeper.book.folder.exists()):
            self._app.run_worker(reporting(lambda: self._brief(asked=False), self._app.tell))

    async def _brief(self, *, asked: bool, everything: bool = False) -> None:
        from me.society.orders.briefing import NOTHING, compose, mark_read

        book, add = self._keeper.book, self._app.transcript.add
        items = await asyncio.to_thread(compose, book, everything=everything)
        if not asked and not any(it.new for it in items):
            return
        shown = items if asked else items[:MOST_UNASKED]
        add(Remark("·", f"Briefing: {counted(len(items), 'item')}." if items else NOTHING))
        for it in shown:
            add(Remark(str(it.level), it.headline, "error" if it.level > 3 else "warning" if it.level > 1 else "muted"))
            if body := it.body(in_cockpit=True):
                add(Remark(" ", "\n".join(body)))
        if len(shown) < len(items):
            add(Remark("·", f"/briefing shows {len(items) - len(shown)} more."))
        await asyncio.to_thread(mark_read, book, shown)

    async def _review(self) -> None:
        from me.society.orders.wording import listing

        entries = await asyncio.to_thread(self._keeper.book.entries)
        self._say(await asyncio.to_thread(listing, entries))
        waiting = {it.order for it in self._keeper.book.agent.inbox.value.findings if it.waits}
        for entry in entries:
            if entry.state == "needs a decision":
                await self._decide(entry)
            elif entry.state == "needs a grant" and (entry.name in waiting or entry.status.announced != entry.digest):
                await self._offer(entry)

    async def _do(self, verb: str, name: str) -> None:
        from me.society.orders.wording import details

        book = self._keeper.book
        entry = await asyncio.to_thread(book.find, name)
        if verb == "show":
            self._say(await asyncio.to_thread(details, book, entry))
        elif verb == "grant":
            await self._offer(entry)
        elif verb == "resume" and entry.options:
            await self._decide(entry)
        elif verb == "run":
            await asyncio.to_thread(book.ask_to_run, name)
            self._say(f"{name} runs now.")
        else:
            await asyncio.to_thread(getattr(book, verb), name)
            self._say(f"{name} is {verb}d.")

    async def _offer(self, entry: "Entry") -> None:
        from me.society.orders.wording import terms

        if not entry.order:
            raise Problem(entry.problem)
        book, cautions = self._keeper.book, await self._keeper.means.cautions(entry.order)
        facts = (*(("caution", it) for it in cautions), *terms(entry.order))
        answer = await self._app.ask(Asked("order", f"Grant the order {entry.name}?", GRANT_CHOICES, facts=facts))
        if answer.choice == "grant":
            await asyncio.to_thread(book.grant, entry)
            self._say(f"{entry.name} is granted. It runs while this cockpit or `me daemon boot` is up.")
        elif answer.choice == "delete":
            await self._do("remove", entry.name)

    async def _decide(self, entry: "Entry") -> None:
        book, options = self._keeper.book, dict(enumerate(entry.options, 1))
        choices = [Choice(str(n), str(n), one_line(option, 30)) for n, option in options.items()]
        choices += [Choice("r", "resume", "just resume"), Choice("p", "pause", "keep paused"), LATER]
        facts = tuple((str(n), option) for n, option in options.items())
        question = Asked(
            "order", f"The order {entry.name} needs a decision", tuple(choices), entry.status.summary, facts=facts
        )
        choice = (await self._app.ask(question)).choice
        if choice == "pause":
            await self._do("pause", entry.name)
        elif choice != "later":
            await asyncio.to_thread(book.resume, entry.name, None if choice == "resume" else int(choice))
            self._say(f"{entry.name} is resumed.")

    def _say(self, text: str) -> None:
        self._app.transcript.add(Remark("·", text))
