"""The working set: goals, tasks, what is still running and what was just done."""

from rich.text import Text
from textual.widget import Widget

from me.kernel.events import Event, WorkingSetChanged
from me.text import one_line, visible
from me.themes.palette import palette

MOST_ITEMS = 8


class Sidebar(Widget):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = "working set"
        self._state = WorkingSetChanged((), (), (), ())

    def show(self, event: Event) -> None:
        if isinstance(event, WorkingSetChanged):
            self._state = event
            self.refresh()

    def render(self) -> Text:
        state, width, colours = self._state, self.size.width, palette()
        sections = (
            ("Goals", [f"◦ {it}" for it in state.goals], 3, "None yet. Add one with /goal."),
            ("Tasks", [f"◦ {it}" for it in state.active_tasks], 2, "The agent's plan for longer work shows here."),
            ("Open loops", [f"● {it}" for it in state.open_loops], 1, "Commands left running show here."),
            ("Last actions", state.last_actions, 1, "Send a task to see some."),
        )
        lines = []
        for title, items, rows, when_empty in sections:
            lines.append(Text(title, f"bold {colours.accent}"))
            lines += [Text(visible(one_line(item, width * rows))) for item in items[:MOST_ITEMS]]
            if not items or len(items) > MOST_ITEMS:
                lines.append(Text(f"and {len(items) - MOST_ITEMS} more" if items else when_empty, colours.muted))
            lines.append(Text())
        return Text("\n").join(lines)
