"""The judge. It is synchronous, runs nothing, and only looks at the disk."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal

from me.boundary.judge import wrappers
from me.boundary.judge.knowledge import Knowledge
from me.boundary.judge.report import Report, TooComplex
from me.boundary.judge.text import shown, unmarked
from me.boundary.judge.typed import judge_typed
from me.boundary.judge.verdict import Place, Tier, Verdict
from me.boundary.judge.walk import Shell
from me.boundary.shell.parser import parse
from me.boundary.shell.syntax import MAX_CHARACTERS, Incomplete, Invalid
from me.limbs.whereabouts import Gateway


class Judge:
    def __init__(self, knowledge_dirs: Iterable[Path] = ()) -> None:
        """Load the built-in knowledge, then the `*.toml` of each folder. Raises `Problem` for an invalid file."""
        self._knowledge = Knowledge(knowledge_dirs)

    def command(self, text: str, place: Place) -> Verdict:
        """Judge a whole command line or script. One that is incomplete is held."""
        return self._judge(text, place, lambda shell, text: shell.run(parse(text)))

    def file(self, path: str | Path, access: Literal["read", "write"], place: Place) -> Verdict:
        """Judge a file tool's access. A relative path starts at the place's `cwd`, and `~/` at its home."""

        def touch(shell: Shell, word: str) -> None:
            word = shell.disk.with_home(word)
            if access == "write":
                shell.disk.write(word, shell.cwd)
            else:
                shell.disk.read(word, shell.cwd)
                shell.report.add(Tier.AUTONOMOUS, "read", f"It reads {word}.")

        return self._judge(str(path), place, touch)

    def typed(self, text: str, receiver: Sequence[str], place: Place) -> Verdict:
        """Judge complete lines for the program whose argv is `receiver`.

        If they are incomplete, the verdict covers what would already run.
        """
        return self._judge(text, place, lambda shell, text: judge_typed(shell, text, list(map(unmarked, receiver))))

    def gateway(self, command_lines: Iterable[Sequence[str]]) -> Gateway | None:
        """The host or container into which one of these running programs leads."""
        for name, *words in command_lines:
            program = self._knowledge.find(Path(name).name)
            if program and (wrapping := wrappers.find(program, words)) and wrapping.kind != "wraps":
                inner = " ".join(wrapping.args.rest).split()
                opens_shell = all(it.startswith("-") or Path(it).name in ("bash", "zsh", "sh") for it in inner)
                where = wrapping.args.operands[-1] if wrapping.args.operands else program.name
                return Gateway(where, "ssh" if program.joins else "container", opens_shell)
        return None

    def _judge(self, text: str, place: Place, follow: Callable[[Shell, str], object]) -> Verdict:
        report = Report(shown(text, 1000))
        try:
            if len(text) > MAX_CHARACTERS:
                raise TooComplex(f"it is longer than {MAX_CHARACTERS:,} characters")
            follow(Shell(self._knowledge, place, report), unmarked(text))
        except Invalid as error:
            report.incomplete = isinstance(error, Incomplete)
            report.hold_once("shell.unparseable", f"It cannot be parsed as shell: {error}.")
        except TooComplex as error:
            report.hold_once("shell.too-complex", f"It is too much to follow: {error}.")
        except RecursionError:
            report.hold_once("shell.too-complex", "It is too much to follow: it is nested too deeply.")
        return report.verdict()
