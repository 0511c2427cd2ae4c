"""LCS length and edit distance, in time that stays about linear even for two books."""

from collections.abc import Iterator

from rapidfuzz.distance import LCSseq, Levenshtein

EXACT_UP_TO = 2_500_000_000
"""The product of two lengths up to which results are exact: two texts of 50,000 characters."""

_SEGMENT = 2000
_ANCHOR = 12


def lcs_length(a: str, b: str) -> int:
    """Past EXACT_UP_TO, a lower bound."""
    return sum(LCSseq.similarity(ours, theirs) for ours, theirs in _segments(a, b, EXACT_UP_TO))


def lcs_ratio(a: str, b: str) -> float:
    """The LCS length over the mean of the two lengths; 0 if either is empty."""
    return 2 * lcs_length(a, b) / (len(a) + len(b)) if a and b else 0.0


def edit_distance(a: str, b: str) -> int:
    """Past EXACT_UP_TO, an upper bound."""
    return sum(Levenshtein.distance(ours, theirs) for ours, theirs in _segments(a, b, EXACT_UP_TO))


def _segments(a: str, b: str, limit: int) -> Iterator[tuple[str, str]]:
    """Halve both texts, where possible at a stretch that they share, until the halves are small."""
    if len(a) * len(b) <= limit or min(len(a), len(b)) <= _SEGMENT // 2:
        yield a, b
    elif len(a) > len(b):
        yield from ((ours, theirs) for theirs, ours in _segments(b, a, limit))
    else:
        ours, theirs = _anchor(a, b)
        yield from _segments(a[:ours], b[:theirs], _SEGMENT**2)
        yield from _segments(a[ours:], b[theirs:], _SEGMENT**2)


def _anchor(a: str, b: str) -> tuple[int, int]:
    """Places near the middle of `a` where both texts go on alike, as near the middle of `b` as can be."""
    for size in (4 * _ANCHOR, _ANCHOR):
        for ours in range(len(a) // 2, len(a) // 2 + 8 * size, size):
            probe, middle = a[ours : ours + size], ours * len(b) // len(a)
            found = [at for at in (b.find(probe, middle), b.rfind(probe, 0, middle + size)) if at >= 0]
            theirs = min(found, key=lambda at: abs(at - middle), default=None)
            if theirs is not None and abs(theirs - middle) <= len(b) - len(a) * 3 // 4:
                return ours, theirs
    return len(a) // 2, len(b) // 2
