"""Find the runs that two streams share exactly. Time grows with their length, however repetitive they are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.fingerprints.passages import SHINGLE, shingle_hashes
from esdup.lazy import lazy
from esdup.text.hashing import ODD, SORTED_FROM, Hashes, Places, ranges, stretches

SEED = 8
"""The weight of the shortest run. Shorter finds heavier rewording, among far more chance runs."""

_REPEATS = 4
"""A seed is paired with each of at most this many places in the query. Past that it gets one."""

_BOOKS = 2 * 10**10
"""Past this product of two lengths, chance seeds would swamp real ones, so seeds are sampled shingles."""


class Runs(NamedTuple):
    """Where each run starts in the query's stream and in the source's, and its length."""

    query: Places
    source: Places
    length: Places

    def pick(self, which: Places | NDArray[np.bool_]) -> "Runs":
        return Runs(self.query[which], self.source[which], self.length[which])

    def within(self, starts: Places, ends: Places) -> "Runs":
        """The parts that lie in these sorted, disjoint spans of the query and are still as long as a seed."""
        firsts = ends.searchsorted(self.query, "right")
        counts = np.maximum(starts.searchsorted(self.query + self.length) - firsts, 0)
        runs, spans = self.pick(np.arange(len(counts)).repeat(counts)), ranges(firsts, counts)
        query = np.maximum(runs.query, starts[spans])
        length = np.minimum(runs.query + runs.length, ends[spans]) - query
        return Runs(query, runs.source + query - runs.query, length).pick(length >= SEED)


class _Table:
    """A stream's seeds, sorted for look-up."""

    def __init__(self, seeds: Hashes) -> None:
        self.numbers = seeds.argsort()
        self.firsts, self.counts = stretches(seeds.take(self.numbers))
        self.seeds = seeds.take(self.numbers.take(self.firsts))
        self.has_frequent = np.count_nonzero(self.counts > _REPEATS) > 0
        if self.has_frequent:
            self.numbers = np.sort(self.firsts.repeat(self.counts) << 32 | self.numbers) & 0xFFFFFFFF
        bits = min(len(seeds).bit_length(), 22) + 4
        self.shift, self.is_present = np.array(64 - bits, np.uint64), np.zeros(1 << bits, np.bool_)
        self.is_present[(self.seeds >> self.shift).view(np.intp)] = True

    def pairs(self, seeds: Hashes) -> tuple[Places, Places]:
        """The numbers of equal seeds, among this table's and among these."""
        likely = self.is_present.take((seeds >> self.shift).view(np.intp)).nonzero()[0]
        seeds = seeds.take(likely)
        if len(seeds) > SORTED_FROM:
            order = seeds.argsort()
            seeds, likely = seeds.take(order), likely.take(order)
        slots = self.seeds.searchsorted(seeds)
        found = (self.seeds.take(slots, mode="clip") == seeds).nonzero()[0]
        slots, theirs = slots.take(found), likely.take(found)
        firsts, counts = self.firsts.take(slots), self.counts.take(slots)
        if self.has_frequent and len(frequent := (counts > _REPEATS).nonzero()[0]):
            # The nth use in one text goes with the nth in the other.
            frequent = frequent[(slots[frequent] << 32 | theirs[frequent]).argsort()]
            turns = np.arange(len(frequent)) - slots[frequent].searchsorted(slots[frequent])
            firsts[frequent] += turns % counts[frequent]
            counts[frequent] = 1
        if np.count_nonzero(counts > 1):
            firsts, theirs = ranges(firsts, counts), theirs.repeat(counts)
        return self.numbers.take(firsts), theirs


class Seeds:
    """A query's stream, prepared once for any number of sources."""

    def __init__(self, stream: bytes) -> None:
        self.stream = stream

    def runs(self, source: bytes) -> Runs:
        if min(len(self.stream), len(source)) < SEED:
            return Runs(*np.zeros((3, 0), np.intp))
        if (place := source.find(self.stream)) >= 0:
            return Runs(*np.array([[0], [place], [len(self.stream)]]))
        if self.misses_short_runs(source):
            (table, places), (seeds, source_places) = self._sampled, _sampled_shingles(source)
            ours, theirs = table.pairs(seeds)
            return _joined(places[ours], source_places[theirs], SHINGLE, 4 * SHINGLE)
        return _joined(*self._every.pairs(_every_seed(source)), SEED, SEED)

    def misses_short_runs(self, source: bytes) -> bool:
        return len(self.stream) * len(source) > _BOOKS

    @lazy
    def _every(self) -> _Table:
        return _Table(_every_seed(self.stream))

    @lazy
    def _sampled(self) -> tuple[_Table, Places]:
        seeds, places = _sampled_shingles(self.stream)
        return _Table(seeds), places


def _every_seed(stream: bytes) -> Hashes:
    seeds: Hashes = np.ndarray(len(stream) - SEED + 1, "<u8", stream, strides=(1,)) * ODD
    return seeds


def _sampled_shingles(stream: bytes) -> tuple[Hashes, Places]:
    hashes = shingle_hashes(stream)
    # Every stream keeps a regular sample too: a short cycle may have no hash that is low enough.
    is_kept = hashes < 1 << 61
    is_kept[:: 2 * SHINGLE - 1] = True
    places = is_kept.nonzero()[0]
    return hashes[places] * ODD, places


def _joined(query: Places, source: Places, seed: int, reach: int) -> Runs:
    """Join seeds that lie on one diagonal, each within `reach` of the last."""
    ordered = (source - query) << 32 | query
    ordered.sort()
    is_first = np.empty(len(ordered) + 1, np.bool_)
    is_first[0] = is_first[-1] = True
    np.greater(ordered[1:] - ordered[:-1], reach, out=is_first[1:-1])
    firsts, lasts = ordered[is_first[:-1]], ordered[is_first[1:]]
    starts = firsts & 0xFFFFFFFF
    return Runs(starts, starts + (firsts >> 32), lasts - firsts + seed)
