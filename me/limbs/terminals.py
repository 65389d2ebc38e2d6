"""The tools with which the agent works in its panes."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from me.errors import Problem
from me.kernel.actions import Action, Result, RunsCommand, TypesInput
from me.kernel.events import Emit
from me.kernel.faculty import Faculty
from me.kernel.operator import Operator
from me.kernel.tools import Tool
from me.limbs import reports
from me.limbs.driver import Driver
from me.limbs.panes import Panes
from me.limbs.screen.input import encode_key
from me.limbs.shell import Shell
from me.text import CONTROLS

DEFAULT_TIMEOUT = 120.0
LONGEST_WAIT = 3_600.0
LONGEST_COMMAND = 256 << 10

PaneName = Annotated[str | None, Field(description="Default: the last one used")]
Seconds = Annotated[
    float | None,
    BeforeValidator(lambda it: min(max(float(it), 0), LONGEST_WAIT) if isinstance(it, int | float) else it),
]
Reasons = Annotated[
    str | None,
    BeforeValidator(lambda it: "; ".join(f"{k}: {v}" for k, v in it.items()) if isinstance(it, dict) else it),
    Field(description="For a risky command: why it is needed, and what could be lost"),
]


class Terminals(Faculty):
    def __init__(self, panes: Panes, operator: Operator, emit: Emit, to_unset: Callable[[Shell], list[str]]) -> None:
        self._panes = panes
        self._driver = Driver(panes, operator, emit, to_unset)
        core = (self.run_command, self.send_input, self.read_output)
        self._tools = (*(Tool(function, core=True) for function in core), Tool(self.close_pane))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def run_command(
        self,
        command: str,
        pane: Annotated[str | None, Field(description="A new name opens a pane. Default: the last one used")] = None,
        timeout: Annotated[Seconds, Field(description="Seconds, default 120. The command is not killed")] = None,
        restart: Annotated[bool, Field(description="First kill all in the pane and start a new shell")] = False,
        decision: Reasons = None,
    ) -> Action | Result:
        """Run a shell command, of one line or many, in a persistent terminal. Returns its exit status and output
        when it ends, the screen as soon as it waits for input, or the output so far at the timeout."""
        command = command.replace("\r\n", "\n").strip("\n")
        if len(command) > LONGEST_COMMAND or CONTROLS.search(command):
            raise Problem("Not run: a command is at most 256 KB, with no raw control characters. Use write_file.")
        target = self._panes.use(pane, create=True)
        if refusal := await self._driver.await_turn(target) or (
            None if restart else await self._driver.reach_prompt(target)
        ):
            return refusal
        inputs, gateway = target.operator_inputs, None if restart else self._panes.gateway(target)

        async def perform() -> Result:
            if refusal := await self._driver.await_turn(target, inputs):
                return refusal
            if restart:
                target.open_job = None
                await target.restart()
            if refusal := await self._driver.reach_prompt(target) or await self._driver.await_turn(target, inputs):
                return refusal
            if target.shell.gateway() != gateway:
                raise Problem(f"Not run: {target.name} is no longer on the machine that this was meant for.")
            if all(line.lstrip()[:1] in ("", "#") for line in command.split("\n")):
                return Result("[The pane has a new shell.]" if restart else "[There was nothing to run.]")
            return await self._driver.run(target, command, DEFAULT_TIMEOUT if timeout is None else timeout)

        return Action(RunsCommand(command, target.name, decision or "", restart), perform)

    async def send_input(
        self,
        text: Annotated[str, Field(description="Typed as it is; \\n is Enter")] = "",
        keys: Annotated[
            list[str] | None, Field(description="Pressed after the text: enter, escape, up, ctrl+c…")
        ] = None,
        pane: PaneName = None,
    ) -> Action | Result:
        """Type into the program that is running in a pane. Returns the settled screen, or its new lines."""
        target = self._panes.use(pane)
        if refusal := await self._driver.await_turn(target):
            return refusal
        if not target.shell.has_prompted:
            await self._driver.reach_prompt(target)
        for key in keys or ():
            encode_key(key, target.display.modes)
        inputs, job, gateway = target.operator_inputs, target.shell.job, self._panes.gateway(target)
        was_running = job.status is None

        async def perform() -> Result:
            if refusal := await self._driver.await_turn(target, inputs):
                return refusal
            if (was_running and job.status is not None) or target.shell.gateway() != gateway:
                return reports.screen(target, "Not typed: the program ended first.", "not typed", failed=True)
            return await self._driver.type(target, text, keys or [])

        return Action(TypesInput(text, tuple(keys or ()), target.name), perform)

    async def read_output(
        self,
        pane: PaneName = None,
        wait: Annotated[Seconds, Field(description="Most seconds to wait for the end, a prompt or the pattern")] = None,
        until: Annotated[str | None, Field(description="A regular expression to wait for")] = None,
        offset: Annotated[int | None, Field(description="Page through a long output, from this line")] = None,
    ) -> Result:
        """Get what a pane has printed since you last looked, or wait for it."""
        target = self._panes.use(pane)
        job = target.shell.job
        if offset is not None:
            page = await asyncio.to_thread((target.long_output or job.output).page, offset)
            return Result(page, summary=f"from line {offset}")
        pattern = _pattern(until) if until else None
        seconds = wait if wait is not None else DEFAULT_TIMEOUT if pattern else 0.1
        if job.status is None:
            seen_waiting = (wait or until) and job.told_up_to == job.output.size
            return await self._driver.follow(
                target, seconds, pattern=pattern, since=time.monotonic() if seen_waiting else 0
            )
        if pattern and not pattern.search(job.output.glimpse(100_000)):
            await target.until(lambda: bool(pattern.search(job.afterwards.glimpse(4_000))), seconds)
        status = f"Nothing is running in the foreground. The last command ended with {reports.status_line(job)}."
        return reports.screen(target, status, "idle")

    async def close_pane(self, pane: str) -> Action:
        """Close a pane, and end the server or whatever else runs in it."""
        target = self._panes.use(pane)

        async def perform() -> Result:
            if refusal := await self._driver.await_turn(target):
                return refusal
            await self._panes.close(target.name)
            return Result(f"Closed {target.name}.", summary="closed")

        return Action(TypesInput("", ("ctrl+c",), target.name), perform)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.MULTILINE)
    except re.error:
        return re.compile(re.escape(text))
