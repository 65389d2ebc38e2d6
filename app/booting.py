"""An agent's daemons with no cockpit and no conversation."""

import asyncio
import signal
import sys
from contextlib import suppress

from me.assembly import Agent
from me.errors import Problem
from me.kernel.events import Event, Notice
from me.kernel.events.daemons import DaemonsChanged
from me.options import Options
from me.text import visible
from me.unconscious.runner import Runner


def boot(options: Options) -> None:
    asyncio.run(_keep_running(Agent(options, operator_present=False)))


def run_alone(options: Options, name: str) -> str:
    async def run(agent: Agent) -> str:
        runner = agent.faculty(Runner)
        runner.keeps_down = True
        async with agent.alive():
            await runner.align()
            return await runner.run_now(runner.daemons[name])

    return asyncio.run(run(Agent(options, operator_present=False)))


async def _keep_running(agent: Agent) -> None:
    runner, ended = agent.faculty(Runner), asyncio.Event()
    shown: dict[str, tuple[str, int]] = {}

    def say(text: str) -> None:
        with suppress(OSError):
            print(visible(text), file=sys.stderr, flush=True)

    def show(event: Event) -> None:
        if isinstance(event, Notice):
            say(f"{event.layer}: {event.text}")
        elif isinstance(event, DaemonsChanged):
            for it in event.daemons:
                if it.state not in ("starting", "stopping") and shown.get(it.name) != (it.state, it.runs):
                    shown[it.name] = it.state, it.runs
                    say(f"{it.name} {it.state}: {it.note or it.output}".rstrip(": "))
            if runner.shut_down:
                ended.set()

    agent.bus.listen(show)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, ended.set)
    async with agent.alive():
        say(f"The daemons of {agent.directory.name} run until ctrl+c or `me daemon shutdown`.")
        with suppress(Problem):
            await agent.link.model()
        runner.reload()
        await ended.wait()
