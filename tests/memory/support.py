import time
from contextlib import suppress

import psutil


def helper_of(me_home):
    """The live helper of this home, known by its folder, since a process id may have been reused."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(int((me_home / "index/pid").read_text()))
        if process.cwd() == str(me_home / "index"):
            return process
    return None


def wait_for(condition):
    deadline = time.monotonic() + 40
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def kill_helper(me_home):
    helper_of(me_home).kill()
    wait_for(lambda: not helper_of(me_home))


def ids(hits):
    return [hit["id"] for hit in hits]


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
