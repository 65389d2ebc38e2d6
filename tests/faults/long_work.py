"""Work that goes on for as long as one likes, and never repeats itself as a loop does."""

from me.app.demo.server import call
from tests.support.model import run

FILES = 40
ROUND = 10


def call_at(step):
    """Each round writes, reads, edits and runs a module, with one command that fails and one that deletes."""
    n = step // ROUND
    path = f"part_{n % FILES}.py"
    return [
        run(f"printf 'def size():\\n    return {n}\\n' > {path}"),
        call("read_file", path=path),
        call("edit_file", path=path, old=f"return {n}\n", new=f"return {n} + 1\n"),
        run(f"grep -n return {path}; echo round {n}"),
        run(f"seq {n} {n + 20}"),
        run(f"ls missing_{n}.txt"),
        call("write_file", path=f"note_{n % FILES}.txt", content=f"Round {n} is under way.\n"),
        run(f"wc -c {path} note_{n % FILES}.txt; echo {n}"),
        run(f"rm note_{n % FILES}.txt # {n}"),
        run(f"echo finished {n}"),
    ][step % ROUND]
