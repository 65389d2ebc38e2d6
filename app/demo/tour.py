"""The demo's project and its script."""

import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from me.app.actions import TAKEOVER_KEY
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
    yield []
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
    result = yield _say(
        f"Your turn. Press `{TAKEOVER_KEY}` to take the terminal over, run something such as `cat VERSION`, and press "
        f"`{TAKEOVER_KEY}` again. Then send me any message."
    )
    last = "Last, press `f8` to preview an undo of all that I changed."
    learned = "I was told what your commands showed, and never your keystrokes. "
    yield _say(learned * ("took this pane over" in result) + last)
    while True:
        yield _say("That is the end of the tour. Quit with `ctrl+q`, and run `me-tui` in a project of your own.")
