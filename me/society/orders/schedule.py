"""When an order is due. Moments are seconds since the epoch, so only cron has to know of time zones."""

import re
import time
from datetime import datetime

UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
INTERVAL = re.compile(r"(\d{1,6}) ?(s|m|h|d|w)(?:ec|econd|in|inute|our|ay|eek)?s?(?<!ms)", re.IGNORECASE)
SHORTEST, LONGEST = 5, 366 * 86_400


def seconds_in(interval: str) -> int:
    found = INTERVAL.fullmatch(interval.strip())
    return int(found[1]) * UNITS[found[2].lower()] if found else 0


def checked_interval(interval: str) -> str:
    if not SHORTEST <= seconds_in(interval) <= LONGEST:
        raise ValueError(f"give an interval from {SHORTEST}s to a year, such as 90s, 15m, 2h or 1d")
    return interval


def checked_cron(cron: str) -> str:
    fields = cron.split()
    # croniter also takes seconds, and draws a field that begins with R anew at each look.
    if len(fields) not in (1, 5) or any(field.lower().startswith("r") for field in fields):
        raise ValueError("give five fields, such as 0 9 * * mon-fri")
    try:
        next_by_cron(cron, time.time())
    except ValueError as error:
        raise ValueError(f"this schedule never comes, or is none ({error}). Try 0 9 * * mon-fri") from None
    return cron


def next_by_cron(cron: str, after: float) -> float:
    """In local time. A time of day that the clocks skip comes right after the gap, and one they repeat comes once."""
    from croniter import croniter
    from dateutil import tz

    fields, zone = cron.split(), tz.gettz() or tz.tzlocal()
    any_hour = fields[1].startswith("*") if len(fields) > 1 else fields == ["@hourly"]
    moments = croniter(cron, datetime.fromtimestamp(after, zone))
    while True:
        moment = moments.get_next(float)
        if moment > after and (any_hour or not datetime.fromtimestamp(moment, zone).fold):
            return moment


def spell_moment(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%a %d %b %H:%M")
