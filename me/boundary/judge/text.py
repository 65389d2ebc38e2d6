"""Values that are only partly known. They are plain strings, with marks where the unknown parts are."""

import base64

UNKNOWN = "\ue004"
"""Any text at all."""
DOWNLOADED = UNKNOWN + "\ue000"
"""Any text, from the network."""
SOME_NAME = "\ue001"
"""One harmless word, such as a date or a process id."""
_MARKS = dict.fromkeys((0, *range(0xD800, 0xE020)), UNKNOWN)


def unmarked(text: str) -> str:
    """Text from outside, in which a mark, a NUL or a lone surrogate simply counts as unknown."""
    return text.translate(_MARKS)


def from_base64(text: str) -> str:
    try:
        return unmarked(base64.b64decode(text).decode(errors="replace"))
    except ValueError:
        return UNKNOWN


def shown(text: str, limit: int = 200) -> str:
    """One printable line, for a reason or a rule."""
    text = text.replace(DOWNLOADED, "…").replace(UNKNOWN, "…").replace(SOME_NAME, "*")
    text = text if len(text) <= limit else text[:limit] + "…"
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
