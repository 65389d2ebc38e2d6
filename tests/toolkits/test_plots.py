import math
import random

from me.toolkits.plots import bars, plot, sparkline


def test_a_sparkline_scales_averages_and_leaves_gaps():
    assert sparkline(range(8)) == "▁▂▃▄▅▆▇█"
    assert sparkline([0, 0, 7, 7, math.nan, math.nan], width=3) == "▁█ "
    assert (sparkline([]), sparkline([3, 3]), sparkline([3, 9], span=(0, 3))) == ("", "▁▁", "██")


def test_bars_start_at_zero_and_line_up():
    assert bars([("a", 4), ("界", 1.5), ("c", -1)], width=4).split("\n") == ["a  ████ 4", "界 █▌   1.5", "c       -1"]
    assert (bars([]), bars([("a", 0)], width=2)) == ("", "a    0")


def test_a_plot_joins_lines_and_lays_marks_over_them():
    drawn = plot(lines=[[(0, 0), (1, 1)]], marks={(1, 0): "x"}, width=6, height=2, y_label="up")
    assert drawn.split("\n") == ["up", "1┤  ⡠⠊", "0┤⡠⠊ x", " └────", "  0  1"]


def test_a_plot_keeps_its_size_whatever_the_numbers():
    chance = random.Random(1)
    for count in range(30):
        numbers = [0, 1, -5, 1e-9, 1e18, math.nan, math.inf, chance.random()]
        points = [(chance.choice(numbers), chance.choice(numbers)) for _ in range(count)]
        rows = plot(lines=[points], dots=points, width=40, height=5).split("\n")
        assert (len(rows), max(map(len, rows))) == (7, 40)
