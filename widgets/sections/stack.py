"""Shares the sidebar's height among its sections."""


def share(wants: list[int], keeps: list[int], room: int) -> list[int]:
    """How many rows each gets: its heading whatever the room, then in turn up to what it keeps, then the rest."""
    given = [min(want, 1) for want in wants]
    for limits in (list(map(min, wants, keeps)), wants):
        while sum(given) < room and (short := [n for n, limit in enumerate(limits) if given[n] < limit]):
            for n in short[: room - sum(given)]:
                given[n] += 1
    return given
