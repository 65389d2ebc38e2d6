"""The least that a Textual app with a prompt can be. The cockpit's launch is measured against it."""

from textual.app import App, ComposeResult
from textual.widgets import Input


class Bare(App[None]):
    def compose(self) -> ComposeResult:
        yield Input(placeholder="Ask me anything")


if __name__ == "__main__":
    Bare().run()
