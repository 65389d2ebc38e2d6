"""Paints a terminal's screen as a PNG."""

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.color import Color

from me.limbs.screen.interface import Trait

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 10, 19, 16.5
FACES = {0: "", Trait.BOLD: "-Bold"}


def rgb(colour, default):
    if colour is None:
        return default
    return colour if isinstance(colour, tuple) else tuple(Color.from_ansi(colour).get_truecolor())


def paint(screen, path):
    columns, rows = screen.size
    fonts = {trait: ImageFont.truetype(f"DejaVuSansMono{face}.ttf", FONT_SIZE) for trait, face in FACES.items()}
    image = Image.new("RGB", (columns * CELL_WIDTH, rows * CELL_HEIGHT))
    pen = ImageDraw.Draw(image)
    for row in range(rows):
        x, y = 0, row * CELL_HEIGHT
        for text, look in screen.runs(row):
            ink, paper = rgb(look.foreground, (220, 220, 220)), rgb(look.background, (0, 0, 0))
            if look.traits & Trait.REVERSE:
                ink, paper = paper, ink
            pen.rectangle((x, y, x + cell_len(text) * CELL_WIDTH - 1, y + CELL_HEIGHT - 1), paper)
            for character in text:
                pen.text((x, y - 1), character, ink, fonts[look.traits & Trait.BOLD])
                x += cell_len(character) * CELL_WIDTH
    image.save(path, optimize=True)
