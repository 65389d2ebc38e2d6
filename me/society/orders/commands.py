"""Runs an order's commands: judged, confined, timed and checkpointed."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from me.boundary.approvals import Approvals
from me.boundary.assessment import Assessment
from me.boundary.assessor import Assessor
from me.boundary.checkpoints import Checkpoints
from me.boundary.confinement import UNCONFINED, Confinement
from me.boundary.judge.judge import Judge
from me.boundary.judge.verdict import Tier
from me.boundary.sandbox import describe, tethered
from me.boundary.secrets import Masker
from me.errors import Problem
from me.kernel.events import Bus
from me.kernel.operator import Operator
from me.limbs.plain import plain
from me.options import Mode
from me.society.orders.book import Book
from me.society.orders.order import Order, Outcome
from me.society.processes import run_process

KEPT_BYTES = 128 << 10
"""Of each end of an output."""
TIMED_OUT = 124
SHUT = {"docker", "kube", "aws", "gcloud", "azure"}
"""Services that cannot be reached without their grant."""
LISTS_PROCESSES = re.compile(r"(?:^|[;&|(`\n])\s*(?:(?:!|if) +)?(?:ps|pgrep|pidof)(?![\w.=-])")


@dataclass(frozen=True)
class Cleared:
    argv: list[str]
    env: dict[str, str]
    only_reads: bool


class Commands:
    """Making one blocks. It has a sandbox of its own, so that an order can do no more beside an unrestricted agent,
    or one with passing grants, than it could alone."""

    def __init__(self, book: Book, mode: Callable[[], Mode], checkpoints: Checkpoints, masker: Masker) -> None:
        def at_most_default() -> Mode:
            return "plan" if mode() == "plan" else "default"

        self._book, self._checkpoints, self._masker = book, checkpoints, masker
        self._confinement = Confinement(book.home, book.workspace, "bash", at_most_default, masker)
        self._assessor = Assessor(Judge([book.home.path / "programs"]), self._confinement, checkpoints, at_most_default)
        nobody = Operator(emit := Bus().emit, present=False)
        self._approvals = Approvals(self._confinement.permissions, book.agent.inbox, nobody, emit)

    def clear(self, command: str, *, approved: bool) -> Cleared:
        """Blocks, and raises Problem if it may not run. An approval lifts a hold, and never widens the sandbox."""
        assessment, confinement = self._assess(command), self._confinement
        if not approved and (reasons := self._approvals.unsettled(assessment.reasons)):
            raise Problem(f"It is beyond what runs unasked. {' '.join(it.reason for it in reasons)}")
        if not approved:
            self._require_sight(command, assessment)
        argv = confinement.sandbox.wrap(["bash", "-c", command], confinement.policy, self._book.workspace)
        only_reads = assessment.verdict.tier is Tier.AUTONOMOUS and not assessment.verdict.unknown
        return Cleared(tethered(argv), confinement.environment(confinement.policy), only_reads)

    def cautions(self, order: Order) -> list[str]:
        """Blocks. What the operator should know before granting it."""
        found = [] if self._confinement.sandboxed else ["There is no sandbox here, so nothing confines its commands."]
        try:
            if order.check:
                self.clear(order.check, approved=False)
        except Problem as problem:
            found.append(f"Its check will not run. {problem}")
        try:
            if order.procedure:
                assessment = self._assess(order.procedure)
                if reasons := " ".join(it.reason for it in assessment.reasons):
                    found.append(f"Its procedure will run unasked. {reasons}")
                lacks = {*assessment.grants, *(assessment.verdict.needs & SHUT)} - set(self._confinement.grants)
                for grant in sorted(lacks) if self._confinement.sandboxed else ():
                    wish = "leave the sandbox" if grant == UNCONFINED else describe(grant)
                    found.append(f"Its procedure may fail: it needs to {wish}, which this grant does not allow.")
        except Problem as problem:
            found.append(f"Its procedure will not run. {problem}")
        return found

    async def run(self, name: str, command: Cleared, seconds: float) -> Outcome:
        if command.only_reads:
            return await self._run(command, seconds)
        account = self._book.account(name)
        step = await asyncio.to_thread(self._checkpoint, account)
        try:
            return await self._run(command, seconds)
        finally:
            with suppress(Problem):  # it can be undone without its end
                await asyncio.shield(asyncio.to_thread(self._checkpoints.after, account, step))

    def _require_sight(self, command: str, assessment: Assessment) -> None:
        """A check that could only fail in the sandbox would raise a false alarm."""
        confinement = self._confinement
        if confinement.sandboxed and (lacks := sorted((assessment.verdict.needs & SHUT) - set(confinement.grants))):
            raise Problem(f"The sandbox does not let it {describe(lacks[0])}. `/grant {lacks[0]}` would.")
        if confinement.sandbox.name == "bubblewrap" and LISTS_PROCESSES.search(command):
            raise Problem("The sandbox hides other processes. Check a port, a file or a log instead.")

    def _assess(self, command: str) -> Assessment:
        return self._assessor.command(command, self._assessor.place(self._book.workspace, os.environ), insists=False)

    def _checkpoint(self, account: str) -> int:
        self._book.statuses.update(lambda it: setattr(it, "commands", it.commands + 1))
        step = self._book.statuses.value.commands
        self._checkpoints.before(account, step, step)
        return step

    async def _run(self, command: Cleared, seconds: float) -> Outcome:
        output, note = Ends(), ""
        status = await run_process(command.argv, command.env, self._book.workspace, seconds, output.take)
        if status is None:
            status, note = TIMED_OUT, f"\n[Stopped after {seconds:g} s, its timeout.]"
        return Outcome(status, (await asyncio.to_thread(self._as_text, output) + note).strip("\n"))

    def _as_text(self, output: "Ends") -> str:
        self._masker.learn_env_files(self._book.workspace)
        return self._masker.mask(plain(output.joined()))


class Ends:
    """The start and the end of an output, however long it is."""

    def __init__(self) -> None:
        self._kept, self._cut = bytearray(), False

    def take(self, chunk: bytes) -> bool:
        self._kept += chunk
        self._cut |= len(self._kept) > 2 * KEPT_BYTES
        del self._kept[KEPT_BYTES:-KEPT_BYTES]
        return True

    def joined(self) -> bytes:
        if not self._cut:
            return bytes(self._kept)
        start, end = self._kept[:KEPT_BYTES], self._kept[KEPT_BYTES:]
        # Whole lines only, since half a secret is not masked.
        return bytes(start.rpartition(b"\n")[0] + b"\n[... left out ...]\n" + end.partition(b"\n")[2])
