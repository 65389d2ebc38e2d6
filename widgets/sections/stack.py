"""Shares the sidebar's height among its sections."""


def share(wants: list[int], keeps: list[int], room: int, owed: list[int]) -> list[int]:
    """Rows for each: its heading or what it is owed whatever the room, then in turn what it keeps, then the rest."""
    given = [max(it, 1) for it in owed]
    for limits in (list(map(min, wants, keeps)), wants):
        while sum(given) < room and (short := [n for n, limit in enumerate(limits) if given[n] < limit]):
            for n in short[: room - sum(given)]:
                given[n] += 1
    return given
