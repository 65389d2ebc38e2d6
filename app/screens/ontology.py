"""The ontology: a search, one entity with its merges and links, and the doubtful pairs side by side."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Input, Static

from me.app.reporting import reporting
from me.app.screens.dialog import Dialog
from me.text import one_line, visible
from me.themes.palette import palette
from me.toolkits.ontology import wording
from me.toolkits.ontology.client import Ontology
from me.toolkits.ontology.graph import Data, Graph
from me.toolkits.ontology.layout import EMPTY
from me.toolkits.ontology.words import fold
from me.widgets.choices import Choices

Page = Literal["search", "entity", "review"]
KEYS: dict[Page, str] = {
    "search": "↑↓ choose · enter opens · tab reviews · esc closes",
    "entity": "↑↓ choose · enter follows a link · u undoes a merge · y redoes · esc back",
    "review": "↑↓ choose · y same · n different · tab searches · esc back",
}
MOST_ROWS, TYPING_SECONDS = 100, 0.15


@dataclass
class Row:
    label: str
    entity: str = ""
    """What it shows, and enter opens."""
    pair: Data | None = None
    verdict: str = ""
    """What was just decided. The row stays, so that the other key can correct a slip."""

    def drawn(self) -> Text:
        colour = palette().success if "✓" in self.verdict else palette().warning
        return Text.assemble((self.verdict, colour), visible(self.label))


class OntologyScreen(Dialog[None]):
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    OntologyScreen > .panel { width: 120; height: 100%; max-height: 40; }
    OntologyScreen Input { margin: 0; }
    OntologyScreen OptionList { max-height: 25vh; margin: 0; padding: 0; text-wrap: nowrap; text-overflow: ellipsis; }
    OntologyScreen VerticalScroll { height: 1fr; margin-top: 1; }
    """
    BINDINGS = [
        Binding("escape", "back"),
        Binding("tab", "switch", priority=True),
        Binding("enter", "open", priority=True),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "scroll(-1)"),
        Binding("pagedown", "scroll(1)"),
        Binding("y", "decide(True)"),
        Binding("n,u", "decide(False)"),
    ]

    def __init__(self, ontology: Ontology, words: str) -> None:
        super().__init__()
        self._ontology = ontology
        self._page: Page = "search"
        self._rows: list[Row] = []
        self._box, self._list, self._pane = Vertical(classes="panel"), Choices(), VerticalScroll()
        self._input = Input(words, placeholder="Search for a name, an address, a number or any other value")
        self._status, self._detail = Static("Resolving…"), Static()
        self._list.can_focus = self._pane.can_focus = False

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._input
            yield self._status
            yield self._list
            with self._pane:
                yield self._detail

    def on_mount(self) -> None:
        self._turn_to("search", self._search)

    def on_input_changed(self) -> None:
        if self._page == "search":
            self.attempt(partial(self._search, TYPING_SECONDS if self._input.value else 0), "page")

    def on_option_list_option_highlighted(self) -> None:
        self.attempt(self._show, "detail")

    def action_move(self, step: int) -> None:
        if self._rows:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._rows)

    def action_scroll(self, pages: int) -> None:
        self._pane.scroll_relative(y=pages * self._pane.size.height, animate=False)

    def action_back(self) -> None:
        if self._page == "search":
            self.dismiss()
        else:
            self._turn_to("search", self._search)

    def action_switch(self) -> None:
        if self._page == "review":
            self.action_back()
        else:
            self._turn_to("review", self._review)

    def action_open(self) -> None:
        if (row := self._chosen) and row.entity:
            self._turn_to("entity", partial(self._entity, row.entity))

    def action_decide(self, same: bool) -> None:
        if not (row := self._chosen) or not row.pair:
            return
        first, second = (record["id"] for record in row.pair["records"])
        if self._page == "review" and row is not self._rows[-1]:
            self.action_move(1)

        async def decide() -> None:
            self._mark(row, "… saving  ")
            try:
                self._say(await self._ontology.change("decide", first=first, second=second, same=same, by="operator"))
            finally:
                self._mark(row, "")
            self._mark(row, "✓ same  " if same else "✗ apart  ")

        # In the app's keeping and in order, so that neither the next key nor closing the screen loses a decision.
        self.app.run_worker(reporting(decide, self.complain))

    def _mark(self, row: Row, verdict: str) -> None:
        row.verdict = verdict
        for at in (at for at, listed in enumerate(self._rows) if listed is row):
            self._list.replace_option_prompt_at_index(at, row.drawn())

    @property
    def _chosen(self) -> Row | None:
        return self._rows[self._list.highlighted or 0] if self._rows else None

    def _turn_to(self, page: Page, fill: Callable[[], Awaitable[None]]) -> None:
        self._page, self._input.display = page, page == "search"
        self._box.border_title, self._box.border_subtitle = f"ontology · {page}", KEYS[page]
        self.set_focus(self._input if page == "search" else None)
        self._list_rows([])
        self.attempt(fill, "page")

    async def _search(self, pause: float = 0) -> None:
        await asyncio.sleep(pause)
        words = self._input.value
        totals, hits = await self._ontology.ask(lambda graph: (graph.totals(), graph.search(words, MOST_ROWS)))
        self._say(wording.spell_totals(totals) if hits else "Nothing matches.")
        self._list_rows([Row(wording.spell_brief(hit), hit["id"]) for hit in hits])

    async def _review(self) -> None:
        totals, pairs = await self._ontology.ask(lambda graph: (graph.totals(), graph.doubtful(MOST_ROWS)))
        self._say(wording.spell_totals(totals))
        labels = (f"{it['score']:.2f}  {' ? '.join(one_line(r['name'], 40) for r in it['records'])}" for it in pairs)
        self._list_rows([Row(label, pair=pair) for label, pair in zip(labels, pairs, strict=True)])

    async def _entity(self, name: str) -> None:
        def rows(graph: Graph) -> list[Row]:
            entity = graph.entity(name)
            merges = [
                Row(f"merge {wording.spell_merge(it)}", pair=it | {"records": list(map(graph.record, it["records"]))})
                for it in entity["merges"]
            ]
            links = [Row(wording.spell_link(link), link["id"]) for link in entity["links"]]
            return [Row(wording.spell_brief(entity), entity["id"]), *merges, *links]

        self._say("The entity, its merges and its links.")
        self._list_rows(await self._ontology.ask(rows))

    def _list_rows(self, rows: list[Row]) -> None:
        self._rows = rows
        self._list.set_options(row.drawn() for row in rows)
        self._list.highlighted = 0 if rows else None
        self.attempt(self._show, "detail")

    async def _show(self) -> None:
        if not (row := self._chosen):
            self._detail.update("")
        elif row.pair:
            self._detail.update(_side_by_side(row.pair))
        else:
            entity = await self._ontology.ask(lambda graph: graph.entity(row.entity))
            links_are_listed = self._page == "entity" and row is self._rows[0] and not entity["more_links"]
            self._detail.update(_portrait(entity, [] if links_are_listed else wording.spell_links(entity)))
        self._pane.scroll_home(animate=False)

    def _say(self, text: str, colour: str = "") -> None:
        self._status.update(Text(visible(one_line(text, 400)), colour or palette().muted))

    def complain(self, trouble: str) -> None:
        if self.is_attached:
            self._say(trouble, "" if trouble == EMPTY else palette().warning)
        else:
            super().complain(trouble)


def _portrait(entity: Data, links: list[str]) -> Text:
    lines = [Text(visible(link), palette().accent) for link in links]
    for record in entity["records"]:
        origin = visible(f"  {wording.spell_origin(record)}"), palette().muted
        lines += [Text.assemble((visible(record["id"]), "bold"), origin), Text(visible(wording.spell_cells(record)))]
    return Text("\n").join(lines)


def _side_by_side(pair: Data) -> Table:
    """Columns that mean the same share a line, whatever each file calls them. `≠` marks a difference."""
    muted = palette().muted
    table = Table(box=None, expand=True, pad_edge=False, title=Text(pair["why"], muted), title_justify="left")
    table.add_column(style=muted, max_width=16)
    table.add_column(width=1, style=palette().warning)
    lines: dict[str, tuple[list[str], list[str]]] = {}
    for side, record in enumerate(pair["records"]):
        heading = Text.assemble(
            visible(record["id"]), (visible(f"\n{wording.spell_origin(record)}"), f"not bold {muted}")
        )
        table.add_column(heading, ratio=1, overflow="fold")
        for column, text in record["cells"].items():
            role = record["roles"].get(column, column)
            part = "name" if role in ("given", "family") else role.split(":")[role.startswith("link:")]
            lines.setdefault(part, ([], []))[side].append(one_line(text, 200))
    for part, sides in sorted(lines.items(), key=lambda line: (line[0] != "name", not all(line[1]))):
        left, right = map(" ".join, sides)
        differ = left and right and fold(left) != fold(right)
        table.add_row(Text(visible(part)), "≠" if differ else "", Text(visible(left)), Text(visible(right)))
    return table
