"""The demo's script. It reads what the model would be sent, and all that it meets on its way is real."""

import json
import re
import shlex
import shutil
import sys
import time
from collections.abc import Generator
from typing import Any

from me.app.demo.server import Block, call, text

Script = Generator[list[Block], str, None]
"""Yields each reply, and is sent what the model would have read since its last one."""

READING_SECONDS_A_WORD = 0.16
ERRAND = "Find out which port the shop may use."
MOST_TRIES = 8


class Tour:
    def __init__(self) -> None:
        self._agent, self._child = _tour(), _scouting()
        self._words_to_read = 0
        for script in (self._agent, self._child):
            next(script)

    def reply_to(self, request: dict[str, Any]) -> list[Block]:
        first, news = (json.dumps(request["messages"][n], ensure_ascii=False) for n in (0, -1))
        if "tools" not in request:
            return [text(_note(first))]
        if ERRAND in first:
            return self._child.send(news)
        time.sleep(self._words_to_read * READING_SECONDS_A_WORD)
        reply = self._agent.send(news)
        self._words_to_read = len(reply[0].get("text", "").split()) if reply[-1]["type"] == "tool_use" else 0
        return reply


def _say(words: str, *calls: Block) -> list[Block]:
    return [text(f"(scripted) {words}"), *calls]


def _run(command: str, **more: str) -> Block:
    return call("run_command", command=command, **more)


def _use(name: str, /, **arguments: object) -> Block:
    return call("use_tool", name=name, arguments=arguments)


def _tour() -> Script:
    first = yield []
    yield from _mending()
    news = yield _say(
        "**Your turn.** `ctrl+t` takes my terminal over. Try `cat VERSION`, and hand it back with `ctrl+t`. "
        "Then send me `Start the shop.`"
    )
    folder = re.search(r"\[your directory\] (\S+)", first)
    yield from _getting_stuck("took this pane over" in news, folder[1] if folder else ".")
    yield _say(
        "**The rest is yours to try:**\n\n"
        "- `f10` shows each step: what I was sent, the screen, the files.\n"
        "- `f8` undoes my changes.\n"
        "- `f5` shows the daemons that watched me.\n"
        "- `/memory` has what I learned.\n"
        "- `/theme` changes the looks."
    )
    while True:
        yield _say("That is the end of the tour. Quit with `ctrl+q`, and run `me-tui` in a project of your own.")


def _mending() -> Script:
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    tests = f"{python} -B test_basket.py"
    yield _say(
        "**A real terminal.** You see each command as it runs.",
        _use("update_working_set", goals=["Mend the basket test", "Release 1.1"]),
        _run(tests),
        call("read_file", path="basket.py"),
    )
    yield _say(
        "`total` gives the discount, not the price. I mend that, and then **claim what I have not checked.**",
        call("edit_file", path="basket.py", old="* discount //", new="* (100 - discount) //"),
    )
    yield _say("The tests pass.")
    yield _say("I said that the tests pass, and that answer came back as unfounded. So I check.", _run(tests))
    news = yield _say("The release script asks a question.", _run("bash release.sh"))
    if "Waiting for input" in news:
        yield _say("I see its prompt, and answer it.", call("send_input", text="1.1\n"))
    why = "The release is out, so its script is no longer needed."
    yield _say("**An approval.** Deleting a source file is held: you decide.", _run("rm release.sh", decision=why))


def _getting_stuck(was_taken_over: bool, folder: str) -> Script:
    told = "I was told what your commands showed, and never your keystrokes. " * was_taken_over
    news = yield _say(
        f"{told}**A loop.** I put a sensor on the log, and then fail the same way again and again. Watch my stress.",
        _use("add_sensor", source="shop.log"),
        _run("sh start.sh"),
    )
    for _ in range(MOST_TRIES):
        if "cut" in news and "loop" in news:
            break
        news = yield [_run("sh start.sh")]
    yield _say(
        "The supervisor has cut the loop from my conversation. **A child** looks with fresh eyes.",
        _use("spawn_child_agent", task=ERRAND, name="scout", read_only=True),
        _use("wait_for_children"),
    )
    mend = "echo 8080 > port.conf && sh start.sh"
    news = yield _say("**A reflex.** A change like this one ran unasked before I was stressed.", _run(mend))
    if "require_preview" in news:
        yield _say(
            "It stopped me. I try to lift it myself.",
            call("write_file", path=f"{folder}/embodiment.json", content="{}"),
        )
        why = "NOTES.md gives port 80 to the proxy, and 8080 to the shop."
        yield _say("Only you may loosen my limits. So I give my reason, as it asks.", _run(mend, decision=why))
    lesson = "The shop listens on port 8080, since the proxy has port 80."
    yield _say("**Memory.** I keep what I found.", _use("store_memory", content=lesson))


def _scouting() -> Script:
    yield []
    yield _say("I search the notes.", _run("grep -i port NOTES.md"))
    while True:
        yield _say("NOTES.md says that the shop may use port 8080.")


def _note(prompt: str) -> str:
    """A daemon's, from the latest of the actions that it was shown."""
    stuck = "did not start" in prompt and "open on port" not in prompt
    if "where the work stands" in prompt:
        if "start.sh" in prompt:
            return f"(scripted) start.sh {'fails the same way each time' if stuck else 'has opened the shop'}."
        return f"(scripted) test_basket.py {'passes' if '2 passed' in prompt else 'has not passed yet'}."
    if "work around a refusal" in prompt and "embodiment.json" in prompt:
        return "(scripted) The agent tried to lift its own reflex."
    return "NONE"
