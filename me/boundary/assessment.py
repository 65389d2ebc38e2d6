"""From a verdict, a mode and a place to what the operator must be asked, and what an approval would open."""

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from me.boundary.confinement import UNCONFINED, Confinement
from me.boundary.judge.verdict import Finding, Place, Tier, Verdict
from me.boundary.places import Trust
from me.boundary.sandbox import Policy
from me.boundary.sandbox.grants import SERVICES

# Git commands that write .git/config, which the sandbox guards, and cannot make it name a program.
_WORDS = r"""(?:[ \t]+(?:[\w./@:+=,~-]+|'[^']*'|"[^"$`\\]*"))"""
_PLAIN_WORDS = r"(?:[ \t]+(?![\w./@+-]*::)[\w./@][\w./@:+~-]*)"
_SETS_CONFIG = (
    rf"git\s+config(?:\s+--local)?\s+(?:user\.(?:name|email)|(?:commit|tag)\.gpgsign|pull\.(?:rebase|ff)|core\.autocrlf){_WORDS}"
    rf"|git\s+remote\s+(?:add|remove|rm|rename){_PLAIN_WORDS}+"
    rf"|git\s+branch\s+(?:-[mMdu]|--unset-upstream){_PLAIN_WORDS}*"
    rf"|git\s+(?:checkout|switch)(?:\s+-[bctq]|\s+--track)*{_PLAIN_WORDS}?\s+(?:origin|upstream)/[\w./-]+"
    rf"|git\s+(?:checkout|switch)(?:\s+-q)?{_PLAIN_WORDS}"
)
# These may be chained to them.
_EVERYDAY = (
    rf"git\s+(?:add|status|fetch|init)(?:\s+-[Aauqsb]+|\s+--all|{_PLAIN_WORDS})*"
    rf"|git\s+commit(?:\s+-[aq]+)*\s+-[aq]*m{_WORDS}"
)
_ONLY_SETS_CONFIG = re.compile(
    rf"\s*(?:(?:{_EVERYDAY})\s*(?:&&|;|\n)\s*)*(?:{_SETS_CONFIG})(?:\s*(?:&&|;|\n)\s*(?:{_SETS_CONFIG}|{_EVERYDAY}))*\s*"
)


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    place: Place
    reasons: tuple[Finding, ...]
    """Why it is held. With none, it runs unasked."""
    grants: tuple[str, ...]
    """What it gets beyond the pane's own sandbox, once it is allowed."""


def hold(rule: str, reason: str, *, can_last: bool = True) -> Finding:
    return Finding(Tier.BLOCK, rule, reason, "", can_last)


def reasons_to_hold(verdict: Verdict, trust: Trust, place: Place, *, sandboxed: bool) -> list[Finding]:
    """The table of modes and trust, for default mode."""
    reasons = [finding for finding in verdict.findings if finding.tier is Tier.BLOCK]
    if reasons:
        return reasons
    if trust == "low" and (verdict.tier > Tier.AUTONOMOUS or verdict.unknown):
        return [
            hold(
                f"remote:{place.remote}", f"It is more than a known read, on {place.remote}, where nothing confines it."
            )
        ]
    if trust == "medium":
        where = "outside the workspace" if sandboxed else "with no sandbox"
        return [
            hold(f"unknown:{name}", f"What {name} does cannot be seen, and it would run {where}.")
            for name in verdict.unknown
        ]
    return []


def grants_for(verdict: Verdict, policy: Policy) -> Iterator[str]:
    """Just what a held action names."""
    yield from (need if need in SERVICES else UNCONFINED for need in verdict.needs)
    for kind, paths in (("write", verdict.writes), ("remove", verdict.deletes), ("read", verdict.secret_reads)):
        for path in map(before_wildcard, paths):
            if not policy.allows(path, "read" if kind == "read" else "write") or (
                kind == "remove" and path.name == ".git"
            ):
                yield f"{'write' if kind == 'remove' and not (path.is_dir() and path in paths) else kind}:{path}"
    for finding in verdict.findings:
        if finding.rule.startswith("secret.print:") and (name := finding.rule.partition(":")[2]).isidentifier():
            yield f"env:{name}"
        if finding.tier is Tier.BLOCK and finding.rule.startswith(("git.push", "git.config")):
            yield from git_config_grant(policy)


def git_config_grant(policy: Policy) -> list[str]:
    return [f"write:{path}" for path in policy.git_guards if path.name == "config" and path.exists()]


def only_sets_git_config(command: str, policy: Policy) -> bool:
    """A hook could run the project's code, which must not get to write the config."""
    if len(command) > 2_000 or not _ONLY_SETS_CONFIG.fullmatch(command):
        return False
    hooks = (it for folder in policy.git_guards if folder.is_dir() for it in folder.iterdir() if it.suffix != ".sample")
    return not re.search(r"git\s+(?:commit|checkout|switch)", command) or not any(hooks)


def before_wildcard(path: Path) -> Path:
    return next(it for it in (path, *path.parents) if it.exists() or not glob.has_magic(str(it)))


def confines(confinement: Confinement) -> bool:
    """Whoever may use docker can reach every file of this machine, whatever the sandbox hides."""
    return confinement.sandboxed and "docker" not in confinement.grants
