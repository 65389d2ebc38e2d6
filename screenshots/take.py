"""`python -m screenshots.take`: pictures of the real cockpit, running its demo. Needs the DejaVu Sans Mono font."""

import os
import tempfile
import time
from pathlib import Path

from screenshots.paint import paint
from tests.support.terminal import BIN, Person

FOLDER = Path(__file__).parent


def take(person, name):
    still = time.monotonic() + 1
    person.wait_for(lambda: time.monotonic() > still)
    paint(person.screen, FOLDER / f"{name}.png")


with tempfile.TemporaryDirectory() as home:
    Path(home, ".bashrc").write_text(r"PS1='\[\e[32m\]\W\[\e[0m\] $ '")
    env = {"HOME": home, "TMPDIR": home, "SHELL": "bash", "LANG": "C.UTF-8", "PATH": os.environ["PATH"]}
    with Person([BIN / "me-tui", "--demo"], home, env, size=(160, 45)) as person:
        person.see("type its key")
        take(person, "cockpit")
        person.type("y\n")
        person.see("Your turn:")
        person.press("f6")
        take(person, "body")
