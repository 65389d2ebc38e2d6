"""The projects of the recorded runs. Their code is copied from packages that me-tui depends on."""

import random
import shutil
import subprocess
from collections.abc import Callable
from importlib import resources
from pathlib import Path

URL_TESTS = """\
import mdurl


def test_round_trip():
    url = "https://user@example.org:8080/a/b?x=1#top"
    assert mdurl.format(mdurl.parse(url)) == url


def test_space_is_encoded():
    assert mdurl.encode("a b") == "a%20b"


def test_decode():
    assert mdurl.decode("%C3%A9") == "é"
"""
LISTINGS = """\
PAGES = $(patsubst rules_block/%.py,site/%.html,$(wildcard rules_block/*.py))

all: $(PAGES)

site/%.html: rules_block/%.py
\t@mkdir -p site
\tpython -m pygments -f html -O full -o $@ $<
\t@sleep 0.4
"""


def copy(package: str, to: Path, part: str = "") -> None:
    shutil.copytree(str(resources.files(package) / part), to, ignore=shutil.ignore_patterns("__pycache__"))


def commit(project: Path) -> None:
    (project / ".gitignore").write_text("__pycache__\n.pytest_cache\nsite\n")
    subprocess.run("git init -qb main && git add . && git commit -qm Start", shell=True, cwd=project, check=True)


def url_library(project: Path) -> None:
    copy("mdurl", project / "mdurl")
    (project / "test_urls.py").write_text(URL_TESTS)
    commit(project)


def url_library_with_bugs(project: Path) -> None:
    url_library(project)
    for name, right, wrong in (("_encode.py", "i + 2 < l", "i + 3 < l"), ("_decode.py", "== 0xF0", "== 0xE8")):
        file = project / "mdurl" / name
        file.write_text(file.read_text().replace(right, wrong))
    subprocess.run(["git", "commit", "-qa", "--amend", "--no-edit"], cwd=project, check=True)


def source_listings(project: Path) -> None:
    copy("markdown_it", project / "rules_block", "rules_block")
    (project / "Makefile").write_text(LISTINGS)
    commit(project)


def lexer(project: Path) -> None:
    copy("pygments", project / "formatters", "formatters")
    (project / "lexer.py").write_text((resources.files("pygments") / "lexer.py").read_text())


def shop_logs(project: Path) -> None:
    dice, access, errors = random.Random(7), [], []
    for second in range(0, 4 * 3_600, 3):
        clock = f"2026-03-09T{9 + second // 3_600:02}:{second // 60 % 60:02}:{second % 60:02}Z"
        path, host = dice.choice(["/", "/", "/search", "/cart", "/checkout"]), f"web{dice.randint(1, 3)}"
        fails = 7_400 < second < 8_900 and host == "web2" and path in ("/cart", "/checkout")
        status = 502 if fails else dice.choices([200, 404, 500], [960, 38, 2])[0]
        access.append(f"{clock} {host} GET {path} {status} {dice.randint(20, 180) + 5_000 * fails}ms\n")
        errors += [f"{clock} {host} ERROR pool timeout after 5000ms (size 2, waiting {dice.randint(3, 40)})\n"] * fails
    (project / "access.log").write_text("".join(access))
    (project / "app.log").write_text("".join(errors))
    (project / "deploys.log").write_text(
        "2026-03-09T11:03:10Z web2 deploy 2.14.0 DB_POOL=2\n2026-03-09T11:28:15Z web2 rollback 2.13.4 DB_POOL=20\n"
    )


PROJECTS: dict[str, Callable[[Path], None]] = {
    "bug": url_library_with_bugs,
    "feature": url_library,
    "debug": url_library,
    "build": source_listings,
    "paging": lexer,
    "logs": shop_logs,
}
