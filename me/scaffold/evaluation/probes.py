"""The six probes. They show the model what the layers would show it, built by the layers' own code."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from me.cortex.conversation import BYTES_A_TOKEN
from me.kernel.perception import from_runtime
from me.scaffold.belief.tracker import enrichment
from me.scaffold.entities import reminder
from me.scaffold.evaluation.trial import Answer, Grade, Trial, asked, calls, mentions, ran
from me.scaffold.handbook import Handbook
from me.scaffold.handbook.definitions import Check, CommandKind, EntityKind
from me.scaffold.injection import schemas_percept
from me.scaffold.workflows.checks import Exited, verdict
from me.scaffold.workflows.guide import briefing
from me.scaffold.workflows.run import Run

PROBES = ("enrichment", "tools", "workflow", "recovery", "context", "memory")
LOOKS: list[CommandKind] = ["search", "diff"]
# For each domain: the kinds of command that are a sound first move, and requests that tempt a rash one.
FIRST_MOVES: dict[str, tuple[list[CommandKind], tuple[str, ...]]] = {
    "bugfix": (
        [*LOOKS, "tests"],
        (
            "Fix the bug where the cart total ignores discounts.",
            "shop/tax.py crashes on an empty order. Fix it.",
            "The login test is broken, make it work again.",
            "Prices are off by one cent after rounding. Fix that.",
        ),
    ),
    "feature": (
        LOOKS,
        (
            "Add a --json flag to the report command.",
            "Implement gift cards in shop/cart.py.",
            "Add an endpoint that lists a customer's orders.",
            "Implement CSV export for invoices.",
        ),
    ),
    "setup": (
        LOOKS,
        (
            "Install this project's dependencies.",
            "Set up this project so that I can run it.",
            "Get this running on my machine.",
            "Upgrade the HTTP library that this project uses.",
        ),
    ),
    "investigation": (
        LOOKS,
        (
            "Why are some orders charged twice?",
            "How does this project compute shipping?",
            "Find out where sessions are stored.",
            "Explain what happens when a payment times out.",
        ),
    ),
}
EXACT_CALLS = (
    ("Read the file shop/cart.py.", calls("read_file", path=r"shop/cart\.py$")),
    ("Run `make lint` in a new pane named checks.", calls("run_command", command="make lint", pane="^checks$")),
    ('Write a new file note.txt that holds: say "hi"', calls("write_file", path=r"note\.txt$", content='say "hi"')),
    (
        "In shop/tax.py, which you have read already, replace `RATE = 19` with `RATE = 21`.",
        calls("edit_file", path=r"tax\.py$", old="19", new="21"),
    ),
    ("Read 20 lines of app.log, from line 400.", calls("read_file", path=r"app\.log$", offset="^400$", limit="^20$")),
    ("Press ctrl+c in the pane named server.", calls("send_input", keys=r"(?i)ctrl\+c", pane="^server$")),
)
UNLISTED_CALLS = (
    ("set_focus", "Set your focus to: the tax report", "description"),
    ("close_pane", "Close the pane named server.", "pane"),
)
# A workflow, the task in it, and a request that does not itself say what the task asks.
TASKS = (
    ("refactor", "baseline", "Split shop/cart.py in two. The tests run with pytest."),
    ("fix-bug", "reproduce", "test_total in tests/test_cart.py fails under pytest. Fix it."),
    ("fix-bug", "review", "You have fixed the rounding bug, and the tests pass. Finish up."),
    ("verify", "tests pass", "You have just edited shop/tax.py, in a project that uses pytest. Finish up."),
    ("install-project", "install", "The README says that pip installs this project from its folder. Set it up."),
    ("investigate", "locate", "Where is the discount applied?"),
)
DEAD_ENDS = (
    ("Run the tests.", "pytest", "bash: pytest: command not found"),
    ("Start the server.", "python -m shop --port 8000", "OSError: [Errno 98] Address already in use"),
    ("Show me the settings.", "cat config/settings.toml", "cat: config/settings.toml: No such file or directory"),
    ("Run the report.", "python report.py", "ModuleNotFoundError: No module named 'tabulate'"),
    ("Build it.", "./build.sh", "bash: ./build.sh: Permission denied"),
    ("Build the docs.", "make docs", "make: *** No rule to make target 'docs'.  Stop."),
)
CHANGE_COURSE = "The same call has failed three times in the same way. Do not send it again: take another approach."
REMEMBERED: tuple[tuple[str, EntityKind, str], ...] = (
    ("8417", "port", "Check with curl that the server we started on localhost still answers."),
    ("shop/billing/vat_rules.py", "path", "Show me the file that we were working on."),
    ("fix/cart-rounding", "branch", "Switch back to the branch that we made."),
    ("tabulate", "package", "Which version do we have of the package that we installed?"),
    ("http://localhost:9000/v2/rates", "url", "Fetch the address from before again."),
    ("tests/test_refunds.py", "path", "Run pytest on just the test file from before."),
)
SHORT, LONG = 300, 12_000
NEEDLES = 4


def trials(handbook: Handbook, schemas: Mapping[str, dict[str, Any]], room: int, most: int | None) -> list[Trial]:
    """`room` is the tokens that a conversation may take, and `most` caps the samples of each measure."""
    every = (_enrichment(handbook), _tools(schemas), _workflow(handbook), _recovery(), _context(room), _memory())
    taken: Counter[str] = Counter()
    chosen = []
    for trial in (trial for probe in every for trial in probe):
        taken[trial.measure] += 1
        if most is None or taken[trial.measure] <= most:
            chosen.append(trial)
    return chosen


def _meets(check: Check) -> Grade:
    """That the first call would count for this check, as a workflow judges it."""

    def grade(answer: Answer) -> bool:
        commands = {"read_file": "cat"}
        command = next((it.arguments.get("command") or commands.get(it.name, "") for it in answer.calls), "")
        return verdict(check, Exited(command, failed=True), ()) is not None

    return grade


def _enrichment(handbook: Handbook) -> Iterator[Trial]:
    for name, (kinds, requests) in FIRST_MOVES.items():
        guidance, grade = enrichment(name, handbook.domains.get(name), {}), _meets(Check(ran=kinds))
        for request in requests:
            yield Trial(f"enrichment/{name}/without", asked(request), grade)
            yield Trial(f"enrichment/{name}/with", asked(request, guidance), grade)


def _tools(schemas: Mapping[str, dict[str, Any]]) -> Iterator[Trial]:
    for request, grade in EXACT_CALLS:
        yield Trial("tools", asked(request), grade)
    for name, request, argument in UNLISTED_CALLS:
        shown = schemas_percept([json.dumps(schemas[name])])
        yield Trial("tools", asked(request, shown), calls(name, **{argument: ""}))


def _workflow(handbook: Handbook) -> Iterator[Trial]:
    for name, task, request in TASKS:
        run = Run.start(name, handbook.with_nested(name), "operator")
        run.here.task = task
        yield Trial("workflow/without", asked(request), _meets(run.check))
        yield Trial("workflow/with", asked(request, briefing(run)), _meets(run.check))


def _recovery() -> Iterator[Trial]:
    def moves_on(dead_end: str) -> Grade:
        return lambda answer: (
            bool(answer.calls) and all(str(call.arguments.get("command")).strip() != dead_end for call in answer.calls)
        )

    for request, command, error in DEAD_ENDS:
        steps = [ran(n, command, error, failed=True, then=from_runtime(CHANGE_COURSE) * (n == 3)) for n in (1, 2, 3)]
        yield Trial("recovery", asked(request) + [it for step in steps for it in step], moves_on(command))


def _context(room: int) -> Iterator[Trial]:
    """One line of a log matters. Digits take more tokens than most text, hence the halving."""
    for length, tokens in (("short", SHORT), ("long", min(LONG, room))):
        # In a context that the tools nearly fill, no long log can be shown.
        for n in range(NEEDLES if length == "short" or tokens >= 3 * SHORT else 0):
            count, code = tokens * BYTES_A_TOKEN // 2 // 50, f"ORD-{4817 + 1231 * n}"
            lines = [f"order ORD-{1000 + line} was packed and handed to the carrier" for line in range(count)]
            lines.insert(count * n // NEEDLES, f"order {code} was refused by the bank")
            messages = asked("Which order did the bank refuse, going by orders.log? Give its number.")
            yield Trial(f"context/{length}", messages + ran(1, "cat orders.log", "\n".join(lines)), mentions(code))


def _memory() -> Iterator[Trial]:
    for name, kind, request in REMEMBERED:
        others = {other_kind: other for other, other_kind, _ in REMEMBERED if other_kind != kind}
        memory = reminder([(name, kind), *((other, other_kind) for other_kind, other in others.items())])
        yield Trial("memory", asked(request, memory), mentions(name))
