"""Enforces the reflexes and the somatic mode on each action, before the operator could be asked about it."""

import re

from me.body.somatic import Somatic
from me.boundary import losses
from me.boundary.assessment import Assessment, hold
from me.boundary.decisions import Decisions
from me.boundary.judge.verdict import Finding, Tier
from me.kernel.actions import Action, Call, Effect, ReadsFile, RunsCommand, TypesInput, WritesFile
from me.kernel.faculty import Faculty, Refused
from me.text import clip

MOVES = re.compile(r"(?:^|[;&|\n])\s*(?:cd|pushd|popd|ssh|su|(?:docker|podman|kubectl)\s+exec\s+-\w*[it])\b")
LEAVES = re.compile(r"\s*\.?(?:exit|quit|q)?(?:\(\))?;?\s*")
RELAXES = "It relaxes as new calls succeed, such as reading what the error points to, and the operator can release it."


class Reflexes(Faculty):
    def __init__(self, somatic: Somatic, decisions: Decisions) -> None:
        self._somatic = somatic
        self._decisions = decisions
        self._previewed: set[str] = set()
        self._travelling = False

    async def before_tool(self, call: Call, action: Action) -> Action:
        self._travelling = call.name == "travel"
        return action

    def forbidding_writes(self) -> str | None:
        return next((it for it in ("read_only", "plan", "quarantine") if it in self._somatic.reflexes), None)

    def restrain(self, effect: Effect, assessment: Assessment) -> list[Finding]:
        self._somatic.reload()
        active, verdict = self._somatic.reflexes, assessment.verdict
        if "require_preview" not in active:
            self._previewed.clear()
        if not active or isinstance(effect, ReadsFile):
            return []
        if "confirm_travel" in active and not self._travelling and MOVES.search(_text(effect)):
            raise Refused(
                f"Reflex confirm_travel blocked this, as {active['confirm_travel']}. Move with use_tool travel and an "
                "intent, or stay and use paths. It relaxes when you have stayed a while."
            )
        only_reads = verdict.tier is Tier.AUTONOMOUS and not verdict.unknown
        # A program that is waiting can always be answered and left, or the agent would be shut in it.
        answers = isinstance(effect, TypesInput) and self._somatic.mode == "interact"
        answers = answers and (not verdict.unknown or bool(LEAVES.fullmatch(_text(effect))))
        changes = isinstance(effect, WritesFile) or bool(verdict.writes or verdict.deletes) or verdict.tier > Tier.LOG
        if only_reads or (answers and not changes):
            return []
        if name := next((it for it in ("read_only", "plan") if it in active), None):
            raise Refused(f"Reflex {name} blocked this, as {active[name]}: you can only read. {self._way_out(name)}")
        if "require_preview" in active and (changes or not verdict.unknown):
            self._preview(effect, assessment, active["require_preview"])
        if "quarantine" in active:
            return [hold("quarantine", f"The agent is in quarantine, since {active['quarantine']}.", can_last=False)]
        return []

    def _way_out(self, name: str) -> str:
        return RELAXES if name in self._somatic.body.reasons else "Only the operator releases it."

    def _preview(self, effect: Effect, assessment: Assessment, why: str) -> None:
        verdict = assessment.verdict
        key = repr((effect.path, effect.content)) if isinstance(effect, WritesFile) else _text(effect)
        decided = self._decisions.unused or (isinstance(effect, RunsCommand) and effect.decision)
        if key in self._previewed and decided:
            self._previewed.remove(key)
            if not assessment.reasons:  # else the approval needs the record too
                self._decisions.take("")
            return
        self._previewed.add(key)
        if isinstance(effect, WritesFile):
            preview = clip(effect.diff, 2_000)
        else:
            touched = (("It writes", verdict.writes), ("It deletes", verdict.deletes))
            preview = " ".join(f"{what} {losses.some_of(paths)}." for what, paths in touched if paths) or verdict.reason
        raise Refused(
            f"Reflex require_preview blocked this, as {why}. This is what it would do:\n{preview}\n"
            f"If that is right, call record_decision (or give run_command a decision) and send it again. "
            + self._way_out("require_preview")
        )


def _text(effect: Effect) -> str:
    return effect.command if isinstance(effect, RunsCommand) else effect.text if isinstance(effect, TypesInput) else ""
