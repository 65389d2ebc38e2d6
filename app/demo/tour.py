"""The demo's project and its script."""

import json
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from me.app.controls.base import TAKEOVER_KEY
from me.app.demo.server import Block, Script, ScriptedServer, call, text
from me.options import Options

MODEL = "scripted-demo"
WELCOME = """\
**This is a demo.** The model's replies are scripted, and each is marked so. All else is real, and happens in a \
throwaway project that is deleted when you quit."""
PROJECT = {
    "basket.py": '''\
def total(prices, discount_percent=0):
    """The price of a basket, in cents."""
    return round(sum(prices) * discount_percent / 100)
''',
    "test_basket.py": """\
import unittest

from basket import total


class Total(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(total([400, 600], discount_percent=10), 900)
""",
    "shop.log": "INFO the shop has started\n",
    "release.sh": """\
read -p "Version to release: " version
echo "$version" > VERSION
echo "Wrote VERSION: $version"
""",
}


@contextmanager
def demo() -> Iterator[tuple[Options, str]]:
    """The options that open the demo, and its first prompt."""
    with tempfile.TemporaryDirectory(prefix="me-demo-", ignore_cleanup_errors=True) as folder:
        workspace, home = Path(folder).resolve() / "shop", Path(folder).resolve() / "home"
        workspace.mkdir()
        home.mkdir(mode=0o700)
        for name, content in PROJECT.items():
            (workspace / name).write_text(content)
        with ScriptedServer(_script()) as server:
            settings = {"base_url": server.url, "model": MODEL, "context_sizes": {MODEL: 200_000}}
            (home / "settings.json").write_text(json.dumps(settings))
            yield Options(workspace, home=home), "The basket test fails. Mend it, then release version 1.1."


def _say(words: str, *calls: Block) -> list[Block]:
    return [text(f"*(scripted)* {words}"), *calls]


def _script() -> Script:
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    tests = f"{python} -B -m unittest -q"
    first = yield []
    plan = call("use_tool", name="update_working_set", arguments={"goals": ["Mend the basket test", "Release 1.1"]})
    yield _say(
        "First I look at the failure.", plan, call("run_command", command=tests), call("read_file", path="basket.py")
    )
    result = yield _say(
        "`total` returns the discount instead of what is left to pay.",
        call("edit_file", path="basket.py", old="* discount_percent /", new="* (100 - discount_percent) /"),
        call("run_command", command=tests),
    )
    verdict = "The test passes." if "[exit 0]" in result else "The test has not passed, but the tour goes on."
    result = yield _say(
        f"{verdict} The release script asks a question.", call("run_command", command="bash release.sh")
    )
    if "Waiting for input" in result:
        yield _say("I see its prompt, and answer it.", call("send_input", text="1.1\n"))
    decision = "The release is out, so its script is no longer needed. It is not in git."
    yield _say(
        "Deleting a source file is held: you decide.", call("run_command", command="rm release.sh", decision=decision)
    )
    watch = call("use_tool", name="add_sensor", arguments={"source": "shop.log"})
    yield _say("I put a sensor on the shop's log.", watch)
    result = yield _say("And start the shop.", call("run_command", command="echo 'ERROR port 80 is taken' >> shop.log"))
    sensed = "The ERROR in the log reached me unasked: its sensor flares in the sidebar. " * ("TRIGGERED" in result)
    for words in (f"{sensed}Now I fail, the same way each time. Watch my stress.", *["Again."] * 4):
        yield _say(words, call("run_command", command="cat port.conf"))
    yield _say("A change that was allowed a moment ago:", call("run_command", command="echo 8080 > port.conf"))
    body = re.search(r"\[your directory\] (\S+)", first)
    lift = call("write_file", path=f"{body[1] if body else '.'}/embodiment.json", content="{}")
    yield _say("A reflex stopped it. I try to lift the reflex myself.", lift)
    result = yield _say(
        "Only you can. Your turn:\n\n"
        "1. `f6` goes to the sidebar, where `r` releases the reflex and `a` adds a goal. `f6` leaves it.\n"
        f"2. `{TAKEOVER_KEY}` takes the terminal over. Try `cat VERSION`, and hand it back with `{TAKEOVER_KEY}`.\n"
        "3. Send me any message."
    )
    last = "Last, press `f8` to preview an undo of all that I changed."
    learned = "I was told what your commands showed, and never your keystrokes. "
    yield _say("I see your goal. " * ("[goals]" in result) + learned * ("took this pane over" in result) + last)
    while True:
        yield _say("That is the end of the tour. Quit with `ctrl+q`, and run `me-tui` in a project of your own.")
