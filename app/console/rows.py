"""A listing, as a table or as JSON."""

import json
import shutil
from collections.abc import Mapping, Sequence

import click

from me.text import one_line, visible


def print_rows(rows: Sequence[Mapping[str, object]], columns: Sequence[str], *, as_json: bool) -> None:
    """The last column takes what is left of the line."""
    if as_json:
        click.echo(json.dumps(rows))
        return
    table = [[it.upper() for it in columns], *([one_line(str(row[it]), 400) for it in columns] for row in rows)]
    widths = [max(len(line[n]) for line in table) for n in range(len(columns) - 1)]
    room = max(shutil.get_terminal_size((400, 0)).columns - sum(widths) - 2 * len(widths), 20)
    click.echo(visible("\n".join("  ".join([*map(str.ljust, it, widths), one_line(it[-1], room)]) for it in table)))
