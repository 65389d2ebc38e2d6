"""An agent's children: starting them, hearing of them, and seeing that none outlasts its request."""

import asyncio
import itertools
import re
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from me.errors import Problem
from me.kernel.events import Event, Notice, Status
from me.kernel.events.society import ChildOpened, ChildrenChanged
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import Away, Intent, Interrupt, NewConversation, Pause, StepOnce
from me.kernel.intents.society import OpenChild, StopChild, TellChild
from me.options import Options
from me.society.children.child import Child
from me.society.children.errand import NAME, Errand, Record, Records
from me.society.children.member import Parent, Running
from me.society.children.worktree import place_for
from me.store.body_schemas import Mouth
from me.store.document import Document
from me.text import clip, one_line

DEEPEST = 2
MOST_AT_WORK = 8
"""In a whole family."""
MOST_A_REQUEST = 32
MOST_KEPT = 40
DEFAULT_SHARE = 0.5
"""Of what is left of the parent's budget."""
IN_A_WORKTREE = (
    "\n\nYour workspace is your own git worktree of {}, so read any path under that as one in yours. "
    "Stay on its branch. What you leave uncommitted is committed when you end."
)


class Children(Faculty):
    """Code that wants a child's result calls `run`."""

    breed: Callable[[Options], Running]
    """The assembly supplies it."""

    def __init__(self, parent: Parent) -> None:
        self.parent = parent
        self.eldest = self
        self.file = Document(parent.directory.path / "children.json", Records)
        self._children: dict[str, Child] = {}
        self._status = Status("idle")
        self._stirred = asyncio.Event()
        self._waking: set[asyncio.Task[None]] = set()
        self._begun = 0
        self._has_answered = False
        self._shown = ChildrenChanged(())
        self._former: list[Record] = []
        self._saved: list[object] = []

    @property
    def may_beget(self) -> bool:
        """One that works apart has a number of steps, which children of its own would multiply."""
        return len(self.parent.options.lineage) < DEEPEST and not self.parent.options.apart

    async def run(self, errand: Errand) -> Record:
        """Start a child and wait for its end. Cancelling this stops it. Raises Problem if it cannot start."""
        child = await self._conceive(errand)
        child.record.awaited = True
        self.parent.emit(Notice("children", f"{child.record.name} starts on: {one_line(child.record.task, 100)}"))
        try:
            await self._begin(child)
            return await child.end()
        finally:
            child.stop("Its result was no longer wanted.")
            await child.end()
            child.record.told = True
            self._changed()

    async def start(self, errand: Errand) -> Child:
        """Start a child whose end the parent's model will hear of, and which the parent's run waits for."""
        await self._begin(child := await self._conceive(errand))
        return child

    async def tell(self, child: Child, text: str, *, from_operator: bool = False) -> None:
        await self._until(lambda: child.listening or not child.at_work)  # it may be starting, or closing
        if not child.at_work:
            self._make_room(apart=from_operator)
        child.hear(text, from_operator=from_operator)
        if not child.at_work:
            await self._begin(child)

    def find(self, path: str) -> tuple["Children", Child]:
        """A descendant, and those that it is one of."""
        name, _, rest = path.partition("/")
        if (child := self._children.get(name)) is None:
            raise Problem(f"There is no child named {name!r}. There are: {', '.join(self._children) or 'none'}.")
        if rest and not child.agent:
            raise Problem(f"{name} has ended, and its children with it. Their records are in {child.directory.path}.")
        return child.agent.children.find(rest) if rest and child.agent else (self, child)

    def own(self) -> list[Child]:
        """Those that the parent's model answers for."""
        return [it for it in self._children.values() if not it.record.awaited]

    async def wait_for(self, children: list[Child]) -> None:
        """Until all have ended, or one needs looking at, or the operator speaks."""

        def over() -> bool:
            amiss = (
                it.in_trouble if it.at_work else not it.record.told and it.record.state != "done" for it in children
            )
            return not any(it.at_work for it in children) or any(amiss) or self.parent.operator.has_words

        await self._until(over)

    def take_report(self, child: Child) -> str:
        child.in_trouble, child.record.told = False, not child.at_work
        self._changed()
        return child.report()

    async def close(self) -> None:
        await self._stop(list(self._children.values()), "me-tui was closed while it worked.")

    async def live(self) -> None:
        for record in self.file.value.model_copy(deep=True).children:
            child = self._children[record.name] = Child(record, self.parent, self.breed, self._changed)
            if child.at_work:
                record.state, record.answer = "interrupted", "me-tui ended while it worked. Its task is not finished."
                record.steps = child.directory.steps.last()
                record.work = f"What it did is in the worktree {record.worktree}, uncommitted." * bool(record.branch)
                told = f"{record.name} was at work when me-tui last ended. {record.work}"
                self.parent.emit(Notice("children", told.strip(), "warning"))
        if not self.parent.options.resume:
            self._retire()
        self._changed()

    async def before_step(self, progress: Progress) -> None:
        if progress.step == progress.first_step:
            self._begun, self._former = 0, []
            self._changed()
        answered, self._has_answered = self._has_answered, False
        if answered and (working := [it for it in self.own() if it.at_work]):
            self.parent.emit(Notice("children", f"Waiting for {', '.join(it.record.name for it in working)}."))
            self.parent.operator.show("acting")
            await self.wait_for(working)
            await self.parent.horizon.afford()

    def perceive(self) -> Iterable[Percept]:
        for child in self.own():
            if child.in_trouble or not (child.at_work or child.record.told):
                yield Percept("child", self.take_report(child), news=True)
        yield Percept("children at work", ", ".join(it.record.name for it in self.own() if it.at_work))

    async def review(self, answer: str) -> bool:
        """An answer is not the last word while a child's is still to come: the run waits, and goes on with it."""
        self._has_answered = any(it.at_work or not it.record.told for it in self.own())
        return not self._has_answered

    async def after_run(self) -> None:
        self._has_answered = False
        await self._stop([it for it in self._children.values() if not it.record.apart], "Its parent was stopped.")

    def obey(self, intent: Intent) -> None:
        match intent:
            case Interrupt():
                for child in self.own():
                    child.stop("The operator interrupted its parent.")
            case Away() | Pause() | StepOnce():
                for child in self._children.values():
                    if not child.record.apart:
                        child.send(intent)
            case NewConversation():
                self._retire()
                self._changed()
            case OpenChild(path):
                self.find(path)
                self.parent.emit(ChildOpened(path))
            case StopChild(path):
                self.find(path)[1].stop("The operator stopped it.")
            case TellChild(path, text):
                self._waking.add(task := asyncio.create_task(self._pass_on(*self.find(path), text)))
                task.add_done_callback(self._waking.discard)

    def follow(self, event: Event) -> None:
        if isinstance(event, Status):
            self._status = event
            self._stir()

    async def _pass_on(self, siblings: "Children", child: Child, text: str) -> None:
        try:
            await siblings.tell(child, text, from_operator=True)
        except Problem as problem:
            self.parent.emit(Notice("children", f"Not sent: {problem}", "warning"))

    async def _conceive(self, errand: Errand) -> Child:
        parent, mouth = self.parent, errand.mouth or Mouth()
        if not re.fullmatch(NAME, errand.name) or len(errand.name) > 32:
            raise Problem(f"{errand.name!r} cannot name a child. Use up to 32 letters, digits and dashes.")
        self._make_room(apart=errand.apart)
        mouth = await asyncio.to_thread(parent.speech.hand_down, mouth)
        left = parent.horizon.max_cost if errand.apart else max(parent.horizon.cost_left, 0.01)
        mode = "plan" if parent.mode() == "plan" else errand.mode

        def create() -> str:
            for name in itertools.chain([errand.name], (f"{errand.name}-{n}" for n in itertools.count(2))):
                with suppress(FileExistsError):
                    parent.directory.beget(name, parent.options.workspace, mouth, reads_only=mode == "plan")
                    break
            return name

        record = Record(
            name=await asyncio.to_thread(create),
            task=clip(parent.mask(errand.task), 2_000),
            mode=mode,
            max_steps=errand.max_steps,
            max_cost=min(errand.max_cost or max(round(left * DEFAULT_SHARE, 2), 0.01), left),
            apart=errand.apart,
        )
        if errand.worktree:
            label = f"{record.name}-{secrets.token_hex(3)}"
            record.branch, record.worktree = f"me/{label}", str(place_for(label))
        self._make_room(apart=errand.apart)  # another may have taken it meanwhile
        child = self._children[record.name] = Child(record, parent, self.breed, self._changed)
        child.hear(errand.task + IN_A_WORKTREE.format(parent.options.workspace) * errand.worktree)
        return child

    async def _begin(self, child: Child) -> None:
        self._begun += not child.record.apart
        await child.begin(paused=self._status.pausing)

    def _make_room(self, *, apart: bool) -> None:
        if not self.may_beget:
            raise Problem("You can have no children. Do this yourself.")
        if self.eldest.count_at_work() >= MOST_AT_WORK:
            raise Problem(f"{MOST_AT_WORK} children are at work already. Wait for one, or stop one.")
        if not apart and self._begun >= MOST_A_REQUEST:
            raise Problem(f"This request has started {MOST_A_REQUEST} children, the limit. Do the rest yourself.")

    def count_at_work(self) -> int:
        working = [it for it in self._children.values() if it.at_work]
        return len(working) + sum(it.agent.children.count_at_work() for it in working if it.agent)

    async def _stop(self, children: list[Child], why: str) -> None:
        for child in children:
            child.stop(why)
        for child in children:
            await child.end()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._stirred.wait()

    def _retire(self) -> None:
        """Those that have ended stay on record until the next conversation begins, since theirs may be taken up."""
        self._former += [self._children.pop(name).record for name, it in list(self._children.items()) if not it.at_work]

    def _stir(self) -> None:
        stirred, self._stirred = self._stirred, asyncio.Event()
        stirred.set()

    def _changed(self) -> None:
        for name in [name for name, it in self._children.items() if it.record.told][:-MOST_KEPT]:
            del self._children[name]
        records = [*self._former, *(it.record for it in self._children.values())]
        marks: list[object] = [(it.name, it.state, it.told) for it in records]
        if marks != self._saved:
            self._saved = marks
            copies = [it.model_copy() for it in records]
            self.parent.chores.do(partial(self.file.update, lambda it: setattr(it, "children", copies)))
        shown = ChildrenChanged(tuple(state for it in self._children.values() for state in it.states()))
        if shown != self._shown:
            self._shown = shown
            self.parent.emit(shown)
        self._stir()
