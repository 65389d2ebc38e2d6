"""Recorded steps in a plain terminal. The only escape sequences that reach it are the colours that we write."""

import os
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from me.history import views
from me.history.past import Past
from me.history.views import Passage
from me.limbs.screen.interface import Run, Trait
from me.text import clip, visible

if TYPE_CHECKING:
    from me.history.screens import Picture

STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True},
    "muted": {"dim": True},
    "operator": {"fg": "cyan"},
    "warning": {"fg": "yellow"},
    "error": {"fg": "red"},
}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
TRAITS = {
    "bold": Trait.BOLD,
    "dim": Trait.DIM,
    "italic": Trait.ITALIC,
    "underline": Trait.UNDERLINE,
    "reverse": Trait.REVERSE,
    "strikethrough": Trait.STRIKE,
}
SHORTEST_STEP, LONGEST_STEP = 0.3, 3.0
MOST_REPLAYED = 2_000


def print_passages(passages: Iterable[Passage]) -> None:
    for passage in passages:
        click.echo(_painted(passage), color=False if os.environ.get("NO_COLOR") else None)


def play(past: Past, steps: list[int], speed: float, screens: bool) -> None:
    """Into a pipe it goes at once."""
    shown: list[Picture] = []
    for step in steps:
        moment, summary = past.moment(step), past.summary(step)
        passages = [it._replace(text=clip(it.text, MOST_REPLAYED)) for it in views.happened(past, step)]
        if screens and shown != (shown := past.screens(step)):
            passages += views.screen(past, step)
        seconds = min(max(moment.get("ended", 0) - moment.get("began", 0), SHORTEST_STEP), LONGEST_STEP) / speed
        print_passages([Passage(f"── step {step} · {summary.clock} ──", "muted")])
        for passage in passages:
            time.sleep(seconds / len(passages) if sys.stdout.isatty() else 0)
            print_passages([passage])


def _painted(passage: Passage) -> str:
    if passage.picture:
        return "\n".join("".join(map(_painted_run, row)) for row in passage.picture.rows)
    text = visible(passage.text)
    if passage.tone == "diff":
        return "\n".join(click.style(line, DIFF_COLOURS.get(line[:1])) for line in text.split("\n"))
    return click.style(text, **STYLES.get(passage.tone, {}))


def _painted_run(run: Run) -> str:
    traits = {name: True for name, trait in TRAITS.items() if run.look.traits & trait}
    return click.style(visible(run.text), run.look.foreground, run.look.background, **traits)
