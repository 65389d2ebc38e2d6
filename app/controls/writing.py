"""Writing a prompt: the editor, earlier prompts, the operator's own slash commands, and `!`."""

import asyncio
import re
from typing import TYPE_CHECKING

from me.app.controls.base import Controls, act
from me.app.controls.conversation import ConversationControls
from me.errors import Problem
from me.kernel.intents import Say
from me.text import one_line
from me.widgets.completion import Command
from me.widgets.pacer import Pacer
from me.widgets.prompt import as_words
from me.widgets.runs import OwnRun

if TYPE_CHECKING:
    from me.app.own_commands import OwnCommand
    from me.app.own_shell import ShellRun

OWN_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)


class WritingControls(Controls):
    title, rank = "Writing", 12
    _running: "ShellRun | None" = None

    def ready(self) -> None:
        prompt, completer = self._app.prompt, self._app.prompt.completer
        prompt.past[:] = map(as_words, prompt.past)  # what is on disk went to the model, whatever it begins with
        completer.workspace, completer.read_commands = self._app.options.workspace, self._other_commands

    @act("open the editor", "Write the prompt in $EDITOR", key="ctrl+g")
    def editor(self) -> None:
        self._aside(self._edit())

    @act("earlier prompts", "Search what you have sent before", key="ctrl+r")
    def history(self) -> None:
        from me.app.screens.past_prompts import PastPrompts

        prompt, draft = self._app.prompt, self._app.prompt.whole_text

        def chosen(text: str | None) -> None:
            if text:
                if draft.strip():
                    prompt.remember(draft)
                prompt.put(text)
                self._app.panels.enter("conversation")

        self._app.push_screen(
            PastPrompts(prompt.past, draft if len(draft) < 40 and draft.isprintable() else ""), chosen
        )

    async def take(self, text: str) -> bool:
        """Whether it was a `!` command or one of the operator's own slash commands."""
        try:
            if text.startswith("!"):
                self._start(text[1:].strip())
                return True
            if (
                (typed := OWN_COMMAND.fullmatch(text))
                and self._app.agent
                and not _is_built_in(name := typed[1].lower())
            ):
                command = (await asyncio.to_thread(self._own_commands)).get(name)
                if command:
                    self._app.send(Say(command.prompt(typed[2] or "")))
                return bool(command)
        except Problem as problem:
            self._app.tell(str(problem))
            self._app.prompt.put(text)
            return True
        return False

    def stop_command(self) -> bool:
        """Whether one was running."""
        if self._running:
            self._running.stop()
        return bool(self._running)

    def _own_commands(self) -> "dict[str, OwnCommand]":
        from me.app.own_commands import read_commands

        found = read_commands(self._app.loaded_agent.home.path, self._app.options.workspace)
        return {name: command for name, command in found.items() if not _is_built_in(name)}

    def _other_commands(self) -> dict[str, Command]:
        from me.app.actions import BY_NAME, HABITS

        return {**self._own_commands(), **{habit: BY_NAME[name] for habit, name in HABITS.items()}}

    async def _edit(self) -> None:
        from me.app.editor import edit

        self._app.prompt.put(await edit(self._app, self._app.prompt.whole_text))
        self._app.panels.enter("conversation")

    def _start(self, command: str) -> None:
        from me.app.own_shell import ShellRun
        from me.limbs.launch import find_shell

        shell = find_shell(self._app.loaded_agent.home.settings.value.shell)
        if not command or "\0" in command:
            raise Problem("Write a command after the !, as in: !git status")
        if self._running:
            raise Problem(f"Your last ! command still runs. Wait, or stop it with {self._app.key_of('interrupt')}.")
        self._running = ShellRun()
        self._app.run_worker(self._run(self._running, shell, command))

    async def _run(self, run: "ShellRun", shell: str, command: str) -> None:
        from me.app.sharing import masked, share

        app, agent = self._app, self._app.loaded_agent
        entry = OwnRun(agent.core.masker.mask(command), stop_key=app.key_of("interrupt"))

        def draw(output: str) -> None:
            entry.output = output
            entry.changed()
            app.transcript.redraw()

        pacer = Pacer(lambda: draw(agent.core.masker.mask(run.latest)))
        app.transcript.add(entry)
        try:
            outcome = await run.run(shell, command, app.options.workspace, pacer.request)
            pacer.cancel()
            output = await asyncio.to_thread(lambda: masked(agent, run.output()))
            what = f"The operator ran `{one_line(entry.command, 2_000)}` ({outcome}), which printed"
            await asyncio.to_thread(share, agent, what, output)
        except (Problem, OSError) as problem:
            outcome, output = "failed", f"{entry.output}\n{problem}".strip()
        finally:
            pacer.cancel()
            self._running = None
        entry.outcome = outcome
        draw(output)
        await app.actions.of(ConversationControls).record(entry.as_notice())


def _is_built_in(name: str) -> bool:
    from me.app.actions import BY_NAME, HABITS

    return name in BY_NAME or name in HABITS
