"""Makes one change in a process of its own, since resolving holds the interpreter for seconds.

It reads one request, and writes one line: `{"done"}` or `{"problem"}`. Before that it may write `{"mask"}` lines and
read each back masked, so that the agent's secrets need not be handed over.
"""

import gc
import json
import sys
from pathlib import Path
from typing import Any

from me.errors import describe
from me.toolkits.ontology.intake import take_in
from me.toolkits.ontology.keeper import Keeper
from me.toolkits.ontology.layout import Layout
from me.toolkits.ontology.sources import Wishes


def _masked(text: str) -> str:
    print(json.dumps({"mask": text}), flush=True)
    return str(json.loads(input()))


def _do(agent: str, change: str, arguments: dict[str, Any]) -> str:
    layout = Layout(Path(agent))
    if change in ("check", "ingest"):
        path, name = Path(arguments.pop("path")), arguments.pop("source")
        source, notes = take_in(layout.sources, path, name, Wishes(**arguments), _masked)
        return Keeper(layout).add(source, notes) if change == "ingest" else ""
    return getattr(Keeper(layout), change)(**arguments) or ""


if __name__ == "__main__":
    gc.disable()  # there are no cycles to find, and looking for them takes a third of the time
    try:
        print(json.dumps({"done": _do(**json.loads(input()))}))
    except Exception as error:
        print(json.dumps({"problem": describe(error)}))
    sys.stdout.flush()
