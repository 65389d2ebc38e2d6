"""Kills a new process group if this process ends while the group starts.

bubblewrap's --die-with-parent holds only once the sandbox is set up. Until then, an orphan may wait for ever."""

import os
import subprocess

WATCH = 'read group && ! read more && kill -s KILL -- "-$group"'


class Lifeline:
    def __init__(self) -> None:
        heard, self._told = os.pipe()
        argv = ["/bin/sh", "-c", WATCH]
        try:
            self._watcher = subprocess.Popen(
                argv, stdin=heard, stderr=subprocess.DEVNULL, env={}, start_new_session=True
            )
        finally:
            os.close(heard)

    def tie(self) -> None:
        """In the new child, which leads its group, before it runs its program."""
        os.write(self._told, b"%d\n" % os.getpid())

    def release(self) -> None:
        """Once the program runs, or has failed to. Calling it again does nothing."""
        if self._watcher.returncode is None:
            self._watcher.kill()
            self._watcher.wait()
            os.close(self._told)
