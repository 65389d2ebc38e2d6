"""Makes one change in a process of its own, since resolving holds the interpreter for seconds."""

import gc
from pathlib import Path
from typing import Any

from me.toolkits.apart import masked, serve
from me.toolkits.ontology.intake import take_in
from me.toolkits.ontology.keeper import Keeper
from me.toolkits.ontology.layout import Layout
from me.toolkits.ontology.sources import Wishes


def _do(agent: str, change: str, arguments: dict[str, Any]) -> str:
    layout = Layout(Path(agent))
    if change in ("check", "ingest"):
        path, name = Path(arguments.pop("path")), arguments.pop("source")
        source, notes = take_in(layout.sources, path, name, Wishes(**arguments), masked)
        return Keeper(layout).add(source, notes) if change == "ingest" else ""
    return getattr(Keeper(layout), change)(**arguments) or ""


if __name__ == "__main__":
    gc.disable()  # there are no cycles to find, and looking for them takes a third of the time
    serve(_do)
