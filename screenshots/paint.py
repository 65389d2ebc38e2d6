"""Paints a terminal's screen."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.color import Color

from me.limbs.screen.interface import Trait

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 10, 19, 16.5


def rgb(colour, default):
    if colour is None:
        return default
    return colour if isinstance(colour, tuple) else tuple(Color.from_ansi(colour).get_truecolor())


@cache
def glyph(character, bold):
    """As a mask, with a margin of a cell all round."""
    mask = Image.new("L", (4 * CELL_WIDTH, 3 * CELL_HEIGHT))
    font = ImageFont.truetype(f"DejaVuSansMono{'-Bold' * bold}.ttf", FONT_SIZE)
    ImageDraw.Draw(mask).text((CELL_WIDTH, CELL_HEIGHT - 1), character, 255, font)
    return mask.point(lambda shade: round(shade / 51) * 51)  # few shades make a small file


def picture(screen):
    columns, rows = screen.size
    image = Image.new("RGB", (columns * CELL_WIDTH, rows * CELL_HEIGHT))
    for row in range(rows):
        x, y = 0, row * CELL_HEIGHT
        for text, look in screen.runs(row):
            ink, paper = rgb(look.foreground, (220, 220, 220)), rgb(look.background, (0, 0, 0))
            if look.traits & Trait.REVERSE:
                ink, paper = paper, ink
            image.paste(paper, (x, y, x + cell_len(text) * CELL_WIDTH, y + CELL_HEIGHT))
            for character in text:
                if character != " ":
                    shape = glyph(character, bool(look.traits & Trait.BOLD))
                    image.paste(ink, (x - CELL_WIDTH, y - CELL_HEIGHT), shape)
                x += cell_len(character) * CELL_WIDTH
    return image


def sheet(pictures, across, gap=12):
    width, height = (side + gap for side in pictures[0].size)
    whole = Image.new("RGB", (across * width - gap, -(-len(pictures) // across) * height - gap), (128, 128, 128))
    for n, it in enumerate(pictures):
        whole.paste(it, (n % across * width, n // across * height))
    return whole


def save(image, path):
    image.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(path, optimize=True)


def paint(screen, path):
    save(picture(screen), path)
