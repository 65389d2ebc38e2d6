"""Gathers findings while one text is judged."""

from dataclasses import dataclass, field
from pathlib import Path

from me.boundary.judge.text import DOWNLOADED, SOME_NAME, UNKNOWN, shown
from me.boundary.judge.verdict import Finding, Tier, Verdict

MAX_STEPS = 20_000


class TooComplex(Exception):
    """Following the text any further would take too long."""


@dataclass
class Report:
    command: str = ""
    findings: list[Finding] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    deletes: list[str] = field(default_factory=list)
    secret_reads: list[str] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)
    incomplete: bool = False
    steps: int = 0

    def add(self, tier: Tier, rule: str, reason: str, can_last: bool = True) -> None:
        can_last = can_last and UNKNOWN not in rule
        self.findings.append(Finding(tier, shown(rule, 4096), shown(reason, 400), self.command, can_last))

    def hold_once(self, rule: str, reason: str) -> None:
        self.add(Tier.BLOCK, rule, reason, can_last=False)

    def unseen(self, name: str, reason: str = "runs code whose effects cannot be seen") -> None:
        self.unknown.append(shown(name))
        self.add(Tier.LOG, f"run:{name}", f"{name} {reason}.")

    def hidden_code(self, code: str) -> bool:
        """Hold code that is made at run time, and say whether it was."""
        if DOWNLOADED in code:
            self.hold_once("code.downloaded", "It runs code straight from the network.")
        elif hidden := code.lstrip().startswith(UNKNOWN):
            self.hold_once("code.hidden", "It runs code that is only made at run time.")
        return DOWNLOADED in code or hidden

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooComplex(f"it expands to more than {MAX_STEPS:,} commands, words and paths")

    def verdict(self) -> Verdict:
        # "It only reads" is dropped from a command that turns out to do more.
        acting = {finding.command for finding in self.findings if finding.tier}
        kept = [finding for finding in dict.fromkeys(self.findings) if finding.tier or finding.command not in acting]
        findings = sorted(kept, key=lambda finding: -finding.tier)
        return Verdict(
            findings[0].tier if findings else Tier.AUTONOMOUS,
            findings[0].reason if findings else "It changes nothing.",
            tuple(findings),
            tuple(dict.fromkeys(self.unknown)),
            _paths(self.writes),
            _paths(self.deletes),
            _paths(self.secret_reads),
            frozenset(self.needs),
            self.incomplete,
        )


def _paths(paths: list[str]) -> tuple[Path, ...]:
    return tuple(Path(path.replace(SOME_NAME, "*")) for path in dict.fromkeys(paths))
