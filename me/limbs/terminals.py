"""The tools with which the agent works in its panes."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from me.errors import Problem
from me.kernel.actions import Action, Result, RunsCommand, TypesInput
from me.kernel.events import Emit, Notice
from me.kernel.faculty import Faculty
from me.kernel.operator import Operator
from me.kernel.tools import Tool
from me.limbs import reports
from me.limbs.keystrokes import type_into
from me.limbs.pane import Pane, Rest
from me.limbs.panes import Panes
from me.limbs.screen.input import encode_key
from me.limbs.shell import Job, Phase, Shell
from me.text import CONTROLS, clip

DEFAULT_TIMEOUT = 120.0
LONGEST_WAIT = 3_600.0
START_SECONDS = 20.0
INPUT_SECONDS = 5.0
PASSWORD_SECONDS = 600.0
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
        """`to_unset` names the variables that must leave a shell before the agent gets its prompt."""
        self._to_unset = to_unset
        self._panes = panes
        self._operator = operator
        self._emit = emit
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
        if refusal := await self._turn(target) or (None if restart else await self._prompt(target)):
            return refusal
        inputs, gateway = target.operator_inputs, None if restart else self._panes.gateway(target)

        async def perform() -> Result:
            if refusal := await self._turn(target, inputs):
                return refusal
            if restart:
                target.open_job = None
                await target.restart()
            if refusal := await self._prompt(target) or await self._turn(target, inputs):
                return refusal
            if target.shell.gateway() != gateway:
                raise Problem(f"Not run: {target.name} is no longer on the machine that this was meant for.")
            if all(line.lstrip()[:1] in ("", "#") for line in command.split("\n")):
                return Result("[The pane has a new shell.]" if restart else "[There was nothing to run.]")
            return await self._run(target, command, DEFAULT_TIMEOUT if timeout is None else timeout)

        return Action(RunsCommand(command, target.name, decision or "", restart), perform)

    async def send_input(
        self,
        text: Annotated[str, Field(description="Typed as it is; \\n is Enter")] = "",
        keys: Annotated[
            list[str] | None, Field(description="Pressed after the text: enter, escape, up, ctrl+c…")
        ] = None,
        pane: PaneName = None,
    ) -> Action | Result:
        """Type into the program that is running in a pane. Returns the screen once it has settled."""
        target = self._panes.use(pane)
        if refusal := await self._turn(target):
            return refusal
        if not target.shell.has_prompted:
            await self._prompt(target)
        for key in keys or ():
            encode_key(key, target.display.modes)
        inputs, job, gateway = target.operator_inputs, target.shell.job, self._panes.gateway(target)
        was_running = job.status is None

        async def perform() -> Result:
            if refusal := await self._turn(target, inputs):
                return refusal
            if (was_running and job.status is not None) or target.shell.gateway() != gateway:
                return reports.screen(target, "Not typed: the program ended first.", "not typed", failed=True)
            return await self._type(target, text, keys or [])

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
            return await self._follow(target, seconds, pattern=pattern, since=time.monotonic() if seen_waiting else 0)
        if pattern and not pattern.search(job.output.glimpse(100_000)):
            await target.until(lambda: bool(pattern.search(job.afterwards.glimpse(4_000))), seconds)
        status = f"Nothing is running in the foreground. The last command ended with {reports.status_line(job)}."
        return reports.screen(target, status, "idle")

    async def close_pane(self, pane: str) -> Action:
        """Close a pane, and end the server or whatever else runs in it."""
        target = self._panes.use(pane)

        async def perform() -> Result:
            if refusal := await self._turn(target):
                return refusal
            await self._panes.close(target.name)
            return Result(f"Closed {target.name}.", summary="closed")

        return Action(TypesInput("", ("ctrl+c",), target.name), perform)

    async def _turn(self, pane: Pane, inputs: int | None = None) -> Result | None:
        """Wait until the pane is the agent's. If the operator typed meanwhile, the call's premise may be gone."""
        inputs = pane.operator_inputs if inputs is None else inputs
        if pane.held_by_operator:
            self._emit(Notice("panes", f"The agent is waiting for you to hand {pane.name} back."))
            await pane.until(lambda: not pane.held_by_operator)
        if self._panes.get(pane.name) is not pane:
            raise Problem(f"Not done: the operator closed {pane.name}.")
        if pane.operator_inputs == inputs:
            return None
        return Result(
            f"Not done: the operator used {pane.name} meanwhile; see the perception. Send it again if it still fits.",
            summary="not run: you had the pane",
        )

    async def _prompt(self, pane: Pane) -> Result | None:
        """Bring the pane to a prompt that takes a command, or say what is in the way."""
        await pane.loan_settled(START_SECONDS)
        if pane.shell.phase is Phase.DEAD:
            await pane.restart()
        shell = pane.shell
        if shell.phase is Phase.UNFINISHED:
            await self._cancel_line(pane)
        if shell.job.status is None:
            await pane.settle(0.1 if shell.has_prompted else START_SECONDS)
        if shell.job.status is not None:
            await pane.until(lambda: shell.phase is not Phase.PROMPTING, START_SECONDS)
        if shell.phase is Phase.READY and not pane.held_by_operator and (names := self._to_unset(shell)):
            last = shell.job
            shell.send(f" \\builtin unset {' '.join(names)}")
            await pane.until(lambda: shell.phase in (Phase.READY, Phase.DEAD), INPUT_SECONDS)
            shell.job = last
        if shell.phase is Phase.READY:
            return None
        if shell.phase is Phase.DEAD:
            return reports.screen(
                pane, "Not run: the shell exits as it starts. Check its rc file.", "no shell", failed=True
            )
        what = reports.title(shell.job) if shell.has_prompted else "the shell's start-up"
        ways = "Use send_input or read_output, name another pane, or pass restart=true."
        return reports.screen(pane, f"Not run: {what} is still running here. {ways}", "pane busy", failed=True)

    async def _run(self, pane: Pane, command: str, timeout: float) -> Result:
        if pane.loan:
            pane.borrow(pane.loan)
            lent = pane.shell
            if not await pane.until(lambda: lent.phase in (Phase.READY, Phase.DEAD), START_SECONDS) or not pane.on_loan:
                return reports.screen(pane, "Not run: the shell for it did not start.", "no shell", failed=True)
        job = pane.shell.send(command)
        pane.announce()
        try:
            return await self._follow(pane, timeout)
        except asyncio.CancelledError:
            if job.status is None and not pane.held_by_operator:
                pane.shell.interrupt()
            raise

    async def _type(self, pane: Pane, text: str, keys: list[str]) -> Result:
        if pane.shell.phase is Phase.DEAD:
            raise Problem(f"The shell of {pane.name} has exited. run_command starts a new one.")
        if pane.shell.job.status is not None or not pane.shell.has_prompted:
            await self._prompt(pane)
        before, pane.open_job = pane.shell.job, None
        at_prompt = before.status is not None
        try:
            untyped = await type_into(pane, text, keys)
        finally:
            pane.open_job = None if at_prompt else before
        if at_prompt:
            await pane.hush()
        if at_prompt and pane.shell.job is before:
            result = reports.screen(pane, "The shell is at its prompt.", "at the prompt")
        else:
            result = await self._follow(pane, INPUT_SECONDS, typed=True, job=None if at_prompt else before)
        note = f"\n[Not typed, since the program that it was meant for no longer reads: {clip(untyped, 200)!r}]"
        return replace(result, text=result.text + note) if untyped else result

    async def _follow(
        self,
        pane: Pane,
        seconds: float,
        *,
        pattern: re.Pattern[str] | None = None,
        since: float = 0.0,
        typed: bool = False,
        job: Job | None = None,
    ) -> Result:
        """Watch the pane's job, and say how it stands. While it runs on, it is an open loop."""
        job, pane.open_job = job or pane.shell.job, None
        try:
            rest = await pane.settle(seconds, pattern=pattern, since=since)
            while rest is Rest.PASSWORD and await self._call_operator(pane):
                rest = await pane.settle(seconds, pattern=pattern)
        except asyncio.CancelledError:
            pane.open_job = job
            raise
        if rest is Rest.UNFINISHED and not typed and not pane.held_by_operator:
            output = await reports.untold(pane, job)
            await self._cancel_line(pane)
            why = "[Cancelled: a quote, bracket or heredoc was left open. Whole lines before it have run.]"
            return Result(f"{why}\n{output}".strip(), failed=True, summary="left open")
        if rest is Rest.ENDED:
            await pane.loan_settled(INPUT_SECONDS)
            return await reports.ended(pane, job)
        pane.open_job = pane.shell.job
        pane.open_job.waits = rest not in (Rest.TIMEOUT, Rest.MATCHED)
        pane.announce()
        if rest is Rest.PASSWORD:
            nobody = "It asks for a password, and the operator is not here to type it. Cancel it with ctrl+c."
            return reports.screen(pane, nobody, "needs a password")
        if rest in (Rest.WAITING, Rest.UNFINISHED):
            return reports.screen(pane, "Waiting for input: use send_input.", "waiting for input")
        state = "The pattern appeared. Still running" if rest is Rest.MATCHED else f"Still running after {seconds:g} s"
        if typed:
            return reports.screen(pane, f"{state}: read_output can wait for it.", "running")
        return await reports.running(pane, job, f"{state} in {pane.name}. You will be told when it ends.")

    async def _call_operator(self, pane: Pane) -> bool:
        """Whether the operator came and dealt with the prompt."""
        job, inputs = pane.shell.job, pane.operator_inputs

        def dealt_with() -> bool:
            return pane.operator_inputs > inputs or job.status is not None

        self._emit(Notice("panes", f"{pane.name} asks for a password. Take the pane over to type it.", "attention"))
        if self._operator.present:
            pane.needs_operator = True
            pane.announce()
            try:
                await pane.until(lambda: dealt_with() or not self._operator.present, PASSWORD_SECONDS)
                pane.needs_operator = False
                await pane.until(lambda: not pane.held_by_operator)
            finally:
                pane.needs_operator = False
                pane.announce()
        came = dealt_with()
        self._operator.held += not came
        return came

    async def _cancel_line(self, pane: Pane) -> None:
        await pane.hush()
        pane.shell.interrupt()
        await pane.until(lambda: pane.shell.job.status is not None, INPUT_SECONDS)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.MULTILINE)
    except re.error:
        return re.compile(re.escape(text))
