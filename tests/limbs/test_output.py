import random
import re

import pytest

from me.limbs import capture
from me.limbs.marks import Mark, MarkScanner
from me.limbs.plain import plain

PIECES = [
    b"text",
    b"\x1b",
    b"\x1b[31m",
    b"\x1b]133;D;abc;0;0;/a\a",
    b"\x1b]133;D;bad;\a",
    b"\x1b[?2004h",
    b"\r\n",
    b"\x1b[?",
]


def scanned(chunks):
    scanner = MarkScanner("abc")
    pieces = (piece for chunk in [*chunks, b"."] for piece in scanner.scan(chunk))
    return b"".join(repr(piece).encode() if isinstance(piece, Mark) else piece for piece in pieces)


@pytest.mark.parametrize("seed", range(30))
def test_marks_are_found_wherever_the_reads_are_cut(seed):
    chance = random.Random(seed)
    data = b"".join(chance.choices(PIECES, k=40))
    cuts = sorted(chance.sample(range(len(data)), 60))
    whole = scanned([data])
    assert scanned([data[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]) == whole
    assert whole.count(b"kind='D'") == data.count(b";abc;")


@pytest.mark.parametrize("seed", range(30))
def test_plain_text_never_holds_a_control_character(seed):
    chance = random.Random(seed)
    data = b"".join(chance.choices([*PIECES, b"\b", b"\r", b"\x1b[9999C", b"\x1b[3A", chance.randbytes(9)], k=200))
    assert not re.search(r"[\x00-\x08\x0b-\x1f]", plain(data))


def test_past_its_limit_a_capture_keeps_the_start_and_the_end(monkeypatch):
    monkeypatch.setattr(capture, "MOST_KEPT", 100_000)
    output = capture.Capture()
    for n in range(100_000):
        output.add(b"%d\r\n" % n)
    text = output.excerpt(0, output.size)
    assert text.startswith("0\n1\n")
    assert text.endswith("99998\n99999")
    assert "Only the first" in output.page(15_000)
