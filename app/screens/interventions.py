"""The interventions screen: what each layer did and on what evidence, and a switch for each layer."""

import asyncio
from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.kernel.events import Event, Notice
from me.kernel.recorder import DELAY
from me.kernel.records import retell
from me.scaffold.layers import LAYERS, PURPOSES, Layers
from me.store.steps import Steps
from me.text import one_line, visible
from me.themes.palette import palette
from me.widgets.choices import Choices
from me.widgets.looks import tab_line

STEPS_READ, STEPS_AT_FIRST = 2_000, 50
EMPTY = "No layer has had to step in. When one does, it is listed here with its reason and its evidence."


class Interventions(Dialog[None]):
    AUTO_FOCUS = "#events"
    CSS = """
    Interventions > #box { width: 120; height: 100%; max-height: 42; }
    Interventions OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
    Interventions #events { max-height: 45%; }
    Interventions #switches { max-height: 100%; display: none; }
    Interventions #evidence { height: 1fr; margin-top: 1; }
    Interventions.-switching #switches { display: block; }
    Interventions.-switching { #events, #evidence { display: none; } }
    """
    BINDINGS = [
        Binding("tab,shift+tab", "turn", priority=True),
        Binding("space", "flip"),
        Binding("shift+down", "scroll_evidence(5)"),
        Binding("shift+up", "scroll_evidence(-5)"),
    ]

    def __init__(self, steps: Steps, layers: Layers) -> None:
        super().__init__()
        self._steps, self._layers = steps, layers
        self._by_step: dict[int, list[Notice]] = {}
        self._rows: list[tuple[int, Notice]] = []
        self._box, self._tabs, self._detail = Vertical(id="box", classes="panel"), Static(), Static()
        self._events, self._switches = Choices(id="events"), Choices(id="switches")
        self._evidence = VerticalScroll(self._detail, id="evidence", can_focus=False)

    def compose(self) -> ComposeResult:
        with self._box as box:
            box.border_title = "interventions"
            yield from (self._tabs, self._events, self._evidence, self._switches)

    def on_mount(self) -> None:
        self._draw_switches()
        self.run_worker(self._load(), exclusive=True)

    def show(self, event: Event) -> None:
        if isinstance(event, Notice) and event.layer in LAYERS:
            self.run_worker(self._load(), exclusive=True)

    def on_click(self, event: events.Click) -> None:
        if event.style.meta.get("tab") == int(not self.has_class("-switching")):
            self.action_turn()

    def action_turn(self) -> None:
        self.toggle_class("-switching")
        self._draw_switches()
        (self._switches if self.has_class("-switching") else self._events).focus()

    def action_scroll_evidence(self, lines: int) -> None:
        self._evidence.scroll_relative(y=lines, animate=False)

    async def action_flip(self) -> None:
        if self.has_class("-switching"):
            layer = LAYERS[self._switches.highlighted or 0]
            try:
                await asyncio.to_thread(self._layers.switch, layer, on=not self._layers.on(layer))
            except (Problem, OSError) as problem:
                self.complain(str(problem))
            self._draw_switches()

    async def on_option_list_option_selected(self) -> None:
        await self.action_flip()

    def on_option_list_option_highlighted(self) -> None:
        if self._rows:
            notice = self._rows[self._events.highlighted or 0][1]
            heading = "\n\nEvidence\n" * bool(notice.evidence), palette().muted
            self._detail.update(Text.assemble(visible(notice.text), heading, visible(notice.evidence)))

    async def _load(self) -> None:
        last = await asyncio.to_thread(self._steps.last)
        if not self._by_step:
            await self._take_in(range(max(last - STEPS_AT_FIRST, 0) + 1, last + 1))
        await asyncio.sleep(DELAY * 3)  # the latest events are still on their way to the disk
        newest, last = max(self._by_step, default=0), await asyncio.to_thread(self._steps.last)
        steps = range(max(last - STEPS_READ, 0) + 1, last + 1)
        await self._take_in([step for step in steps if step >= newest - 1 or step not in self._by_step])
        if not self._rows:
            self._detail.update(Text(EMPTY, palette().muted))

    def _read(self, step: int) -> list[Notice]:
        return [it for it in retell(self._steps, step, step) if isinstance(it, Notice) and it.layer in LAYERS]

    async def _take_in(self, steps: Sequence[int]) -> None:
        self._by_step |= await asyncio.to_thread(lambda: {step: self._read(step) for step in steps})
        chosen = self._rows[at] if (at := self._events.highlighted) else None
        self._rows = [(step, it) for step, notices in sorted(self._by_step.items()) for it in notices][::-1]
        self._events.set_options(
            Text.assemble(
                (f"step {step:<5}", palette().muted),
                (f"{notice.layer:13}", palette().accent),
                visible(one_line(notice.text, 200)),
            )
            for step, notice in self._rows
        )
        if self._rows:
            self._events.highlighted = self._rows.index(chosen) if chosen and chosen in self._rows else 0
        self._draw_switches()

    def _draw_switches(self) -> None:
        colours, chosen, switching = palette(), self._switches.highlighted, self.has_class("-switching")
        self._switches.set_options(
            Text.assemble(
                ("● on   ", colours.success) if self._layers.on(layer) else ("○ off  ", colours.warning),
                f"{layer:13}",
                (PURPOSES[layer], colours.muted),
            )
            for layer in LAYERS
        )
        self._switches.highlighted = chosen or 0
        layers = f"layers ({sum(map(self._layers.on, LAYERS))} of {len(LAYERS)} on)"
        self._tabs.update(tab_line([f"what they did ({len(self._rows)})", layers], int(switching)))
        keys = "space switches · tab: what they did" if switching else "shift+↑↓ scroll evidence · tab: layers"
        self._box.border_subtitle = f"↑↓ choose · {keys} · esc closes"
