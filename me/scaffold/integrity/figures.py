"""Numbers with their units, and whether one is a fair way to state another."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

SCALES: dict[str, dict[str, float]] = {
    "time": {
        "ns": 1e-9,
        "µs us microsecond": 1e-6,
        "ms millisecond": 1e-3,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3_600,
        "d day": 86_400,
    },
    "size": {
        "B byte": 1,
        "K kB KB KiB Ki kilobyte": 1 << 10,
        "M MB MiB Mi megabyte": 1 << 20,
        "G GB GiB Gi gigabyte": 1 << 30,
        "T TB TiB terabyte": 1 << 40,
    },
    "share": {"% percent point pp": 1},
    "ratio": {"x × times": 1},
    "": {"k thousand": 1e3, "million": 1e6, "bn billion": 1e9},
}
UNITS = {
    name: (measure, scale) for measure, it in SCALES.items() for names, scale in it.items() for name in names.split()
}
IN_MONEY = {"K": 1e3, "M": 1e6, "B": 1e9}
IN_POWERS_OF_TEN: dict[float, float] = {1 << 10: 1e3, 1 << 20: 1e6}
NUMBER = re.compile(
    r"(?<![\w.#])(?<!\d:)(?<!\w-)(?P<money>[$€£])?"
    r"(?:(?P<minutes>\d{1,4})(?:m ?(?=\d)| ?min(?:utes?)?(?: and)? (?=[\d.]{1,6} ?s(?:ec|\b))))?"
    r"(?P<digits>\d{1,3}(?:[,_]\d{3}){1,5}(?![\d,]\d)|\d{1,18}+)(?P<decimals>\.\d{1,18}+)?+(?!\.\d|:\d\d|-\d\d-)"
    rf"(?:[ -]?(?P<unit>{'|'.join(sorted(UNITS, key=len, reverse=True))})(?:(?<=[a-z]{{2}})s)?)?(?!\w)"
)
ROUGHLY = re.compile(
    r"(?i)(?:about|around|roughly|approximately|approx\.|nearly|almost|over|under|(?:more|less|fewer) than"
    r"|[~≈<>])[ *]*$"
)
ROUGH_SHARE = 0.1


@dataclass(frozen=True)
class Figure:
    value: float
    """In seconds or bytes, where it has a unit."""
    measure: str
    scale: float
    place: float
    """The worth of its last digit."""
    start: int
    end: int
    rough: bool = False

    @property
    def written(self) -> float:
        return self.value / self.scale

    @property
    def is_count(self) -> bool:
        return not self.measure and self.place == 1 and not self.rough

    @property
    def is_distinctive(self) -> bool:
        """Whether it has so many digits that a match is no coincidence."""
        return len(str(round(self.value / self.place)).rstrip("0")) >= 3 or self.written >= 1_000

    @property
    def is_conventional(self) -> bool:
        """Whether it is a number that people choose, and that a measurement seldom gives."""
        whole = round(self.written)
        is_binary = (whole >= 8 and not whole & (whole - 1)) or (whole > 100 and not whole & (whole + 1))
        is_chosen = is_binary or whole in (24, 60, 365, 443, 999, 1_000, 3_600, 86_400)
        return is_chosen and self.place == self.scale and self.measure in ("", "size", "time")

    @property
    def leeway(self) -> float:
        """The width of the range of values that it states."""
        return max(self.place * (1 if self.is_count else 1.5), 2 * self.value * ROUGH_SHARE * self.rough)

    def states(self, value: float) -> bool:
        """Exactly, rounded or cut short. Sizes may count by 1,000 or by 1,024."""
        if self.is_count:
            return abs(value - self.value) < 0.5
        decimal = value * 1.024 ** ((int(self.scale).bit_length() - 1) // 10) if self.measure == "size" else value
        slack = self.value * ROUGH_SHARE * self.rough
        return any(
            -max(self.place * 0.501, slack) <= it - self.value < max(self.place * 0.999, slack)
            for it in (value, decimal)
        )

    def restates(self, shown: "Figure") -> bool:
        """A number that was shown without a unit may be in this one, or in a usual one of the same measure."""
        if shown.measure:
            counts = (shown.written, shown.written * IN_POWERS_OF_TEN.get(shown.scale, 1))  # 11M may be no size
            in_thousands = not self.measure and shown.measure != "share" and any(map(self.states, counts))
            return in_thousands or (shown.measure == self.measure and self.states(shown.value))
        usual = {"size": (1, 1 << 10, 1 << 20), "time": (1, 1e-3), "share": (100,) * (shown.value < 1)}
        return any(self.states(shown.value * it) for it in (self.scale, *usual.get(self.measure, (1,))))


def figures(text: str) -> Iterator[Figure]:
    for found in NUMBER.finditer(text):
        measure, scale = UNITS.get(found["unit"], ("", 1))
        if found["unit"] == "times" and not re.match(
            r" (?:\w+er|as|more|less)\b", text[found.end() : found.end() + 12]
        ):
            measure = ""
        if found["money"]:
            measure, scale = "money", IN_MONEY.get(found["unit"], scale if not measure else 1)
        decimals = found["decimals"] or ""
        value = float(re.sub("[,_]", "", found["digits"]) + decimals) * scale + 60 * int(found["minutes"] or 0)
        rough = bool(ROUGHLY.search(text[max(found.start() - 16, 0) : found.start()]))
        yield Figure(value, measure, scale, scale / 10 ** len(decimals[1:]), *found.span(), rough)


def follows_from(figure: Figure, operands: Sequence[Figure]) -> bool:
    return any(map(figure.states, outcomes(figure, operands)))


def outcomes(figure: Figure, operands: Sequence[Figure]) -> list[float]:
    """In the figure's measure: of one step of arithmetic on two of them, and the sum and the mean of all."""
    alike = [it.value for it in operands if it.measure == figure.measure] or [
        it.value for it in operands if not it.measure
    ]
    results = [sum(alike), sum(alike) / len(alike)] if len(alike) > 1 else []
    for first, second in itertools.permutations(operands, 2):
        a, b, same = first.value, second.value, first.measure == second.measure
        if not a or not b:
            continue
        if same and first.measure in (figure.measure, "") and figure.measure not in ("share", "ratio"):
            results += [a + b, a - b]
        if same and figure.measure == "share":
            results += [a - b] if first.measure == "share" else [100 * a / b, 100 * abs(a - b) / a, 100 * a / (a + b)]
        elif same and figure.measure == "ratio":
            results.append(a / b)
        elif first.measure == figure.measure and (not second.measure or not figure.measure):
            results += [a / b, a * b]
    return results + [100 - it for it in alike if figure.measure == operands[0].measure == "share"]
