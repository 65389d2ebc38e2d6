"""`python -m benchmarks [NAME...]`"""

import os
import sys
from pathlib import Path

import click

from benchmarks import beside, body, commands, daemons, launch, panes, processes, steps, themes
from benchmarks.figures import HEADING, hardware
from benchmarks.network import enter_loopback_only
from benchmarks.peers import folder_option
from benchmarks.rig import SIZE, Setup

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        launch.launch,
        beside.step,
        steps.actions,
        panes.echo,
        panes.cat,
        panes.idle,
        processes.memory,
        steps.request,
        steps.interrupt,
        body.perception,
        body.edits,
        commands.commands,
        daemons.daemons,
        themes.themes,
    )
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--mode", type=click.Choice(["default", "unrestricted"]), default="default", show_default=True)
@click.option("--files", type=click.IntRange(min=0), default=5_000, show_default=True, help="In the repository.")
@folder_option
def main(names: tuple[str, ...], mode: str, files: int, peers_folder: Path) -> None:
    """Take the named speed figures, or all, and print them as Markdown. The status is 1 if a target is missed.

    `python -m benchmarks.peers` installs the agents to compare with.
    """
    enter_loopback_only()
    print(f"{hardware()}. Load average at the start: {os.getloadavg()[0]:.1f}.")
    print(f"Mode {mode}, {files:,} files in the project, a {SIZE[0]}×{SIZE[1]} terminal.\n\n{HEADING}", flush=True)
    missed = False
    for name in names or BENCHMARKS:
        for figure in BENCHMARKS[name](Setup(mode, files, peers_folder)):
            print(figure.row(), flush=True)
            missed |= figure.missed
    sys.exit(missed)


if __name__ == "__main__":
    main()
