"""The worked example of docs/ontology.md, and an ontology in this process."""

import re
import shlex
from pathlib import Path

from me.toolkits.ontology.graph import reading
from me.toolkits.ontology.intake import take_in
from me.toolkits.ontology.keeper import Keeper
from me.toolkits.ontology.layout import Layout
from me.toolkits.ontology.sources import Wishes

MANUAL = (Path(__file__).parents[2] / "docs" / "ontology.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", MANUAL, re.DOTALL))
SESSION = [
    (shlex.split(command), output) for command, output in re.findall(r"(?m)^\$ me (.*)\n((?:[^$`\n].*\n)*)", MANUAL)
]


def write_example(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)


class Bench:
    def __init__(self, folder, agent=None):
        self.folder, self.layout = folder, Layout(agent or folder / "agent")
        self.keeper = Keeper(self.layout)

    def read(self, content, name="a.csv", source="", censor=str, **wishes):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return take_in(self.layout.sources, self.folder / name, source, Wishes(**wishes), censor)

    def ingest(self, *arguments, **more):
        return self.keeper.add(*self.read(*arguments, **more))

    def ask(self, question):
        self.keeper.refresh()
        with reading(self.layout) as graph:
            return question(graph)

    @property
    def merged(self):
        ids = self.ask(lambda graph: [[record["id"] for record in it["records"]] for it in graph.entities()])
        return [" ".join(group) for group in ids if len(group) > 1]

    @property
    def doubtful(self):
        pairs = self.ask(lambda graph: graph.doubtful(1000))
        return sorted(" ".join(record["id"] for record in pair["records"]) for pair in pairs)

    @property
    def files(self):
        return {path: path.read_bytes() for path in self.layout.folder.rglob("*") if path.is_file()}
