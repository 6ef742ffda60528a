"""Tells a slip of the keyboard from another word."""

from collections.abc import Iterable
from itertools import islice

from rapidfuzz.distance import OSA

_MAX_CANDIDATES = 500


def bare(name: str) -> str:
    """Without what `userName`, `user_name` and `user-name` differ in."""
    return name.replace("_", "").replace("-", "").lower()


def closest(word: str, known: Iterable[str], most: int = 2) -> str | None:
    """The name that `word` is a misspelling of, by `most` slips or fewer. Short names allow one."""
    own, best = bare(word), None
    for name in islice(known, _MAX_CANDIDATES):
        other = bare(name)
        if abs(len(other) - len(own)) > most:
            continue
        longer = max(len(own), len(other))
        allowed = min(most, 2 if longer >= 8 else 1 if longer >= 4 or is_swap(own, other) else 0)
        slips = OSA.distance(own, other, score_cutoff=allowed)
        if name != word and slips <= allowed and (best is None or (slips, name) < best):
            best = slips, name
    return best[1] if best else None


def is_swap(word: str, other: str) -> bool:
    """The same letters in another order."""
    return len(word) == len(other) and sorted(word) == sorted(other)


def are_siblings(word: str, other: str) -> bool:
    """Names that differ on purpose: `item` and `items`, `text1` and `text2`, `a_x` and `a_y`."""
    a, b = sorted((word, other), key=len)
    if b in (f"{a}s", f"{a}es") and not a.endswith("s"):
        return True
    if [c for c in a if c.isdigit()] != [c for c in b if c.isdigit()]:
        return True
    lettered = b[-2:-1] in ("_", "-") or (b[-1:].isupper() and b[-2:-1].islower())
    return lettered and b[:-1].rstrip("_-") in (a, a[:-1].rstrip("_-"))
