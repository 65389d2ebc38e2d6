"""What eight busy children cost the cockpit. Run it as `python -m benchmarks.children`."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.figures import HEADING, Figure, hardware
from benchmarks.panes import echo_figure
from benchmarks.rig import TASK, Setup, cpu_seconds, fresh_rig, watch
from tests.support.model import Request, flatten, run, use

CHILDREN = 8
THINKING_SECONDS = 0.5
"""Far quicker than any real model."""
COMMAND = "for n in $(seq 20); do seq {step} $(({step} + 50)); sleep 0.05; done; echo {step} > {name}.txt"


def busy(setup: Setup) -> Iterator[Figure]:
    steps: Counter[str] = Counter()

    def reply(request: Request) -> object:
        named = re.search(r"Work as (\w+)\.", flatten(request.body["messages"][0]["content"]))
        steps[name := named[1] if named else "parent"] += 1
        if named:
            time.sleep(THINKING_SECONDS)
            return run(COMMAND.format(name=name, step=steps[name]))
        if steps[name] <= CHILDREN:
            return use("spawn_child_agent", name=f"c{steps[name]}", task=f"Work as c{steps[name]}.")
        return use("wait_for_children")

    with fresh_rig(setup) as rig, rig.working_cockpit() as person:
        watch(person, 2)
        cockpit = psutil.Process(person.process.pid)
        memory = cockpit.memory_info().rss
        rig.model.will(*[reply] * 10_000)
        person.type(f"{TASK}\n")
        person.wait_for(lambda: sum(count >= 3 for count in steps.values()) > CHILDREN, 120)
        taken, cpu = steps.total(), cpu_seconds(cockpit)
        yield echo_figure(f"prompt box, beside {CHILDREN} busy children", person, 50)
        person.press("f12")
        person.see("Talk to c1")
        yield echo_figure("a child's screen, likewise", person, 50)
        taken, cpu = steps.total() - taken, cpu_seconds(cockpit) - cpu
        person.see("working")
        grown = (cockpit.memory_info().rss - memory) / 1e6 / CHILDREN
        yield Figure("Memory of a child, beside its shell", grown, "MB", 15, f"after {steps.total()} steps in all")
        yield Figure("CPU of a child's step, drawing included", cpu * 1e3 / taken, note=f"over {taken} steps")


if __name__ == "__main__":
    print(f"{hardware()}, load {psutil.getloadavg()[0]:.1f}\n\n{HEADING}")
    for figure in busy(Setup("default", 1_000, Path())):
        print(figure.row(), flush=True)
