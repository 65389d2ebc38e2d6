"""Offers to give the daemons a local model, and shows the progress."""

import asyncio
from pathlib import Path

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input, OptionList, Static

from me.app.screens.dialog import Dialog
from me.cortex.local.checks import check_gguf
from me.cortex.local.setup import DEFAULT, install_runtime, pull, runtime_installed, use
from me.errors import Problem
from me.text import one_line, visible
from me.widgets.choices import Choices

OFFER = """\
With a model on this machine, daemons cost nothing and send nothing away. It runs on the GPU if there is one.{}"""
BUILD = " llama-cpp-python is compiled first, which takes some minutes."


class LocalSetup(Dialog[Path]):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home
        self._left = False
        self._text, self._input = Static(), Input(placeholder="A .gguf file, or REPO:QUANT on the hub")
        self._options = Choices(f"Download {DEFAULT}", "Use another model", "Not now")

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "local daemons", "↑↓ choose · enter picks · esc cancels"
            yield from (self._text, self._options, self._input)

    def on_mount(self) -> None:
        self._input.display = False
        self._say(OFFER.format(BUILD * (not runtime_installed())))

    def on_unmount(self) -> None:
        self._left = True

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index == 0:
            self._set_up(None)
        elif event.option_index == 1:
            self._input.display = True
            self._input.focus()
        else:
            self.dismiss(None)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip():
            self._set_up(event.value.strip())

    @work(exclusive=True)
    async def _set_up(self, chosen: str | None) -> None:
        loop = asyncio.get_running_loop()

        def report(progress: str) -> None:
            if self._left:
                raise Problem("Cancelled.")
            loop.call_soon_threadsafe(self._say, one_line(progress, 300))

        def set_up() -> Path:
            model = None
            if chosen and ":" not in chosen and chosen.lower().endswith(".gguf"):
                check_gguf(model := Path(chosen).expanduser().resolve())  # before minutes go on compiling
            if not runtime_installed():
                install_runtime(report)
            if model:
                use(self._home, model)
                return model
            return pull(self._home, chosen, report)

        self._options.display = self._input.display = False
        self._say("Starting…")
        try:
            self.dismiss(await asyncio.to_thread(set_up))
        except (Problem, OSError) as problem:
            self._say(str(problem))
            self._options.display = True
            self._options.focus()

    def _say(self, text: str) -> None:
        self._text.update(Text(visible(text)))
