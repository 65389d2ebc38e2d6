"""What an action would cost, in words for an approval."""

import glob
from collections.abc import Iterable
from pathlib import Path

from me.boundary.assessment import Assessment
from me.boundary.checkpoints import Checkpoints, Gap
from me.boundary.confinement import UNCONFINED
from me.boundary.sandbox import describe

MOST_NAMED = 5
MOST_MATCHES = 10_000


def existing(patterns: Iterable[Path]) -> list[Path]:
    found = []
    for pattern in patterns:
        if pattern.exists() or pattern.is_symlink():
            found.append(pattern)
        elif glob.has_magic(str(pattern)):
            matches = glob.iglob(str(pattern), recursive=True, include_hidden=True)
            found += [Path(it) for it, _ in zip(matches, range(MOST_MATCHES), strict=False)]
    return found


def some_of(names: Iterable[object]) -> str:
    listed = list(dict.fromkeys(map(str, names)))
    return ", ".join(listed[:MOST_NAMED]) + (
        f" and {len(listed) - MOST_NAMED:,} more" if len(listed) > MOST_NAMED else ""
    )


def spell_gaps(gaps: Iterable[Gap]) -> str:
    return some_of(f"{gap.path} ({gap.why})" for gap in gaps)


def facts(assessment: Assessment, checkpoints: Checkpoints) -> tuple[tuple[str, str], ...]:
    """Blocks."""
    verdict, place = assessment.verdict, assessment.place

    def names(paths: list[Path]) -> str:
        return some_of(it.relative_to(place.workspace) if it.is_relative_to(place.workspace) else it for it in paths)

    deleted, overwritten = existing(verdict.deletes), [it for it in existing(verdict.writes) if it.is_file()]
    gaps = checkpoints.uncovered([*deleted, *overwritten])
    if place.remote:
        undo = f"nothing on {place.remote} can be undone"
    elif gaps:
        undo = f"cannot bring back {spell_gaps(gaps)}"
    elif checkpoints.unavailable:
        undo = f"is off: {checkpoints.unavailable}"
    else:
        undo = "can bring these back" if deleted or overwritten else "covers the workspace's files, and nothing else"
    opens = ["run outside the sandbox" if it == UNCONFINED else describe(it) for it in assessment.grants]
    listed = (
        ("in", f"{place.remote}:{place.cwd}" if place.remote else str(place.cwd)),
        ("deletes", names(deleted) or (verdict.deletes and "nothing that exists now") or ""),
        ("changes", names(overwritten)),
        ("undo", undo),
        ("it may", "; ".join(opens)),
    )
    return tuple((name, text) for name, text in listed if text)
