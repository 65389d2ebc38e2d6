"""The workflow: split, look, check, judge, send back once, report."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from me.cortex.roster import MAIN, Question, Roster
from me.errors import Problem
from me.kernel.actions import Action, Reaches, Result
from me.kernel.events import Notice
from me.kernel.tools import Tool
from me.society.children.child import Child
from me.society.children.errand import Errand
from me.society.children.faculty import DEFAULT_SHARE, Children
from me.store.home import Home
from me.text import counted, one_line, timestamp
from me.toolkits.investigate import prompts
from me.toolkits.investigate.report import LONGEST_TASK, MOST_PARTS, Dropped, Outcome, Part, Report, Reports, Words
from me.toolkits.investigate.witness import Witness

MOST_STEPS, STEPS_TO_MEND = 25, 8
FOR_CHILDREN = 0.85
"""Of the budget. The rest is the planner's and the judge's."""
WORTH_MENDING = 0.25
"""Of a part's share, that has to be left."""
LONGEST_CLAIM, LONGEST_REPLY = 600, 4_000
UNSUPPORTED = "the judge found that its quotes do not show it"


class Investigator:
    def __init__(self, children: Children, roster: Roster, home: Home) -> None:
        self._children, self._parent, self._roster, self._home = children, children.parent, roster, home
        self._reports = Reports(self._parent.directory.path)
        self._ceiling = 0.0

    def tools(self) -> Sequence[Tool]:
        return (Tool(self.investigate), Tool(self.investigation_report))

    async def investigate(
        self,
        question: Annotated[
            Words, Field(description="With all that is needed: nobody else has seen your conversation")
        ],
        parts: Annotated[list[Part], Field(max_length=MOST_PARTS, description="Default: it is split for you")]
        | None = None,
        max_cost: Annotated[float, Field(gt=0, description="USD. Default: half of what you have left")] | None = None,
    ) -> Action:
        """Research a broad question, or find a root cause, across many files or logs. Read-only child agents look into
        its parts in parallel. The report has only findings whose quoted evidence was checked by code."""

        async def perform() -> Result:
            return self._result(await self.run(question, parts, max_cost))

        reason = "It sets read-only child agents to work."
        return Action(Reaches("Investigate this?", question, "children", reason, held=False, only_reads=True), perform)

    async def investigation_report(
        self, number: Annotated[int | None, Field(description="Default: the latest")] = None
    ) -> Result:
        """Read the findings and evidence of an earlier investigation."""
        if not (numbers := await asyncio.to_thread(self._reports.numbers)):
            raise Problem("Nothing has been investigated yet.")
        return self._result(await asyncio.to_thread(self._reports.read, number or numbers[-1]))

    async def run(
        self, question: str, parts: list[Part] | None = None, max_cost: float | None = None, *, apart: bool = False
    ) -> Report:
        """`apart` is for when the agent is at work on no request."""
        if len(question) > LONGEST_TASK:
            raise Problem(f"The question is over {LONGEST_TASK:,} characters. Put the details in a file, and name it.")
        parent, question = self._parent, self._parent.mask(question)
        spent, left = parent.link.cost, parent.horizon.cost_left
        budget = min(max_cost or left * DEFAULT_SHARE, left)
        self._ceiling = spent + budget
        parts = parts or await self._split(question)
        if (share := min(budget * FOR_CHILDREN, self._ceiling - parent.link.cost) / len(parts)) <= 0:
            raise Problem(f"The budget of ${budget:.2f} leaves nothing for the children. Allow a higher cost.")
        parent.emit(Notice("investigate", f"{counted(len(parts), 'part')}, with up to ${share:.2f} each."))
        outcomes = [Outcome(task=parent.mask(it.task), criteria=list(map(parent.mask, it.criteria))) for it in parts]
        async with asyncio.TaskGroup() as group:
            for number, outcome in enumerate(outcomes, 1):
                briefing = prompts.briefing(question, outcome)
                errand = Errand(briefing, f"part{number}", "plan", MOST_STEPS, share, apart=apart)
                group.create_task(self._pursue(outcome, errand, question))
        when, cost = timestamp(), round(parent.link.cost - spent, 4)
        report = Report(question=question, when=when, cost=cost, parts=outcomes)
        await asyncio.to_thread(self._reports.add, report)
        return report

    async def _split(self, question: str) -> list[Part]:
        if plan := prompts.read(prompts.Plan, await self._ask(prompts.PLANNER, question)):
            return plan.parts[:MOST_PARTS]
        self._parent.emit(Notice("investigate", "The model gave no plan, so one child takes the whole question."))
        return [Part(task=question, criteria=["The question is answered."])]

    async def _pursue(self, outcome: Outcome, errand: Errand, question: str) -> None:
        outcome.unmet = outcome.criteria
        try:
            record = await self._children.run(errand)
            outcome.child, child = record.name, self._children.find(record.name)[1]
            claimed = await self._weigh(outcome, child, question)
            share = errand.max_cost or 0
            left = min(share - record.cost, self._ceiling - self._parent.link.cost)
            can_do_better = claimed != 0 and outcome.verdict in ("partly met", "not met")
            if can_do_better and record.state == "done" and left > share * WORTH_MENDING:
                record.max_cost, record.max_steps = left, STEPS_TO_MEND
                await self._send_back(child, prompts.second_try(outcome.dropped, outcome.unmet))
                await self._weigh(outcome, child, question)
        except (Problem, OSError) as problem:
            outcome.trouble = str(problem)
            outcome.verdict = outcome.verdict if outcome.child else "failed"

    async def _send_back(self, child: Child, words: str) -> None:
        try:
            await self._children.tell(child, words)
            await child.end()
        finally:
            child.stop("Its result was no longer wanted.")
            await child.end()
            self._children.take_report(child)

    async def _weigh(self, outcome: Outcome, child: Child, question: str) -> int | None:
        """Add what holds of the child's answer. It returns how many claims that had, if it could be read."""
        record = child.record
        answer = prompts.read(prompts.Answer, record.answer) if record.state == "done" else None
        if answer is None:
            unread = "The child's answer was not in the form asked for."
            outcome.trouble = unread if record.state == "done" else one_line(record.answer.partition("\n")[0], 300)
            if record.state != "done" and not (outcome.findings or outcome.dropped):
                outcome.verdict = "failed"
            return None
        outcome.trouble, before = "", len(outcome.findings)

        def check() -> None:
            witness, given = Witness(child.directory, self._home.path), "\n".join([question, outcome.task])
            for it in answer.findings:
                if (claim := one_line(it.claim, LONGEST_CLAIM)) in ("", *(kept.claim for kept in outcome.findings)):
                    continue
                outcome.dropped = [earlier for earlier in outcome.dropped if earlier.claim != claim]
                if isinstance(checked := witness.check(claim, it.quotes, given), Dropped):
                    outcome.dropped.append(checked)
                else:
                    outcome.findings.append(checked)

        await asyncio.to_thread(check)
        if len(outcome.findings) > before:
            await self._judge(outcome)
        return len(answer.findings)

    async def _judge(self, outcome: Outcome) -> None:
        """The judge can take findings away, and never add one. A criterion is met only by a finding that stays."""
        outcome.verdict, outcome.unmet = "not judged", []
        if self._parent.link.cost >= self._ceiling:
            raise Problem("The budget was spent.")
        reply = await self._ask(prompts.JUDGE, prompts.case(outcome, outcome.findings))
        if not (judgement := prompts.read(prompts.Judgement, reply)):
            raise Problem("The judge's answer could not be read.")
        numbered = dict(enumerate(outcome.findings, 1))
        kept = {n: it for n, it in numbered.items() if n not in judgement.unsupported}
        outcome.findings = list(kept.values())
        outcome.dropped += [Dropped(claim=it.claim, why=UNSUPPORTED) for n, it in numbered.items() if n not in kept]
        met = {it.criterion for it in judgement.met if kept.keys() & it.findings}
        outcome.unmet = [it for n, it in enumerate(outcome.criteria, 1) if n not in met]
        outcome.verdict = "not met" if outcome.unmet == outcome.criteria else "partly met" if outcome.unmet else "met"

    async def _ask(self, system: str, text: str) -> str:
        return (await self._roster.ask(MAIN, Question(system=system, text=text, max_tokens=LONGEST_REPLY))).text

    def _result(self, report: Report) -> Result:
        kept = f"Kept as {self._reports.path(report.number)}, and shown to the operator by /investigate."
        advice = " Say that nothing was found, and do not fill the gap." * (not report.findings)
        return Result(f"{report.markdown()}\n{kept}{advice}", report.failed, report.headline)
