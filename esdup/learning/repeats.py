"""Find the n-grams of segments that repeat, and measure how much each behaves like one word."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.text.hashing import Places

Segments = NDArray[np.int32]
"""What jieba cuts some text into, with a number in place of each distinct spelling."""

EDGE = 0
"""The segment before and after every clause."""


class Repeats(NamedTuple):
    """The distinct n-grams of one length."""

    segments: Segments
    """A row for each n-gram."""
    counts: Places
    cohesion: NDArray[np.float64]
    """Normalised pointwise mutual information at the weakest joint: 0 by chance, 1 if never apart."""
    variety: NDArray[np.float64]
    """The entropy in nats of the neighbouring segment, on the side where it is lower."""


def repeats(segments: Segments, longest: int, min_count: int) -> Iterator[Repeats]:
    """The n-grams of 2 segments, then of 3, up to `longest`, that occur `min_count` times within clauses."""
    # For each length, how often the n-gram that starts at each place occurs; 0 if too seldom.
    counts_at = {1: np.where(segments == EDGE, 0, np.bincount(segments).astype(np.int32)[segments])}
    total = np.count_nonzero(segments)
    # The n-gram of the last length that starts at each place, as a number. With the next segment, it names
    # the n-gram that is one longer.
    numbers_at = segments.copy()
    for length in range(2, longest + 1):
        is_frequent = counts_at[length - 1] >= min_count
        places = (is_frequent[:-1] & is_frequent[1:]).nonzero()[0]
        places, counts = _grouped(
            places, _paired(numbers_at[places], segments[places + length - 1]), min_count
        )
        numbers = np.arange(len(counts), dtype=np.int32).repeat(counts)
        numbers_at[places] = numbers
        counts_at[length] = np.zeros_like(segments)
        counts_at[length][places] = counts[numbers]

        firsts = places[counts.cumsum() - counts]
        # How often it would occur if its two parts were independent, at the joint where that is most often.
        by_chance = np.max(
            [
                counts_at[cut][firsts] / total * counts_at[length - cut][firsts + cut]
                for cut in range(1, length)
            ],
            axis=0,
        )
        yield Repeats(
            segments[firsts[:, None] + np.arange(length)],
            counts,
            np.log(counts / by_chance) / np.log(total / counts),
            np.minimum(*(_entropy(numbers, segments[places + side], counts) for side in (-1, length))),
        )


def _paired(high: Segments, low: Segments) -> NDArray[np.int64]:
    """Two numbers as one, which sorts by the first."""
    return high.astype(np.int64) << 32 | low


def _grouped(places: Places, keys: NDArray[np.int64], min_count: int) -> tuple[Places, Places]:
    """The places of the keys that occur `min_count` times, those of one key together, and the counts."""
    counts = np.unique(keys, return_counts=True)[1]
    is_kept = counts >= min_count
    return places[keys.argsort()[is_kept.repeat(counts)]], counts[is_kept]


def _entropy(numbers: Segments, neighbours: Segments, counts: Places) -> NDArray[np.float64]:
    """Each edge counts as a neighbour unlike any other, since anything may lie beyond it."""
    pairs, times = np.unique(_paired(numbers, neighbours)[neighbours != EDGE], return_counts=True)
    sameness = np.bincount(pairs >> 32, times * np.log(times), len(counts))
    entropy: NDArray[np.float64] = np.log(counts) - sameness / counts
    return entropy
