"""What we tell programs about the terminal: only what the panes and the input encoder honour."""

import re

from me.limbs.screen.interface import Modes

APPLICATION_CURSOR = 1
ORIGIN = 6
AUTOWRAP = 7
CURSOR_VISIBLE = 25
MOUSE_CLICK, MOUSE_DRAG, MOUSE_MOTION, SGR_MOUSE = 1000, 1002, 1003, 1006
ALTERNATE_SCREENS = (47, 1047, 1049)
BRACKETED_PASTE = 2004
GRAPHEME_CLUSTERS = 2027

INPUT_MODES = (APPLICATION_CURSOR, CURSOR_VISIBLE, MOUSE_CLICK, MOUSE_DRAG, MOUSE_MOTION, SGR_MOUSE, BRACKETED_PASTE)
_HONOURED_MODES = {*INPUT_MODES, *ALTERNATE_SCREENS, ORIGIN, AUTOWRAP, GRAPHEME_CLUSTERS}

_STATUS_OR_IDENTITY = re.compile(rb"\x1b\[(?:0n|\d+;\d+R|[?>][\d;]+c)")
_MODE_REPORT = re.compile(rb"\x1b\[\?(\d+);\d\$y")


def vetted(reply: bytes) -> bytes:
    """A reply is typed into the program, so only known ones made of numbers pass: no title, clipboard or kitty."""
    if report := _MODE_REPORT.fullmatch(reply):
        return reply if int(report[1]) in _HONOURED_MODES else b"\x1b[?%b;0$y" % report[1]
    return reply if _STATUS_OR_IDENTITY.fullmatch(reply) else b""


def summarise_modes(on: set[int], alternate_screen: bool) -> Modes:
    """`on` holds the numbers of the private modes that are set."""
    modes = Modes(
        alternate_screen=alternate_screen,
        application_cursor=APPLICATION_CURSOR in on,
        bracketed_paste=BRACKETED_PASTE in on,
        cursor_visible=CURSOR_VISIBLE in on,
        sgr_mouse=SGR_MOUSE in on,
    )
    if MOUSE_MOTION in on:
        return modes._replace(mouse="motion")
    if MOUSE_DRAG in on:
        return modes._replace(mouse="drag")
    return modes._replace(mouse="click") if MOUSE_CLICK in on else modes
