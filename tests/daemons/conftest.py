import json
from contextlib import asynccontextmanager

import pytest

from me.kernel.events.daemons import DaemonsChanged
from me.store.home import Home
from tests.support.agents import attended, until


class Unconscious:
    """The files of the workspace's agent, which has no shipped pipelines until `ship`."""

    def __init__(self, workspace, model):
        self.workspace, self.model = workspace, model
        self.agent = Home().find_or_create(workspace).path
        self.path = self.agent / "unconscious"
        (self.path / "pipelines").mkdir(parents=True)
        (self.path / ".furnished").touch()
        model.daemon = lambda request: f"note {len(model.asides)}"

    def ship(self):
        (self.path / ".furnished").unlink()

    def add(self, name, trigger="on_change", prompt="", debounce_ms=0, n_steps=2, **more):
        trigger = {"mode": trigger, "debounce_ms": debounce_ms, "n_steps": n_steps}
        pipeline = {"prompt": f"I am {name}. {prompt}", "trigger": trigger, **more}
        self.write(f"pipelines/{name}.json", pipeline)

    def write(self, name, value):
        (draft := self.path / ".draft").write_text(json.dumps(value))
        draft.replace(self.path / name)

    def budget(self, max_concurrent=8, **tokens):
        budget = {f"max_tokens_per_{period}": count for period, count in tokens.items()}
        self.write("groups.json", {"groups": {"perception": {"max_concurrent": max_concurrent, "budget": budget}}})

    def focus(self, **fields):
        (self.agent / "perception/focus.json").write_text(json.dumps(fields))

    def asked(self, name):
        return [it for it in self.model.asides if it.news.startswith(f"I am {name}.")]

    def order(self):
        return [it.news.split()[2].rstrip(".") for it in self.model.asides]

    def view(self, name):
        states = self.watched.all(DaemonsChanged)
        return next((it for state in states[-1:] for it in state.daemons if it.name == name), None)

    async def sees(self, name, **fields):
        def matches():
            return (it := self.view(name)) and all(part in str(getattr(it, key)) for key, part in fields.items())

        try:
            await until(matches, 20)
        except TimeoutError:
            raise AssertionError(f"waited in vain for {fields}: {self.view(name)}") from None

    @asynccontextmanager
    async def awake(self, **options):
        async with attended(self.workspace, **options) as self.watched:
            await until(lambda: self.watched.all(DaemonsChanged))
            yield self.watched


@pytest.fixture
def mind(workspace, model, monkeypatch):
    monkeypatch.setattr("me.unconscious.daemon.FIRST_BACK_OFF", 0.02)
    return Unconscious(workspace, model)
