"""Grapheme clusters, and the columns that they take."""

import unicodedata
from functools import lru_cache

from rich.cells import cell_len

_JOINER = "\u200d"
_THAI_AND_LAO_AM = "\u0e33\u0eb3"


@lru_cache(maxsize=4096)
def fit(cluster: str, columns: int) -> str:
    """Cut or pad a cluster so that Rich gives it `columns`. Tables differ on rare ones, which would shift a row."""
    # Rich would join a trailing joiner to the next cell.
    while cluster.endswith(_JOINER) or cell_len(cluster) > columns:
        cluster = cluster[:-1]
    return cluster + " " * (columns - cell_len(cluster))


@lru_cache(maxsize=4096)
def cluster_width(cluster: str) -> int:
    """0, 1 or 2. Spacing vowel signs and soft hyphens take a column in terminals, though not in Rich."""
    if _is_flag_letter(cluster[0]):
        return 2
    spacing = sum(character == "\xad" or unicodedata.category(character) == "Mc" for character in cluster)
    return min(cell_len(cluster) + spacing, 2)


def extends(cluster: str, character: str) -> bool:
    """Whether the character belongs in the same cell as the cluster before it."""
    if character < "\u0300":
        return False
    if _is_flag_letter(character):
        return len(cluster) == 1 and _is_flag_letter(cluster)
    if cell_len(character) == 0 or character in _THAI_AND_LAO_AM:
        return True
    return cluster.endswith(_JOINER) and _is_picture(cluster[0]) and _is_picture(character)


def _is_flag_letter(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"


def _is_picture(character: str) -> bool:
    return "\u2190" <= character <= "\u2bff" or "\U0001f000" <= character <= "\U0001faff"
