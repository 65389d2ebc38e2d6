"""General advice for failures in a row that no diagnosis explains: one hint, and later a rethink."""

from me.kernel.faculty import Advice, Faculty
from me.kernel.ledger import Ledger
from me.scaffold.diagnosis.faculty import Comprehension
from me.scaffold.layers import Layers

BY_TOOL = {
    "edit_file": "Read the file again, and copy a short piece of it exactly, without the line numbers.",
    "read_file": "List the folder or search for the name, and read what is really there.",
    "write_file": "Check the folder with ls -ld, and read the file first if it exists.",
    "send_input": "Look at the screen with read_output: the program may have ended, or may want other keys.",
    "read_output": "Check the pane's name in your perception.",
}
OTHER_TOOL = "Get its schema with find_tools and compare your arguments, or do the job with a command."
RETHINK = (
    "Step back: say what you assumed, test the least certain assumption with the smallest command that can, "
    "and take another approach. If there is none, tell the operator what is in the way."
)


class Fallback(Faculty):
    def __init__(self, layers: Layers, ledger: Ledger, comprehension: Comprehension) -> None:
        self._layers = layers
        self._ledger = ledger
        self._comprehension = comprehension

    def advise(self) -> Advice | None:
        stuck, thresholds, found = self._ledger.stuck, self._layers.thresholds, self._comprehension.latest
        if stuck < thresholds.hint or found.trouble == "none" or not self._layers.on("fallback"):
            return None
        outcomes = list(self._ledger.outcomes)[-stuck:]
        call = outcomes[-1].call
        is_a_loop = self._layers.on("supervisor") and all(it.asked == outcomes[-1].asked for it in outcomes)
        if self._comprehension.is_sure or outcomes[-1].refused or is_a_loop:
            return None
        evidence = f"{stuck} failures in a row, the last of {call.gist}: {found.evidence}"
        if stuck >= thresholds.rethink:
            return Advice("fallback", f"The failure has not moved. {RETHINK}", 5, evidence)
        hint = found.do if call.name == "run_command" else BY_TOOL.get(call.name, OTHER_TOOL)
        return Advice("fallback", f"Several tries have failed in the same way. {hint}", 4, evidence)
