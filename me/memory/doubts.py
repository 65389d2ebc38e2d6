"""Whether a memory that was written during a loop is to be believed."""

import re
import zlib
from typing import Literal

from me.memory.schemas import Doubt
from me.text import stems

DESPAIRS = re.compile(
    r"(?i)\b(?:can(?:no|['’])t|impossible|no way|broken|unfixable|always fails?|never works?"
    r"|(?:does|will|wo)(?: no|n['’])t work|unavailable)\b"
)
BOASTS = re.compile(r"(?i)(?<!not )(?<!never )\b(?:works|fixe[sd]|solve[sd]|passe[sd]|succeed(?:s|ed))\b")


def verdict(text: str, doubt: Doubt) -> Literal["cleared", "set aside", "still in doubt"]:
    """Only what the loop's end contradicts is set aside."""
    if not stems(text) & stems(doubt.loop):
        return "cleared"
    despairs = bool(DESPAIRS.search(text))
    if doubt.ending == "unresolved":
        return "set aside" if BOASTS.search(text) and not despairs else "still in doubt"
    return "set aside" if despairs and doubt.ending == "mended" else "cleared"


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
