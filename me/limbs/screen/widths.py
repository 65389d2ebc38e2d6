"""Makes a cell's text take as many columns in Rich as it does in the emulator."""

from functools import lru_cache

from rich.cells import cell_len

JOINER = "\u200d"


@lru_cache(maxsize=4096)
def fit(cluster: str, columns: int) -> str:
    """Cut or pad a grapheme cluster. Width tables differ on rare ones, and one would shift the rest of its row."""
    # Rich would join a trailing joiner to the next cell.
    while cluster.endswith(JOINER) or cell_len(cluster) > columns:
        cluster = cluster[:-1]
    return cluster + " " * (columns - cell_len(cluster))
