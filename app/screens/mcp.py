"""The MCP servers: their state, their tools and their last words."""

from contextlib import suppress

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static
from textual.widgets.option_list import Option

from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.society.mcp.listing import Row
from me.society.mcp.servers import Servers
from me.text import counted, one_line, visible
from me.themes.palette import palette
from me.widgets.choices import Choices

EMPTY = "No MCP server is named yet. In a shell, `me mcp add NAME COMMAND...` or `me mcp add NAME URL` adds one."
HINTS = {
    "not approved": "It does not start until you approve its command: press enter.",
    "ready": "It starts when one of its tools is needed.",
    "set aside": "Its tools are withdrawn until me-tui quits, or you press enter.",
}
GLYPHS = {"running": "●", "starting": "◌", "ready": "○", "failed": "✗", "not approved": "!", "set aside": "–"}


class McpView(Dialog[str]):
    """It ends with the name of a server that is to be approved."""

    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = """
    McpView OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
    McpView VerticalScroll { height: auto; max-height: 40vh; margin: 1 0; }
    """
    BINDINGS = [Binding("x", "set_aside")]

    def __init__(self, servers: Servers, start: str | None) -> None:
        super().__init__()
        self._servers, self._start = servers, start
        self._rows: list[Row] = []
        self._box, self._list, self._detail = Vertical(classes="panel"), Choices(), Static(EMPTY, markup=False)

    def compose(self) -> ComposeResult:
        with self._box:
            self._box.border_title = "MCP servers"
            yield self._list
            with VerticalScroll():
                yield self._detail

    def on_mount(self) -> None:
        self._servers.listeners.append(self._draw_soon)
        self._draw()
        if self._start in (names := [row["name"] for row in self._rows]):
            self._list.highlighted = names.index(self._start)
            self.run_worker(self._restart(self._start))

    def on_unmount(self) -> None:
        self._servers.listeners.remove(self._draw_soon)

    def on_option_list_option_highlighted(self) -> None:
        if row := self._chosen:
            self._detail.update(self._describe(row))

    def on_option_list_option_selected(self) -> None:
        if (row := self._chosen) and (entry := self._servers.registries.entries().get(row["name"])):
            if self._servers.approved(entry):
                self._servers.set_aside.discard(entry.id)
                self.run_worker(self._restart(entry.name))
            else:
                self.dismiss(entry.name)

    def action_set_aside(self) -> None:
        if (row := self._chosen) and (server := self._servers.usable.get(row["name"])):
            self._servers.set_aside.add(server.entry.id)
            self.app.run_worker(self._servers.reconcile())

    @property
    def _chosen(self) -> Row | None:
        return None if self._list.highlighted is None else self._rows[self._list.highlighted]

    async def _restart(self, name: str) -> None:
        await self._servers.reconcile()
        with suppress(Problem):  # its row says why
            await self._servers.server(name).restart()

    def _draw_soon(self) -> None:
        self.call_later(self._draw)

    def _draw(self) -> None:
        self._rows, at = self._servers.rows(), self._list.highlighted or 0
        self._list.set_options(Option(_line(row)) for row in self._rows)
        self._list.display = bool(self._rows)
        self._box.border_subtitle = "enter starts or restarts · x sets aside · " * bool(self._rows) + "esc closes"
        self._list.highlighted = min(at, len(self._rows) - 1) if self._rows else None

    def _describe(self, row: Row) -> Text:
        server = self._servers.usable.get(row["name"])
        lines = [Text(visible(row["target"]), "bold"), Text(visible(row["problem"] or HINTS.get(row["state"], "")))]
        for offer in (server and server.offers) or ():
            about = one_line(offer.description, max(68 - len(offer.name), 8))
            lines.append(Text.assemble(visible(offer.name), "  ", (visible(about), "dim")))
        return Text("\n").join(line for line in lines if line)


def _line(row: Row) -> Text:
    colours = {"running": palette().success, "failed": palette().error, "not approved": palette().warning}
    state = f"{GLYPHS[row['state']]} {row['state']:13}"
    tools = "" if row["tools"] is None else counted(len(row["tools"]), "tool")
    return Text.assemble(
        visible(f"{one_line(row['name'], 28):30}"),
        (state, colours.get(row["state"], "")),
        f" {row['source']:11}{tools}",
    )
