"""Numbers with their units, and whether one is a fair way to state another."""

import re
from collections.abc import Iterator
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
        "week": 604_800,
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
USUAL_SCALES = {"size": (1, 1 << 10, 1 << 20), "time": (1, 1e-3), "share": ()}
IN_MONEY = {"K": 1e3, "M": 1e6, "B": 1e9}
IN_POWERS_OF_TEN: dict[float, float] = {1 << 10: 1e3, 1 << 20: 1e6}
NUMBER = re.compile(
    r"(?<![\w.#])(?<!\d:)(?<!\w-)(?P<money>[$€£])?"
    r"(?:(?P<minutes>\d{1,4})(?:m ?(?=\d)| ?min(?:utes?)?(?: and)? (?=[\d.]{1,6} ?s(?:ec|\b))))?"
    r"(?P<digits>\d{1,3}(?:[,_]\d{3}){1,5}(?![\d,]\d)|\d{1,18}+)(?P<decimals>\.\d{1,18}+)?+(?!\.\d|:\d\d|-\d\d-)"
    rf"(?:[ -]?(?P<unit>{'|'.join(sorted(UNITS, key=len, reverse=True))})(?:(?<=[a-z]{{2}})s)?)?(?!\w)"
)
ROUGHLY = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approximately|approx\.|nearly|almost|over|under|(?:more|less|fewer) than)"
    r"|[~≈<>])[ *]*$"
)
ROUGH_SHARE = 0.1


@dataclass(frozen=True)
class Figure:
    value: float
    """In seconds or bytes, where it has a unit."""
    measure: str = ""
    scale: float = 1
    place: float = 1
    """The worth of its last digit."""
    start: int = 0
    end: int = 0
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
        is_binary = not whole & (whole - 1) or (whole > 100 and not whole & (whole + 1))
        is_round = len(str(whole).rstrip("0")) == 1 or whole in (15, 24, 365, 443, 999, 3_600, 86_400)
        return (is_binary or is_round) and self.place == self.scale and self.measure in ("", "size", "time")

    @property
    def bare_scales(self) -> set[float]:
        """What a number without a unit may be counted in: this unit, or a usual one of its measure."""
        return {self.scale, *USUAL_SCALES.get(self.measure, (1,))}

    @property
    def binary_excess(self) -> float:
        """How much larger its unit is when counted by 1,024 than by 1,000."""
        return 1.024 ** ((int(self.scale).bit_length() - 1) // 10) if self.measure == "size" else 1

    def states(self, value: float) -> bool:
        """Exactly, rounded or cut short. Sizes may count by 1,000 or by 1,024."""
        if self.is_count:
            return abs(value - self.value) < 0.5
        slack = self.value * ROUGH_SHARE * self.rough
        return any(
            -max(self.place * 0.501, slack) <= it - self.value < max(self.place * 0.999, slack)
            for it in (value, value * self.binary_excess)
        )

    def restates(self, shown: "Figure") -> bool:
        if shown.measure:
            counts = (shown.written, shown.written * IN_POWERS_OF_TEN.get(shown.scale, 1))  # 11M may be no size
            in_thousands = not self.measure and shown.measure != "share" and any(map(self.states, counts))
            values = (shown.value, shown.value / shown.binary_excess * self.binary_excess)
            return in_thousands or (shown.measure == self.measure and any(map(self.states, values)))
        fraction = (100,) * (self.measure == "share" and shown.value <= 1)
        return any(self.states(shown.value * it) for it in (*self.bare_scales, *fraction))


def figures(text: str, offset: int = 0) -> Iterator[Figure]:
    """`offset` is where the text begins in a longer one."""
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
        yield Figure(
            value, measure, scale, scale / 10 ** len(decimals[1:]), offset + found.start(), offset + found.end(), rough
        )
