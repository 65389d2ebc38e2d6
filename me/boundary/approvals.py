"""Gets the operator's word on a held action, now or once they are back."""

import asyncio
import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import replace

from me.boundary.judge.verdict import Finding
from me.kernel.events import Asked, Choice, Emit, Notice
from me.kernel.faculty import Faculty, Percept, Progress, Refused
from me.kernel.operator import Operator
from me.store.document import Document
from me.store.schemas import HeldAction, Inbox, Permissions
from me.text import one_line, timestamp

MOST_KEPT = 200
MOST_CHARACTERS = 500_000
"""Of all that is kept, so that the inbox stays small enough to be read."""
ONCE = Choice("y", "once", "allow once")
ALWAYS = Choice("+", "always", "always in this workspace")
NO = Choice("n", "no", "refuse", takes_reason=True)


class Approvals(Faculty):
    def __init__(
        self, permissions: Document[Permissions], inbox: Document[Inbox], operator: Operator, emit: Emit
    ) -> None:
        self._permissions = permissions
        self._inbox = inbox
        self._news: list[str] = []
        self.refusals_in_a_row = 0
        self._operator = operator
        self._emit = emit
        self._eldest = self
        self._asker = ""

    def answer_to(self, parent: "Approvals", path: str) -> None:
        """A family has one inbox, and a refusal counts against all of it."""
        self._eldest, self._asker = parent._eldest, f"Child {path}: "

    @property
    def attended(self) -> bool:
        return self._operator.present

    @property
    def waiting(self) -> int:
        return sum(not action.allowed for action in self._inbox.value.actions)

    async def before_step(self, progress: Progress) -> None:
        def collect(inbox: Inbox) -> None:
            self._news += inbox.news
            inbox.news = []

        if self._inbox.value.news and not self._inbox.problem:
            await asyncio.to_thread(self._inbox.update, collect)

    def perceive(self) -> Iterable[Percept]:
        news, self._news = self._news, []
        away = "" if self._operator.present else "away: nobody can approve or answer, so decide for yourself and finish"
        return [Percept("operator", away), *(Percept("meanwhile", text, news=True) for text in news)]

    def unsettled(self, reasons: Iterable[Finding]) -> list[Finding]:
        """Those that no lasting rule allows."""
        allowed = self._permissions.value.rules
        return [it for it in reasons if not (it.can_last and it.rule in allowed)]

    async def obtain(self, question: Asked, identity: str, reasons: list[Finding], decision: str | None) -> None:
        """Return if the action may run, else raise Refused. `identity` is its exact text and place."""
        key = hashlib.sha256(identity.encode(errors="surrogateescape")).hexdigest()
        if await self._take(key, only_if_allowed=True):
            return
        why = " ".join(dict.fromkeys(it.reason for it in reasons))
        if self._operator.present and not decision:
            raise Refused(
                f"Held: {why} If it is really needed, put your reason on record and send it again: use run_command's "
                "decision, or call record_decision first. The operator is then asked."
            )
        can_last = all(it.can_last for it in reasons)
        rules = ("rule", ", ".join(dict.fromkeys(it.rule for it in reasons)))
        facts = (("held", why), *question.facts, rules, ("the agent", decision or "gave no reason"))
        if self._asker and identity.startswith("grant "):
            facts = (*facts, ("also for", "its parent and the other children"))
        question = replace(question, facts=facts, choices=(ONCE, ALWAYS, NO) if can_last else (ONCE, NO))
        answer = await self._operator.ask(question)
        if answer is None:
            await self._keep(key, question)
            raise Refused(
                f"Held: {why} The operator is not here, so it did not run, and is kept for them. Do not try it another "
                "way. Go on with other work, and name it in your answer."
            )
        await self._take(key, only_if_allowed=False)
        for it in {self, self._eldest}:
            it.refusals_in_a_row = it.refusals_in_a_row + 1 if answer.choice == NO.name else 0
        if answer.choice == NO.name:
            reason = f" Their reason: {answer.reason}" if answer.reason else ""
            raise Refused(f"The operator refused, so it did not run.{reason}")
        if answer.choice == ALWAYS.name:
            await asyncio.to_thread(self._eldest._permissions.update, lambda it: _make_lasting(it, reasons))

    async def _keep(self, key: str, question: Asked) -> None:
        action = HeldAction(
            id=secrets.token_hex(3),
            key=key,
            when=timestamp(),
            title=self._asker + question.title,
            subject=question.subject,
            language=question.language,
            facts=list(question.facts),
        )

        def keep(inbox: Inbox) -> None:
            inbox.actions = [*(it for it in inbox.actions if it.key != key), action]
            if len(inbox.actions) > MOST_KEPT or sum(len(it.subject) for it in inbox.actions) > MOST_CHARACTERS:
                raise Refused(
                    "Held, so it did not run. The operator is not here, and their inbox has no room to keep it. Do not "
                    "try it another way. Go on with other work, and name it in your answer."
                )

        self._operator.held += 1
        await asyncio.to_thread(self._eldest._inbox.update, keep)
        self._emit(Notice("boundary", f"Kept for you: {one_line(question.subject, 60)}", "warning"))

    async def _take(self, key: str, *, only_if_allowed: bool) -> bool:
        """Whether the action was in the inbox. Of two agents that try at once, only one gets it."""
        taken: list[HeldAction] = []

        def matches(inbox: Inbox) -> list[HeldAction]:
            return [it for it in inbox.actions if it.key == key and (it.allowed or not only_if_allowed)]

        def take(inbox: Inbox) -> None:
            taken.extend(matches(inbox))
            inbox.actions = [it for it in inbox.actions if it not in taken]

        if matches((file := self._eldest._inbox).value):
            await asyncio.to_thread(file.update, take)
        return bool(taken)


def _make_lasting(permissions: Permissions, reasons: list[Finding]) -> None:
    for rule in dict.fromkeys(it.rule for it in reasons):
        kept, name = (permissions.grants, rule[6:]) if rule.startswith("grant:") else (permissions.rules, rule)
        if name not in kept:
            kept.append(name)
