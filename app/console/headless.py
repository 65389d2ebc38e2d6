"""An agent with no cockpit: events go to stdout and stderr, and nobody answers a question."""

import asyncio
import signal
import sys

from me.app.flags import aside
from me.app.sharing import share
from me.assembly import Agent
from me.errors import Problem
from me.kernel.actions import Call
from me.kernel.events import Event, Notice, RunEnded, Spoke, Status, ToolFinished, ToolStarted, to_json
from me.kernel.intents import Interrupt, Say
from me.options import Options
from me.store.agent import AgentBusy
from me.store.files import encode_json
from me.text import one_line, visible

EXIT_STATUS = {"done": 0, "failed": 1, "stopped": 1, "interrupted": 130}
HELD = 3


def run_headless(options: Options, task: str, *, as_json: bool, piped: str = "") -> int:
    try:
        agent = Agent(options, operator_present=False)
    except AgentBusy as busy:
        raise Problem(f"{busy} Wait for it, or start a new agent with --agent NAME.") from None
    agent.endpoint()
    ended = asyncio.run(_work(agent, task, piped, as_json))
    if ended.held and not as_json:
        aside("me: something was held for you. `me held` shows it.")
    return HELD if ended.ending == "done" and ended.held else EXIT_STATUS[ended.ending]


async def _work(agent: Agent, task: str, piped: str, as_json: bool) -> RunEnded:
    spoken_elsewhere: list[Spoke] = []
    ended = False

    def show(event: Event) -> None:
        nonlocal ended
        if ended and not isinstance(event, Status | Notice):
            return  # readers look for the result at the end, not behind the daemons' shutdown
        ended = ended or isinstance(event, RunEnded)
        if isinstance(event, Spoke) and not event.also_in_response:
            spoken_elsewhere[:] = [event]
        if not as_json and isinstance(event, RunEnded) and any(it.text == event.text for it in spoken_elsewhere):
            event = Notice("mouth", f"The answer went to {spoken_elsewhere[0].target}.")
        try:
            (_print_json if as_json else _print_progress)(event)
        except OSError:  # the reader has left
            agent.send(Interrupt())

    agent.bus.listen(show)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup means what it says
            asyncio.get_running_loop().add_signal_handler(number, agent.send, Interrupt())
    async with agent.alive():
        if piped.strip():
            await asyncio.to_thread(share, agent, "Piped to standard input, with the operator's request", piped)
        agent.send(Say(task))
        return await agent.work()


def _print_json(event: Event) -> None:
    sys.stdout.buffer.write(encode_json(to_json(event)) + b"\n")
    sys.stdout.buffer.flush()


def _print_progress(event: Event) -> None:
    match event:
        case ToolStarted(call_id, name, arguments):
            aside(Call(call_id, name, arguments).gist)
        case ToolFinished(failed=True, summary=summary, text=text):
            aside(f"  ✗ {summary if summary.startswith('exit') else one_line(text, 300)}")
        case Notice(layer, text):
            aside(f"{layer}: {text}")
        case RunEnded("done", text):
            print(visible(text), flush=True)
        case RunEnded(_, text):
            aside(f"me: {text}")
