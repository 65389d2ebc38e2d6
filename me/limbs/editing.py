"""Changes to a text file that leave the rest of it as it was: its bytes, line ends, BOM, mode and links."""

import difflib
import os
import re
import stat
from pathlib import Path

from me.errors import Problem
from me.limbs.reading import require_file
from me.store.files import write_atomically
from me.text import clip

LARGEST_FILE = 20 << 20
MOST_LINES_COMPARED = 5_000
LONGEST_DIFF = 200_000
BOM = "\ufeff"
# Bytes that are not UTF-8 go back as they came.
ENCODING, LOSSLESS = "utf-8", "surrogateescape"


def load(path: Path) -> str | None:
    if not path.exists():
        return None
    require_file(path)
    if path.stat().st_size > LARGEST_FILE:
        raise Problem(f"{path} is over {LARGEST_FILE >> 20} MB. Change it with sed or a script.")
    return path.read_bytes().decode(ENCODING, LOSSLESS)


def save(path: Path, text: str) -> None:
    try:
        data = text.encode(ENCODING, LOSSLESS)
    except UnicodeEncodeError:
        raise Problem("Not changed: the text holds half of a surrogate pair. Send the character itself.") from None
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data, 0o666)
        return
    status = path.stat()
    if not os.access(path, os.W_OK):
        raise Problem(f"{path} is read-only. If it is meant to change, chmod it first.")
    if status.st_nlink > 1 or status.st_uid != os.getuid() or not os.access(path.parent, os.W_OK):
        path.write_bytes(data)  # a new file could not keep the links or the owner
        return
    write_atomically(path, data, stat.S_IMODE(status.st_mode))
    path.chmod(stat.S_IMODE(status.st_mode))


def rewritten(before: str | None, content: str) -> str:
    if before is None:
        return content
    return (BOM if before.startswith(BOM) else "") + _with_line_ends(content.removeprefix(BOM), before)


def replaced(before: str | None, old: str, new: str, *, everywhere: bool) -> str:
    if before is None:
        raise Problem("The file does not exist. Check the path, or create it with write_file.")
    if not old or old == new:
        raise Problem("Not changed: old is empty or the same as new.")
    pattern = re.compile("\r?\n".join(map(re.escape, old.replace("\r\n", "\n").split("\n"))))
    found = [match.start() for match in pattern.finditer(before)]
    if not found:
        raise Problem(f"Not changed: old does not occur in the file.{_near_miss(before, old)}")
    if not everywhere and (second := pattern.search(before, found[0] + 1 + before.startswith("\r\n", found[0]))):
        lines = ", ".join(str(before.count("\n", 0, at) + 1) for at in sorted({*found[:8], second.start()}))
        raise Problem(f"Not changed: old occurs more than once, at lines {lines}. Add context, or set replace_all.")
    usual = _with_line_ends(new, before)
    return pattern.sub(lambda match: _with_line_ends(new, match[0]) if "\n" in match[0] else usual, before)


def diff(name: str, before: str | None, after: str) -> str:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before or "", after))
    # difflib can take quadratic time, so it gets only the stretch that differs.
    same = max(_shared(old, new) - 3, 0)
    tail = max(_shared(old[same:][::-1], new[same:][::-1]) - 6, 0)
    old, new = old[same : len(old) - tail], new[same : len(new) - tail]
    if len(old) + len(new) > MOST_LINES_COMPARED:
        body = [f"@@ -1,{len(old)} +1,{len(new)} @@", *(f"-{it}" for it in old), *(f"+{it}" for it in new)]
    else:
        body = list(difflib.unified_diff(old, new))[2:]
    lines = [
        re.sub(r"(?<=[-+])\d+", lambda it: str(int(it[0]) + same), line) if line[0] == "@" else line for line in body
    ]
    head = ["--- /dev/null" if before is None else f"--- a/{name}", f"+++ b/{name}"]
    text = "\n".join(line.rstrip("\r\n") for line in head + lines)
    return clip(text.encode(ENCODING, "replace").decode(), LONGEST_DIFF)


def tally(unified: str) -> str:
    signs = [line[:1] for line in unified.split("\n")[2:]]
    return f"+{signs.count('+')} −{signs.count('-')}"


def _shared(left: list[str], right: list[str]) -> int:
    pairs = zip(left, right, strict=False)
    return next((n for n, (one, other) in enumerate(pairs) if one != other), min(len(left), len(right)))


def _with_line_ends(text: str, like: str) -> str:
    if like.count("\r\n") * 2 > like.count("\n"):
        return text.replace("\r\n", "\n").replace("\n", "\r\n")
    return text


def _near_miss(text: str, old: str) -> str:
    loosely = re.search(r"\s+".join(map(re.escape, old.split()[:200])), text) if old.strip() else None
    if not loosely:
        return " Read the file and copy the text exactly, without line numbers."
    return f" With other white space it does, at line {text.count(chr(10), 0, loosely.start()) + 1}."
