"""The processor time that the scaffolding takes of a healthy step."""

import asyncio
import inspect
import statistics
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Generator
from itertools import pairwise
from types import coroutine
from typing import Any

from benchmarks.figures import Figure, median_of
from benchmarks.layers.scenario import MOST_STEPS, Scenario, Script
from me.assembly import Agent
from me.kernel.events import Event, StepEnded
from me.kernel.faculty import Faculty
from tests.support.model import Request, call, run

HOOKS = [name for name in vars(Faculty) if not name.startswith("_") and name not in ("live", "follow")]


class Stopwatch:
    """Adds up the time spent on the event loop in the layers' own code, and leaves out what they wait for."""

    def __init__(self) -> None:
        self.spent: Counter[str] = Counter()
        self.totals: list[float] = []

    def fit(self, agent: Agent) -> None:
        def is_ours(owner: object) -> bool:
            return type(owner).__module__.startswith("me.scaffold")

        for faculty in filter(is_ours, agent.core.faculties):
            for name in (it for it in HOOKS if getattr(type(faculty), it) is not getattr(Faculty, it)):
                setattr(faculty, name, self._timed(getattr(faculty, name)))
        for listeners in (agent.bus._listeners, agent.core.ledger.listeners):
            listeners[:] = [self._timed(it) if is_ours(getattr(it, "__self__", None)) else it for it in listeners]
        agent.bus.listen(self._note)

    def _note(self, event: Event) -> None:
        if isinstance(event, StepEnded):
            self.totals.append(self.spent.total() * 1e3)

    def _timed(self, hook: Any) -> Callable[..., object]:
        owner = type(hook.__self__).__name__

        def clock(work: Callable[..., Any], *arguments: object) -> Any:
            began = time.thread_time()
            try:
                result = work(*arguments)
                return list(result) if inspect.isgenerator(result) else result
            finally:
                self.spent[owner] += time.thread_time() - began

        @coroutine
        def drive(work: Coroutine[Any, Any, Any]) -> Generator[Any, None, Any]:
            try:
                while True:
                    yield clock(work.send, None)
            except StopIteration as end:
                return end.value

        if asyncio.iscoroutinefunction(hook):
            return lambda *arguments: drive(hook(*arguments))
        return lambda *arguments: clock(hook, *arguments)


def _ordinary_work(_: Request) -> Script:
    for n in range(MOST_STEPS // 4):
        yield call("write_file", path=f"part{n}.py", content=f"print({n} + 0.5)\n" * 40)
        yield run(f"sh -c 'cat part{n}.py; ls -l'")
        yield call("read_file", path=f"part{n}.py")


def cost() -> Figure:
    watch = Stopwatch()
    Scenario("supervisor", "", _ordinary_work, prepare=watch.fit).play(on=True)
    steps = [after - before for before, after in pairwise(watch.totals)]
    most = ", ".join(name for name, _ in watch.spent.most_common(3))
    note = f"mean {statistics.mean(steps):.2f} ms, most of it in {most}"
    return median_of("All the layers' processor time in a step", steps, 2.0, note)
