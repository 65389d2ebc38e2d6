"""Writes reference.md from the commands and the action table: `python -m docs.reference`."""

import inspect
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from me.app.actions import GROUPS
from me.app.cli import cockpit, me

PAGE = Path(__file__).with_suffix(".md")
OPENING = "# Reference\n\n`python -m docs.reference` writes this page.\n"
VERBATIM = "\b"
"""Click's mark for a paragraph that keeps its lines."""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def commands(context: click.Context) -> Iterator[str]:
    command = context.command
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from commands(click.Context(command.get_command(context, name), context, name))
        if not command.invoke_without_command:
            return
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    paragraphs = inspect.cleandoc(command.help or "").split("\n\n")
    yield f"### `{usage}`\n"
    yield from (f"```{it[1:]}\n```\n" if it.startswith(VERBATIM) else f"{it}\n" for it in paragraphs)
    if options := [it.get_help_record(context) for it in command.params if isinstance(it, click.Option)]:
        yield "".join(" ".join([f"- `{flags}`", *meaning.split()]) + "\n" for flags, meaning in filter(None, options))


def actions() -> Iterator[str]:
    for title, groups in groupby(GROUPS, lambda it: it.title):
        acts = (act for group in groups for act in group.acts())
        rows = (f"| `{cell(f'/{it.name} {it.takes}')}` | {it.key or ''} | {cell(it.help)} |\n" for it in acts)
        yield f"| {title} | Key | |\n|---|---|---|\n{''.join(rows)}"


def page() -> str:
    programs = (click.Context(cockpit, info_name="me-tui"), click.Context(me, info_name="me"))
    listed = (part for program in programs for part in commands(program))
    return "\n".join([OPENING, "## In the cockpit\n", *actions(), "## On the command line\n", *listed])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
