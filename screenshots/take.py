"""`python -m screenshots.take`: pictures of the real cockpit, running its demo.

It needs the DejaVu Sans Mono font, and memory's model in the hub's cache, where `make test` puts it.
"""

import os
import tempfile
import time
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from screenshots.paint import picture, save, sheet
from tests.support.terminal import BIN, Person

FOLDER = Path(__file__).parent
THEMES = ("blood-orange", "terminal-green", "quantum", "void", "paper", "blueprint", "moss", "high-contrast")
PATIENCE = 90


def still(person, seconds=1.0):
    until = time.monotonic() + seconds
    person.wait_for(lambda: time.monotonic() > until)
    return picture(person.screen)


def take(person, name, seconds=1.0):
    save(still(person, seconds), FOLDER / f"{name}.png")


def show(person, command, sign):
    person.type(f"{command} \n")  # the blank closes the completions
    person.see(sign, PATIENCE)


def close(person):
    person.press("escape")
    person.wait_for(lambda: "esc closes" not in person.text)


def follow_the_tour(person):
    person.see("type its key", PATIENCE)
    take(person, "approval")
    person.type("y\n")
    person.see("Your turn.", PATIENCE)
    still(person)
    person.type("Start the shop.\n")
    person.see("scout is done", PATIENCE)
    take(person, "body", 0.3)
    person.see("open on port 8080", PATIENCE)
    take(person, "cockpit", 0.5)
    person.see("changes the looks", PATIENCE)


def open_the_screens(person):
    person.resize(120, 24)
    still(person)
    person.type("/focus where the work stands, and what still fails\n")
    show(person, "/memory why would the shop not start", "why: meaning")
    person.wait_for(lambda: "Searching" not in person.text, PATIENCE)
    take(person, "memory")
    close(person)
    show(person, "/daemons", "relevance")
    person.press("down")
    take(person, "daemons")
    close(person)
    show(person, "/timeline 4", "gauges")
    person.type("3")
    take(person, "timeline")
    close(person)


def wear_the_themes(person):
    person.resize(100, 22)
    still(person)
    show(person, "/collapse terminal", "Ask me anything")
    show(person, "/collapse sidebar", "fatigue")
    pictures = []
    for name in THEMES:
        person.type(f"/theme {name}\n")
        still(person)
        show(person, "/find +    return", "1 of 1")
        still(person)
        close(person)
        person.type(f"/theme {name} ")  # left in the prompt, as a caption
        pictures.append(still(person))
        person.press("ctrl+c")
    save(sheet(pictures, 2), FOLDER / "themes.png")


with tempfile.TemporaryDirectory() as home:
    Path(home, ".bashrc").write_text(r"PS1='\[\e[32m\]\W\[\e[0m\] $ '")
    env = {"HOME": home, "TMPDIR": home, "SHELL": "bash", "LANG": "C.UTF-8", "PATH": os.environ["PATH"]}
    with Person([BIN / "me-tui", "--demo"], home, env | {"HF_HUB_CACHE": HF_HUB_CACHE}, size=(160, 45)) as operator:
        follow_the_tour(operator)
        open_the_screens(operator)
        wear_the_themes(operator)
