"""Where the agent's words go."""

import asyncio
import os
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from me.boundary.clearance import Clearance
from me.errors import Problem
from me.kernel.actions import Action, Call, Result, WritesFile
from me.kernel.events import Emit, Event, Notice, Replied, Spoke, StepEnded, ToolStarted
from me.kernel.events.scaffold import HeldBack
from me.kernel.faculty import Faculty, Percept, Refused
from me.kernel.tools import Tool
from me.senses import voice
from me.store.body_schemas import Mouth, MouthMode
from me.store.document import Document
from me.store.files import private_folder

TARGETS = "A file; a channel's name; for a stream, a FIFO or a command that reads its input, such as `| espeak-ng`"


class Speech(Faculty):
    def __init__(
        self,
        file: Document[Mouth],
        workspace: Path,
        channels: Path,
        resolve_for_tools: Callable[[str], Path],
        clearance: Clearance,
        restraint: Callable[[], str | None],
        checkpointed: Callable[[Callable[[], None]], None],
        censor: Callable[[str], str],
        emit: Emit,
    ) -> None:
        self._file = file
        self._workspace = workspace
        self._channels = channels
        self._resolve_for_tools = resolve_for_tools
        self._clearance = clearance
        self._restraint = restraint
        self._checkpointed = checkpointed
        self._censor = censor
        self._emit = emit
        self._speaker = ThreadPoolExecutor(1, "mouth")
        self._speaking: set[asyncio.Task[None]] = set()
        self._unsaid = self._caveat = ""
        self._news: list[str] = []
        self._tools = (Tool(self.set_mouth), Tool(self.get_mouth), Tool(self.speak_to))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def set_mouth(
        self, mode: MouthMode, target: Annotated[str, Field(description=TARGETS)] = "", locked: bool = False
    ) -> Result:
        """Choose where your replies go: to the operator (response), a file, a stream such as speech, a channel that
        other agents can watch, or both the operator and a target (tee). Only the operator can unlock it."""
        self._unless_locked()
        if mode != "response" and not target.strip():
            raise Problem(f"The mode {mode} needs a target. {TARGETS}.")
        mouth = Mouth(mode=mode, target=target, locked=locked)
        if mode != "response":
            await asyncio.to_thread(self._outlet, mouth)

        def change(it: Mouth) -> None:
            self._unless_locked()
            it.mode, it.target, it.locked = mode, target, locked

        await asyncio.to_thread(self._file.update, change)
        return await self.get_mouth()

    async def get_mouth(self) -> Result:
        """See where your replies go."""
        return Result(self._spell(), summary=self._file.value.mode)

    async def speak_to(self, target: Annotated[str, Field(description="A file or a FIFO")], message: str) -> Action:
        """Add one message to a file or a FIFO, whatever your mouth is set to."""
        self._unless_locked()
        path = self._resolve_for_tools(target)
        if self._clearance.is_runtimes(path):
            raise Refused(f"Not done: {path} belongs to me-tui itself.")

        async def perform() -> Result:
            await asyncio.to_thread(voice.append, path, message)
            return Result(f"Said to {path}.", summary="said")

        return Action(WritesFile(path, "", message, "\n".join(f"+{line}" for line in message.split("\n"))), perform)

    def hand_down(self, mouth: Mouth) -> Mouth:
        """Blocks. A child may speak only where its parent could choose to."""
        if mouth.mode != "response":
            self._unless_locked()
            self._outlet(mouth)
        return Mouth(mode=mouth.mode, target=mouth.target, locked=mouth.locked or self._file.value.locked)

    def perceive(self) -> Iterable[Percept]:
        news, self._news = self._news, []
        return [Percept("mouth", self._spell()), *(Percept("mouth", text, news=True) for text in news)]

    def follow(self, event: Event) -> None:
        """What is said cannot be taken back, so an answer waits until it is known to stand."""
        match event:
            case Replied(text):
                self._unsaid, self._caveat = text, ""
            case HeldBack():
                self._unsaid = ""
            case Notice("integrity", text, "warning"):
                self._caveat = f"\n\n[{text}]"
            case ToolStarted() | StepEnded():
                words, self._unsaid = self._unsaid, ""
                if words and (mouth := self._file.value).mode != "response":
                    task = asyncio.create_task(self._speak(mouth, self._censor(words), self._censor(self._caveat)))
                    self._speaking.add(task)
                    task.add_done_callback(self._speaking.discard)

    async def before_tool(self, call: Call, action: Action) -> Action:
        """Words come before deeds, so that each has its own checkpoint."""
        await self.after_run()
        return action

    async def after_run(self) -> None:
        if self._speaking:
            await asyncio.wait(self._speaking)

    async def _speak(self, mouth: Mouth, words: str, caveat: str) -> None:
        try:
            await asyncio.get_running_loop().run_in_executor(
                self._speaker, lambda: self._checkpointed(partial(self._outlet(mouth), words + caveat))
            )
        except (Problem, OSError) as problem:
            self._news.append(f"Your last words went to the operator instead: {problem}")
            self._emit(Notice("mouth", f"Could not speak to {mouth.target}: {problem}", "warning"))
        else:
            self._emit(Spoke(words, mouth.target, also_in_response=mouth.mode == "tee"))

    def _outlet(self, mouth: Mouth) -> Callable[[str], None]:
        """Blocks. It is cleared anew for every utterance, since the agent's capabilities may have changed."""
        if reflex := self._restraint():
            raise Refused(f"While {reflex} is on, you speak only to the operator.")
        target = mouth.target.strip()
        if mouth.mode == "channel":
            if not re.fullmatch(r"\w[\w.-]{0,63}", target):
                raise Problem(f"{target!r} cannot name a channel. Use a short word.")
            self._clearance.require_writing()
            return lambda words: voice.append(private_folder(self._channels) / f"{target}.log", words)
        path = self._resolve(target)
        if target.startswith("|") or (mouth.mode == "stream" and not path.is_fifo()):
            argv, env = self._clearance.command(target.removeprefix("|").strip())
            return lambda words: voice.pipe(argv, env, self._workspace, words)
        self._clearance.require_file(path)
        return lambda words: voice.append(path, words)

    def _resolve(self, target: str) -> Path:
        return Path(os.path.realpath(self._workspace / os.path.expanduser(target.replace("\0", ""))))

    def _unless_locked(self) -> None:
        if self._file.value.locked:
            raise Refused("Not done: your mouth is locked, and only the operator can unlock it.")

    def _spell(self) -> str:
        mouth = self._file.value
        return mouth.mode + f" to {mouth.target}" * (mouth.mode != "response") + " (locked)" * mouth.locked
