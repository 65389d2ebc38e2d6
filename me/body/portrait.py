"""The whole body, read from an agent's directory."""

import textwrap
from collections.abc import Iterator
from typing import Any

from me.body import traits
from me.kernel.records import sound_state
from me.store.agent import AgentDirectory
from me.store.body_schemas import Character
from me.store.files import last_lines

LATEST = 10


def portrait(agent: AgentDirectory) -> dict[str, Any]:
    """Location, capabilities, open loops and readings are as the last step left them."""
    state = sound_state(agent.steps.state())
    lately = {key: state.get("working_set", {}).get(key, []) for key in ("open_loops", "last_actions")}
    sensors = {}
    for name, sensor in agent.sensors.value.sensors.items():
        saved = agent.path / "current/sensors" / f"{name}.txt"
        salience = next((it["salience"] for it in state.get("sensors", ()) if it["sensor"] == name), sensor.salience)
        reading = saved.read_text(encoding="utf-8", errors="replace") if saved.exists() else ""
        sensors[name] = {"source": sensor.source, "refresh": sensor.refresh, "salience": salience, "reading": reading}
    return {
        "identity": agent.identity.value.model_dump() | {"directory": str(agent.path), "steps": state.get("step", 0)},
        "location": {key: value for key, value in state.get("location", {}).items() if key != "route"},
        "capabilities": state.get("capabilities", {}),
        "somatic": agent.embodiment.value.model_dump(exclude={"felt_at"}),
        "horizon": agent.config.value.model_dump(include={"max_cost", "max_steps", "max_minutes"})
        | state.get("usage", {}),
        "focus": agent.focus.value.model_dump(exclude={"revision"}),
        "working_set": agent.working_set.value.model_dump(exclude={"revision"}) | lately,
        "sensors": sensors,
        "mouth": agent.mouth.value.model_dump(),
        "route": last_lines(agent.route, LATEST),
        "character": agent.character.value.model_dump(),
        "decisions": last_lines(agent.decisions, LATEST),
        "invalid_files": [document.problem for document in agent.documents if document.value and document.problem],
    }


def spell(body: dict[str, Any]) -> list[str]:
    """Headings are the lines that are not indented."""
    special = {
        "route": [traits.spell_move(move) for move in body["route"]],
        "decisions": [traits.spell_decision(decision) for decision in body["decisions"]],
        "character": traits.report(Character.model_validate(body["character"])),
    }
    lines = []
    for name, part in body.items():
        if part or name != "invalid_files":
            text = "\n".join(special.get(name) or ([] if name in special else _outline(part))) or "none yet"
            lines += [name.replace("_", " ").capitalize(), *textwrap.indent(text, "  ", lambda _: True).split("\n")]
    return lines


def _outline(part: Any) -> Iterator[str]:
    for key, value in part.items() if isinstance(part, dict) else (("-", item) for item in part):
        label = key if key == "-" else f"{key.replace('_', ' ')}:"
        if isinstance(value, dict | list):
            yield from [label, *(textwrap.indent(line, "  ") for line in _outline(value))] if value else ()
        elif value not in (None, ""):
            yield f"{label} {value}".replace("\n", "\n    ")
