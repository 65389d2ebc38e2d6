"""Tells a refusal by the sandbox from an ordinary failure, and names the grant that would help."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from me.boundary.sandbox.grants import SERVICES, Grant
from me.boundary.sandbox.policy import VISIBLE, Access, Policy, access_at, real

# Errors come last, and a longer line is data.
MAX_LINES, MAX_LINE_LENGTH = 200, 2000

_READ_ONLY = re.compile(r"(?i)read-only file system|\bEROFS\b")
_DENIED = re.compile(r"(?i)permission denied|\bEACCES\b|device or resource busy|\bEBUSY\b")
_ABSENT = re.compile(r"(?i)no such file|\bENOENT\b|connection refused|\bECONNREFUSED\b|(?:can't|cannot|not) connect")
_REMOVAL = re.compile(r"(?i)(?:cannot|failed to) (?:remove|move)|\b(?:rmdir|unlink|rename)\b")
_OFFLINE = re.compile(
    r"(?i)network is unreachable|could(?: not|n't) resolve host|failure in name resolution|\bEAI_AGAIN\b"
    r"|\bENETUNREACH\b|temporary failure resolving|failed to lookup address|connect: permission denied"
    r"|(?:failed to|couldn't|could not) connect to"
)
# A line may open with the program or the source file that speaks, as in "/bin/sh: 1: cannot create …".
_SPEAKER = re.compile(r"^[^\s:]+(?=:(?! (?:Permission|Read-only|No such)))")
# Quoted, or a bare word that has a slash, or a bare word that stands where shells and coreutils put the file's name.
_PATH = re.compile(
    r"""(?<!\w)['"‘`]([^'"‘’`]+)['"’`]|(?<![^\s(=])((?:unix://)?[\w.~@+-]*/[^\s:'",;)]*)|: ([^\s:]+)(?=: [A-Z]|$)"""
)
# What tools say when they find no login, since they never name the file that they looked for.
_MISSING_LOGIN = {
    "ssh": r"Permission denied \(publickey|Host key verification failed|connection to your authentication agent"
    r"|Error connecting to agent",
    "git": r"could not read (?:Username|Password) for",
    "gh": r"gh auth login",
    "gpg": r"gpg failed to sign|gpg: .*No secret key",
    "docker": r"(?i:connect to the docker (?:daemon|API))|Cannot connect to Podman",
    "aws": r"Unable to locate credentials|The config profile .* could not be found",
    "gcloud": r"gcloud auth (?:application-default )?login|default credentials were not found",
    "azure": r"run 'az login'",
    "kube": r"connection to the server localhost:8080 was refused|Kubernetes cluster unreachable",
    "npm": r"\bENEEDAUTH\b|npm (?:ERR!|error) code E401",
    "pypi": r"Credential not found for|Missing credentials for http",
    "cargo": r"no token found.*cargo login|please run `cargo login",
    "database": r"fe_sendauth: no password supplied|\(using password: NO\)",
}


class Refusal(NamedTuple):
    what: str
    # None where no grant helps: in plan mode, and for the runtime's own files.
    grant: Grant | None


def explain_refusal(output: str, policy: Policy, cwd: Path) -> Refusal | None:
    """For the output of a command that failed inside a sandbox. Each suspicion is checked against policy and disk."""
    lines = [line.strip() for line in output.rsplit("\n", MAX_LINES)[-MAX_LINES:] if len(line) < MAX_LINE_LENGTH]
    for index, line in reversed(list(enumerate(lines))):
        if policy.read_only and _OFFLINE.search(line):
            return Refusal("plan mode is offline", None)
        if refusal := _missing_login(line, policy):
            return refusal
        if not (_READ_ONLY.search(line) or _DENIED.search(line) or _ABSENT.search(line)):
            continue
        # cargo and uv name the path a few lines above the cause.
        names = list(_names(line)) or list(_names(" ".join(lines[max(0, index - 3) : index])))
        for name in reversed(names):
            if refusal := _refused_path(cwd / (policy.home / name[2:] if name[:2] == "~/" else name), line, policy):
                return refusal
    return None


def _names(line: str) -> Iterator[str]:
    for match in _PATH.finditer(_SPEAKER.sub("", line).replace("\0", "")):
        if not (match[3] and match[3].isdigit()):
            yield (match[1] or match[2] or match[3]).removeprefix("unix://").removesuffix(".") or "."


def _missing_login(line: str, policy: Policy) -> Refusal | None:
    for name, pattern in _MISSING_LOGIN.items():
        if re.search(pattern, line):
            wanted = (name, *SERVICES[name].includes)
            places = [place for place, grant in policy.locked.items() if grant in wanted]
            if any(os.path.exists(place) and not policy.allows(place, "read") for place in places):
                return Refusal(f"the sandbox hides your {name} credentials and sockets", name)
    return None


def _refused_path(named: Path, line: str, policy: Policy) -> Refusal | None:
    is_removal = bool(_REMOVAL.search(line))
    path = real(named.parent) / named.name if is_removal and named.name != ".." else real(named)
    access = access_at(policy.rules, path)
    if access not in VISIBLE:
        return _hidden(path, policy) if os.path.exists(path) or _READ_ONLY.search(line) else None
    if not (_READ_ONLY.search(line) or _DENIED.search(line)) or path.parts[1:2] in (("proc",), ("sys",), ("dev",)):
        return None
    if not _READ_ONLY.search(line) and not _operator_could_write(path, line):
        return None
    if access is Access.WRITE and not (is_removal and path in policy.rules):
        # Landlock cannot open a folder for new entries if part of it must stay closed.
        if policy.rules.get(path.parent) is Access.WRITE and not os.path.lexists(path) and "denied" in line:
            is_split = any(path.parent in place.parents for place in policy.rules.keys() - policy.git_guards)
            return (
                Refusal(f"nothing new can be made directly in {path.parent}; use $TMPDIR", None) if is_split else None
            )
        return None
    if any(map(path.is_relative_to, policy.locked)):
        return Refusal(f"{path} holds credentials, which the sandbox never lets change", None)
    if policy.read_only:
        return Refusal(f"plan mode is read-only, so {path} cannot be changed", None)
    if any(map(path.is_relative_to, policy.git_guards)):
        return Refusal(f"{path} is read-only, as it can make your own git run code", f"write:{path}")
    kind = "remove" if is_removal and os.path.isdir(path) else "write"
    return Refusal(f"{path} is outside what the sandbox may change", f"{kind}:{path}")


def _hidden(path: Path, policy: Policy) -> Refusal:
    if path.is_relative_to(policy.me_home):
        return Refusal(f"{path} belongs to the runtime and is hidden", None)
    grant = next((policy.locked[place] for place in (path, *path.parents) if place in policy.locked), f"read:{path}")
    return Refusal(f"the sandbox hides {path}", grant)


def _operator_could_write(path: Path, line: str) -> bool:
    """If not, the file's own permissions refused, and no grant would change that."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
    # A shell says the same of a script that lacks its execute bit.
    may_be_run = path == nearest and path.suffix in (".sh", ".py") and not os.access(path, os.X_OK)
    return os.access(nearest, os.W_OK) and not (may_be_run and re.match(r"\S*sh:", line))
