"""`me layers`"""

import json

import click

from me.app.flags import agent_flag, agent_folder, agent_or_new, json_flag, reports_problems


@click.command()
@click.argument("switch", required=False, type=click.Choice(["on", "off"], case_sensitive=False))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@json_flag
@agent_flag
@reports_problems
def layers(switch: str | None, names: tuple[str, ...], as_json: bool, agent: str | None) -> None:
    """List the scaffolding's layers, or switch some on or off. A running agent follows at its next step."""
    from me.scaffold.layers import LAYERS, PURPOSES, Layers

    named = {name.lower() for name in names}
    if switch and (not named or named - set(LAYERS)):
        unknown = "".join(f"There is no layer {name!r}. " for name in sorted(named - set(LAYERS)))
        raise click.UsageError(f"{unknown}Name one of: {', '.join(LAYERS)}.")
    if switch and not agent:
        agent_or_new(None)
    switches = Layers(agent_folder(agent))
    for layer in LAYERS:
        if layer in named:
            switches.switch(layer, on=switch == "on")
    switches.file.checked()
    if as_json:
        click.echo(json.dumps([{"layer": it, "on": switches.on(it), "does": PURPOSES[it]} for it in LAYERS]))
    else:
        for layer in (it for it in LAYERS if it in named or not named):
            click.echo(f"{layer:13} {'on' if switches.on(layer) else 'off':4} {PURPOSES[layer]}")
