"""What the terminal's border says: its tabs above, and its state and keys below."""

from collections.abc import Callable, Iterable

from rich.cells import cell_len
from rich.text import Text

from me.kernel.events import PaneState
from me.text import one_line, visible
from me.themes.palette import palette


def tabs(panes: Iterable[PaneState], shown: PaneState | None) -> tuple[Text, list[tuple[int, str]]]:
    """With the column at which each pane's tab ends."""
    colours, title, ends = palette(), Text(), []
    for state in panes:
        sign = "! " if state.needs_operator else "◆ " if state.held_by_operator else "● " * bool(state.command)
        title.append(" │ " if title else "", colours.border)
        title.append(sign + visible(state.name), f"bold {colours.text}" if state is shown else colours.muted)
        ends.append((title.cell_len + 1, state.name))
    return title, ends


def status(state: PaneState, key_of: Callable[[str], str], *, held: bool, more: list[str], width: int) -> str:
    """As much of the command and of `more` as fits, from the end."""
    key = key_of("takeover")
    if state.operators_own:
        return "yours alone, unconfined · " + (f"{key} leaves" if held else f"{key} enters")
    if held:
        return f"you have the keys · {key} hands back"
    if state.needs_operator:
        return f"password wanted · {key} to type it"
    parts = list(filter(None, [visible(one_line(state.command or "", 30)), *more, f"{key} takes over"]))
    while len(parts) > 1 and cell_len(" · ".join(parts)) > width:
        del parts[0]
    return " · ".join(parts)
