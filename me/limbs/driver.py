"""Works a pane for the agent: waits for its turn and a prompt, runs or types, and follows what comes of it."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace

from me.errors import Problem
from me.kernel.actions import Result
from me.kernel.events import Emit, Notice
from me.kernel.operator import Operator
from me.limbs import reports
from me.limbs.keystrokes import type_into
from me.limbs.pane import Pane, Rest
from me.limbs.panes import Panes
from me.limbs.shell import Job, Phase, Shell
from me.text import clip

START_SECONDS = 20.0
INPUT_SECONDS = 5.0
PASSWORD_SECONDS = 600.0


class Driver:
    def __init__(self, panes: Panes, operator: Operator, emit: Emit, to_unset: Callable[[Shell], list[str]]) -> None:
        """`to_unset` names the variables that must leave a shell before the agent gets its prompt."""
        self._panes = panes
        self._operator = operator
        self._emit = emit
        self._to_unset = to_unset

    async def await_turn(self, pane: Pane, inputs: int | None = None) -> Result | None:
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

    async def reach_prompt(self, pane: Pane) -> Result | None:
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

    async def run(self, pane: Pane, command: str, timeout: float) -> Result:
        if pane.loan:
            pane.borrow(pane.loan)
            lent = pane.shell
            if not await pane.until(lambda: lent.phase in (Phase.READY, Phase.DEAD), START_SECONDS) or not pane.on_loan:
                return reports.screen(pane, "Not run: the shell for it did not start.", "no shell", failed=True)
        job = pane.shell.send(command)
        pane.announce()
        try:
            return await self.follow(pane, timeout)
        except asyncio.CancelledError:
            if job.status is None and not pane.held_by_operator:
                pane.shell.interrupt()
            raise

    async def type(self, pane: Pane, text: str, keys: list[str]) -> Result:
        if pane.shell.phase is Phase.DEAD:
            raise Problem(f"The shell of {pane.name} has exited. run_command starts a new one.")
        if pane.shell.job.status is not None or not pane.shell.has_prompted:
            await self.reach_prompt(pane)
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
            result = await self.follow(pane, INPUT_SECONDS, typed=True, job=None if at_prompt else before)
        note = f"\n[Not typed, since the program that it was meant for no longer reads: {clip(untyped, 200)!r}]"
        return replace(result, text=result.text + note) if untyped else result

    async def follow(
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
            return reports.screen(pane, "Waiting for input: use send_input.", "waiting for input", only_news=typed)
        waited = f" after {seconds:g} s" if seconds >= 1 else ""
        state = "The pattern appeared. Still running" if rest is Rest.MATCHED else f"Still running{waited}"
        if typed:
            return reports.screen(pane, f"{state}: read_output can wait for it.", "running", only_news=True)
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
