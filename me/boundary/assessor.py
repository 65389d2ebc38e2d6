"""Applies the judge, the mode and the trust of the place to each kind of effect."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from me.boundary import losses
from me.boundary.assessment import Assessment, grants_for, hold, reasons_to_hold
from me.boundary.checkpoints import Checkpoints
from me.boundary.confinement import UNCONFINED, Confinement
from me.boundary.judge.judge import Judge
from me.boundary.judge.verdict import Finding, Place, Tier, Verdict
from me.boundary.places import Trust, local_place, trust_at
from me.boundary.sandbox import describe
from me.boundary.sandbox.grants import SERVICES
from me.boundary.scratch import Scratch
from me.kernel.actions import Reaches
from me.kernel.faculty import Refused
from me.limbs.pane import Pane
from me.limbs.processes import directory_of
from me.options import Mode

PLAN_ONLY_READS = "Not done: plan mode only reads. {} Describe the change in your answer instead."


class Assessor:
    """Its methods block."""

    def __init__(
        self,
        judge: Judge,
        confinement: Confinement,
        checkpoints: Checkpoints,
        mode: Callable[[], Mode],
    ) -> None:
        self.judge = judge
        self.scratch: Scratch | None = None
        self.wanted: dict[str, set[str]] = {}
        """For a command that the sandbox has refused, the grants that it lacked."""
        self.granted: tuple[str, ...] = ()
        """What the last command was to run with."""
        self.verdict: Verdict | None = None
        """On the last command."""
        self.workspace = confinement.policy.workspace
        self._confinement = confinement
        self._checkpoints = checkpoints
        self._mode = mode

    def place(self, cwd: Path, env: Mapping[str, str]) -> Place:
        policy = self._confinement.policy
        return local_place(policy.workspace, cwd, env, policy.me_home, policy.grants)

    def place_of(self, pane: Pane) -> Place:
        shell = pane.shell
        if not (gateway := shell.gateway()):
            # A program that takes typed input may have moved since the shell's last prompt.
            running = shell.has_prompted and shell.job.status is None
            cwd = (running and directory_of(shell.foreground()[-1])) or shell.cwd
            place = self.place(cwd, shell.environment())
            return replace(place, aliases=shell.state().aliases, outside_sandbox=UNCONFINED in shell.terms)
        cwd, env = (shell.cwd, shell.environment()) if shell.reports_from_afar else (Path("/app"), {})
        project = (
            Path(shell.whereabouts.repository) if shell.reports_from_afar and shell.whereabouts.repository else cwd
        )
        return Place(project, cwd, Path(env.get("HOME", "/root")), env, (Path("/tmp"),), remote=gateway.name)

    def trust(self, place: Place, command: str = "") -> Trust:
        if place.remote:
            return self._confinement.permissions.value.trust.get(place.remote, "low")
        return trust_at(place, sandboxed=self._confinement.sandboxed and not place.outside_sandbox, command=command)

    def command(self, text: str, place: Place, *, insists: bool) -> Assessment:
        """`insists`: the agent has given a reason, so it is asking for what the sandbox refused it before."""
        self._confinement.refresh()
        if self.scratch and not place.remote:
            place = replace(place, is_scratch=self.scratch.holds)
        verdict, policy = self.judge.command(text, place), self._confinement.policy
        self.verdict = verdict
        if verdict.incomplete and self._mode() != "unrestricted":
            raise Refused(f"Not run: a quote, bracket or heredoc was left open. {verdict.reason}")
        reasons = self._reasons(verdict, place, text)
        if place.remote:
            self.granted = ()
            return Assessment(verdict, place, tuple(reasons), ())
        lacks = set(self.wanted.get(text, ()) if insists else ())
        if "ssh" in verdict.needs and self._confinement.sandboxed and not {"ssh", "git"} & set(policy.grants):
            lacks.add("ssh")  # it could only fail without
        if self._mode() == "unrestricted":
            named = set(verdict.needs & SERVICES.keys())
        else:
            named = set(grants_for(verdict, policy) if verdict.tier is Tier.BLOCK else ())
        grants = (lacks | named) - set(policy.grants)
        if self._mode() != "unrestricted":
            reasons += [self.grant_reason(grant) for grant in sorted(lacks - set(policy.grants))]
            if grants and self._confinement.sandboxed and (verdict.unknown or UNCONFINED in grants):
                # A lasting rule for `git push` must not hand the keys to whatever is chained to it.
                reasons = [replace(it, can_last=it.can_last and it.rule.startswith("grant:")) for it in reasons]
        self.granted = tuple(sorted(grants))
        return Assessment(verdict, place, tuple(reasons), self.granted)

    def typed(self, verdict: Verdict, place: Place, *, to_shell: bool) -> Assessment:
        self._confinement.refresh()
        # A REPL or a script is already running, and was allowed to. A shell starts new programs.
        counted = verdict if to_shell or place.remote else replace(verdict, unknown=())
        if self._mode() == "plan" and self._confinement.sandboxed and not to_shell and verdict.tier is Tier.LOG:
            return Assessment(verdict, place, (), ())
        return Assessment(verdict, place, tuple(self._reasons(counted, place)), ())

    def file(self, path: Path, access: Literal["read", "write"]) -> Assessment:
        self._confinement.refresh()
        policy = self._confinement.policy
        place = self.place(policy.workspace, {})
        verdict = self.judge.file(path, access, place)
        if self._mode() == "unrestricted":
            return Assessment(verdict, place, (), ())
        if path.is_relative_to(policy.me_home):
            raise Refused(f"Not done: {path} belongs to me-tui itself.")
        if self._mode() == "plan" and access == "write":
            raise Refused(PLAN_ONLY_READS.format(verdict.reason))
        reasons = [it for it in verdict.findings if it.tier is Tier.BLOCK]
        if not reasons and not policy.allows(path, access):
            done = "read" if access == "read" else "changed"
            reasons = [hold(f"{access}.guarded:{path}", f"The sandbox does not let {path} be {done}.")]
        return Assessment(verdict, place, tuple(reasons), ())

    def discard(self, what: str, *, for_good: bool) -> Assessment:
        reason = f"It deletes a {what}" + (", which cannot be undone." if for_good else ".")
        return self._pathless(Tier.BLOCK if for_good else Tier.NOTIFY, f"discard:{what}", reason)

    def reach(self, effect: Reaches) -> Assessment:
        tier = Tier.BLOCK if effect.held else Tier.AUTONOMOUS if effect.only_reads else Tier.LOG
        return self._pathless(tier, effect.rule, effect.reason)

    @staticmethod
    def grant_reason(grant: str) -> Finding:
        if grant == UNCONFINED:
            return hold("sandbox.leave", "It can only work outside the sandbox.", can_last=False)
        return hold(f"grant:{grant}", f"It asks to {describe(grant)}.")

    def withheld_in(self, command: str) -> list[str]:
        used = (name for name in self._confinement.withheld() if re.search(rf"\$\{{?#?{re.escape(name)}\b", command))
        return [name for name in used if f"env:{name}" not in self.granted]

    def _pathless(self, tier: Tier, rule: str, reason: str) -> Assessment:
        verdict = Verdict(tier, reason, (hold(rule, reason),) if tier is Tier.BLOCK else ())
        place = self.place(self.workspace, {})
        return Assessment(verdict, place, tuple(self._reasons(verdict, place)), ())

    def _reasons(self, verdict: Verdict, place: Place, command: str = "") -> list[Finding]:
        mode, sandboxed = self._mode(), self._confinement.sandboxed and not (place.remote or place.outside_sandbox)
        if mode == "unrestricted":
            return []
        if mode == "plan":
            # The sandbox is read-only and offline, so a program that only might write can be let try.
            harmless = (
                sandboxed and verdict.tier is Tier.LOG and verdict.unknown and not (verdict.writes or verdict.deletes)
            )
            if (verdict.tier > Tier.AUTONOMOUS or verdict.unknown) and not harmless:
                raise Refused(PLAN_ONLY_READS.format(verdict.reason))
            return []
        reasons = reasons_to_hold(verdict, self.trust(place, command), place, sandboxed=sandboxed)
        if place.remote:  # a rule allowed for this workspace says nothing about another machine
            return [it if place.remote in it.rule else replace(it, rule=f"{it.rule}:{place.remote}") for it in reasons]
        inside = [it for it in losses.existing(verdict.deletes) if it.is_relative_to(place.workspace)]
        if inside and (gaps := self._checkpoints.uncovered(inside)):
            why = f"Undo could not bring back {losses.spell_gaps(gaps)}."
            reasons.append(hold("delete.uncovered", why, can_last=False))
        return reasons
