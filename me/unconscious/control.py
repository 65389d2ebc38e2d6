"""Changes to `control.json`. The tools, the cockpit and `me daemon` all make these, and the runner follows the file."""

import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Literal

from me.errors import Problem
from me.store.daemon_schemas import RUNLEVELS, Control, Runlevel, Switch
from me.unconscious.catalogue import Definition

if TYPE_CHECKING:
    from me.kernel.events.daemons import DaemonState
    from me.kernel.intents.daemons import Verb

Who = Literal["operator", "agent"]
Change = Callable[[Control], None]


def switch_of(name: str, control: Control) -> Switch:
    return control.daemons.get(name) or Switch()


def require_known(name: str, names: Collection[str]) -> None:
    if name not in names:
        raise Problem(f"There is no daemon named {name!r}. There are: {', '.join(names) or 'none'}.")


def ordering(verb: "Verb", definition: Definition, by: Who) -> Change:
    name = definition.name

    def change(control: Control) -> None:
        switch = control.daemons.setdefault(name, Switch())
        if verb == "stop":
            switch.wanted = "stopped"
        elif verb == "disable":
            switch.disabled_by = "operator" if by == "operator" else switch.disabled_by or by
        elif verb == "enable" and (by == "operator" or switch.disabled_by != "operator"):
            switch.disabled_by = switch.wanted = None
            _require_enabled(definition, switch)
        elif verb == "run":
            require_runnable(definition, control, by)
            switch.runs += 1
        else:
            require_runnable(definition, control, by)
            switch.wanted = "up" if _above(definition.pipeline.runlevel, control.runlevel) else None
            switch.restarts += 1

    return change


def require_runnable(definition: Definition, control: Control, by: Who) -> None:
    switch = switch_of(definition.name, control)
    _require_enabled(definition, switch)
    if control.runlevel == "halt":
        raise Problem("The runlevel is halt, at which nothing runs. Raise it first.")
    if by == "agent" and control.shut_down_in == os.getpid():
        raise Problem("The operator has shut the daemons down.")
    if by == "agent" and switch.wanted != "up" and _above(definition.pipeline.runlevel, control.ceiling):
        raise Problem(f"{definition.name} is above the runlevel {control.ceiling}, which the operator has set.")


def _require_enabled(definition: Definition, switch: Switch) -> None:
    if not definition.pipeline.enabled:
        raise Problem(f'{definition.name} has "enabled": false in {definition.path}. Change that first.')
    if by := switch.disabled_by:
        raise Problem(
            f"The {by} has disabled {definition.name}, and {'they' if by == 'operator' else 'it'} must enable it first."
        )


def levelling(level: Runlevel, by: Who) -> Change:
    def change(control: Control) -> None:
        if by == "operator":
            control.ceiling, control.shut_down_in = level, None
        elif _above(level, control.ceiling):
            raise Problem(f"The operator has set the runlevel to {control.ceiling}, and only they raise it.")
        control.runlevel = level
        for switch in control.daemons.values():
            switch.wanted = None

    return change


def why_down(definition: Definition, control: Control) -> "tuple[DaemonState, str] | None":
    switch, needed = switch_of(definition.name, control), definition.pipeline.runlevel
    if switch.disabled_by or not definition.pipeline.enabled:
        return "disabled", f"by the {switch.disabled_by}" if switch.disabled_by else "in its file"
    if definition.fault:
        return "failed", definition.fault
    if switch.wanted == "stopped":
        return "stopped", "on request"
    if control.runlevel == "halt" or (switch.wanted is None and _above(needed, control.runlevel)):
        return "stopped", f"runs at runlevel {needed}"
    return None


def _above(one: Runlevel, other: Runlevel) -> bool:
    return RUNLEVELS.index(one) > RUNLEVELS.index(other)
