"""The cockpit in this process, under Textual's pilot."""

from contextlib import asynccontextmanager

from textual import events
from textual._context import visible_screen_stack
from textual.widgets import Input, TextArea

from me.app.cockpit import Cockpit
from me.limbs.shell import Phase
from me.options import Options
from me.themes.catalogue import built_in
from me.themes.palette import DEFAULT, put_in_force
from tests.support.agents import until


class Seat:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self._waiting, self._seen = False, None
        app.post_display_hook = self._look_again

    def _look_again(self):
        self._seen = None

    @property
    def strips(self):
        """A wait looks again only when something was painted."""
        if not (self._waiting and self._seen):
            # Without this, a look just before a repaint would leave what is behind a dialog cached as blank.
            visible_screen_stack.set(self.app._background_screens)
            self._seen = self.app.screen._compositor.render_strips()
        return self._seen

    async def press(self, *keys):
        """The pilot waits for an idle CPU after each key, which letters typed in a row do not need."""
        for key, following in zip(keys, [*keys[1:], ""], strict=False):
            if len(key) == len(following) == 1 and key.isalnum() and isinstance(self.app.focused, Input | TextArea):
                await self.strike(key)
            else:
                await self.pilot.press(key)

    async def strike(self, *keys):
        """With no wait for an idle CPU at all."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await self.pilot.pause(0)
            await self.pilot.pause(0)

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    async def see(self, text):
        await self.wait_for(lambda: text in self.text)

    async def wait_for(self, condition):
        self._waiting, self._seen = True, None
        try:
            await until(condition, 20)
        except TimeoutError:
            raise AssertionError(f"waited in vain; the screen shows:\n{self.text}") from None
        finally:
            self._waiting = False

    async def say(self, text):
        self.app.prompt.put(text)
        await self.press("enter")

    async def answer(self, key):
        await self.see("type its key")
        await self.press(*key, "enter")

    async def take_over(self, typed=""):
        await self.wait_for(lambda: self.app.terminal.pane and self.app.terminal.pane.shell.phase is Phase.READY)
        await self.press("ctrl+t")
        self.app.terminal.pane.type_as_operator(typed.encode())

    def place_of(self, text):
        row, line = next((n, line) for n, line in enumerate(self.text.split("\n")) if text in line)
        return line.index(text), row


@asynccontextmanager
async def seated(workspace, size=(160, 45), mode="default", loaded=True, options=None, prompt="", **more):
    app = Cockpit(options or Options(workspace, mode=mode, **more), prompt)
    try:
        async with app.lifetime, app.run_test(size=size) as pilot:
            await until(lambda: app.agent or not loaded)
            yield Seat(app, pilot)
    finally:
        put_in_force(built_in(DEFAULT))
