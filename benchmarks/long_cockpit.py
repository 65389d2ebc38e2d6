"""The cockpit, with a long conversation put into its transcript. Run as a script."""

import sys

from me.app.cli import cockpit
from me.app.cockpit import Cockpit
from me.kernel.events import Replied, ToolFinished, ToolStarted

STEPS = 5000
REPLY = "Step {0} mends **one** `total`:\n\n```python\ndef total_{0}(prices):\n    return sum(prices)\n```"


def filled(app: Cockpit, introduce=Cockpit.introduce) -> None:
    introduce(app)
    for step in range(1, STEPS + 1):
        app.transcript.show(Replied(REPLY.format(step), ""))
        app.transcript.show(ToolStarted(f"call-{step}", "run_command", {"command": "make test"}, step))
        app.transcript.show(ToolFinished(f"call-{step}", "ok", False, "exit 0"))


if __name__ == "__main__":
    Cockpit.introduce = filled
    cockpit(sys.argv[1:])
