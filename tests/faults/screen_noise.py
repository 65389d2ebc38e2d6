"""`python -m tests.faults.screen_noise ENGINE SEED`: noise into a screen, in a process that may crash."""

import random
import sys

from me.limbs.screen.engines import open_screen

SCREENS, FEEDS = 15, 40
NUMBERS = ("", "0", "1", "2", "3", "4", "5", "6", "38", "48", "80", "255", "65535", "99999999999")
MODES = (1, 3, 5, 6, 7, 25, 40, 45, 47, 69, 1000, 1045, 1047, 1048, 1049, 2004, 2026, 2027, 2048)
GLYPHS = (
    *("a", "word ", "#", "1", "漢", "é", "⚠", "❤", "☝", "👩", "🔥", "🇩", "🇪", "क", "ष", "ᄀ", "ᅡ", "ᆨ", "ก", "؀"),
    *("\u0301", "\u200d", "\ufe0f", "\ufe0e", "\U0001f3fd", "\u094d", "\u093e", "\u0e33", "\u20e3", "\uff9e", "\u200b"),
    *("\U000e0067", "\U0001d165", "\u302e", "\U00016ff0", "\U0010eeee"),
)  # fmt: skip
OTHERS = (
    *"\r\n\b\t\x0e\x0f\x18\x00\x7f\x9b",
    *(f"\x1b{it}" for it in ("7", "8", "D", "E", "M", "H", "c", "6", "9", "V", "W", "#8", "#6", "(0", "(B", "\\")),
    *(f"\x1b]{it}\x07" for it in ("0;title", "8;;file:///a", "8;;", "4;1;?", "52;c;?", "133;A", "133;B", "133;C")),
    *("\x1bP$qm\x1b\\", "\x1bP+q544e\x1b\\", "\x1b_Ga=q\x1b\\", "\x1b]", "\x1bP"),
)  # fmt: skip


def piece(chance, columns, rows):
    def number():
        return chance.choice([*NUMBERS, str(columns), str(rows), str(chance.randint(1, max(columns, rows)))])

    match chance.randrange(12):
        case 0:
            return chance.randbytes(chance.randint(1, 30))
        case 1 | 2:
            numbers = chance.choice(";;;:").join(number() for _ in range(chance.randrange(5)))
            text = f"\x1b[{chance.choice(['', '', '', '', '?', '>'])}{numbers}{chr(chance.randint(0x40, 0x7E))}"
        case 3:
            text = f"\x1b[?{chance.choice(MODES)}{chance.choice('hl')}"
        case 4:
            text = f"\x1b[{number()};{number()}{chance.choice('rrs')}"
        case 5:
            text = f"\x1b[{chance.choice([rows, number()])};{chance.choice([columns, columns - 1, number()])}H"
        case 6:
            text = chance.choice(OTHERS)
        case _:
            text = "".join(chance.choices(GLYPHS, k=chance.randint(1, 4))) * chance.choice([1, 1, 1, 9])
    return text.encode()


def read_all(screen):
    columns, rows = screen.size
    assert 0 <= screen.cursor[0] < columns and 0 <= screen.cursor[1] < rows, (screen.cursor, screen.size)
    assert screen.take_dirty() <= set(range(rows))
    assert not (screen.modes.alternate_screen and screen.history)
    for row in range(-min(screen.history, 2), rows):
        shown = screen.text(row) + "".join(run.text for run in screen.runs(row))
        assert not any(ord(it) < 0x20 or 0x7F <= ord(it) < 0xA0 for it in shown), ascii(shown)
        screen.wraps(row)


def torment(engine, chance):
    def size():
        return chance.choice([2, 3, 10, 40]), chance.choice([1, 2, 5, 12])

    screen = open_screen(*size(), engine)
    for _ in range(FEEDS):
        data = b"".join(piece(chance, *screen.size) for _ in range(chance.randint(1, 12)))
        cut = chance.randint(0, len(data))
        answer = screen.feed(data[:cut]) + screen.feed(data[cut:])
        assert set(answer) <= set(b"\x1b[?>;$0123456789nRcy"), answer
        if chance.random() < 0.1:
            screen.resize(*size())
        if chance.random() < 0.2:
            read_all(screen)
    screen.resize(20, 3)
    screen.feed(b"\x18\x1b\\\x18\x1b\\\x1bcstill here")
    assert screen.text(0) == "still here", ascii(screen.text(0))
    screen.close()


if __name__ == "__main__":
    for seed in range(int(sys.argv[2]), int(sys.argv[2]) + SCREENS):
        print(seed, flush=True)
        torment(sys.argv[1], random.Random(seed))
