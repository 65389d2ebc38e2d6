"""An agent's daemons and standing orders, with no cockpit and no conversation."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from me.assembly import Agent
from me.errors import Problem
from me.kernel.events import Event, Notice
from me.kernel.events.daemons import DaemonsChanged
from me.options import Options
from me.society.orders.keeper import Keeper
from me.store.agent import AgentBusy
from me.store.files import folder_lock
from me.store.home import Home
from me.store.standby import Standby
from me.text import visible
from me.unconscious.runner import Runner

NOTIFY_SECONDS = 30


def boot(options: Options, notify: str | None) -> None:
    directory = Home().find_or_create(options.workspace, options.agent)
    standby = Standby(directory.path)
    with ExitStack() as held:
        with folder_lock(directory.path.parent):
            if standby.end.ring(b""):
                raise Problem(f"`me daemon boot` already runs for {directory.name}. `me daemon shutdown` ends it.")
            end = held.enter_context(standby.end.listening())
        asyncio.run(Boot(options, standby, notify).run(end))


def run_alone(options: Options, name: str) -> str:
    async def run(agent: Agent) -> str:
        runner = agent.faculty(Runner)
        runner.keeps_down = True
        async with agent.alive():
            await runner.align()
            return await runner.run_now(runner.daemons[name])

    return asyncio.run(run(Agent(options, operator_present=False)))


def run_order_alone(options: Options, name: str) -> None:
    async def run(agent: Agent) -> None:
        agent.faculty(Runner).keeps_down = True
        async with agent.alive():
            await agent.faculty(Keeper).run_alone(name)

    asyncio.run(run(Agent(options, operator_present=False)))


class Boot:
    def __init__(self, options: Options, standby: Standby, notify: str | None) -> None:
        self._options, self._standby, self._notify = options, standby, notify
        self._ended = False
        self._stirred = asyncio.Event()
        self._shown: dict[str, tuple[str, int]] = {}

    async def run(self, end: int) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self._end)
        _on_ring(end, self._end)
        while not self._ended:
            with suppress(AgentBusy), self._hearing_others():
                await self._keep(await asyncio.to_thread(Agent, self._options))
            if not self._ended:
                _say("Standing aside while another process has the agent.")
                await self._wait_for_turn()

    async def _keep(self, agent: Agent) -> None:
        runner = agent.faculty(Runner)
        agent.faculty(Keeper).on_duty = True
        agent.bus.listen(self._show)

        async def meet_the_model() -> None:
            with suppress(Problem):
                await agent.link.model()
            runner.reload()

        async with agent.alive():
            _say(f"The daemons and orders of {agent.directory.name} run until ctrl+c or `me daemon shutdown`.")
            meeting = asyncio.create_task(meet_the_model())
            await self._stirred.wait()
            meeting.cancel()

    @contextmanager
    def _hearing_others(self) -> Iterator[None]:
        with self._standby.step_aside.listening() as bell:
            self._stirred.clear()
            _on_ring(bell, self._stirred.set)
            try:
                yield
            finally:
                asyncio.get_running_loop().remove_reader(bell)

    async def _wait_for_turn(self) -> None:
        loop = asyncio.get_running_loop()

        def wait() -> None:
            try:
                self._standby.wait_for_turn()
            except OSError as error:
                _say(f"me: {error}")
                self._ended = True
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(self._stirred.set)

        self._stirred.clear()
        threading.Thread(target=wait, daemon=True).start()  # a wait for a lock cannot be cancelled
        await self._stirred.wait()

    def _end(self) -> None:
        self._ended = True
        self._stirred.set()

    def _show(self, event: Event) -> None:
        if isinstance(event, Notice):
            _say(f"{'ATTENTION ' * (event.level == 'attention')}{event.layer}: {event.text}")
            if event.level == "attention" and self._notify:
                message = visible(f"{self._options.agent}: {event.text}")
                asyncio.get_running_loop().run_in_executor(None, _call_operator, self._notify, message)
        elif isinstance(event, DaemonsChanged):
            for it in event.daemons:
                if it.state not in ("starting", "stopping") and self._shown.get(it.name) != (it.state, it.runs):
                    self._shown[it.name] = it.state, it.runs
                    _say(f"{it.name} {it.state}: {it.note or it.output}".rstrip(": "))


def _on_ring(bell: int, then: Callable[[], None]) -> None:
    def hear() -> None:
        os.read(bell, 4096)
        then()

    asyncio.get_running_loop().add_reader(bell, hear)


def _call_operator(command: str, message: str) -> None:
    """Nothing confines it, so it runs outside the workspace, and the message is never part of its command line."""
    try:
        subprocess.run(
            ["bash", "-c", command],
            input=f"{message}\n".encode(),
            env=os.environ | {"ME_MESSAGE": message},
            cwd=Path.home(),
            timeout=NOTIFY_SECONDS,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        _say(f"me: the --notify command failed with exit {error.returncode}.")
    except (subprocess.TimeoutExpired, OSError) as error:
        _say(f"me: the --notify command failed: {error}")


def _say(text: str) -> None:
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)
