"""The demo's throwaway project and home."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from me.app.demo.server import ScriptedServer
from me.app.demo.tour import Tour
from me.options import Options

MODEL, DAEMONS_MODEL = "scripted-demo", "scripted"
WELCOME = """\
**This is a demo** of two minutes. What a model would say is scripted, and marked so. All else is real, and happens in \
a throwaway project that is deleted when you quit. `{pause}` pauses it."""
PROJECT = {
    "basket.py": '''\
def total(prices, discount=0):
    """In cents. The discount is in percent."""
    return sum(prices) * discount // 100
''',
    "test_basket.py": """\
from basket import total

failed = 0
for case, wanted in [(([], 0), 0), (([400, 600], 10), 900)]:
    got = total(*case)
    failed += got != wanted
    print("\\033[32mok  " if got == wanted else "\\033[31mFAIL", end="\\033[0m ")
    print(f"total{case} is {got}" + f", not {wanted}" * (got != wanted))
print(f"{2 - failed} passed" + f", {failed} failed" * bool(failed))
raise SystemExit(failed)
""",
    "release.sh": """\
read -p "Version to release: " version
echo "$version" > VERSION
echo "Wrote VERSION: $version"
""",
    "start.sh": """\
if [ "$(cat port.conf)" = 80 ]; then
    echo "ERROR port 80 is taken" >> shop.log
    echo "The shop did not start." && exit 1
fi
echo "INFO open on port $(cat port.conf)" | tee -a shop.log
""",
    "port.conf": "80\n",
    "shop.log": "INFO the shop has closed\n",
    "NOTES.md": "Port 80 belongs to the proxy. The shop may use 8080.\n",
}


@contextmanager
def demo() -> Iterator[tuple[Options, str]]:
    """The options that open the demo, and its first prompt."""
    os.environ["HF_HUB_OFFLINE"] = "1"  # memory uses its model if that is here already, and fetches none
    with tempfile.TemporaryDirectory(prefix="me-demo-", ignore_cleanup_errors=True) as folder:
        workspace, home = Path(folder).resolve() / "shop", Path(folder).resolve() / "home"
        workspace.mkdir()
        home.mkdir(mode=0o700)
        for name, content in PROJECT.items():
            (workspace / name).write_text(content)
        with ScriptedServer(Tour().reply_to) as server:
            settings = {
                "base_url": server.url,
                "model": MODEL,
                "context_sizes": {MODEL: 200_000},
                "models": {DAEMONS_MODEL: {"model": MODEL, "base_url": server.url}},
                "daemon_model": DAEMONS_MODEL,
            }
            (home / "settings.json").write_text(json.dumps(settings))
            yield Options(workspace, home=home), "The basket test fails. Mend it, then release version 1.1."
