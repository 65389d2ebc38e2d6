"""Small things done to text in many places."""

import re
from datetime import UTC, datetime

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---\s*$", re.DOTALL | re.MULTILINE)
FILLER = {
    "the",
    "and",
    "for",
    "with",
    "that",
    "thi",
    "from",
    "what",
    "when",
    "are",
    "not",
    "you",
    "your",
    "all",
    "into",
}


def clip(text: str, most: int) -> str:
    """The start and the end of a text that is too long."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[… {len(text) - most:,} characters left out …]\n{text[len(text) - most // 2 :]}"


def one_line(text: str, most: int = 80) -> str:
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else line[: most - 1] + "…"


def visible(text: str) -> str:
    """For a terminal: control and direction characters become signs, so that they show and do nothing."""
    return CONTROLS.sub(lambda it: chr(0x2400 + ord(it[0])) if it[0] < " " else "�", text.replace("\r\n", "\n"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def stems(text: str) -> set[str]:
    """The words of a text, cut so short that their forms match."""
    return {word.removesuffix("s")[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())} - FILLER


def ago(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
