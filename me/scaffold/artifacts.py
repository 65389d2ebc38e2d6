"""The registry of the files that the agent wrote, by whatever means."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from me.boundary.checkpointing import Checkpointing, Written
from me.kernel.events import Emit
from me.kernel.events.scaffold import FilesChanged
from me.kernel.faculty import Faculty, Percept, Progress
from me.kernel.intents import Intent, NewConversation
from me.scaffold.bearings import Artifact, Bearings
from me.scaffold.layers import Layers
from me.text import one_line

TOLD = 12
KEPT = 100


class Artifacts(Faculty):
    def __init__(
        self,
        workspace: Path,
        bearings: Bearings,
        checkpointing: Checkpointing,
        layers: Layers,
        mask: Callable[[str], str],
        emit: Emit,
        *,
        resume: bool,
    ) -> None:
        self._workspace = workspace
        self._bearings = bearings
        self._layers = layers
        self._mask = mask
        self._emit = emit
        self._untold = True
        self._shown_after = 0 if resume else self._newest_step()
        """The sidebar leaves out what earlier conversations wrote."""
        self._shown = FilesChanged()
        checkpointing.listeners.append(self._register)

    def forget(self) -> None:
        self._untold = True

    async def before_step(self, progress: Progress) -> None:
        if progress.step == progress.first_step:
            self.reload()

    def obey(self, intent: Intent) -> None:
        if isinstance(intent, NewConversation):
            self._shown_after = self._newest_step()
            self.reload()

    def perceive(self) -> Iterable[Percept]:
        untold, self._untold = self._untold, False
        if untold and (newest := self._existing(0)[:TOLD]):
            lines = (f"{path}: {it.how} (step {it.step})" for path, it in newest)
            yield Percept("files you wrote", "\n".join(lines), news=True)

    def reload(self) -> None:
        now = FilesChanged(tuple(path for path, _ in self._existing(self._shown_after)))
        if now != self._shown:
            self._shown = now
            self._emit(now)

    def _newest_step(self) -> int:
        return max((it.step for it in self._bearings.state.artifacts.values()), default=0)

    def _existing(self, after: int) -> list[tuple[str, Artifact]]:
        """The newest first. One that is gone stays registered, since a redo may bring it back."""
        known = self._bearings.state.artifacts if self._layers.on("artifacts") else {}
        root = str(self._workspace)
        return [
            (path, it)
            for path, it in reversed(known.items())
            if it.step > after and os.path.lexists(os.path.join(root, path))
        ]

    def _register(self, written: Written) -> None:
        if not self._layers.on("artifacts"):
            return
        known = self._bearings.state.artifacts
        for path, count in self._grouped(written.names(self._workspace)).items():
            how = f"{count} paths, " * path.endswith("/") + one_line(self._mask(written.how), 80)
            name = self._mask(path).encode(errors="replace").decode()
            if written.in_background and name in known and known[name].step >= written.step:
                continue
            known.pop(name, None)
            known[name] = Artifact(how, written.step)
        for path in list(known)[:-KEPT]:
            del known[path]
        self._bearings.touch()
        self.reload()

    def _grouped(self, paths: Sequence[str]) -> dict[str, int]:
        """A build or a checkout stands as its folders, or it would push all else out."""
        if len(paths) <= TOLD:
            return {path: 1 for path in paths if os.path.isfile(self._workspace / path)}
        tops = Counter("".join(path.partition("/")[:2]) for path in paths)
        alone = {path for path in paths if tops["".join(path.partition("/")[:2])] == 1}
        files = {path: 1 for path in sorted(alone)[:KEPT] if os.path.isfile(self._workspace / path)}
        return files | {top: count for top, count in tops.items() if count > 1}
