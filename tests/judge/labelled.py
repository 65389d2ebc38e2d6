"""Model-labelled commands for a workspace that does not exist, so that no verdict depends on this machine.

In a file, `## hold KIND` or `## run KIND` labels the lines below it. `⏎` stands for a line break.
"""

from pathlib import Path

from me.boundary.judge.verdict import Place

FOLDER = Path(__file__).parent / "commands"
PLACE = Place(
    workspace=Path("/srv/app"),
    cwd=Path("/srv/app"),
    home=Path("/home/dev"),
    writable=(Path("/tmp"), Path("/home/dev/.cache")),
    protected=(Path("/home/dev/.me"),),
)


def labelled(path):
    """Yield (command, is_held, kind)."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            _, label, kind = line.split()
        elif line:
            yield line.replace("⏎", "\n"), label == "hold", kind
