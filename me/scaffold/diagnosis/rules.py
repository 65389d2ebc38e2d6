"""The rules in `rules.toml`, and the search for their signs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

Trouble = Literal[
    "none",
    "command_not_found",
    "missing_dependency",
    "permission_denied",
    "path_not_found",
    "syntax_error",
    "network",
    "resource_exhausted",
    "test_failure",
    "port_in_use",
    "sandbox_denied",
    "interactive_prompt",
    "terminal_session_hung",
    "unknown",
]
WARNING = re.compile(r"^\W*(?:npm )?warn|warning: ", re.IGNORECASE)
ERRNO_NAME = re.compile(r"e[a-z]{4,11}")
# A count of nothing, as in "0 failed", is no sign.
NUMBER = r"(?<!\d)0*+[1-9]\d*+"


@dataclass(frozen=True)
class Diagnosis:
    trouble: Trouble
    cause: str = ""
    do: str = ""
    avoid: str = ""
    evidence: str = ""
    sure: bool = True
    after: int = 2
    """The failure in a row at which advice helps, or 0 if it never does."""


HARMLESS = Diagnosis("none", after=0)


@dataclass(frozen=True)
class Rule:
    diagnosis: Diagnosis
    signs: tuple[tuple[str, str, str], ...]
    """Each after its longest word and its longest plain part, which are far quicker to look for."""
    beside: tuple[str, ...]
    unless: tuple[str, ...]
    programs: tuple[str, ...]
    statuses: tuple[int, ...]
    warnings: bool

    def evidence(self, lines: list[str], lowered: str, words: str) -> str | None:
        """The first line that has a sign. `lowered` is all the lines in lower case, and `words` its vocabulary."""
        present = [(part, _compiled(sign)) for word, part, sign in self.signs if word in words and part in lowered]
        if not present or any(it in lowered for it in self.unless):
            return None
        if self.beside and not any(it in lowered for it in self.beside):
            return None
        for line, low in zip(lines, lowered.split("\n"), strict=True):
            for part, sign in present:
                if part in low and sign.match(low) and (self.warnings or not WARNING.search(low)):
                    return line
        return None


@cache
def _table() -> dict[str, Any]:
    import tomllib

    return tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))


def of_class(trouble: Trouble, cause: str, **particular: Any) -> Diagnosis:
    return Diagnosis(trouble, cause, **_table()["classes"][trouble] | particular)


@cache
def rules() -> tuple[Rule, ...]:
    return tuple(
        Rule(
            of_class(
                it["class"], it["cause"], **{key: it[key] for key in ("do", "avoid", "sure", "after") & it.keys()}
            ),
            tuple((_longest(r"[^a-z]", sign), _longest(r"[*#^$]", sign), sign) for sign in it.get("signs", ())),
            tuple(it.get("beside", ())),
            tuple(it.get("unless", ())),
            tuple(it.get("programs", ())),
            tuple(it.get("statuses", ())),
            it.get("warnings", False),
        )
        for it in _table()["rule"]
    )


def first_sign(lines: list[str], among: Iterable[Rule]) -> tuple[Rule, str] | None:
    lowered = "\n".join(lines).lower()
    words = " ".join(set(re.findall(r"[a-z]+", lowered)))
    return next(((rule, line) for rule in among if (line := rule.evidence(lines, lowered, words))), None)


def _longest(between: str, sign: str) -> str:
    return max(re.split(between, sign), key=len)


@cache
def _compiled(sign: str) -> re.Pattern[str]:
    """Each part is taken where it first fits and is never tried again, so that no line can make a match slow."""
    parts = [re.escape(it).replace(r"\#", NUMBER).replace(r"\$", "$") for it in sign.removeprefix("^").split("*")]
    start = parts.pop(0) if sign[0] == "^" else ""
    if ERRNO_NAME.fullmatch(sign):  # else FileNotFoundError would hold ENOTFOUND
        parts[0] = rf"\b{sign}\b"
    return re.compile(start + "".join(f"(?>.*?{part})" for part in parts))
