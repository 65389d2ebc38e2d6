"""`python -m benchmarks.layers [LAYER... | recorded | scripted | cost]`"""

import click

from benchmarks.figures import HEADING
from benchmarks.layers.cost import cost
from benchmarks.layers.healthy import recorded, scripted
from me.discovery import modules_in
from me.scaffold.layers import LAYERS

MEASURES = {"recorded": recorded, "scripted": scripted, "cost": cost}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*LAYERS, *MEASURES]))
def main(names: tuple[str, ...]) -> None:
    """Print, for each layer, a scenario's outcome with it on and off; then what all the layers cost healthy work."""
    found = [it for module in modules_in("benchmarks.layers") for it in getattr(module, "SCENARIOS", ())]
    if chosen := [it for layer in LAYERS for it in found if it.layer == layer and (layer in names or not names)]:
        click.echo("| Layer | Scenario | On | Off |\n|---|---|---|---|")
    for it in chosen:
        aside = f" ({' and '.join(it.also_off)} off in both)" * bool(it.also_off)
        click.echo(f"| {it.layer} | {it.story}{aside} | {it.play(on=True)} | {it.play(on=False)} |")
    if measures := [measure for name, measure in MEASURES.items() if name in names or not names]:
        click.echo("\n".join(["", HEADING, *(measure().row() for measure in measures)]))


if __name__ == "__main__":
    main()
