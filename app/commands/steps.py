"""`me steps`, `me replay` and `me fork`"""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from me.app.flags import agent_flag, agent_here, json_flag, reports_problems, workspace
from me.errors import Problem
from me.text import visible

if TYPE_CHECKING:
    from me.history.past import Past
    from me.store.home import Home

STEP = click.IntRange(min=1)


@contextmanager
def _past_of(name: str | None) -> "Iterator[tuple[Home, Past]]":
    from me.boundary.checkpoints import open_checkpoints
    from me.history.past import Past

    home, agent, folder = agent_here(name)
    with closing(open_checkpoints(home, folder, watch=False)) as checkpoints:
        yield home, Past(agent, folder, checkpoints)


@click.command()
@click.argument("step", type=STEP, required=False)
@click.argument("other", type=STEP, required=False)
@click.option("--sent", is_flag=True, help="Show only the request that the model was sent.")
@click.option("--last", type=STEP, metavar="N", help="List only the last N steps.")
@click.option("--json", "as_json", is_flag=True, help="Print one array, or for a step one object.")
@agent_flag
@reports_problems
def steps(step: int | None, other: int | None, sent: bool, last: int | None, as_json: bool, agent: str | None) -> None:
    """List the steps, show STEP whole, or compare it with OTHER."""
    if sent and not step:
        raise click.UsageError("--sent needs a STEP.")
    if not step:
        _list(agent, last, as_json)
        return
    with _past_of(agent) as (_, past):
        chosen = sorted({past.require(it) for it in (step, other) if it})
        if as_json:
            click.echo(json.dumps(_as_data(past, chosen, sent)))
        else:
            from me.app.console.printing import print_passages
            from me.history.views import VIEWS, Passage, view

            for name in ["sent"] if sent else [it for it in VIEWS if it != "sent"]:
                title = f"── {' → '.join(map(str, chosen))} · {name} ──"
                print_passages([Passage(title, "muted"), *view(past, name, *chosen)])


def _list(name: str | None, last: int | None, as_json: bool) -> None:
    from me.history.summaries import summaries_of
    from me.store.register import Register

    agent, _ = Register().require_nearest(workspace(), name)
    summaries = summaries_of(agent.steps, agent.steps.numbers()[-(last or 0) :])
    if as_json:
        click.echo(json.dumps([it._asdict() for it in summaries]))
        return
    lines = []
    for it in summaries:
        lines += [f"{'':16}› {it.request}"] * bool(it.request) + [f"{it.step:>5}  {it.clock} {it.sign} {it.gist}"]
    click.echo(visible("\n".join(lines)) or f"{agent.name} has taken no step yet.")


def _as_data(past: "Past", chosen: list[int], only_sent: bool) -> dict[str, Any]:
    def or_none(read: Callable[[], Any]) -> Any:
        try:
            return read()
        except Problem:
            return None

    def diffs(first: int, last: int) -> Any:
        return or_none(lambda: [vars(it) for it in past.diffs(first, last)])

    def whole(step: int) -> dict[str, Any]:
        if only_sent:
            return past.sent(step)
        return past.summary(step)._asdict() | {
            "events": past.events(step),
            "sent": or_none(partial(past.sent, step)),
            "screens": [vars(it) | {"lines": it.lines} for it in past.screens(step)],
            "state": past.state(step),
            "files": diffs(step, step),
        }

    if len(chosen) == 1:
        return whole(chosen[0])
    return {"from": whole(chosen[0]), "to": whole(chosen[1]), "files": diffs(chosen[0] + 1, chosen[1])}


@click.command()
@click.argument("first", type=STEP, required=False)
@click.argument("last", type=STEP, required=False)
@click.option("--speed", type=click.FloatRange(min=0.01), default=1.0, metavar="N", help="N times as fast as it was.")
@click.option("--screens", is_flag=True, help="Show the terminal after each step that changed it.")
@agent_flag
@reports_problems
def replay(first: int | None, last: int | None, speed: float, screens: bool, agent: str | None) -> None:
    """Play the recorded steps from FIRST to LAST. Nothing is run, and no model is asked."""
    from me.app.console.printing import play

    if first and last and first > last:
        raise click.UsageError("FIRST comes after LAST.")
    with _past_of(agent) as (_, past):
        start = past.require(first or min(past.steps.numbers(), default=1))
        play(past, [it for it in past.steps.numbers() if start <= it <= (last or it)], speed, screens)


@click.command()
@click.argument("step", type=STEP)
@click.option("--name", metavar="NAME", help="For the new agent.")
@click.option("--into", type=click.Path(path_type=Path), metavar="FOLDER", help="A new folder for the files' copy.")
@click.option("--here", is_flag=True, help="Make no copy: share this workspace, as it is now.")
@json_flag
@agent_flag
@reports_problems
def fork(step: int, name: str | None, into: Path | None, here: bool, as_json: bool, agent: str | None) -> None:
    """Make a new agent that goes on from STEP, in a copy of the files as they were then."""
    from me.history import forking

    if here and into:
        raise click.UsageError("Give --here or --into, not both.")
    with _past_of(agent) as (home, past):
        name = name or forking.free_name(home, past, step)
        folder = None if here else (into or past.workspace.parent / name).expanduser().resolve()
        made = forking.fork(home, past, step, name, folder)
    if as_json:
        missing = [it._asdict() for it in made.missing]
        click.echo(json.dumps(vars(made) | {"workspace": str(made.workspace), "missing": missing}))
    else:
        move = f"cd {shlex.quote(str(made.workspace))} && " * made.is_copy
        click.echo(visible(f"{made.spell()}\nTo go on with it: {move}me-tui --agent {made.name} --continue"))
