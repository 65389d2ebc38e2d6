"""`python -m benchmarks.feeds`: a poll's own work, on a ledger of a year of 14 reports a day, and at ten times that."""

import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from benchmarks.figures import HEADING, Figure, hardware
from me.toolkits.claims import trends
from me.toolkits.claims.entries import read_page
from me.toolkits.claims.fetching import Fetched
from me.toolkits.claims.ledger import Ledger
from me.toolkits.claims.records import Sighting, Topic, digest, now
from me.toolkits.claims.sameness import Known

USUAL = 5_000


def sightings(count: int) -> Iterator[Sighting]:
    """All on one topic, which is the worst case. One in five repeats the claim before it."""
    chance, moment, text = random.Random(0), now(), ""
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=7)) for _ in range(3_000)]
    for n in range(count):
        text = text if n % 5 == 4 else " ".join(chance.choices(words, k=10))
        when, source = moment - timedelta(days=365 * (1 - n / count)), f"host{n % 20}.example/feed"
        yield Sighting(digest(text), "topic", text, text, source, f"https://{source}/{n}", when, 0.7, str(n), when)


def timed(name: str, work: Callable[[], object]) -> None:
    began = time.process_time()
    work()
    print(Figure(name, (time.process_time() - began) * 1_000, note="CPU").row(), flush=True)


def measure(ledger: Ledger, count: int) -> None:
    ledger.choices.update(lambda it: it.topics.update(topic=Topic()))
    ledger.sightings.add(sightings(count))

    def poll() -> None:
        known = Known("topic", ledger.claims()["topic"])
        for it in sightings(50):
            known.nearest(it.text)
            known.place(f"{it.text} anew")
        trends.shifts(ledger.claims(), now())

    timed(f"joining 50 new claims, {count:,} reports", poll)


def main() -> None:
    print(f"{hardware()}\n\n{HEADING}")
    for count in (USUAL, 10 * USUAL):
        with tempfile.TemporaryDirectory() as folder:
            measure(Ledger(Path(folder), str), count)
    items = "".join(f"<item><title>{n}</title><description>{'word ' * 950}</description></item>" for n in range(1_000))
    feed = Fetched(f'<rss version="2.0"><channel>{items}</channel></rss>'.encode(), {}, {})
    timed("parsing a 5 MB feed", lambda: read_page(feed))
    print(Figure("most memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1_024, "MB").row())


if __name__ == "__main__":
    main()
