"""`me gc`"""

import json
import time
from collections.abc import Callable

import click

from me.app.flags import json_flag, reports_problems
from me.text import visible

DAY = 86_400


def older_than(name: str, what: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=click.IntRange(0, 36_500), metavar="DAYS", help=f"Also {what} older than DAYS.")


@click.command()
@older_than("--steps", "the screens and readings of steps")
@older_than("--checkpoints", "what undo needs for requests")
@older_than("--children", "ended children")
@click.option("--models", is_flag=True, help="Also the downloaded models that are not in use.")
@click.option("--yes", "-y", is_flag=True, help="Drop it. Without this, nothing is changed.")
@json_flag
@reports_problems
def gc(
    steps: int | None, checkpoints: int | None, children: int | None, models: bool, yes: bool, as_json: bool
) -> None:
    """List the caches and the leftovers of crashes, and drop them with --yes."""
    from me.store.home import Home
    from me.upkeep.finding import find

    def ago(days: int | None) -> float | None:
        return None if days is None else time.time() - days * DAY

    home, rows = Home(), []
    found = find(home, steps=ago(steps), checkpoints=ago(checkpoints), children=ago(children), models=models)
    for it in found:
        if yes and it.drop:
            it.drop()
        fate = "stays" if not it.drop else "dropped" if yes else "can go"
        rows.append({"kind": it.kind, "path": str(it.path), "bytes": it.size, "fate": fate, "note": it.note})
        if not as_json:
            size, note = _megabytes(it.size) if it.drop else "", f": {it.note}" if it.note else ""
            click.echo(visible(f"{fate:8}{size:>11}  {it.kind:12}{it.path.relative_to(home.path)}{note}"))
    total = _megabytes(sum(it.size for it in found))
    if as_json:
        click.echo(json.dumps(rows))
    elif not any(it.drop for it in found):
        click.echo(visible(f"Nothing to drop in {home.path}. `me gc --help` names what else can go."))
    else:
        click.echo(visible(f"Freed {total} in {home.path}." if yes else f"Add --yes to free {total} in {home.path}."))


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
