"""`me permissions`"""

import json

import click

from me.app.flags import json_flag, reports_problems, workspace
from me.text import visible


@click.command()
@click.option("--grant", metavar="WHAT", help="A folder, read:PATH, env:NAME, or a service such as ssh, npm or docker.")
@click.option("--revoke", metavar="WHAT", help="A grant or a rule, as listed.")
@click.option("--trust", metavar="HOST=LEVEL", help="Rate a host or container low, medium or high.")
@json_flag
@reports_problems
def permissions(grant: str | None, revoke: str | None, trust: str | None, as_json: bool) -> None:
    """List or change what is always allowed in this workspace."""
    from me.boundary import lasting
    from me.store.home import Home

    file = Home().permissions(workspace())
    if grant:
        click.echo(visible(lasting.grant(file, workspace(), grant)))
    if revoke:
        click.echo(visible(lasting.revoke(file, workspace(), revoke)))
    if trust:
        click.echo(visible(lasting.rate(file, trust)))
    allowed = file.checked()
    if as_json:
        rows = [{"grant": it} for it in allowed.grants] + [{"rule": it} for it in allowed.rules]
        click.echo(json.dumps(rows + [{"place": place, "trust": it} for place, it in allowed.trust.items()]))
    elif not (grant or revoke or trust):
        nothing = f"Nothing beyond the defaults is allowed to an agent that starts in {workspace()}."
        click.echo(visible("\n".join(lasting.spell(allowed)) or nothing))
