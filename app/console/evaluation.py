"""What `me eval` asks, shows and saves."""

import asyncio
import json
import os
import sys
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import click

from me.app.console.newborn import newborn_toolbox
from me.app.flags import aside
from me.cortex.endpoint import choose_endpoint
from me.cortex.link import Link
from me.cortex.local.checks import check_gguf
from me.cortex.local.client import CONTEXT, LocalModel
from me.cortex.model import Model
from me.errors import Problem
from me.kernel.events import Event, Notice
from me.kernel.operator import Operator
from me.scaffold.evaluation.conclusions import FEWEST_SAMPLES
from me.scaffold.evaluation.examination import Examination, save
from me.scaffold.evaluation.probes import PROBES
from me.scaffold.evaluation.subjects import InFile, Served, Subject
from me.scaffold.evaluation.trial import Trial
from me.scaffold.profiles import Profile, Score, profile_file
from me.store.home import Home
from me.text import visible


def evaluate_model(name: str, samples: int | None, reply_tokens: int, *, confirmed: bool, as_json: bool) -> None:
    home, stack = Home(), AsyncExitStack()
    home.settings.checked()
    link = Link(
        lambda: choose_endpoint(home.settings.value, name, os.environ),
        home.settings,
        Operator(_show, present=False),
        _show,
    )
    with asyncio.Runner() as runner:
        try:
            subject = runner.run(_subject(name, home, link, stack))
            file = profile_file(home.path, subject.model.name)
            file.checked()  # before anything is spent on scores that could not be saved
            with newborn_toolbox() as toolbox:
                examination = Examination(subject, toolbox.all(), samples, reply_tokens)
            aside(_estimate(examination, subject))
            if not confirmed:
                click.confirm("Go ahead?", abort=True, err=True)
            scores = runner.run(_conduct(examination))
        finally:
            runner.run(stack.aclose())
    if examination.cut_off:
        aside(f"{examination.cut_off} of the failed replies were cut off. A higher --reply-tokens may score better.")
    save(file, subject.model.name, scores)
    if as_json:
        click.echo(json.dumps({**file.value.model_dump(), "path": str(file.path), "cost": round(link.cost, 4)}))
    else:
        spent = f" It cost ${link.cost:.2f}." * bool(link.cost)
        click.echo(visible(f"{_report(file.value)}\n\nSaved as {file.path}, which you may edit.{spent}"))


async def _subject(name: str, home: Home, link: Link, stack: AsyncExitStack) -> Subject:
    if name != "local":
        stack.push_async_callback(link.close)
        return Served(link, await link.model())
    if not (configured := home.settings.value.local_model):
        raise Problem("No local model is configured. `me model pull` fetches one, and `me model use PATH` picks yours.")
    check_gguf(path := Path(configured).expanduser())
    local = LocalModel(home.path, path)
    stack.callback(local.close)
    return InFile(local, Model(path.name, claude=False, context_size=CONTEXT))


def _estimate(examination: Examination, subject: Subject) -> str:
    usual, most = examination.price(at_most=False), examination.price(at_most=True)
    unpriced = "It runs on this machine, at no cost." if isinstance(subject, InFile) else "Its price is not known."
    cost = (
        unpriced
        if usual is None
        else f"That costs about ${usual:.2f}, or ${most:.2f} if every reply runs to its limit."
    )
    return (
        f"{subject.model.name} gets {len(examination.trials)} requests, of about {examination.input_tokens:,} tokens "
        f"in all. {cost} Nothing that it asks for is run."
    )


async def _conduct(examination: Examination) -> dict[str, Score]:
    totals = Counter(trial.measure.partition("/")[0] for trial in examination.trials)
    outcomes: dict[str, list[bool]] = {probe: [] for probe in PROBES}

    def progress(trial: Trial, passed: bool) -> None:
        probe = trial.measure.partition("/")[0]
        outcomes[probe].append(passed)
        done, live = len(outcomes[probe]), sys.stderr.isatty()
        if live or done == totals[probe]:
            text = f"[{PROBES.index(probe) + 1}/{len(PROBES)}] {probe}: {done} of {totals[probe]} asked"
            click.echo("\r" * live + f"{text}, {sum(outcomes[probe])} passed", nl=done == totals[probe], err=True)

    return await examination.conduct(progress)


def _report(profile: Profile) -> str:
    lines = [f"{measure:34}{it.passed:>3} of {it.samples}" for measure, it in profile.scores.items()]
    settings = {
        "guidance is shown for": ", ".join(profile.enrich) or "no domain",
        "workflows": "start by themselves" if profile.workflows == "start" else "are only offered",
        "loops are stopped": "sooner" if profile.thresholds else "as usual",
        "the role's tools are": "handed over unasked" if profile.role_tools else "left to be found",
        "tool schemas may take": f"{profile.tool_bytes:,} bytes",
        "working memory is": "told after a compaction" if profile.working_memory else "left out",
    }
    few = any(it.samples < FEWEST_SAMPLES for it in profile.scores.values())
    note = [f"A measure with under {FEWEST_SAMPLES} samples changes nothing."] * few
    return "\n".join([*lines, "", *(f"{name:24}{value}" for name, value in settings.items()), *note])


def _show(event: Event) -> None:
    if isinstance(event, Notice):
        aside(f"{event.layer}: {event.text}")
