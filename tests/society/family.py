"""Scripts for a model that several agents call at once."""

import asyncio
import re
import subprocess
from collections import defaultdict
from contextlib import suppress

import psutil

from tests.support.model import flatten, use

PARENT = "parent"


def spawn(name, **more):
    return use("spawn_child_agent", name=name, task=f"Play {name}.", **more)


def cast(model, **scripts):
    """Each agent plays the script that its task names. Gives the requests of each."""
    requests, scripts = defaultdict(list), {name: list(replies) for name, replies in scripts.items()}

    def reply(request):
        named = re.search(r"Play (\w+)\.", flatten(request.body["messages"][0]["content"]))
        requests[who := named[1] if named else PARENT].append(request)
        played = scripts[who].pop(0) if scripts.get(who) else f"{who} has no more to say."
        return played(request) if callable(played) else played

    model.replies[:] = [reply] * 500
    return requests


def sleeping(pid=None):
    """The `sleep` commands that a process's agents have running."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (process.name() == "sleep" and process.status() != "zombie")
    return found


async def until_sleeping(wanted=True, pid=None):
    """Each look goes through every process of the machine, so it looks seldom."""
    async with asyncio.timeout(60):
        while bool(sleeping(pid)) != wanted:
            await asyncio.sleep(0.1)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout
