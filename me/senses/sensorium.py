"""The sensors: files that the agent perceives without asking, the most salient first, within a budget."""

import asyncio
import itertools
import re
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from me.errors import Problem
from me.kernel.actions import Result
from me.kernel.chores import Chores
from me.kernel.events import Emit, Event, Located, Reading, Sensed
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import AddSensor, Intent, RemoveSensor
from me.kernel.tools import Tool
from me.senses.excerpts import expand
from me.senses.probe import Probe
from me.store.agent import AgentDirectory
from me.store.body_schemas import Sensor, Sensors
from me.text import ago, one_line

PATIENCE = 0.5
"""Seconds that a step waits for the sensors. If a mount hangs, it is waited for once, and the readings grow old."""
CHARACTERS_A_TOKEN = 3
SHORTEST_READING = 60
FLARING = 0.5


class Sensorium(Faculty):
    def __init__(
        self,
        agent: AgentDirectory,
        names: dict[str, str],
        may_read: Callable[[str], bool],
        censor: Callable[[str], str],
        chores: Chores,
        emit: Emit,
    ) -> None:
        """`names` are the templates: {workspace}, {cwd} and the like."""
        self.rewired: Callable[[], None] = lambda: None
        self._agent = agent
        self._names = names
        self._may_read = may_read
        self._censor = censor
        self._chores = chores
        self._emit = emit
        self._probes: dict[str, Probe] = {}
        self._configured: tuple[Sensors, str] | None = None
        self._folders: set[Path] = set()
        self._boosts: dict[str, float] = {}
        self._readings: dict[str, tuple[object, Reading]] = {}
        """Each with what it was made from."""
        self._told: dict[str, str] = {}
        self._shown = Sensed(())
        self._reader = ThreadPoolExecutor(1, "sensors")
        self._looking: asyncio.Task[None] | None = None
        self._given_up_on: asyncio.Task[None] | None = None
        self._again = self._closed = False
        self._tools = (Tool(self.add_sensor), Tool(self.remove_sensor), Tool(self.read_sensor))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def add_sensor(
        self,
        source: Annotated[str, Field(description="A path or glob; {cwd}, {workspace} and {channels} are filled in")],
        name: str = "",
        tail_chars: int = 200,
        refresh: Literal["every_turn", "on_change", "manual"] = "on_change",
        salience_triggers: Annotated[list[str] | None, Field(description="Default: ERROR, FATAL, Traceback…")] = None,
    ) -> Result:
        """Watch a log or any other file: its end reaches you when it changes, and lines with a trigger first."""
        settings = {
            "source": source,
            "tail_chars": tail_chars,
            "refresh": refresh,
            "salience_triggers": salience_triggers,
        }
        await asyncio.to_thread(self._add, name, {key: value for key, value in settings.items() if value is not None})
        return Result("Added. Its reading is in the perception.", summary="added")

    async def remove_sensor(self, name: str) -> Result:
        """Stop watching a file."""
        if self._probe(name).sensor.always_on:
            raise Problem(f"{name} is always on. Only the operator removes it.")
        await asyncio.to_thread(self._remove, name)
        return Result("Removed.", summary="removed")

    async def read_sensor(self, name: str) -> Result:
        """Take a fresh reading of a sensor. One whose refresh is manual changes only by this."""
        probe = self._probe(name)
        probe.looked = False
        await self._look_soon()
        self._told[name] = self._reading(name, probe).text
        return Result(self._told[name], summary="read")

    def obey(self, intent: Intent) -> None:
        match intent:
            case AddSensor(source):
                self._chores.do(lambda: self._add("", {"source": source}), self.reload)
            case RemoveSensor(name):
                self._chores.do(lambda: self._remove(name), self.reload)

    def follow(self, event: Event) -> None:
        if isinstance(event, Located) and event.transport in ("local", "tmux") and event.cwd != self._names["cwd"]:
            self._names["cwd"] = event.cwd
            self.reload()

    def folders(self) -> set[Path]:
        return self._folders

    def changed(self, paths: set[Path]) -> None:
        if any(path.parent in self._folders or path in self._folders for path in paths):
            self.reload()

    def reload(self) -> None:
        """Take fresh readings in the background."""
        self._again = True
        if not self._closed and (not self._looking or self._looking.done()):
            self._looking = asyncio.create_task(self._look())

    async def before_step(self, progress: Progress) -> None:
        for name, boost in self._boosts.items():
            if name in self._probes and not self._probes[name].alarms:
                self._boosts[name] = max(boost - self._probes[name].sensor.salience_decay, 0)
        await self._look_soon()

    def perceive(self) -> Iterable[Percept]:
        room, deferred = self._agent.config.value.sensor_tokens * CHARACTERS_A_TOKEN, []
        for reading in self._shown.readings:
            name, probe = reading.sensor, self._probes.get(reading.sensor)
            if not probe or (self._told.get(name) == reading.text and not probe.alarms):
                continue
            if room < SHORTEST_READING:
                deferred.append(name)
                continue
            is_silent = reading.changed_at is None and probe.sensor.always_on and name not in self._told
            alarms, probe.alarms, self._told[name] = probe.alarms, [], reading.text
            if not is_silent:
                text = self._spell(reading, probe, alarms, room)
                room -= len(text) + len(name)
                yield Percept(f"sensor {name}", text, news=True)
        for name in self._told.keys() - self._probes.keys():
            del self._told[name]
            yield Percept(f"sensor {name}", "removed", news=True)
        yield Percept("sensors with news that did not fit", one_line(", ".join(deferred), 200))

    def forget(self) -> None:
        self._told = {}

    async def live(self) -> None:
        try:
            await asyncio.Future()
        finally:
            self._closed = True
            if self._looking:
                self._looking.cancel()
            self._reader.shutdown(wait=False, cancel_futures=True)

    def _spell(self, reading: Reading, probe: Probe, alarms: list[str], room: int) -> str:
        age = f", changed {ago(time.time() - reading.changed_at)} ago" if reading.changed_at else ""
        text = reading.text[:room] if probe.sensor.part == "head" else reading.text[-room:]
        lines = [f"! {one_line(it, 240)}" for it in map(self._censor, alarms) if it not in text]
        return "\n".join([f"{probe.source or reading.source}{age}{', TRIGGERED' * bool(alarms)}", *lines, text])

    def _probe(self, name: str) -> Probe:
        self._configure()
        if name not in self._probes:
            raise Problem(f"There is no sensor named {name!r}. There are: {', '.join(self._probes)}.")
        return self._probes[name]

    def _add(self, name: str, settings: dict[str, object]) -> None:
        def add(it: Sensors) -> None:
            stem = name or re.sub(r"[^\w.-]+", "", Path(str(settings["source"])).name).strip(".-")[:40] or "files"
            names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
            free = next(it_ for it_ in names if it_ not in it.sensors or (name and not it.sensors[it_].always_on))
            try:
                it.sensors = Sensors(sensors=it.sensors | {free: Sensor.model_validate(settings)}).sensors
            except ValidationError as error:
                raise Problem(f"That sensor will not do: {error.errors()[0]['msg']}.") from None

        self._agent.sensors.update(add)

    def _remove(self, name: str) -> None:
        self._agent.sensors.update(lambda it: it.sensors.pop(name, None))

    def _configure(self) -> None:
        saved = self._agent.sensors.value
        if self._configured and self._configured[0] is saved and self._configured[1] == self._names["cwd"]:
            return
        self._configured, probes = (saved, self._names["cwd"]), {}
        for name, sensor in saved.sensors.items():
            probe, old = Probe(sensor, expand(sensor.source, self._names)), self._probes.get(name)
            probes[name] = old if old and (old.sensor, old.patterns) == (probe.sensor, probe.patterns) else probe
        self._probes = probes

    async def _look_soon(self) -> None:
        self.reload()
        assert self._looking
        if self._looking is not self._given_up_on:
            await asyncio.wait([self._looking], timeout=PATIENCE)
            self._given_up_on = None if self._looking.done() else self._looking

    async def _look(self) -> None:
        while self._again:
            self._again = False
            self._configure()
            probes = self._probes
            triggered, folders = await asyncio.get_running_loop().run_in_executor(self._reader, self._look_at, probes)
            self._boosts = {name: it for name, it in self._boosts.items() if it and name in probes}
            self._boosts |= dict.fromkeys(triggered, 1.0)
            if folders != self._folders:
                self._folders = folders
                self.rewired()
            self._show()

    def _look_at(self, probes: dict[str, Probe]) -> tuple[list[str], set[Path]]:
        """Blocks. The sensors that saw a trigger, and the folders to watch."""
        due = {name: it for name, it in probes.items() if it.sensor.refresh != "manual" or not it.looked}
        triggered = [name for name, it in due.items() if it.look(self._may_read)]
        return triggered, set().union(*{it.folders for it in due.values()})

    def _reading(self, name: str, probe: Probe) -> Reading:
        sensor, boost = probe.sensor, self._boosts.get(name, 0.0)
        _, text, changed_at, _ = made_from = sensor, probe.text, probe.changed_at, boost
        if (known := self._readings.get(name)) and known[0] == made_from:
            return known[1]
        text = self._censor(text)  # before it is cut, or half a secret would get through
        text = text[: sensor.tail_chars] if sensor.part == "head" else text[-sensor.tail_chars :]
        salience = round(sensor.salience + (1 - sensor.salience) * boost, 2)
        reading = Reading(name, sensor.source, text, changed_at, salience, boost > FLARING)
        self._readings[name] = made_from, reading
        return reading

    def _show(self) -> None:
        readings = [self._reading(name, probe) for name, probe in self._probes.items()]
        readings.sort(key=lambda it: (not self._probes[it.sensor].alarms, -it.salience))
        if (sensed := Sensed(tuple(readings))) != self._shown:
            self._shown = sensed
            self._emit(sensed)
