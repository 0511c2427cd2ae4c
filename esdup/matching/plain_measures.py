"""The plain measures of two profiled texts, each usable alone as a rule for what matches."""

from collections.abc import Callable
from operator import ne

from esdup.errors import UsageError
from esdup.matching.profiles import Profile
from esdup.text.distances import edit_distance, lcs_ratio

Measured = tuple[float, dict[str, float]]
"""A similarity from 0 to 1, and the figures behind it under their names in JSON."""


def _lcs(query: Profile, source: Profile) -> Measured:
    a, b = query.text.letters, source.text.letters
    ratio = lcs_ratio(a, b)
    return ratio, {"lcs_length": round(ratio * (len(a) + len(b)) / 2)}


def _cosine(query: Profile, source: Profile) -> Measured:
    return query.bag.cosine(source.bag), {}


def _by_distance(name: str, distance: Callable[[str, str], int]) -> Callable[[Profile, Profile], Measured]:
    def measure(query: Profile, source: Profile) -> Measured:
        a, b = query.text.letters, source.text.letters
        found = distance(a, b)
        similarity = max(0.0, 1 - found / max(len(a), len(b))) if a and b else 0.0
        return similarity, {name: similarity, f"{name}_distance": found}

    return measure


def hamming_distance(a: str, b: str) -> int:
    return sum(map(ne, a, b)) + abs(len(a) - len(b))


def _words(query: Profile, source: Profile) -> Measured:
    ours, theirs, shared = len(query.bag.hashes), len(source.bag.hashes), len(query.bag.shared(source.bag)[0])
    either = ours + theirs - shared or 1
    jaccard = shared / either
    return jaccard, {
        "words": jaccard,
        "words_query_share": ours / either,
        "words_source_share": theirs / either,
    }


def _simhash(query: Profile, source: Profile) -> Measured:
    has_words = query.text.weight and source.text.weight
    similarity = 1 - (query.simhash ^ source.simhash).bit_count() / 64 if has_words else 0.0
    return similarity, {"simhash": similarity}


MEASURES = {
    "lcs": _lcs,
    "cosine": _cosine,
    "edit": _by_distance("edit", edit_distance),
    "hamming": _by_distance("hamming", hamming_distance),
    "words": _words,
    "simhash": _simhash,
}

_CUSTOMARY = {"lcs": 0.7, "cosine": 0.8, "edit": 0.7, "hamming": 0.8, "words": 0.6, "simhash": 3}


def least_score(measure: str | None, threshold: float | None) -> float:
    """The least score that passes. For `simhash`, a whole number is the greatest distance in bits."""
    if measure is not None and measure not in MEASURES:
        raise UsageError(f"there is no measure {measure!r}; choose from {', '.join(MEASURES)}")
    if threshold is None:
        threshold = _CUSTOMARY[measure] if measure else 0
    if measure == "simhash" and 1 <= threshold <= 64:
        threshold = 1 - threshold / 64
    elif measure == "simhash" and threshold == 0:
        threshold = 1
    if not 0 <= threshold <= 1:
        raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
    return threshold - 1e-9
