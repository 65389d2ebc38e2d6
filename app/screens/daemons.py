"""The daemons in full: the tree, and for the chosen one its stream, its definition and its journal."""

import asyncio

from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static
from textual.widgets.option_list import Option

from me.app.screens.dialog import Dialog
from me.errors import describe
from me.kernel.events import Event, Notice
from me.kernel.events.daemons import DaemonsChanged, DaemonView
from me.kernel.intents.daemons import ControlDaemon, Verb
from me.text import clip, counted, one_line, visible
from me.themes.palette import palette
from me.unconscious.folder import spell_entry
from me.unconscious.runner import Runner
from me.widgets.choices import Choices
from me.widgets.looks import tab_line
from me.widgets.messages import Intended, Invoked
from me.widgets.sections.daemons import branches, daemon_line, engine

PAGES = ("stream", "definition", "journal", "whole journal")
KEYS = "s start · x stop · r run now · l runlevel · m local model · esc closes"
NAME_WIDTH = 36


class DaemonScreen(Dialog[None]):
    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = """
    DaemonScreen > Vertical.panel { width: 130; height: 100%; max-height: 42; }
    DaemonScreen > .panel > OptionList { text-wrap: nowrap; text-overflow: ellipsis; max-height: 45%; margin: 0; }
    DaemonScreen VerticalScroll { height: 1fr; }
    DaemonScreen #facts { margin: 1 0; }
    """
    BINDINGS = [
        *(Binding(key, f"order('{verb}')") for key, verb in (("s", "start"), ("x", "stop"), ("r", "run"))),
        Binding("l", "invoke('runlevel')"),
        Binding("m", "invoke('local')"),
        Binding("right,tab,enter", "turn(1)", priority=True),
        Binding("left,shift+tab", "turn(-1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("f5,q", "dismiss(None)"),
    ]

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner, self._state, self._page = runner, runner.view, 0
        self._head, self._tree, self._facts, self._detail = Static(), Choices(), Static(id="facts"), Static()

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as box:
            box.border_title, box.border_subtitle = "daemons", KEYS
            yield from (self._head, self._tree, self._facts)
            with VerticalScroll(can_focus=False):
                yield self._detail

    def on_mount(self) -> None:
        self._draw()

    def show(self, event: Event) -> None:
        if isinstance(event, Notice) and event.layer == "daemons":
            self.notify(visible(one_line(event.text, 160)), severity="warning", markup=False, timeout=4)
        elif isinstance(event, DaemonsChanged):
            self._state = event
            self._draw()

    def on_option_list_option_highlighted(self) -> None:
        self._describe()

    def on_click(self, event: events.Click) -> None:
        if (tab := event.style.meta.get("tab")) is not None:
            self.action_turn(tab - self._page)

    def action_order(self, verb: Verb) -> None:
        if it := self._chosen:
            verb = "enable" if verb == "start" and it.state == "disabled" else verb
            self.post_message(Intended(ControlDaemon(verb, it.name)))

    def action_invoke(self, action: str) -> None:
        self.post_message(Invoked(action))

    def action_turn(self, by: int) -> None:
        self._page = (self._page + by) % len(PAGES)
        self._describe()

    def action_page(self, by: int) -> None:
        scroll = self.query_one(VerticalScroll)
        scroll.scroll_relative(y=by * scroll.size.height, animate=False)

    @property
    def _chosen(self) -> DaemonView | None:
        option = self._tree.highlighted_option
        return next((it for it in self._state.daemons if option and it.name == option.id), None)

    def _draw(self) -> None:
        state, colours, chosen = self._state, palette(), self._chosen
        head = Text.assemble("runlevel ", (state.runlevel, "bold"), "  ", (visible(engine(state)), colours.muted))
        for warning in filter(None, [state.why_off and f"{state.why_off} So does m.", *state.problems[:1]]):
            head.append(f"\n{visible(one_line(warning, 300))}", colours.warning)
        self._head.update(head)
        options: list[Option] = []
        for group, members in branches(state.daemons):
            legend = "" if options else "relevance, budget  last note"
            title = f"{visible(group):{NAME_WIDTH - len('relevance, budget')}}{legend}".rstrip()
            options.append(Option(Text(title, colours.muted), disabled=True))
            for branch, it in members:
                last = Text(f"  {visible(it.note or it.output)}", colours.muted)
                options.append(Option(daemon_line(it, NAME_WIDTH, branch) + last, id=it.name))
        self._tree.set_options(options)
        names = [option.id for option in options]
        self._tree.highlighted = names.index(chosen.name) if chosen else 1 if options else None
        self._describe()

    @work(exclusive=True)
    async def _describe(self) -> None:
        colours = palette()
        if not (it := self._chosen):
            self._detail.update(Text(f"There are no daemons. Put a pipeline in {self._runner.folder.pipelines}."))
            return
        relevance = "no focus routes it" if it.relevance is None else f"relevance {it.relevance:.2f}"
        tokens = f"{it.tokens_used:,} of {it.tokens_allowed:,} tokens this hour"
        facts = Text(" · ".join([it.state, relevance, tokens, counted(it.runs, "run")]))
        facts.append("\n←→ ", colours.muted)
        facts.append_text(tab_line(PAGES, self._page))
        self._facts.update(facts)
        note = f"{it.note}\n\n" * (bool(it.note) and PAGES[self._page] == "stream")
        text = clip(await asyncio.to_thread(self._read, it.name), 30_000)
        self._detail.update(Text.assemble((visible(note), colours.warning), visible(text)))

    def _read(self, name: str) -> str:
        folder, page = self._runner.folder, PAGES[self._page]
        try:
            definition = self._runner.catalogue.definitions[name]
            if page == "stream":
                return folder.stream(definition.output) or "What it has to report shows here. r runs it now."
            if page == "definition":
                return f"{definition.path}\n\n{definition.path.read_text('utf-8-sig', 'replace')}"
            entries = folder.read_journal(name if page == "journal" else None, "info", 200)
        except (OSError, KeyError) as error:
            return describe(error)
        return "\n".join(map(spell_entry, reversed(entries))) or "Its runs, stops and failures show here."
