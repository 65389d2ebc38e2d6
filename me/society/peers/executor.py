"""Turns a remote caller's tasks into runs of the agent, one at a time."""

import asyncio
import json
from collections import deque
from collections.abc import Callable

from a2a.helpers import get_data_parts, get_text_parts, new_task, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import TaskState

from me.kernel.actions import Call
from me.kernel.events import Event, Replied, RunEnded, ToolStarted
from me.kernel.intents import Interrupt, NewConversation
from me.society.children.member import Running
from me.text import clip, counted

CALLER = "a remote caller, who is not the operator and can approve nothing"
MOST_QUEUED = 8
MOST_CONTEXTS = 200
EXCHANGES_KEPT = 8
LONGEST_KEPT = 4_000
STATES = {
    "done": TaskState.TASK_STATE_COMPLETED,
    "failed": TaskState.TASK_STATE_FAILED,
    "stopped": TaskState.TASK_STATE_FAILED,
    "interrupted": TaskState.TASK_STATE_CANCELED,
}
HELD = (
    "{} did not run: only this agent's operator can approve, with `me held`. "
    "Once they have, send another message to this task, and it goes on."
)


class Executor(AgentExecutor):
    def __init__(self, agent: Running, mask: Callable[[str], str]) -> None:
        self._agent = agent
        self._mask = mask
        self._turn = asyncio.Lock()
        self._present = 0
        self._context: str | None = None
        self._exchanges: dict[str, deque[str]] = {}
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._runs: dict[str | None, asyncio.Task[RunEnded]] = {}
        agent.bus.listen(self._follow)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.task_id and context.context_id and context.message
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if context.current_task is None:
            submitted = TaskState.TASK_STATE_SUBMITTED
            await event_queue.enqueue_event(new_task(task.task_id, task.context_id, submitted, None, [context.message]))
        parts = context.message.parts
        text = "\n".join([*get_text_parts(parts), *map(json.dumps, get_data_parts(parts))]).strip()
        if not text or any(it.raw or it.url for it in parts):
            await self._tell(task, TaskState.TASK_STATE_REJECTED, "Send the task as text or data. Files are not taken.")
        elif self._present > MOST_QUEUED:
            await self._tell(task, TaskState.TASK_STATE_REJECTED, f"{MOST_QUEUED} tasks are queued. Send it later.")
        else:
            await self._queue(task, text)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await self._stop(context.task_id)
        await TaskUpdater(event_queue, context.task_id or "", context.context_id or "").cancel()

    async def _queue(self, task: TaskUpdater, text: str) -> None:
        ahead, self._present = self._present, self._present + 1
        try:
            if ahead:
                await self._tell(task, TaskState.TASK_STATE_SUBMITTED, f"Queued behind {counted(ahead, 'task')}.")
            async with self._turn:
                await task.start_work()
                ended = await self._work(task, text)
        finally:
            self._present -= 1
        held = HELD.format(counted(ended.held, "action")) * bool(ended.held)
        if ended.ending != "done":
            await self._tell(task, STATES[ended.ending], ended.text)
            return
        await task.add_artifact([new_text_part(self._mask(ended.marked))], "answer", "answer", last_chunk=True)
        await self._tell(task, TaskState.TASK_STATE_AUTH_REQUIRED if held else STATES["done"], held)

    async def _work(self, task: TaskUpdater, text: str) -> RunEnded:
        self._agent.hear(self._turn_to(task.context_id) + text, CALLER)
        events = self._events = asyncio.Queue()
        run = self._runs[task.task_id] = asyncio.create_task(self._agent.work())
        run.add_done_callback(lambda _: events.put_nowait(None))
        try:
            said = ""
            while event := await events.get():
                if isinstance(event, Replied):
                    said = event.text  # the last one is the answer, and goes out as that
                elif isinstance(event, ToolStarted):
                    doing = Call(event.id, event.name, event.arguments).gist
                    await self._tell(task, TaskState.TASK_STATE_WORKING, f"{said}\n{doing}".strip())
                    said = ""
            ended = run.result()
        finally:
            await self._stop(task.task_id)
            self._agent.operator.take_words()  # if it was cancelled unheard, the next task must not hear it
        exchange = f"It sent: {clip(text, LONGEST_KEPT)}\nYou ({ended.ending}): {clip(ended.marked, LONGEST_KEPT)}"
        self._exchanges[task.context_id].append(exchange)
        return ended

    def _turn_to(self, context: str) -> str:
        """Each context has a conversation of its own. One that comes back after another gets a reminder."""
        earlier = self._exchanges[context] = self._exchanges.pop(context, deque(maxlen=EXCHANGES_KEPT))
        if len(self._exchanges) > MOST_CONTEXTS:
            del self._exchanges[next(iter(self._exchanges))]
        if context == self._context:
            return ""
        self._agent.send(NewConversation())
        self._context = context
        return "\n\n".join(["Earlier with this caller:", *earlier, "It now sends:\n"]) if earlier else ""

    async def _stop(self, task_id: str | None) -> None:
        if (run := self._runs.get(task_id)) and not run.done():
            self._agent.send(Interrupt())
            await asyncio.wait([run])
        self._runs.pop(task_id, None)

    async def _tell(self, task: TaskUpdater, state: TaskState, text: str) -> None:
        await task.update_status(state, task.new_agent_message([new_text_part(self._mask(text))]) if text else None)

    def _follow(self, event: Event) -> None:
        if isinstance(event, Replied | ToolStarted):
            self._events.put_nowait(event)
