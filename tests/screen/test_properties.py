import random

from rich.cells import cell_len

from tests.screen.support import NARROW_WORDS, WIDE_WORDS, each_engine, lines, random_sequences, screen_after, snapshot

WORDS = NARROW_WORDS + WIDE_WORDS
SCRAPS = [
    b"\x1b",
    b"\x1b[",
    b"\x1b]",
    b"\x1bP",
    b"\x1b[?",
    b";",
    b":",
    b"99999",
    b"\x18",
    b"\xe6",
    b"\xc2\x9b",
    b"\x7f",
]
ODD_CHARACTERS = "\u200d\ufe0f\ufe0e\u0301\xad\u200b\u2028\u1161\u0600\U0001f1f3\U0001f3fd\u093f❤#"


def noise(chance):
    """Sequences mixed with scraps of others, stray marks and random bytes."""
    pieces = [piece.encode() for piece in random_sequences(chance, 20, WORDS) + chance.choices(ODD_CHARACTERS, k=10)]
    pieces += chance.choices(SCRAPS, k=4) + [chance.randbytes(chance.randint(1, 6)) for _ in range(6)]
    chance.shuffle(pieces)
    return b"".join(pieces)


def test_the_engines_agree_on_well_formed_output():
    for seed in range(400):
        output = "".join(random_sequences(random.Random(seed), 50, NARROW_WORDS)).encode()
        ghostty, pyte = (screen_after(engine, rows=6) for engine in ("ghostty", "pyte"))
        assert pyte.feed(output) == ghostty.feed(output), seed
        assert snapshot(pyte) == snapshot(ghostty), seed


def test_the_engines_agree_on_wide_text_through_resizes():
    # Our Ghostty engine splits this cluster in the screen's last cell, on purpose.
    words = [word for word in WORDS if word != "น้ำ"]
    for seed in range(100):
        chance = random.Random(seed)
        output = "".join(chance.choices([*words, "\r\n", "\r\n"], k=40)) + "\r\n"
        ghostty, pyte = (screen_after(engine, output, rows=6) for engine in ("ghostty", "pyte"))
        for _ in range(3):
            assert list(filter(None, lines(pyte))) == list(filter(None, lines(ghostty))), seed
            size = chance.randint(4, 40), chance.randint(2, 10)
            ghostty.resize(*size)
            pyte.resize(*size)


@each_engine
def test_any_chunking_gives_the_same_screen_and_replies(engine):
    for seed in range(150):
        chance = random.Random(seed)
        output = "".join(random_sequences(chance, 50, WORDS)).encode()
        cuts = sorted(chance.choices(range(len(output)), k=chance.randint(1, len(output))))
        whole, cut = screen_after(engine, rows=6), screen_after(engine, rows=6)
        replies = b"".join(cut.feed(output[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        assert replies == whole.feed(output), seed
        assert snapshot(cut) == snapshot(whole), seed


@each_engine
def test_noise_and_resizes_leave_a_screen_that_can_be_drawn(engine):
    for seed in range(60):
        chance = random.Random(seed)
        screen = screen_after(engine)
        for _ in range(6):
            screen.feed(noise(chance))
            if chance.random() < 0.5:
                screen.resize(chance.randint(1, 30), chance.randint(1, 8))
            (columns, rows), (x, y) = screen.size, screen.cursor
            assert 0 <= x < columns and 0 <= y < rows, seed
            for row in range(-min(screen.history, 5), rows):
                drawn = "".join(run.text for run in screen.runs(row))
                assert cell_len(drawn) <= columns, seed
                assert not any(c < " " or "\x7f" <= c <= "\x9f" for c in drawn + screen.text(row)), seed


@each_engine
def test_rich_measures_a_row_as_the_engine_does(engine):
    for seed in range(300):
        text = "".join(random.Random(seed).choices([*WIDE_WORDS, *ODD_CHARACTERS, "a"], k=12))
        screen = screen_after(engine, text + " |", columns=60)
        assert cell_len("".join(run.text for run in screen.runs(0)).rstrip(" ")) == screen.cursor[0], seed


@each_engine
def test_repainting_only_dirty_rows_keeps_a_true_picture(engine):
    for seed in range(40):
        chance = random.Random(seed)
        screen, picture = screen_after(engine, rows=6), {}
        for step, piece in enumerate(random_sequences(chance, 60, WORDS), start=1):
            screen.feed(piece.encode())
            if step % 25 == 0:
                screen.resize(chance.randint(10, 30), chance.randint(3, 8))
            picture |= {row: (screen.text(row), screen.runs(row)) for row in screen.take_dirty()}
            for row in range(screen.size[1]):
                assert picture[row] == (screen.text(row), screen.runs(row)), (seed, step)
