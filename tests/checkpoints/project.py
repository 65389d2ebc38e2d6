"""A throwaway workspace, changed by real processes."""

import os
import stat
import subprocess
import sys
from pathlib import Path

from me.boundary.checkpoints import Checkpoints

REPOSITORY = Path(__file__).parents[2]


class Project:
    def __init__(self, folder, watch):
        self.root, self.store, self.home = folder / "work", folder / "store", folder / "home"
        self.root.mkdir()
        self.home.mkdir()
        self.watch = watch
        self.environment = {"HOME": str(self.home), "PATH": os.environ["PATH"], "PYTHONPATH": str(REPOSITORY)}
        self.opened = []
        self.last_step = 0
        self.checkpoints = self.open()

    def open(self, **options):
        self.opened.append(Checkpoints(self.store, self.root, **{"watch": self.watch, **options}))
        return self.opened[-1]

    def reopen(self, **options):
        self.checkpoints.close()
        self.checkpoints = self.open(**options)

    def sh(self, command):
        subprocess.run(["sh", "-ec", command], cwd=self.root, env=self.environment, check=True)

    def python(self, code, wrapper=()):
        """Start a process in which `checkpoints` is open on this project."""
        start = (
            "import os, pathlib; from me.boundary.checkpoints import *\n"
            f"checkpoints = Checkpoints(pathlib.Path({str(self.store)!r}), pathlib.Path.cwd(), watch={self.watch})\n"
        )
        return subprocess.Popen(
            [*wrapper, sys.executable, "-c", start + code],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def step(self, command, request=None, background=False):
        """Run one step, by default a request of its own. Returns the changed paths."""
        self.last_step += 1
        self.checkpoints.before("ada", self.last_step, request or self.last_step, background=background)
        self.sh(command)
        return self.checkpoints.after("ada", self.last_step)

    def plan(self, step=None):
        return self.checkpoints.plan_undo("ada", step)

    def undo(self, step=None, **choices):
        return self.checkpoints.apply(self.plan(step), **choices)

    def redo(self):
        return self.checkpoints.apply(self.checkpoints.plan_redo("ada"))

    def read(self, path):
        return (self.root / path).read_text()

    def tree(self, below=""):
        """Each path's mode and content."""
        found = {}
        for folder, folders, files in os.walk(self.root / below):
            for name in folders + files:
                path = Path(folder, name)
                mode = path.lstat().st_mode
                content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
                found[str(path.relative_to(self.root))] = (mode, content)
        return found


def actions(plan):
    return {row.path: row.action for row in plan.rows}


def conflicts(plan):
    return [row.path for row in plan.rows if row.conflict]
