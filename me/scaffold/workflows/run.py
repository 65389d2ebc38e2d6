"""One walk through a workflow's graph. It holds its own copy of the templates, so an edit cannot derail it."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Literal

from me.kernel.events.scaffold import ChecklistItem, Mark, WorkflowEnding
from me.scaffold.handbook.definitions import ENDS, Check, Task, Workflow
from me.scaffold.workflows.checks import Changed, Exited, Happening, verdict

Starter = Literal["operator", "agent", "belief"]
FAILURES_KEPT = 10


@dataclass
class Frame:
    workflow: str
    task: str
    failures: dict[str, int] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)


@dataclass
class Run:
    templates: dict[str, Workflow]
    frames: list[Frame]
    """The outermost first."""
    started_by: Starter
    ending: WorkflowEnding | None = None
    edited: bool = False
    failed_commands: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        known = {(name, task) for name, it in self.templates.items() for task in it.tasks}
        if not self.frames or any((it.workflow, it.task) not in known for it in self.frames):
            raise ValueError("it stands at a task that it does not have")

    @classmethod
    def start(cls, name: str, templates: dict[str, Workflow], by: Starter) -> "Run":
        run = cls(templates, [Frame(name, next(iter(templates[name].tasks)))], by)
        run._go(run.frames[0].task)
        return run

    @property
    def name(self) -> str:
        return self.frames[0].workflow

    @property
    def here(self) -> Frame:
        return self.frames[-1]

    @property
    def task(self) -> Task:
        return self._task_of(self.here)

    @property
    def check(self) -> Check:
        assert self.task.check
        return self.task.check

    def witness(self, happening: Happening) -> None:
        """Work that has gone past optional tasks is not called back."""

        def is_met(ahead: "Run") -> bool:
            return not ahead.ending and bool(verdict(ahead.check, happening, self.failed_commands))

        self.edited |= isinstance(happening, Changed)
        outcome = verdict(self.check, happening, self.failed_commands)
        if outcome is not None:
            self.conclude(passed=outcome)
        elif ahead := next(filter(is_met, self._ahead()), None):
            self.frames = ahead.frames
            self.conclude(passed=True)
        elif isinstance(happening, Changed):
            self._doubt_the_tests()
        if isinstance(happening, Exited) and happening.failed and happening.started:
            self.failed_commands = [*self.failed_commands, *happening.workers[-1:]][-FAILURES_KEPT:]

    def conclude(self, *, passed: bool) -> None:
        """Take the edge that a check's outcome calls for."""
        here, task = self.here, self.task
        if passed:
            here.marks[here.task] = "passed"
            self._go(task.success)
            return
        here.failures[here.task] = failures = here.failures.get(here.task, 0) + 1
        if failures <= task.retries:
            here.marks.pop(here.task, None)
            self._go(task.failure)
        else:
            here.marks[here.task] = "failed"
            # The exhausted edge is taken once, so no graph goes round for ever.
            self._go(task.exhausted if failures == task.retries + 1 else "failed")

    def wind_up(self) -> "Run":
        """The agent has answered: finish, if all that is left may be skipped. Gives the walk at what may not."""
        *_, furthest = self, *self._ahead()
        if furthest.ending:
            self.frames, self.ending = furthest.frames, furthest.ending
        return furthest

    def checklist(self, depth: int = 0) -> Iterator[ChecklistItem]:
        """Without the side branches that were not taken."""
        frame = self.frames[depth]
        workflow = self.templates[frame.workflow]
        ahead = workflow.ahead_of(frame.task)
        for name, task in workflow.tasks.items():
            is_current = name == frame.task and (not self.ending or name not in frame.marks)
            if is_current or name in (*frame.marks, *frame.failures, *ahead):
                mark = frame.marks.get(name, "waiting") if self.ending or name not in ahead else "waiting"
                failures = frame.failures.get(name, 0)
                yield ChecklistItem(name, "current" if is_current else mark, depth, failures, task.retries)
            if name == frame.task and depth + 1 < len(self.frames):
                yield from self.checklist(depth + 1)

    def _task_of(self, frame: Frame) -> Task:
        return self.templates[frame.workflow].tasks[frame.task]

    def _doubt_the_tests(self) -> None:
        """An edit straight after the tests passed means that they have to pass again."""
        here = self.here
        for name, task in self.templates[here.workflow].tasks.items() if "diff" in self.check.ran else ():
            if task.success == here.task and task.check and "tests" in task.check.ran and here.marks.pop(name, None):
                self._go(name)
                break

    def _ahead(self) -> Iterator["Run"]:
        """A copy that skips, one by one, the tasks that are optional or were passed before."""
        ahead = replace(self, frames=deepcopy(self.frames))
        while not ahead.ending and (depths := [n for n, it in enumerate(ahead.frames) if ahead._may_skip(it)]):
            del ahead.frames[depths[-1] + 1 :]
            ahead.here.marks.setdefault(ahead.here.task, "skipped")
            ahead._go(ahead.task.success)
            yield ahead

    def _may_skip(self, frame: Frame) -> bool:
        task = self._task_of(frame)
        return task.success != "failed" and (task.optional or frame.marks.get(frame.task) == "passed")

    def _go(self, target: str) -> None:
        if target not in ENDS:
            self.here.task = target
            while inner := self.task.workflow:
                self.frames.append(Frame(inner, next(iter(self.templates[inner].tasks))))
        elif len(self.frames) > 1:
            self.frames.pop()
            self.conclude(passed=target == "done")
        else:
            self.ending = "done" if target == "done" else "failed"
