"""Starts each order when it is due. Only the process that owns the agent has one, so none runs twice at once."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from me.errors import Problem, describe
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty
from me.society.orders.book import Book
from me.society.orders.entry import Entry
from me.society.orders.escalation import Run
from me.society.orders.means import Means
from me.society.orders.order import DECISION, Order
from me.society.orders.watching import Survey

LONGEST_WAIT = 60
"""Timers stand still while the machine sleeps, and do not see the clock being set."""
SETTLE_SECONDS, REST_SECONDS = 1, 60
CLOCK_SLACK = 120
MOST_IN_A_ROW = 3
"""Files that change during this many runs in a row are taken to be the order's own work."""


class Clock:
    def now(self) -> float:
        return time.time()

    async def wait(self, stirred: asyncio.Event, seconds: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await stirred.wait()


@dataclass
class Post:
    """What is known of one granted order in this process."""

    entry: Entry
    task: asyncio.Task[None] | None = None
    on_request: bool = False
    look_at: float | None = 0
    """When to look at the files that it watches."""
    rests_until: float = 0
    folders: set[Path] = field(default_factory=set)


class Keeper(Faculty):
    def __init__(
        self, book: Book, means: Means, trusts_grants: Callable[[], bool], rewired: Callable[[], None], emit: Emit
    ) -> None:
        self.book, self.means = book, means
        self.on_duty = False
        """Set before the agent comes alive, by whatever is to run the orders."""
        self.clock = Clock()
        self._trusts_grants, self._rewired, self._emit = trusts_grants, rewired, emit
        self._posts: dict[str, Post] = {}
        self._stirred = asyncio.Event()
        self._folders: set[Path] = set()
        self._complaints: dict[str, str] = {}

    async def propose(self, name: str, order: Order, by: str) -> Entry:
        """`by` is who the operator is told it comes from. Raises Problem if the name is another's, or was granted."""
        if order.job:
            self.means.require_job(order.job)
        entry = await asyncio.to_thread(self.book.propose, name, order, by)
        self._emit(Notice("orders", f"{name} is proposed by {by}. /orders or `me orders grant` decides.", "warning"))
        self.reload()
        return entry

    async def run_alone(self, name: str) -> None:
        """For a process that is not on duty."""
        await self._check(Post(await asyncio.to_thread(self.book.require_granted, name), on_request=True))

    def reload(self) -> None:
        self._stirred.set()

    def folders(self) -> set[Path]:
        return {folder for folder in self._folders if folder.is_dir()}

    def changed(self, paths: set[Path]) -> None:
        places = paths | {path.parent for path in paths}
        if self.book.folder in places:
            self.reload()
        for post in self._posts.values():
            if post.look_at is None and post.folders & places:
                post.look_at = self.clock.now() + SETTLE_SECONDS
                self.reload()

    async def live(self) -> None:
        try:
            while self.on_duty:
                self._stirred.clear()
                try:
                    wait = await self._align() if self._folders or self.book.folder.is_dir() else None
                except (Problem, OSError) as error:
                    self._complain("", f"No order can run: {describe(error)}")
                    wait = REST_SECONDS
                await self.clock.wait(self._stirred, wait)
        finally:
            tasks = [post.task for post in self._posts.values() if post.task]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _align(self) -> float | None:
        """Gives the seconds until it is next needed."""
        if self._watch_folders():
            return SETTLE_SECONDS / 4  # what is saved before the watcher has started would be missed
        await self._announce()
        at_work = {name for name, post in self._posts.items() if post.task}
        granted = await asyncio.to_thread(self._look)
        if not self._trusts_grants():
            return SETTLE_SECONDS
        self._complaints.pop("", None)
        for name, post in list(self._posts.items()):
            entry = granted[name][0] if name in granted else None
            void = not entry or entry.grant != post.entry.grant
            if post.task and (void or (entry and entry.status.paused and not post.on_request)):
                if not post.task.cancelling():
                    post.task.cancel()
            elif void:
                del self._posts[name]
        moments = [self._start_if_due(entry, due) for name, (entry, due) in granted.items() if name not in at_work]
        waits = [max(moment - self.clock.now(), 0) for moment in moments if moment is not None]
        return min(*waits, LONGEST_WAIT) if waits else None

    async def _announce(self) -> None:
        try:
            for it in await asyncio.to_thread(self.book.announce):
                if it.order in self._posts or it.level < DECISION:  # a proposal has been told of by its maker
                    self._emit(Notice("orders", f"{it.order} {it.title}. {it.report}".strip(), "warning"))
        except (Problem, OSError) as error:
            self._complain("/", describe(error))

    def _look(self) -> dict[str, tuple[Entry, float | None]]:
        book, now = self.book, self.clock.now()
        granted = [entry for entry in book.entries() if entry.granted]
        if granted and book.statuses.value.kept_by != os.getpid():
            book.statuses.update(lambda it: setattr(it, "kept_by", os.getpid()))
        for entry in granted:
            assert entry.grant
            if (entry.status.watch.last or entry.grant.when) > now + CLOCK_SLACK:  # the clock was set back
                book.change(entry.name, lambda it: setattr(it.watch, "last", now))
                return self._look()
        return {entry.name: (entry, entry.due) for entry in granted}

    def _start_if_due(self, entry: Entry, due: float | None) -> float | None:
        """Or else gives the moment at which to look again."""
        assert entry.order
        post, status, now = self._posts.setdefault(entry.name, Post(entry)), entry.status, self.clock.now()
        post.entry, post.on_request = entry, status.asked > status.answered
        if entry.order.watch and entry.state == "active" and post.look_at is not None:
            due = post.look_at = min(post.look_at, now + SETTLE_SECONDS)
        if now < post.rests_until <= now + REST_SECONDS:
            return post.rests_until
        if status.watch.chosen:
            self._start(post, self._run(entry).carry_out_choice())
        elif post.on_request or (due is not None and due <= now):
            self._start(post, self._check(post))
        else:
            return due
        return None

    def _start(self, post: Post, work: Coroutine[None, None, None]) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            post.task, name = None, post.entry.name
            if task.cancelled():
                post.look_at = 0
            elif isinstance(error := task.exception(), Exception):
                post.rests_until, post.look_at = self.clock.now() + REST_SECONDS, 0
                self._complain(name, f"{name} could not finish its run: {describe(error)}")
            else:
                self._complaints.pop(name, None)
            self.reload()

        post.task = asyncio.create_task(work)
        post.task.add_done_callback(ended)

    async def _check(self, post: Post) -> None:
        entry = post.entry
        assert entry.order
        if entry.order.watch:
            await self._follow_files(post, entry.order.watch, acts=entry.order.authority == "act")
        else:
            await self._run(entry).check("", on_request=post.on_request)
        if post.on_request:
            await asyncio.to_thread(
                self.book.change, entry.name, lambda it: setattr(it, "answered", entry.status.asked)
            )
            self._emit(Notice("orders", f"{entry.name} has run: {self.book.status(entry.name).summary}"))

    async def _follow_files(self, post: Post, patterns: list[str], *, acts: bool) -> None:
        name, entry = post.entry.name, post.entry
        for turn in range(MOST_IN_A_ROW + 1):
            post.look_at = None
            try:
                survey = await asyncio.to_thread(Survey, patterns, self.book.workspace)
            except Problem as problem:
                await self._run(entry).go_blind(str(problem))
                return
            if survey.folders != post.folders:
                post.folders, post.look_at = survey.folders, self.clock.now() + SETTLE_SECONDS
                self._watch_folders()
            files, asked = survey.fingerprint, post.on_request and not turn
            if not asked and (files == entry.status.watch.files or entry.state != "active"):
                return
            if turn == MOST_IN_A_ROW:
                break
            commands = self.book.statuses.value.commands
            await self._run(entry).check(files, on_request=asked)
            if commands == self.book.statuses.value.commands and not acts:
                return  # it has only read, so each change is another's
            if (entry := await asyncio.to_thread(self.book.find, name)).digest != post.entry.digest:
                return
        await asyncio.to_thread(self.book.change, name, lambda it: setattr(it.watch, "files", files))

    def _run(self, entry: Entry) -> Run:
        return Run(entry, self.book, self.means, self.clock.now, self._emit)

    def _watch_folders(self) -> bool:
        """Whether they are others than before."""
        folders = {self.book.folder} if self.book.folder.is_dir() else set()
        before, self._folders = self._folders, folders.union(*(post.folders for post in self._posts.values()))
        self._rewired()
        return before != self._folders

    def _complain(self, about: str, text: str) -> None:
        if self._complaints.get(about) != text:
            self._complaints[about] = text
            self._emit(Notice("orders", text, "attention"))
