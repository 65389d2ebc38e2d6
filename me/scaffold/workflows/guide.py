"""Follows the agent's ordinary work through a workflow, and shows it the task at hand."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.boundary.checkpointing import Checkpointing, Written
from me.errors import Problem
from me.kernel.actions import Action, Call, Ran, ReadsFile, Result, RunsCommand
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Heard, Notice
from me.kernel.events.scaffold import WorkflowChanged
from me.kernel.faculty import Advice, Faculty, Percept, Progress
from me.kernel.intents import Intent, NewConversation
from me.kernel.intents.scaffold import LeaveWorkflow, StartWorkflow
from me.kernel.tools import Tool
from me.limbs import reports
from me.limbs.panes import Panes
from me.limbs.shell import Job
from me.options import Mode
from me.scaffold.bearings import Bearings
from me.scaffold.handbook import Handbook
from me.scaffold.layers import Layers
from me.scaffold.workflows.checks import Changed, Exited, Happening, is_present, spell
from me.scaffold.workflows.commands import deciding, kind_of
from me.scaffold.workflows.run import Run, Starter
from me.text import one_line


def briefing(run: Run) -> Percept:
    if run.ending:
        return Percept("workflow", f"{run.name}: {run.ending}")
    where = " > ".join([run.name, *(frame.task for frame in run.frames)])
    failures = run.here.failures.get(run.here.task, 0)
    notes = " (optional)" * run.task.optional + f" (try {failures + 1} of {run.task.retries + 1})" * bool(failures)
    return Percept("workflow", f"{where}{notes}: {run.task.do} It passes when {spell(run.check)}.")


def _exited(ran: Ran, *, failed: bool) -> Exited:
    return Exited(ran.command, failed, (*ran.pipe_statuses, ran.status or 0))


class Guide(Faculty):
    def __init__(
        self,
        handbook: Handbook,
        bearings: Bearings,
        workspace: Path,
        panes: Panes,
        run_command: Callable[..., Awaitable[Action | Result]],
        checkpointing: Checkpointing,
        mode: Callable[[], Mode],
        layers: Layers,
        chores: Chores,
        emit: Emit,
    ) -> None:
        self._handbook = handbook
        self._bearings = bearings
        self._workspace = workspace
        self._panes = panes
        self._run_command = run_command
        self._mode = mode
        self._layers = layers
        self._chores = chores
        self._emit = emit
        self._shown = WorkflowChanged()
        self._jobs: list[Job] = []
        """Commands that ran on after their call, with no file changed since."""
        self._advice: Advice | None = None
        self._reminded = False
        self._tools = (Tool(self.start_workflow), Tool(self.check_workflow), Tool(self.leave_workflow))
        checkpointing.listeners.append(self._written)

    def tools(self) -> Sequence[Tool]:
        return () if not self._layers.on("workflows") else self._tools if self._active else self._tools[:1]

    async def start_workflow(self, name: Annotated[str, Field(description="Leave out to list them")] = "") -> Result:
        """Follow a plan whose tasks pass only on real checks, such as fix-bug, add-feature, refactor, investigate or
        install-project. Your ordinary calls advance it, and the operator sees a checklist."""
        await asyncio.to_thread(self._handbook.refresh)
        if not name:
            listing = (f"{name}: {it.about}" for name, it in self._handbook.workflows.valid.items())
            return Result("\n".join(listing), summary="listed")
        self._start(name, "agent")
        return Result("Started. The perception shows the task at hand.", summary="started")

    async def check_workflow(self, decision: str | None = None) -> Action | Result:
        """Run the check of the workflow's task at hand. `decision` is as for run_command."""
        run = self._running()
        if run.check.run:
            return await self._run_command(run.check.run, decision=decision)
        unmet = f"Not passed. It passes when {spell(run.check)}."
        run.conclude(passed=False)
        self._moved(run)
        return Result(unmet, failed=True, summary="not passed")

    async def leave_workflow(self, reason: Annotated[str, Field(min_length=1)]) -> Result:
        """Leave the workflow, when it does not fit the request."""
        self._leave(f"The agent left {self._running().name}: {one_line(reason, 200)}")
        return Result("Left.", summary="left")

    def on_request(self, domain: str, workflow: str) -> None:
        """One that started by itself lasts only as long as the work is of its kind."""
        run = self._active
        if run and run.started_by == "belief" and self._handbook.workflow_for(domain) != run.name:
            self._bearings.state.workflow = None
            self.reload()
        if workflow and not self._active and self._mode() != "plan":
            with suppress(Problem):  # reported with the handbook's other faults
                self._start(workflow, "belief")

    def obey(self, intent: Intent) -> None:
        def start(name: str) -> None:
            try:
                self._start(name, "operator")
            except Problem as problem:
                self._emit(Notice("cockpit", str(problem), "warning"))

        if isinstance(intent, StartWorkflow):
            self._chores.do(self._handbook.refresh, lambda: start(intent.name))
        elif isinstance(intent, LeaveWorkflow):
            self._leave(f"You left {self._running().name}.")
        elif isinstance(intent, NewConversation):
            self.reload()

    def follow(self, event: Event) -> None:
        if isinstance(event, Heard):
            self._reminded, self._advice = False, None
            if self._bearings.state.workflow and not self._active:
                self._bearings.state.workflow = None
                self.reload()

    async def before_step(self, progress: Progress) -> None:
        self._catch_up()

    async def before_tool(self, call: Call, action: Action) -> Action:
        effect, self._advice = action.effect, None
        if not self._active or not isinstance(effect, RunsCommand | ReadsFile):
            return action
        self._catch_up()

        async def perform() -> Result:
            result = await action.perform()
            pane = self._panes.get(effect.pane) if isinstance(effect, RunsCommand) else None
            if isinstance(effect, ReadsFile):
                self._witness(Exited("cat", result.failed))
            elif result.ran and result.ran.status is not None and result.ran.command == effect.command:
                self._witness(_exited(result.ran, failed=result.failed))
            elif pane and pane.open_job and pane.open_job.command == effect.command:
                self._jobs.append(pane.open_job)
            return result

        return Action(effect, perform)

    def perceive(self) -> Iterable[Percept]:
        yield briefing(run) if (run := self._latest) else Percept("workflow", "")

    async def review(self, answer: str) -> bool:
        """An answer that leaves a check open goes back once. Not so a mere reply, in a workflow that nobody chose."""
        self._catch_up()
        if not self._active:
            return True
        run = self._active.wind_up()
        self.reload()
        if run.ending or self._reminded or (run.started_by == "belief" and not run.edited):
            return True
        self._reminded = True
        text = (
            f"The workflow {run.name} still needs “{run.here.task}”, which passes when {spell(run.check)}. "
            "Do that, or say why not and call leave_workflow(reason) through use_tool."
        )
        self._advice = Advice("workflows", text, 3, one_line(answer, 200))
        return False

    def advise(self) -> Advice | None:
        return self._advice if self._latest else None

    def reload(self) -> None:
        run = self._latest
        now = WorkflowChanged(run.name, tuple(run.checklist()), run.ending) if run else WorkflowChanged()
        if now != self._shown:
            self._shown = now
            self._bearings.touch()
            self._emit(now)

    @property
    def _latest(self) -> Run | None:
        run = self._bearings.state.workflow
        return run if run and self._layers.on("workflows") else None

    @property
    def _active(self) -> Run | None:
        return run if (run := self._latest) and not run.ending else None

    def _running(self) -> Run:
        if not (run := self._active):
            raise Problem("No workflow is under way.")
        return run

    def _start(self, name: str, by: Starter) -> None:
        if not self._layers.on("workflows"):
            raise Problem(f"Workflows are switched off in {self._layers.file.path}.")
        if by == "agent" and self._active:
            raise Problem(f"{self._active.name} is under way. Finish it, or call leave_workflow first.")
        name = name.strip().lower()
        self._bearings.state.workflow = run = Run.start(name, self._handbook.with_nested(name), by)
        self._jobs, self._advice = [], None
        if by == "belief":
            self._emit(Notice("workflows", f"Started {name}, as the model's profile asks. /workflow leave ends it."))
        self._moved(run)

    def _leave(self, why: str) -> None:
        self._running().ending, self._advice = "left", None
        self._emit(Notice("workflows", why))
        self.reload()

    def _written(self, written: Written) -> None:
        """What a test run or a build leaves behind is no edit."""
        if not self._active or not (
            paths := tuple(it for it in written.names(self._workspace) if not it.startswith("/"))
        ):
            return
        kinds = {kind_of(words) for words in deciding(written.command, failed=True) if not words.startswith("cd ")}
        if written.in_background or (kinds and kinds <= {"tests", "build", "search"} and ">" not in written.command):
            return
        self._jobs = []
        self._witness(Changed(paths))

    def _catch_up(self) -> None:
        for job in [job for job in self._jobs if job.status is not None]:
            self._jobs.remove(job)
            self._witness(_exited(reports.ran(job), failed=reports.failed(job)))
        if run := self._active:
            self._moved(run)

    def _witness(self, happening: Happening) -> None:
        if run := self._active:
            run.witness(happening)
            self._moved(run)

    def _moved(self, run: Run) -> None:
        while not run.ending and is_present(run.check, self._workspace):
            run.conclude(passed=True)
        if run.ending == "failed":
            text = f"The workflow {run.name} has failed at “{run.here.task}”. Report what you tried, and what is left."
            self._advice = Advice("workflows", text, 4, "; ".join(run.failed_commands[-3:]))
        self.reload()
