"""The tree of children, and the one that the operator has opened."""

import re
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import OptionList, Static

from me.app.screens.dialog import Dialog
from me.errors import Problem
from me.kernel.events import Answered, Asked, Event
from me.kernel.events.society import ChildrenChanged, ChildState
from me.kernel.intents.society import StopChild, TellChild
from me.text import counted, one_line, visible
from me.themes.palette import palette
from me.widgets.child_view import ChildView
from me.widgets.choices import Choices
from me.widgets.key_line import Hint, KeyLine
from me.widgets.messages import Intended, Invoked
from me.widgets.painting import Steady
from me.widgets.prompt import Prompt
from me.widgets.sections.children import spell_child

if TYPE_CHECKING:
    from me.app.cockpit import Cockpit

TREE_WIDTH = 24


class Curtain(Dialog[None]):
    """Hangs behind a child's screen. Textual paints a screen afresh at each change to the one next behind it."""

    def __init__(self, cockpit: "Cockpit") -> None:
        super().__init__()
        self.styles.background = cockpit.screen_stack[0].styles.background

    def on_screen_resume(self) -> None:
        if self.is_active:
            self.dismiss(None)


class _Tree(Steady, Choices):
    pass


class ChildScreen(Dialog[None]):
    AUTO_FOCUS = ""
    BLANK = True
    DEFAULT_CSS = f"""
    ChildScreen #about {{ height: 1; background: $surface; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }}
    ChildScreen #family {{ height: 1fr; background: $background; }}
    ChildScreen #frame {{ width: {TREE_WIDTH + 5}; height: 1fr; padding: 0 1; }}
    ChildScreen.-narrow #frame {{ display: none; }}
    """

    def __init__(self, cockpit: "Cockpit", states: tuple[ChildState, ...], path: str) -> None:
        super().__init__()
        self._cockpit, self._states, self._path = cockpit, states, path
        self._about, self._tree, self._keys = Static(id="about"), _Tree(), KeyLine()
        self._family = Horizontal(frame := Horizontal(self._tree, id="frame", classes="panel"), id="family")
        frame.border_title = "children"
        self._tree.styles.max_height, self._tree.styles.margin, self._tree.styles.padding = "100%", 0, 0
        self.styles.background = cockpit.screen_stack[0].styles.background
        self.view: ChildView | None = None

    def compose(self) -> ComposeResult:
        yield from (self._about, self._family, self._keys)

    async def on_mount(self) -> None:
        await self._open(self._path)

    def show(self, event: Event) -> None:
        if isinstance(event, ChildrenChanged):
            self._states = event.children
            self._draw()
        elif isinstance(event, Asked | Answered):
            self._mirror_question()

    async def on_key(self, event: events.Key) -> None:
        if await self._perform(self._cockpit.keyboard.keys.by_key.get(event.key, "")):
            event.stop()
            event.prevent_default()

    async def on_invoked(self, message: Invoked) -> None:
        message.stop()
        await self._perform(message.action)

    def on_intended(self, message: Intended) -> None:
        """By hand, since a message that this screen brought about bubbles no further."""
        message.stop()
        self._cockpit.on_intended(message)

    async def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        await self._open(self._states[message.option_index].path)

    def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        message.stop()
        assert self.view
        self.view.transcript.follow()
        if self.view.question.take(message.text, message.begun_at):
            return
        if self.view.terminal.wants_password:
            self.notify("Not sent, in case it was the password. Take the pane over to type that.", severity="warning")
        elif re.match(r"!|/\w+$", message.text):
            self.notify("Not sent: commands work on the main screen. Press esc to go there.", severity="warning")
        else:
            self._cockpit.send(TellChild(self._path, message.text))

    async def _perform(self, action: str) -> bool:
        """The cockpit's own keys, for this child."""
        if not (view := self.view):
            return False
        match action:
            case "takeover":
                view.take_over()
            case "next":
                view.terminal.turn_by(1)
            case "cancel" if view.prompt.text:
                view.prompt.put("")
            case "cancel":
                self._cockpit.send(StopChild(self._path))
            case "page_up" | "page_down":
                direction = -1 if action == "page_up" else 1
                (view.question if view.question.overflows else view.transcript).turn_page(direction)
            case "children" if paths := [it.path for it in self._states]:
                await self._open(paths[(paths.index(self._path) + 1) % len(paths) if self._path in paths else 0])
            case "interrupt":
                self.dismiss(None)
            case _:
                return False
        self._draw()
        return True

    async def _open(self, path: str) -> None:
        try:
            child = self._cockpit.loaded_agent.children.find(path)[1]
        except Problem as problem:
            self.notify(str(problem), markup=False)
            return
        if self.view:
            await self.view.remove()
        if not self._family.is_attached:  # escape came before the screen was up
            return
        keys = self._cockpit.keyboard.keys
        self._path, self.view = path, ChildView(child, keys.of, keys.by_key.get)
        self.view.transcript.border_title = Text(visible(path))
        await self._family.mount(self.view)
        self._mirror_question()
        self._draw()
        self._tree.highlighted = next((n for n, it in enumerate(self._states) if it.path == path), None)

    def _mirror_question(self) -> None:
        """Whoever's it is: each names its asker, and none may wait unseen behind this screen."""
        asked = self._cockpit.question.asked
        if self.view and self.view.is_mounted and (shown := self.view.question.asked) is not asked:
            if shown:
                self.view.question.show(Answered(shown.id, None))
            if asked:
                self.view.question.show(asked)

    def _draw(self) -> None:
        rows, highlighted = [spell_child(it, TREE_WIDTH) for it in self._states], self._tree.highlighted
        if len(rows) == self._tree.option_count:  # this spares laying the screen out
            for n, (row, option) in enumerate(zip(rows, self._tree.options, strict=True)):
                if row != option.prompt:
                    self._tree.replace_option_prompt_at_index(n, row)
        else:
            self._tree.set_options(rows).highlighted = highlighted
        for child in (it for it in self._states if it.path == self._path):
            facts = [child.state, counted(child.steps, "step"), f"${child.cost:.2f}" * bool(child.cost), child.task]
            about = visible(one_line(" · ".join(filter(None, facts)), 300))
            self._about.update(Text.assemble((child.path, f"bold {palette().accent}"), "  ", about), layout=False)
        offers = {"interrupt": "back", "takeover": "take over", "children": "next child", "cancel": "stop it"}
        if len(self._states) < 2:
            del offers["children"]
        if self.view and self.view.terminal.held:
            offers = {"takeover": "hand back · all other keys go to the pane"}
        elif self.view and not self.view.child.at_work:
            del offers["takeover"], offers["cancel"]
        key_of = self._cockpit.keyboard.keys.of
        self._keys.offer(tuple(Hint("ctrl+c" if it == "cancel" else key_of(it), offers[it], it) for it in offers))
