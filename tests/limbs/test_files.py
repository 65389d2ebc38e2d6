import base64
import json
import os
import random
import subprocess

import pytest

from me.limbs import editing
from tests.support.model import Refusal, call, run

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def edit(old, new, path="f", **more):
    return call("edit_file", path=path, old=old, new=new, **more)


def test_ranged_reads(play, workspace):
    (workspace / "f").write_bytes(b"\xef\xbb\xbf" + b"".join(b"line %d\r\n" % n for n in range(1, 5001)))
    first, middle, last, beyond = play(
        call("read_file", path="f"),
        call("read_file", path="f", offset=10, limit=2),
        call("read_file", path="f", offset=-1),
        call("read_file", path="f", offset=6000),
    )
    assert first.startswith("1\tline 1\n")
    assert first.endswith("offset=2001]")
    assert middle == "10\tline 10\n11\tline 11\n[… the file goes on: offset=12]"
    assert (last, beyond) == ("5000\tline 5000", "The file ends before line 6000.")


def test_an_image_reaches_the_model_and_leaves_if_the_server_refuses_it(play, model, workspace):
    (workspace / "dot").write_bytes(base64.b64decode(PIXEL))
    play(call("read_file", path="dot"), Refusal(400, "Could not process image"))
    image = model.requests[1].body["messages"][-1]["content"][0]["content"][1]
    assert image["source"] == {"type": "base64", "media_type": "image/png", "data": PIXEL}
    assert PIXEL not in json.dumps(model.requests[-1].body)


def test_what_cannot_be_read_is_explained(play, workspace):
    os.mkfifo(workspace / "pipe")
    (workspace / "blob").write_bytes(b"\0\1")
    results = play(*(call("read_file", path=path) for path in ("pipe", "blob", ".", "missing", "")))
    for result, cause in zip(results, ("pipe", "binary", "folder", "does not exist", "empty"), strict=True):
        assert cause in result


EDITED = [
    (b"a\nb\nc", b"A\nB\nB2\nc"),
    (b"\xef\xbb\xbfa\r\nb\r\nc\r\n", b"\xef\xbb\xbfA\r\nB\r\nB2\r\nc\r\n"),
    (b"caf\xe9\r\na\nb\nc\r", b"caf\xe9\r\nA\nB\nB2\nc\r"),
]


def test_an_edit_keeps_line_ends_mode_and_every_other_byte(play, workspace):
    for n, (before, _) in enumerate(EDITED):
        (workspace / f"real{n}").write_bytes(before)
        (workspace / f"real{n}").chmod(0o775)
        (workspace / f"f{n}").symlink_to(f"real{n}")
    play([edit("a\nb", "A\nB\nB2", f"f{n}") for n in range(len(EDITED))])
    for n, (_, after) in enumerate(EDITED):
        assert (workspace / f"real{n}").read_bytes() == after
        assert (workspace / f"real{n}").stat().st_mode & 0o777 == 0o775
        assert (workspace / f"f{n}").is_symlink()


def test_an_edit_is_exact_and_unambiguous(play, workspace):
    (workspace / "f").write_text("x = 1\nx = 1\n\tif y:\n")
    twice, loosely, _ = play(edit("x = 1", "x = 2"), edit("  if  y:", "z"), edit("x = 1", r"x = \1", replace_all=True))
    assert "at lines 1, 2" in twice
    assert "other white space it does, at line 3" in loosely
    assert (workspace / "f").read_text() == "x = \\1\nx = \\1\n\tif y:\n"


@pytest.mark.parametrize("change", [edit("one", "ONE"), call("write_file", path="f", content="ONE\n")])
def test_a_file_that_changed_since_it_was_read_is_not_overwritten(play, workspace, change):
    (workspace / "f").write_text("one\n")
    results = play(
        call("read_file", path="f"), run("echo two >> f"), change, run("cat f"), call("read_file", path="f"), change
    )
    assert "changed since you read it" in results[2]
    assert results[3] == "[exit 0]\none\ntwo"
    assert (workspace / "f").read_text().startswith("ONE\n")


def test_a_write_makes_its_folders_and_shows_as_a_diff(me, model, workspace):
    model.will(call("write_file", path="a/b.txt", content="new\n"))
    events = [json.loads(line) for line in me("run", "--mode=unrestricted", "--json", "x").stdout.splitlines()]
    (finished,) = [event for event in events if event["type"] == "tool_finished"]
    assert finished["diff"] == "--- /dev/null\n+++ b/a/b.txt\n@@ -0,0 +1 @@\n+new"
    assert (workspace / "a/b.txt").read_text() == "new\n"


@pytest.mark.parametrize("seed", range(20))
def test_git_can_apply_any_diff(tmp_path, seed):
    chance = random.Random(seed)
    old = [f"{chance.randrange(30)}\n" for _ in range(chance.choice([1, 50, 3000]))]
    new = list(old)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(new) + 1)
        new[at : at + chance.randrange(3)] = ["changed\n"]
    (tmp_path / "f").write_text("".join(old))
    patch = editing.diff("f", "".join(old), "".join(new)) + "\n"
    subprocess.run(["git", "apply", "--unidiff-zero"], input=patch, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_text() == "".join(new)
