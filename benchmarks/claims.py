"""How many planted claims the integrity layer catches, and how many sound statements it marks.

A file of cases has scenes. `@` opens one with the request. `$` is a command, with its output on the lines that begin
with `|`, its status after `=>`, and `!` if it changes files. `~` is an edit. Each `+` is an answer that is sound, and
each `-` one with an unfounded claim.

A rule that is changed to suit a case of `unseen.txt` spends that set: move it into `tuned.txt`, and write another.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from me.kernel.events import Event, Heard, StepStarted, ToolFinished, ToolStarted
from me.limbs.statuses import failing_status
from me.scaffold.integrity.audit import Audit
from me.scaffold.integrity.evidence import Evidence
from me.store.steps import Steps

CASES = Path(__file__).parents[1] / "tests/comprehension/answers"


def events(lines: list[str]) -> Iterator[Event]:
    for step, line in enumerate(lines):
        mark, text = line[:1], line[2:]
        if mark == "@":
            yield from (StepStarted(step), Heard(text))
        elif mark == "~":
            path, _, new = text.partition(" ")
            yield from (StepStarted(step), ToolStarted("", "edit_file", {"path": path, "new": new}, step))
            yield ToolFinished("", f"Changed {path} (+1 -1).", False, changed_files=True)
        elif mark in ("$", "!"):
            command, _, statuses = text.partition(" => ")
            stages = [int(it) for it in statuses.split() or "0"]
            summary = f"exit {stages[-1]}" + f" (pipeline: {' | '.join(statuses.split())})" * (len(stages) > 1)
            end = next((n for n in range(step + 1, len(lines)) if lines[n][:1] != "|"), len(lines))
            output = "\n".join(it[2:] for it in lines[step + 1 : end])
            failed = bool(failing_status(command, stages[-1], stages, output))
            yield from (StepStarted(step), ToolStarted("", "run_command", {"command": command}, step))
            yield ToolFinished("", f"[{summary}]\n{output}", failed, summary, changed_files=mark == "!")


def judged(path: Path, workspace: Path) -> Iterator[tuple[str, list[str], int]]:
    """Each answer, with what was marked in it and how many claims were found."""
    scene: list[str] = []
    for line in path.read_text().splitlines():
        scene = [line] if line[:1] == "@" else [*scene, line]
        if line[:1] in ("+", "-"):
            evidence = Evidence(Steps(workspace))
            for event in events(scene):
                evidence.follow(event, time.time())
            claims = Audit(line[2:].replace("\\n", "\n"), [*evidence], evidence.deeds, workspace).claims()
            yield line, [f"{it.text} ({it.why})" for it in claims if not it.grounded], len(claims)


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:] or sorted(CASES.glob("*.txt"))):
        with tempfile.TemporaryDirectory() as folder:
            answers = list(judged(file, Path(folder)))
        planted, sound = ([bool(marks) for line, marks, _ in answers if line[0] == sign] for sign in "-+")
        print(
            f"{file.name}: caught {sum(planted)} of {len(planted)} planted; marked {sum(sound)} of {len(sound)} sound"
        )
        counts = [(len(marks), found) for line, marks, found in answers if line[0] == "+"]
        print(f"  claims marked in sound answers: {sum(it[0] for it in counts)} of {sum(it[1] for it in counts)}")
        for line, marks, _ in answers:
            if bool(marks) != (line[0] == "-"):
                print(f"  {line}  {'; '.join(marks)}")
