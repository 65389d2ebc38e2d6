import itertools
import json
import random
from dataclasses import asdict

import pytest
from textual.geometry import Size

from me.app.actions import ACTS
from me.app.keys import Keys
from me.errors import Problem
from me.widgets.arrangement import PANELS, PRESETS, Situation, parse
from me.widgets.panels import SIDES
from me.widgets.scrollback import Finds
from me.widgets.sidebar import share


def test_whatever_is_done_the_panels_fill_the_window_and_what_is_needed_shows():
    chance = random.Random(2)
    layout = PRESETS["work"]
    for _ in range(3000):
        size = Size(chance.choice([40, 80, 99, 100, 139, 140, 250]), chance.choice([10, 22, 43, 80]))
        focus = chance.choice(PANELS)
        zoomed, holding, asking, calling = (chance.random() < 0.2 for _ in range(4))
        now = Situation(focus, zoomed, holding and focus == "terminal", asking, calling)
        plan = layout.plan(size, now)
        regions = [*plan.open.values(), *plan.rails.values()]
        assert sum(it.area for it in regions) == size.area and all(it in size.region for it in regions)
        assert not any(one.overlaps(other) for one, other in itertools.combinations(regions, 2))
        assert now.needed <= plan.open.keys() or (now.holding and "terminal" in plan.open), (layout, size, now)
        layout = chance.choice(
            [
                layout.moved(focus, chance.choice(SIDES), plan),
                layout.grown(focus, chance.randint(-60, 60), plan),
                layout.shut(focus),
                layout.opened(focus, size.width),
                chance.choice(list(PRESETS.values())),
            ]
        )
        assert parse(json.loads(json.dumps(asdict(layout)))) == layout


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "must be an object"),
        ({"stakced": True}, "Did you mean stacked?"),
        ({"sidebar_width": 30.5}, "from 26 to 80"),
        ({"order": ["terminal"]}, "in any order"),
        ({"collapsed": ["terminal", "conversation"]}, "leaves the conversation or the terminal open"),
    ],
)
def test_a_bad_layout_is_explained(given, cause):
    with pytest.raises(Problem, match=cause):
        parse(given)


def test_sections_share_the_height():
    assert share([3, 5], [4, 4], 20, [0, 0]) == [3, 5]
    assert share([9, 30, 9, 5], [9, 4, 9, 1], 25, [0] * 4) == [9, 5, 9, 2]
    assert share([9, 9, 9], [4, 4, 4], 8, [0, 9, 0]) == [1, 9, 1]


def test_the_tables_own_names_and_keys_do_not_clash_and_keys_can_be_swapped():
    assert len({act.name for act in ACTS}) == len(ACTS)
    keys = Keys(ACTS, {"undo": "F7", "diff": "f8", "help": None, "takeover": "Ctrl+]", "theme": "shift+ctrl+up"})
    assert (keys.by_key["f7"], keys.by_key["ctrl+shift+up"]) == ("undo", "theme")
    assert keys.fill("{takeover} {help} {other}") == "ctrl+] /help {other}"
    assert Keys(ACTS, Keys(ACTS, {}).by_action).by_key == Keys(ACTS, {}).by_key


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"takover": "f11"}, "Did you mean takeover?"),
        ({"help": "f2"}, "f2 is the key of both pause and help"),
        ({"help": "hyper+x"}, "is not a key"),
        ({"help": 1}, "is not a key"),
        ({"help": "h"}, "needed for typing"),
        ({"help": "ctrl+m"}, "needed for typing"),
        ({"takeover": None}, "needs a key"),
    ],
)
def test_bad_keys_are_explained(changes, cause):
    with pytest.raises(Problem, match=cause):
        Keys(ACTS, changes)


def test_a_match_is_found_across_a_wrap_and_after_wide_characters():
    rows = [(5, "日本 Ne"), (6, "edle.\n"), (7, "ne\n"), (8, "edle needle\n")]
    finds = Finds(rows, "needle")
    assert [finds.on_row(key) for key in range(4, 9)] == [[], [(5, 7, False)], [(0, 4, False)], [], [(5, 11, True)]]
    finds.turn(-1)
    assert (finds.row, finds.line) == (5, "日本 Needle.")
    assert (len(Finds(rows, "Needle")), len(Finds(rows, "."))) == (1, 1)
