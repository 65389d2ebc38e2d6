"""The entries of the action table that have to do with undo, held actions and permissions."""

import asyncio
import functools
from typing import TYPE_CHECKING, Literal

from me.app.controls.base import Controls, act, step_number
from me.app.controls.conversation import ConversationControls
from me.errors import Problem
from me.kernel.events import Asked, Choice, Notice
from me.kernel.intents import Away, Say
from me.text import counted, one_line

if TYPE_CHECKING:
    from me.boundary.checkpoints import FileDiff

HELD_CHOICES = (Choice("y", "allow", "allow once"), Choice("n", "dismiss", "dismiss"), Choice("l", "later", "later"))


class SafetyControls(Controls):
    title, rank = "Safety", 40

    @act("diff", "Show what the last request, or a step, changed", key="f7", footer=("idle",), takes="[STEP]")
    def diff(self, step: str = "") -> None:
        self._aside(self._diff(step_number(step)))

    @act("undo", "Go back to before the last request, or a step", key="f8", footer=("idle",), takes="[STEP]")
    def undo(self, step: str = "") -> None:
        self._aside(self._restore("undo", step_number(step)))

    @act("review the changes", "Review all that this conversation changed, and revert by file", takes="[STEP]")
    def changes(self, step: str = "") -> None:
        talk = self._app.actions.of(ConversationControls)
        self._aside(
            self._changes(step_number(step), set()) if step else self._changes(talk.first_step, talk.others_steps)
        )

    @act("redo", "Take the last undo back")
    def redo(self) -> None:
        self._aside(self._restore("redo", None))

    @act("away", "Keep held actions for later instead of asking, or return", key="f9")
    def away(self) -> None:
        leaving = not self._app.status.away
        self._app.send(Away(leaving))
        if leaving:
            key = self._app.key_of("away")
            self._report(f"You are away: what is held is kept for you, and the agent goes on. {key} brings you back.")
        else:
            self.mention_held()

    @act("held actions", "Go through what was held while you were away")
    def held(self) -> None:
        self._aside(self._review())

    @act("grant access", "Widen this workspace's sandbox; alone, list what lasts", takes="[WHAT]")
    async def grant(self, what: str = "") -> None:
        from me.boundary import lasting

        file, workspace = self._app.loaded_agent.confinement.permissions, self._app.options.workspace
        if what:
            self._report(await asyncio.to_thread(lasting.grant, file, workspace, what))
        else:
            hint = "Nothing lasts yet. Try /grant ~/folder, /grant ssh or /grant docker."
            self._report("\n".join(lasting.spell(file.checked())) or hint)

    @act("revoke", "Take back a grant or an always-allowed rule", takes="WHAT")
    async def revoke(self, what: str = "") -> None:
        from me.boundary import lasting

        confinement = self._app.loaded_agent.confinement
        if what in confinement.passing_grants:
            confinement.passing_grants.remove(what)
            self._report(f"Revoked {what}.")
        elif what:
            self._report(
                await asyncio.to_thread(lasting.revoke, confinement.permissions, self._app.options.workspace, what)
            )
        else:
            self._app.prompt.put("/revoke ")

    @act("rate a host", "Trust a host or container: low, medium or high", takes="HOST LEVEL")
    async def trust(self, rating: str = "") -> None:
        from me.boundary import lasting

        self._report(await asyncio.to_thread(lasting.rate, self._app.loaded_agent.confinement.permissions, rating))

    def ready(self) -> None:
        self.mention_held()

    def mention_held(self) -> None:
        if waiting := sum(not it.allowed for it in self._app.loaded_agent.directory.inbox.value.actions):
            self._app.tell(f"{counted(waiting, 'action')} held for you. /held goes through them.")

    async def _diff(self, step: int | None) -> None:
        from me.app.screens.changes import Change, Changes

        agent = self._app.loaded_agent
        diffs = await asyncio.to_thread(agent.checkpoints.diff, agent.directory.id, step)
        if not diffs:
            raise Problem("Nothing has changed." if step is None else f"Step {step} changed nothing.")
        changes = [Change(it.path, _spell(it), it.text) for it in diffs]
        preamble = [f"What {f'step {step}' if step else 'the last request'} changed:"]
        await self._app.push_screen(Changes("diff", preamble, changes, choose=False))

    async def _changes(self, step: int | None, others_steps: set[int]) -> None:
        from me.app import reverting
        from me.app.screens.changes import Change, Changes
        from me.boundary import undoing

        agent = self._app.loaded_agent
        plan = await asyncio.to_thread(agent.checkpoints.plan_undo, agent.directory.id, step) if step else None
        if plan and others_steps:
            plan = await asyncio.to_thread(reverting.without, agent.checkpoints, agent.directory, plan, others_steps)
        if not (plan and plan.rows):
            raise Problem("This conversation has changed nothing. /changes STEP looks further back.")
        doubts = {it.path: it.conflict or it.uncertain for it in plan.rows}
        changes = [
            Change(it.path, f"{_spell(it)}  {doubts[it.path] or ''}".rstrip(), it.text, bool(doubts[it.path]))
            for it in await asyncio.to_thread(reverting.as_made, agent.checkpoints, plan)
        ]
        preamble = [f"{counted(len(changes), 'file')} changed from step {plan.step} on.", *undoing.preamble(plan)[1:]]
        dialog = Changes("changes", preamble, changes, choose=True, verb="reverts what is ticked")
        if chosen := await self._app.push_screen_wait(dialog):
            self._require_rest()
            outcome = await asyncio.to_thread(reverting.revert, agent.checkpoints, agent.directory, plan, chosen)
            self._report(f"{undoing.spell_outcome(outcome)} /redo takes this back.")

    def _require_rest(self) -> None:
        if self._app.status.activity not in ("idle", "paused"):
            raise Problem("The agent is at work. Interrupt or pause it first.")

    async def _restore(self, kind: Literal["undo", "redo"], step: int | None) -> None:
        from me.app.screens.changes import Change, Changes
        from me.boundary import undoing
        from me.history.past import Past

        agent = self._app.loaded_agent
        self._require_rest()
        plan = await asyncio.to_thread(undoing.plan_for, agent.checkpoints, agent.directory, kind, step)
        diffs = {it.path: it.text for it in await asyncio.to_thread(agent.checkpoints.diff_plan, plan)}
        changes = [
            Change(
                it.path,
                undoing.spell_row(it),
                diffs.get(it.path, ""),
                bool(it.conflict or it.uncertain),
                not it.conflict,
            )
            for it in plan.rows
        ]
        past = Past(agent.directory, self._app.options.workspace, agent.checkpoints)
        request = one_line(await asyncio.to_thread(past.request_of, plan.step), 72)
        preamble = [f"› {request}"] * bool(request) + undoing.preamble(plan)
        chosen = await self._app.push_screen_wait(Changes(kind, preamble, changes, choose=True))
        if chosen is not None:
            outcome = await asyncio.to_thread(undoing.carry_out, agent.checkpoints, agent.directory, plan, chosen)
            self._report(undoing.spell_outcome(outcome) + " /redo takes this back." * (kind == "undo"))

    async def _review(self) -> None:
        from me.store.schemas import Inbox

        inbox, allowed = self._app.loaded_agent.directory.inbox, 0
        waiting = [it for it in inbox.checked().actions if not it.allowed]
        for action in waiting:
            question = Asked(
                action.id, action.title, HELD_CHOICES, action.subject, action.language, tuple(action.facts)
            )
            if (choice := (await self._app.ask(question)).choice) != "later":
                settle = functools.partial(Inbox.settle, action_id=action.id, allow=choice == "allow")
                await asyncio.to_thread(inbox.update, settle)
                allowed += choice == "allow"
        self._report(f"Allowed {allowed} of {counted(len(waiting), 'held action')}." if waiting else "Nothing is held.")
        if allowed:
            self._app.send(Say("Go on with what I have now allowed."))

    def _report(self, text: str) -> None:
        """Through the agent's stream, so that the header follows and the step record has it."""
        self._app.loaded_agent.bus.emit(Notice("boundary", text))


def _spell(diff: "FileDiff") -> str:
    return f"{diff.change:8}  {diff.path}  {diff.note or f'+{diff.added} −{diff.removed}'}"
