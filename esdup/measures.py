"""Similarity measures on plain strings.

All of them look past markup, case, width, script, spacing and punctuation, as `esdup.compare` does.
"""

from typing import Literal, NamedTuple

from esdup.documents import checked_text
from esdup.errors import UsageError
from esdup.fingerprints.simhash import simhashes
from esdup.matching.plain_measures import MEASURES, Measured
from esdup.matching.profiles import profiles
from esdup.text.hashing import mix
from esdup.text.normalise import normalise
from esdup.text.words import vocabulary

__all__ = ["cosine", "edit", "hamming", "lcs", "simhash", "words"]


class Lcs(NamedTuple):
    length: int
    ratio: float


class Edit(NamedTuple):
    distance: int
    similarity: float


class WordOverlap(NamedTuple):
    jaccard: float
    a_share: float
    b_share: float


def lcs(a: str, b: str) -> Lcs:
    """The length of the longest common subsequence, and that over the mean of the two lengths."""
    ratio, figures = _measure("lcs", a, b)
    return Lcs(int(figures["lcs_length"]), ratio)


def cosine(a: str, b: str) -> float:
    """The cosine of the two TF-IDF vectors, aligned by word."""
    return _measure("cosine", a, b)[0]


def edit(a: str, b: str) -> Edit:
    """The Levenshtein distance, and one minus that over the greater length."""
    similarity, figures = _measure("edit", a, b)
    return Edit(int(figures["edit_distance"]), similarity)


def hamming(a: str, b: str) -> int:
    """The number of positions that differ, plus the difference in length."""
    return int(_measure("hamming", a, b)[1]["hamming_distance"])


def words(a: str, b: str) -> WordOverlap:
    """Of all the distinct words in either text, the share in both, in `a` and in `b`."""
    jaccard, figures = _measure("words", a, b)
    return WordOverlap(jaccard, figures["words_query_share"], figures["words_source_share"])


def simhash(a: str, b: str, *, bits: Literal[64, 128] = 64) -> int:
    """The number of bits in which the two SimHashes differ."""
    if bits not in (64, 128):
        raise UsageError(f"a SimHash has 64 or 128 bits, not {bits}")
    found = vocabulary().words(normalise([checked_text(a), checked_text(b)]))
    halves = [found] if bits == 64 else [found, found._replace(hashes=mix(found.hashes))]
    return sum(int(ours ^ theirs).bit_count() for ours, theirs in map(simhashes, halves))


def _measure(name: str, a: str, b: str) -> Measured:
    return MEASURES[name](*profiles(normalise([checked_text(a), checked_text(b)]), vocabulary()))
