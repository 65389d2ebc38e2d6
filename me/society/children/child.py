"""One child. It holds a running agent only while it works, and can be set to work again."""

import asyncio
import math
import shutil
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from me.errors import Problem, describe
from me.kernel.events import (
    Answered,
    Asked,
    Emit,
    Event,
    Metered,
    Notice,
    PanesChanged,
    Replied,
    RunEnded,
    Spoke,
    Status,
    StepStarted,
)
from me.kernel.events.scaffold import Paced
from me.kernel.events.society import AT_WORK, ChildrenChanged, ChildState
from me.kernel.intents import Away, Intent, Interrupt, Pause, Say
from me.kernel.records import TOLD_AGAIN, retell
from me.options import Options
from me.scaffold.salute import salute_file, spell
from me.society.children.errand import Record
from me.society.children.heritage import PARENT
from me.society.children.member import Parent, Running
from me.society.children.worktree import Worktree
from me.store.home import Home
from me.text import clip, counted, one_line

EVENTS_KEPT = 200
STEPS_RETOLD = 60
BEAT_SECONDS = 1.0
LONGEST_ANSWER = 16_000


class Child:
    def __init__(
        self, record: Record, parent: Parent, breed: Callable[[Options], Running], changed: Callable[[], None]
    ) -> None:
        self.record = record
        self.directory = parent.directory.child(record.name)
        self.agent: Running | None = None
        self.watchers: set[Emit] = set()
        self.in_trouble = False
        """Its supervisor has escalated, and the parent has yet to hear."""
        self._parent, self._breed, self._changed = parent, breed, changed
        self._life: asyncio.Task[None] | None = None
        self._early: list[Callable[[Running], None]] = []
        self._stirred = asyncio.Event()
        self._stopping = ""
        self._charged = 0.0
        self._pace = self._spoke_to = ""
        self._story: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._latest: dict[type[Event], Event] = {}

    @property
    def at_work(self) -> bool:
        return self.record.state in AT_WORK

    @property
    def listening(self) -> bool:
        return self.agent is not None and not self._stopping

    def states(self) -> list[ChildState]:
        """Its own, and those of its descendants."""
        it, below = self.record, self._latest.get(ChildrenChanged)
        own = ChildState(it.name, one_line(it.task, 200), it.state, it.steps, round(it.cost, 4))
        theirs = below.children if isinstance(below, ChildrenChanged) else ()
        return [own, *(replace(state, path=f"{it.name}/{state.path}") for state in theirs)]

    async def story(self) -> list[Event]:
        """What brings a new view of it up to date."""
        if not self.agent:
            last = self.record.steps
            told = retell(self.directory.steps, max(last - STEPS_RETOLD, 0) + 1, last)
            events = await asyncio.to_thread(list, told)
            if not self.agent:
                return events
        return [*self._story, *self._latest.values()]

    def hear(self, text: str, *, from_operator: bool = False) -> None:
        self._do(lambda agent: agent.send(Say(text)) if from_operator else agent.hear(text, PARENT))

    def send(self, intent: Intent) -> None:
        if self.at_work:
            self._do(lambda agent: agent.send(intent))

    async def begin(self, *, paused: bool) -> None:
        """Returns once it is at work on what it has heard."""
        self.record.state, self.record.answer, self.record.work, self.record.told = "working", "", "", False
        self._stopping, self._charged = "", 0.0
        if self.record.apart:  # a question that nobody sees would keep its order from ever checking again
            self.send(Away(True))
        elif paused:
            self.send(Pause(True))
        born: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._life = asyncio.create_task(self._live(born))
        self._changed()
        if failure := await asyncio.shield(born):
            self.record.told = True
            await self.end()
            raise Problem(failure)

    def stop(self, why: str) -> None:
        if self.at_work and not self._stopping:
            self._stopping = why
            self._stirred.set()
            if self.agent:
                self.agent.send(Interrupt())

    async def end(self) -> Record:
        """Waits until its panes are closed and its work is put away."""
        if self._life:
            await asyncio.shield(self._life)
        return self.record

    def report(self) -> str:
        it = self.record
        if self.at_work:
            file, state = (
                salute_file(self.directory.path),
                "waits for the operator" if it.state == "asking" else "at work",
            )
            salute = spell(file.value, state) if file.path.exists() else []
            said = [event.text for event in self._story if isinstance(event, Replied) and event.text]
            words = [f"Its last words: {one_line(text, 600)}" for text in said[-1:]]
            return "\n".join([f"{it.name}: {state}, on step {it.steps}", *salute, *words])
        lines = [
            f"{it.name}: {it.state} after {counted(it.steps, 'step')}" + f", ${it.cost:.2f}" * (it.cost >= 0.005),
            f"{counted(it.held, 'action')} of its did not run, and wait for the operator." * bool(it.held),
            f"Its words also went to {self._spoke_to}." * bool(self._spoke_to),
            it.work,
            it.answer,
        ]
        return "\n".join(filter(None, lines))

    def _do(self, deed: Callable[[Running], None]) -> None:
        if self.agent:
            deed(self.agent)
        else:
            self._early.append(deed)
        self._stirred.set()

    async def _live(self, born: asyncio.Future[str]) -> None:
        """Never cancelled, so that nothing is left half open."""
        record, parent = self.record, self._parent
        workspace, worktree = parent.options.workspace, None
        try:
            await parent.chores.done()  # it is on record before anything of it exists
            if record.branch:
                opening = Worktree(parent.clearance, workspace, Path(record.worktree), record.branch)
                workspace, worktree = await asyncio.to_thread(opening.open), opening
            agent = await asyncio.to_thread(self._breed, self._options(workspace))
            born.set_result("")
            ended = await self._work(agent)
        except Exception as error:
            ended = RunEnded("failed", describe(error))
            if not born.done():
                self._early.clear()
                born.set_result(ended.text)
        if worktree:
            record.work = await asyncio.to_thread(self._put_away, worktree, workspace)
        if ended.ending == "interrupted":
            ended = replace(ended, text=self._stopping or ended.text)
        record.state, record.held = ended.ending, ended.held
        record.answer = clip(parent.mask(ended.marked), LONGEST_ANSWER)
        if not record.apart:
            parent.operator.held += ended.held
        told = f"{record.name} is done." if ended.ending == "done" else f"{record.name}: {one_line(record.answer, 160)}"
        parent.emit(
            Notice("children", f"{told} {record.work}".strip(), "info" if ended.ending == "done" else "warning")
        )
        self._changed()

    async def _work(self, agent: Running) -> RunEnded:
        ended: RunEnded | None = None
        held = 0
        self._latest.clear()
        self._story.extend(agent.past)
        agent.bus.listen(self._follow)
        async with agent.alive():
            self.agent = agent
            self._changed()
            try:
                while self._early:
                    self._early.pop(0)(agent)
                while not self._stopping:
                    self._stirred.clear()
                    if agent.operator.has_words and (ended is None or ended.ending == "done"):
                        ended = await agent.work()
                        held += ended.held
                    elif any(pane.held_by_operator for pane in agent.panes.all()):
                        await self._stirred.wait()  # a pane does not close under the operator's hands
                    else:
                        break
            finally:
                self.agent = None
                self._story.clear()
                self._follow(PanesChanged((), ""))
        return replace(ended or RunEnded("interrupted", ""), held=held)

    def _options(self, workspace: Path) -> Options:
        it, parents = self.record, self._parent.options
        limits = [limit for limit in (it.max_steps, self._parent.horizon.max_steps) if limit]
        return replace(
            parents,
            workspace=workspace,
            lineage=(*parents.lineage, it.name),
            apart=it.apart,
            resume=it.steps > 0,
            mode=it.mode,
            max_steps=min(limits, default=None),
            max_cost=it.max_cost,
        )

    def _put_away(self, worktree: Worktree, workspace: Path) -> str:
        where = worktree.put_away(f"{self.record.name}: {self.record.task}")
        if not workspace.exists():  # its checkpoints would hold a copy of every file, for nothing
            shutil.rmtree(Home(self._parent.options.home).workspace_folder(workspace), ignore_errors=True)
        return where

    def _follow(self, event: Event) -> None:
        record = self.record
        if isinstance(event, TOLD_AGAIN):
            self._story.append(event)
        elif isinstance(event, Status | PanesChanged | ChildrenChanged):
            self._latest[type(event)] = event
            self._stirred.set()
        match event:
            case StepStarted(step):
                record.steps = step
                loop = asyncio.get_running_loop()
                # On one beat with its siblings, so that a busy family is drawn once for all.
                loop.call_at(math.ceil(loop.time() / BEAT_SECONDS) * BEAT_SECONDS, self._changed)
            case Metered(cost=cost) if cost and cost > self._charged:
                more, self._charged = cost - self._charged, cost
                record.cost += more
                self._parent.link.charge(more)
            case Asked() | Answered():
                record.state = "asking" if isinstance(event, Asked) else "working"
            case Spoke(target=target):
                self._spoke_to = target
            case Paced(level):
                self.in_trouble = level in ("contingent", "emergency") and level != self._pace
                self._pace = level
            case Notice(layer, text, level) if level == "attention" or (
                level == "warning" and layer in ("boundary", "limits", "children")
            ):
                self._parent.emit(Notice("children", f"{record.name}: {text}", level))
        if isinstance(event, Asked | Answered | Paced | ChildrenChanged):
            self._changed()
        for watcher in self.watchers:
            watcher(event)
