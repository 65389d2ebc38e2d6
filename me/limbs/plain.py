"""Terminal output as the text that a person would have been left reading."""

import re

SWITCHES_SCREEN = r"\x1b\[\?(?:1049|1047|47)"
FULL_SCREEN = re.compile(rf"{SWITCHES_SCREEN}h.*?(?:{SWITCHES_SCREEN}l|\Z)", re.DOTALL)
LEAVES_FULL_SCREEN = re.compile(f"{SWITCHES_SCREEN}l".encode())
NO_TRACE = re.compile(
    r"\x1b[\]P_^X][^\a\x1b]*(?:\a|\x1b\\)?"  # titles, links and other strings
    r"|\x1b\[[0-?]*[ -/]*[@H-JL-OQ-~]|\x1b\[[<-?][0-?]*[ -/]*[@-~]"  # colours and modes
    r"|\x1b[ -/]*[0-Z\\-~]|[\x00-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]"
)
MOVE = re.compile(r"([\r\n\b])|\x1b\[(\d{0,4})[0-?]*([A-GKP])|\x1b")
FURTHEST_RIGHT = 500


def plain(raw: bytes) -> str:
    """Tabs and long lines stay as they were written, which they would not on a screen."""
    text = NO_TRACE.sub("", FULL_SCREEN.sub("", raw.decode(errors="replace"))).replace("\r\n", "\n")
    if "\x1b" in text:
        text = _overwrite(text)
    elif "\r" in text or "\b" in text:  # neither leaves its line
        text = "\n".join(_overwrite(it) if "\r" in it or "\b" in it else it.rstrip(" ") for it in text.split("\n"))
    return text.rstrip().lstrip("\n")


def _overwrite(text: str) -> str:
    """Follow the cursor, so that a progress bar or an edited line leaves only its last state."""
    lines, row, column, at = [""], 0, 0, 0
    for move in MOVE.finditer(text + "\r"):
        if written := text[at : move.start()]:
            lines[row] = lines[row][:column].ljust(column) + written + lines[row][column + len(written) :]
            column += len(written)
        at, kind, count = move.end(), move[1] or move[3], int(move[2] or 0)
        if kind in ("\r", "\n", "E", "F"):
            column = 0
        if kind == "\n" and row == len(lines) - 1:
            lines.append("")
        if kind in ("\n", "B", "E"):
            row = min(row + (count or 1), len(lines) - 1)
        elif kind in ("A", "F"):
            row = max(row - (count or 1), 0)
        elif kind in ("\b", "D"):
            column = max(column - (count or 1), 0)
        elif kind == "C":
            column = min(column + (count or 1), max(len(lines[row]), FURTHEST_RIGHT))
        elif kind == "G":
            column = min(max(count - 1, 0), FURTHEST_RIGHT)
        elif kind == "K":
            lines[row] = (lines[row][:column], " " * column + lines[row][column:], "")[min(count, 2)]
        elif kind == "P":
            lines[row] = lines[row][:column] + lines[row][column + (count or 1) :]
    return "\n".join(line.rstrip(" ") for line in lines)
