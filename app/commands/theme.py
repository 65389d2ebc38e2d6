"""`me theme`"""

import json

import click

from me.app.flags import json_flag, reports_problems
from me.errors import Problem
from me.text import visible


@click.group()
def theme() -> None:
    """List the cockpit's themes, and choose one."""


@theme.command("list")
@json_flag
@reports_problems
def list_themes(as_json: bool) -> None:
    """List the themes. A star marks the one in use."""
    from me.themes.catalogue import Catalogue
    from me.themes.saved import Saved

    saved = Saved()
    catalogue, in_use, rows = Catalogue(saved.home), saved.theme(), []
    for name, path in catalogue.paths().items():
        try:
            description, trouble = catalogue.load(name).description, None
        except Problem as problem:
            description, trouble = "", str(problem)
        where = {"own": path.parent == catalogue.folder, "path": str(path)}
        rows.append({"name": name, "description": description, "current": name == in_use, **where, "problem": trouble})
    lines = (f"{'*' if it['current'] else ' '} {it['name']:16}  {it['problem'] or it['description']}" for it in rows)
    click.echo(json.dumps(rows) if as_json else visible("\n".join(lines)))


@theme.command()
@click.argument("name", nargs=-1, required=True)
@reports_problems
def use(name: tuple[str, ...]) -> None:
    """Have the cockpit use this theme."""
    from me.themes.catalogue import Catalogue
    from me.themes.saved import Saved

    saved = Saved()
    chosen = Catalogue(saved.home).load(" ".join(name))
    saved.write(theme=chosen.name)
    click.echo(visible(f"The theme is {chosen.name}."))
