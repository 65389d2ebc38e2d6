"""One run of an order: its check, the rule that fires, and what that rule's level calls for."""

import asyncio
import hashlib
from collections.abc import Callable

from me.errors import Problem, describe
from me.kernel.events import Emit, Notice
from me.society.orders.book import Book
from me.society.orders.entry import Entry
from me.society.orders.means import Means
from me.society.orders.order import ADVISORY, DECISION, EMERGENCY, LEVELS, URGENT, Order, Outcome, Rule
from me.society.orders.records import BLIND, Status
from me.society.orders.schedule import spell_moment
from me.store.schemas import Finding, Inbox
from me.text import ago, clip, counted, one_line

SHOWN_TO_THE_MODEL, LONGEST_OUTPUT, LONGEST_REPORT = 8_000, 1_500, 3_000
GRACE_SECONDS = 10
"""What a procedure gets to finish in when me-tui is closing."""


class Run:
    """What is about to happen is saved before it does, so that a crash neither hides nor repeats it."""

    def __init__(self, entry: Entry, book: Book, means: Means, now: Callable[[], float], emit: Emit) -> None:
        assert entry.order
        self._name, self._digest, self._book, self._means, self._emit = entry.name, entry.digest, book, means, emit
        self._order: Order = entry.order
        self._watch = entry.status.watch.model_copy(deep=True)
        self._now = now
        self._unfiled: list[Finding] = []

    async def check(self, files: str, *, on_request: bool) -> None:
        """`files` is the fingerprint of those that it watches. On request, a standing failure counts as new."""
        watch, rules = self._watch, self._order.rules
        watch.last, watch.files = self._now(), files
        try:
            outcome = await self._means.check(self._name, self._order)
            digest = hashlib.sha256(outcome.text.encode(errors="replace")).hexdigest()[:16]
            changed = watch.output not in (None, digest)
            firing = await asyncio.to_thread(
                lambda: [n for n, rule in enumerate(rules) if rule.level and rule.fires(outcome, changed=changed)]
            )
        except (Problem, OSError) as error:
            await self.go_blind(describe(error))
            return
        watch.output = digest
        firing.sort(key=lambda n: -rules[n].level)
        lasting = next((n for n in firing if not rules[n].changed), None)
        before, watch.standing = watch.standing, lasting
        if before is not None and lasting is None:
            watch.consulted = []
            title = f"has recovered, {ago(self._now() - watch.since)} after {spell_moment(watch.since)}"
            self._tell(self._finding(1, title))
        if before in (None, BLIND):
            watch.since = self._now()
        if not firing:
            await self._save(0, f"all is well: exit {outcome.status}")
            return
        # A change is news each time, and must not hide behind a standing failure of its own level.
        news = [n for n in firing if rules[n].changed or (n == lasting and (n != before or on_request))]
        if news:
            await self._escalate(news[0], outcome, again=on_request)
        else:
            await self._stand(firing[0], outcome)

    async def go_blind(self, why: str) -> None:
        """No rule fires, for a procedure must not run on a guess. Missing what is urgent is urgent, though."""
        level = URGENT if any(rule.level >= URGENT for rule in self._order.rules) else ADVISORY
        if self._watch.standing != BLIND:
            self._watch.standing, self._watch.since = BLIND, self._now()
            self._tell(self._finding(level, "could not run its check", report=why))
        await self._save(level, f"could not run its check: {one_line(why, 300)}")

    async def carry_out_choice(self) -> None:
        task = self._watch.chosen
        await self._write(lambda it: setattr(it.watch, "chosen", ""))
        finding = self._finding(ADVISORY, f"took up the choice: {one_line(task, 100)}")
        await self._save(finding.level, finding.title)
        await self._consult(finding, self._watch.evidence, task, acts=self._order.authority == "act")

    async def _escalate(self, number: int, outcome: Outcome, *, again: bool) -> None:
        order, watch, rule = self._order, self._watch, self._order.rules[number]
        finding = self._finding(rule.level, _title(rule, outcome), output=clip(outcome.text, LONGEST_OUTPUT))
        if rule.level == EMERGENCY:
            await self._emergency(finding)
            return
        if rule.level == DECISION:
            finding.waits, finding.options = "decision", [one_line(it, 200) for it in order.options(rule)]
            watch.evidence = clip(outcome.text, SHOWN_TO_THE_MODEL)
        self._tell(finding)
        await self._save(rule.level, finding.title, awaits=number if rule.level == DECISION else None)
        if again or rule.changed or number not in watch.consulted:
            await self._look_into(number, finding, outcome)

    async def _stand(self, number: int, outcome: Outcome) -> None:
        rule = self._order.rules[number]
        await self._save(rule.level, title := _title(rule, outcome))
        # The day's budget may have been spent when it began.
        if rule.level != EMERGENCY and number not in self._watch.consulted and self._allowance():
            finding = self._finding(min(rule.level, ADVISORY), title, output=clip(outcome.text, LONGEST_OUTPUT))
            await self._look_into(number, finding, outcome)

    async def _look_into(self, number: int, finding: Finding, outcome: Outcome) -> None:
        order, rule = self._order, self._order.rules[number]
        if order.authority == "report":
            return
        if self._allowance() and not rule.changed:
            self._watch.consulted = sorted({*self._watch.consulted, number})
        acts = order.authority == "act" and rule.level != DECISION
        task = order.task if acts or order.authority == "investigate" else None
        await self._consult(finding, clip(outcome.text, SHOWN_TO_THE_MODEL), task, acts=acts)

    async def _consult(self, finding: Finding, output: str, task: str | None, *, acts: bool) -> None:
        if not (allowance := self._allowance()):
            self._note(finding, "The model was not called: the order's budget for today is spent.")
            await self._write()
            return
        began, (steps, cost) = self._now(), allowance

        def book(status: Status, steps: int, cost: float) -> None:
            status.spent, status.watch.consulted = status.spent.on(began).plus(steps, cost), self._watch.consulted

        self._note(finding, "An agent began on it, and has not finished.")
        await self._write(lambda it: book(it, steps, cost))  # all of it, in case no end is ever recorded
        try:
            record = await self._means.consult(self._name, self._order, finding.title, output, task, allowance, acts)
        except Problem as problem:
            used, report = (0, 0.0), f"No agent could look into it: {problem}"
        else:
            used = record.steps, record.cost
            price = f", ${record.cost:.2f}" * (record.cost >= 0.005)
            how = f"{self._book.agent.name}/{record.name}, {record.state} after {counted(record.steps, 'step')}{price}"
            report = f"{clip(record.answer, LONGEST_REPORT)}\n({how})"
        self._note(finding, report)
        await self._write(lambda it: book(it, used[0] - steps, used[1] - cost))
        self._emit(Notice("orders", f"{self._name}: {one_line(report, 300)}"))

    async def _emergency(self, finding: Finding) -> None:
        async def proceed() -> str:
            order = self._order
            try:
                ended = await self._means.command(self._name, order.procedure or "", order.timeout, approved=True)
            except (Problem, OSError) as error:
                return f"Its procedure did not run. {describe(error)}"
            how = f"FAILED with exit {ended.status}" if ended.status else "ran"
            return f"Its procedure {how}: {one_line(order.procedure or '', 200)}\n{clip(ended.text, LONGEST_OUTPUT)}"

        self._note(finding, "Its procedure was started, and did not get to its end.")
        await self._save(finding.level, finding.title)
        procedure = asyncio.create_task(proceed())
        try:
            await asyncio.shield(procedure)
        finally:
            if (await asyncio.wait([procedure], timeout=GRACE_SECONDS))[0]:
                finding.report = procedure.result().strip()
            procedure.cancel()
            await asyncio.wait([procedure])
            self._tell(finding)
            await self._write()

    def _allowance(self) -> tuple[int, float] | None:
        return self._book.status(self._name).spent.on(self._now()).allowance(self._order.budget)

    def _finding(self, level: int, title: str, *, report: str = "", output: str = "") -> Finding:
        return Finding(
            order=self._name,
            level=level,
            title=title,
            report=report,
            output=output,
            when=self._now(),
            digest=self._digest,
        )

    def _tell(self, finding: Finding) -> None:
        level, first = finding.level, finding.report.partition("\n")[0]
        text = f"{self._name} {finding.title} ({LEVELS[level]}). {one_line(first, 300)}".strip()
        if level >= DECISION:
            self._emit(Notice("orders", text, "attention" if level >= URGENT else "warning", finding.output))
        else:
            self._emit(Notice("orders", text, evidence=finding.output))
        self._unfiled.append(finding)

    def _note(self, finding: Finding, report: str) -> None:
        finding.report = report
        self._unfiled.append(finding)

    async def _save(self, level: int, summary: str, *, awaits: int | None = None) -> None:
        def save(status: Status) -> None:
            if status.announced == self._digest:  # else its rules are others by now
                theirs, status.watch, status.summary = status.watch, self._watch.model_copy(deep=True), summary
                # The operator may have decided meanwhile.
                status.watch.awaits, status.watch.chosen = theirs.awaits if awaits is None else awaits, theirs.chosen

        await self._write(save)
        await asyncio.to_thread(self._book.log, self._name, self._now(), level, summary)

    async def _write(self, change: Callable[[Status], object] | None = None) -> None:
        """The findings so far and this change. Cancelling the run does not part them."""
        findings, self._unfiled = self._unfiled, []

        def file(inbox: Inbox) -> None:
            for finding in findings:
                inbox.file(finding)

        def write() -> None:
            if findings:
                self._book.agent.inbox.update(file)
            if change:
                self._book.change(self._name, change)

        writing = asyncio.create_task(asyncio.to_thread(write))
        try:
            await asyncio.shield(writing)
        finally:
            await asyncio.wait([writing])


def _title(rule: Rule, outcome: Outcome) -> str:
    parts = [
        f"failed with exit {outcome.status}" if outcome.status else "succeeded" * (rule.status is not None),
        f"matched “{one_line(rule.matches, 60)}”" if rule.matches else "",
        "has new output" * rule.changed,
    ]
    return " and ".join(filter(None, parts))
