"""Every action passes here: it runs, is refused, or is held for the operator."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.boundary import losses
from me.boundary.approvals import Approvals
from me.boundary.assessment import Assessment, git_config_grant, grants_for, only_sets_git_config
from me.boundary.assessor import Assessor
from me.boundary.checkpoints import Checkpoints
from me.boundary.code import RunsCode
from me.boundary.confinement import Confinement
from me.boundary.decisions import Decisions
from me.boundary.judge.verdict import Finding, Tier, Verdict
from me.boundary.own_files import check_own_write
from me.boundary.sandbox.grants import SERVICES
from me.boundary.typed_lines import Line
from me.kernel.actions import (
    Action,
    Call,
    Discards,
    Effect,
    Reaches,
    ReadsFile,
    Result,
    RunsCommand,
    TypesInput,
    WritesFile,
)
from me.kernel.events import Asked, Emit, Notice
from me.kernel.faculty import Faculty, Refused
from me.kernel.tools import Tool
from me.limbs.panes import Panes
from me.limbs.screen.input import encode_key
from me.limbs.waiting import Stance
from me.options import Mode
from me.store.files import folder_lock

GRANT_FORMS = f"write:/folder, read:/path, env:NAME, or one of {', '.join(SERVICES)}"


class Gate(Faculty):
    def __init__(
        self,
        agent: Path,
        mode: Callable[[], Mode],
        panes: Panes,
        assessor: Assessor,
        confinement: Confinement,
        checkpoints: Checkpoints,
        decisions: Decisions,
        approvals: Approvals,
        censor: Callable[[str], str],
        restrain: Callable[[Effect, Assessment], list[Finding]],
        emit: Emit,
    ) -> None:
        """`restrain` is the body's say on what has been assessed: it raises Refused, or adds reasons to hold."""
        self._restrain = restrain
        self._agent = agent.resolve()
        self._mode = mode
        self._panes = panes
        self._assessor = assessor
        self._confinement = confinement
        self._checkpoints = checkpoints
        self._decisions = decisions
        self._approvals = approvals
        self._censor = censor
        self._emit = emit
        self._lines: dict[str, Line] = {}
        self._tools = (Tool(self.request_access),)

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def request_access(self, grant: Annotated[str, Field(description=GRANT_FORMS)], reason: str) -> Result:
        """Ask the operator to widen the sandbox for all your panes: a folder, credentials, a secret variable or
        docker. For a single command, send that command again with a decision instead."""
        finding = self._assessor.grant_reason(grant)
        if self._mode() == "plan" or not finding.can_last:
            raise Refused("That cannot be granted here.")
        if self._mode() == "default" and grant not in self._confinement.grants:
            question = Asked("", "Widen the sandbox?", (), grant, facts=(("once means", "until me-tui quits"),))
            await self._approvals.obtain(question, f"grant {grant}", [finding], reason or "(none)")
        if grant not in self._confinement.grants:
            self._confinement.passing_grants.add(grant)
        return Result("Granted. It holds from your next command on.", summary="granted")

    def check_visible(self, path: Path) -> None:
        """Not even the outcome of planning an edit may tell of a hidden file."""
        if (
            self._mode() != "unrestricted"
            and not path.is_relative_to(self._agent)
            and not self._confinement.policy.allows(path, "read")
        ):
            raise Refused(f"Not done: {path} holds credentials or belongs to me-tui. Only the operator changes it.")

    async def before_tool(self, call: Call, action: Action) -> Action:
        match action.effect:
            case RunsCode():
                await self._code(action.effect)
            case RunsCommand():
                return await self._command(action, action.effect)
            case TypesInput():
                return await self._input(action, action.effect)
            case ReadsFile(path) if not path.is_relative_to(self._agent):
                await self._clear(
                    action.effect,
                    lambda: self._assessor.file(path, "read"),
                    Asked("", "Read this file?", (), str(path)),
                )
            case WritesFile(path) if path.is_relative_to(self._agent):
                check_own_write(self._agent, action.effect)
                return Action(action.effect, lambda: self._in_turn(action, path.parent))
            case WritesFile(path, diff=diff):
                question = Asked("", f"Write {path}?", (), diff, "diff")
                await self._clear(action.effect, lambda: self._assessor.file(path, "write"), question)
            case Discards(what, content, for_good):
                question = Asked("", f"Delete this {what}?", (), content)
                await self._clear(action.effect, lambda: self._assessor.discard(what, for_good=for_good), question)
            case Reaches(title, content) as reach:
                await self._clear(reach, lambda: self._assessor.reach(reach), Asked("", title, (), content))
        return action

    async def _in_turn(self, write: Action, folder: Path) -> Result:
        """The runtime writes these files too."""
        with ExitStack() as turn:
            await asyncio.to_thread(turn.enter_context, folder_lock(folder))
            return await write.perform()

    async def _code(self, effect: RunsCode) -> None:
        def assess() -> Assessment:
            place = self._assessor.place(self._assessor.workspace, os.environ)
            return self._assessor.command(effect.command, place, insists=False)

        assessment = await self._clear(effect, assess, Asked("", effect.title, (), effect.code))
        effect.grants[:] = assessment.grants

    async def _command(self, action: Action, effect: RunsCommand) -> Action:
        pane, command = self._panes.use(effect.pane), effect.command

        def assess() -> Assessment:
            assessor = self._assessor
            place = assessor.place(pane.shell.own_cwd, os.environ) if effect.restart else assessor.place_of(pane)
            return assessor.command(command, place, insists=insists)

        insists = bool(effect.decision or self._decisions.unused)
        question = Asked("", f"Run this in {pane.name}?", (), command, "bash")
        assessment = await self._clear(action.effect, assess, question)
        if assessment.place.remote:
            return action
        loan = None if effect.restart else await self._confinement.bring_in_line(pane)
        if assessment.grants:
            carried = None if effect.restart else pane.shell.state()
            loan = await asyncio.to_thread(self._confinement.widened, assessment.grants, carried) or loan
        elif self._mode() == "default" and only_sets_git_config(command, self._confinement.policy):
            # With the operator's environment: the pane's PATH could lead to a git of the agent's own making.
            loan = await asyncio.to_thread(self._confinement.widened, git_config_grant(self._confinement.policy), None)

        async def perform() -> Result:
            pane.loan = loan
            try:
                return await action.perform()
            finally:
                pane.loan = None

        return Action(effect, perform)

    async def _input(self, action: Action, effect: TypesInput) -> Action:
        pane = self._panes.use(effect.pane)
        shell, modes = pane.shell, pane.display.modes
        keystrokes = effect.text + "".join(encode_key(key, modes).decode() for key in effect.keys)
        at_prompt = shell.job.status is not None
        program = ["bash"] if at_prompt else shell.program()
        receiver = (shell.job, shell.foreground()[-1], pane.operator_inputs if at_prompt else 0)
        line = self._lines.get(pane.name, Line())
        line = line if line.receiver == receiver else Line(receiver)
        place, busy = self._assessor.place_of(pane), not at_prompt and shell.signs().stance is Stance.BUSY

        def judge(text: str) -> Verdict:
            verdict = self._assessor.judge.typed(text, program, place)
            # What a busy program leaves unread goes to whatever comes after it.
            other = self._assessor.judge.typed(text, [], place) if busy else verdict
            return other if other.tier is Tier.BLOCK else verdict

        afterwards, submitted, verdict = await asyncio.to_thread(line.extended, keystrokes, judge)
        name = Path(program[0]).name if program else "the pane"
        question = Asked("", f"Type this into {name} in {pane.name}?", (), submitted.rstrip("\n"), "bash")
        is_shell = name.lstrip("-") in ("bash", "zsh", "sh", "dash") and "-c" not in program
        in_vain = at_prompt and not place.remote and self._confinement.sandboxed and verdict.tier is Tier.BLOCK
        if in_vain and self._approvals.attended and any(grants_for(verdict, self._confinement.policy)):
            raise Refused(
                f"Held: {verdict.reason} Typed input cannot be let out of the sandbox: use run_command with a decision."
            )
        if submitted:
            await self._clear(action.effect, lambda: self._assessor.typed(verdict, place, to_shell=is_shell), question)
        if keystrokes.strip("\x03"):
            await self._confinement.bring_in_line(pane)

        async def perform() -> Result:
            self._lines[pane.name] = afterwards
            return await action.perform()

        return Action(effect, perform)

    async def _clear(self, effect: Effect, assess: Callable[[], Assessment], question: Asked) -> Assessment:
        assessment = await asyncio.to_thread(assess)
        restraints = self._restrain(effect, assessment)
        if reasons := self._approvals.unsettled([*assessment.reasons, *restraints]):
            facts = await asyncio.to_thread(losses.facts, assessment, self._checkpoints)
            shown = Asked("", question.title, (), self._censor(question.subject), question.language, facts)
            place = assessment.place
            exactly = effect.content if isinstance(effect, WritesFile) else ""
            decision = effect.decision if isinstance(effect, RunsCommand) else ""
            identity = repr((question.title, question.subject, exactly, place.cwd, place.remote, assessment.grants))
            await self._approvals.obtain(shown, identity, reasons, self._decisions.take(decision))
            if _touched(await asyncio.to_thread(assess)) != _touched(assessment):
                raise Refused("Not done: what it would touch changed while the operator was deciding. Send it again.")
        elif assessment.reasons:
            self._emit(Notice("boundary", f"Allowed by your rule {', '.join(it.rule for it in assessment.reasons)}."))
        elif assessment.verdict.tier is Tier.NOTIFY:
            self._emit(Notice("boundary", assessment.verdict.reason))
        return assessment


def _touched(assessment: Assessment) -> object:
    return assessment.verdict.writes, assessment.verdict.deletes, assessment.place.cwd
