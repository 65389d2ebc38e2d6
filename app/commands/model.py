"""`me model`"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from me.app.flags import reports_problems
from me.errors import Problem
from me.text import visible

LOG_SECONDS = 10


@click.group()
def model() -> None:
    """Set up a GGUF model on this machine, for the daemons."""


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """One line that changes on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    logged = float("-inf")

    def report(text: str) -> None:
        nonlocal logged
        if console.is_terminal:
            line.update(Text(visible(text)))
        elif time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            click.echo(visible(text), err=True)

    console = Console(stderr=True)
    with Live(console=console, transient=True) as line:
        yield report


def announce(path: Path) -> None:
    from me.cortex.local.setup import runtime_installed

    click.echo(visible(f"The local model is {path}."))
    if not runtime_installed():
        click.echo("Running it needs llama-cpp-python: `me model setup` installs that.")


@model.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--rebuild", is_flag=True, help="Compile again, as after adding a GPU.")
@click.pass_context
@reports_problems
def setup(context: click.Context, yes: bool, rebuild: bool) -> None:
    """Install llama.cpp, for the GPU if its toolchain is there, and fetch the default model if you have none."""
    from me.cortex.local import setup as local
    from me.cortex.local.checks import check_gguf
    from me.cortex.local.install import build_target
    from me.store.home import Home

    chosen = Home().settings.checked().local_model
    builds = rebuild or not local.runtime_installed()
    fetches = not (chosen and Path(chosen).expanduser().is_file())
    if builds:
        click.echo(f"llama.cpp will be compiled for {build_target()[0]} into {sys.prefix}. That takes several minutes.")
    if fetches:
        click.echo(f"{local.DEFAULT} will be downloaded.")
    if (builds or fetches) and not yes:
        if not sys.stdin.isatty():
            raise Problem("There is no terminal to ask on. Add --yes to go ahead.")
        click.confirm("Go ahead?", default=True, abort=True)
    if builds:
        with progress() as report:
            local.install_runtime(report)
    if fetches:
        context.invoke(pull)
    else:
        check_gguf(path := Path(chosen or "").expanduser())
        announce(path)
    click.echo(visible(f"Device: {(device := local.describe_device())}."))
    sys.exit(device.startswith("none"))


@model.command()
@click.argument("spec", required=False, metavar="[REPO[:FILE or QUANT]]")
@reports_problems
def pull(spec: str | None) -> None:
    """Fetch a GGUF from the Hugging Face hub, or the default one, and use it. Run it again to resume."""
    from me.cortex.local import setup as local
    from me.store.home import Home

    with progress() as report:
        path = local.pull(Home().path, spec, report)
    announce(path)


@model.command()
@click.argument("path", metavar="PATH|off")
@reports_problems
def use(path: str) -> None:
    """Use a GGUF file that you have, or no local model."""
    from me.cortex.local import setup as local
    from me.store.home import Home

    chosen = None if path.lower() == "off" else Path(path).expanduser().absolute()
    local.use(Home().path, chosen)
    if chosen:
        announce(chosen)
    else:
        click.echo("No local model is in use.")


@model.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
@reports_problems
def list_(as_json: bool) -> None:
    """List the models that were fetched, and mark the one in use."""
    from me.cortex.local.setup import MODELS
    from me.store.home import Home

    home = Home()
    named = home.settings.checked().local_model
    chosen = {Path(named).expanduser()} if named else set()
    paths = sorted({*(home.path / MODELS).rglob("*.gguf"), *chosen})
    sizes = {path: path.stat().st_size if path.is_file() else None for path in paths}
    if as_json:
        click.echo(json.dumps([{"path": str(it), "bytes": size, "in_use": it in chosen} for it, size in sizes.items()]))
        return
    for path, size in sizes.items():
        amount = "missing" if size is None else f"{size / 1e6:,.0f} MB"
        click.echo(visible(f"{'in use' if path in chosen else '':6}  {amount:>9}  {path}"))
    if not paths:
        click.echo("There is no local model. `me model setup` fetches one.")
