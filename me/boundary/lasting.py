"""The operator's changes to what is allowed in a workspace for good."""

from pathlib import Path
from typing import get_args

from me.boundary.places import Trust
from me.boundary.sandbox import describe
from me.errors import Problem
from me.store.document import Document
from me.store.schemas import Permissions

TRUST: dict[str, Trust] = {it: it for it in get_args(Trust)}


def spell(permissions: Permissions) -> list[str]:
    grants = [f"{grant}: the agent may {describe(grant)}" for grant in permissions.grants]
    grants += [f"{place}: {trust} trust" for place, trust in permissions.trust.items()]
    return grants + [f"{rule}: always allowed" for rule in permissions.rules]


def grant(file: Document[Permissions], workspace: Path, what: str) -> str:
    """A bare path is a folder to write in."""
    what = _in_full(workspace, what)
    phrase = describe(what)
    file.update(lambda it: it.grants.extend({what} - set(it.grants)))
    return f"In this workspace the agent may now {phrase}."


def rate(file: Document[Permissions], rating: str) -> str:
    """From words such as "staging medium"."""
    match rating.replace("=", " ").split():
        case [place, word] if trust := TRUST.get(word.lower()):
            file.update(lambda it: it.trust.update({place: trust}))
            return f"{place} now has {trust} trust."
    raise Problem("Name a host or container as the header shows it, and then low, medium or high.")


def revoke(file: Document[Permissions], workspace: Path, what: str) -> str:
    def take_back(permissions: Permissions) -> None:
        names = {what, _in_full(workspace, what)}
        if not names & {*permissions.grants, *permissions.rules}:
            raise Problem(
                f"{what} is not allowed here. These are: {', '.join(permissions.grants + permissions.rules) or 'none'}."
            )
        permissions.grants = [it for it in permissions.grants if it not in names]
        permissions.rules = [it for it in permissions.rules if it not in names]

    file.update(take_back)
    return f"Revoked {what}."


def _in_full(workspace: Path, what: str) -> str:
    what = what.strip()
    kind, _, path = f"write:{what}".partition(":") if what.startswith(("/", "~", ".")) else what.partition(":")
    return f"{kind}:{(workspace / Path(path).expanduser()).resolve()}" if kind in ("write", "read") and path else what
