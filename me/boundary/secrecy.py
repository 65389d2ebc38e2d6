"""Keeps secrets out of the panes, the model and the records, and keeps masks out of files."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from weakref import WeakKeyDictionary

from me.boundary.confinement import Confinement
from me.boundary.secrets import Masker
from me.kernel.actions import Action, Call, Result, RunsCommand, TypesInput, WritesFile
from me.kernel.faculty import Faculty, Progress, Refused
from me.limbs.panes import Panes
from me.limbs.shell import Shell


class Secrecy(Faculty):
    def __init__(self, masker: Masker, confinement: Confinement, panes: Panes, workspace: Path) -> None:
        self._panes = panes
        self._masker = masker
        self._confinement = confinement
        self._workspace = workspace
        self._seen: WeakKeyDictionary[Shell, tuple[Mapping[str, str], list[str]]] = WeakKeyDictionary()
        masker.learn_env_files(workspace)

    def censor(self, text: str) -> str:
        return self._masker.mask(text) if text else text

    async def before_step(self, progress: Progress) -> None:
        self._learn_from_panes()
        if progress.step == progress.first_step:
            await asyncio.to_thread(self._masker.learn_env_files, self._workspace)

    async def before_tool(self, call: Call, action: Action) -> Action:
        match action.effect:
            case WritesFile(_, before, content):
                masks = self._masker.masks_in(content, before)
            case RunsCommand(text) | TypesInput(text):
                masks = self._masker.masks_in(text)
            case _:
                masks = []
        if masks:
            raise Refused(
                f"Not done: {', '.join(masks)} stands for a secret that you were not shown, and would replace the "
                "real value. Change only the other lines with edit_file, or refer to the secret by its variable."
            )
        return action

    async def after_tool(self, call: Call, result: Result) -> Result:
        await asyncio.to_thread(self._masker.learn_env_files, self._workspace)
        self._learn_from_panes()
        return result

    def _learn_from_panes(self) -> None:
        for pane in self._panes:
            if pane.shell.has_prompted:
                self.to_unset(pane.shell)

    def to_unset(self, shell: Shell) -> list[str]:
        """At a shell's first prompt, its environment is what the rc files made it."""
        env = shell.environment()
        if shell not in self._seen or self._seen[shell][0] is not env:
            self._seen[shell] = env, self._confinement.learn(env, from_rc=shell not in self._seen and not shell.carries)
        return self._seen[shell][1]
