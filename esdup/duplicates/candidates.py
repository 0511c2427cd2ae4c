"""Name the pairs that are worth judging, a few for each record however many resemble it.

Records with the same key share a *bucket*, and its first few are paired with each other. A larger bucket of
similar records is a *crowd*. That is either many copies of one text, or many different records on one
template, such as order notices, and a sketch cannot tell which. Both cases are covered:

- In case they are copies, each later member is paired with the first few. Such a pair *waits*: it is judged
  only if its earlier record turns out to have copies.
- In case of a template, each member is sketched again without the text that the first few share. What is
  left is its *blanks*, and these sketches are bucketed in the same way.

A HOLDERS row says that a record is in a crowd, or shares its opening or its ending with others, and names the
first few of those. Judging reads them, as *witnesses*, to find the common text.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import ENDING, FIGURES, OPENING, SKETCH, Table, jaccard
from esdup.text.hashing import Places, is_new, ranges, stretches

PAIRED = 8
"""How many of a bucket's first members are paired with each other."""

WITNESSES = 6
"""How many of a bucket's first members show what its members have in common."""

COMMON = 4
"""How many different records must hold a stretch for it to be common text."""

_CLOSEST, _EARLIEST = 5, 2
"""A record is judged against so many of its closest candidates, and of its earliest, which are the likeliest
to be kept."""

_LEAST_JACCARD = 0.2
_LEAST_SHARED = (30, 120), (0.52, 0.74)
"""For a smaller text with so many shingles, the share of them that the other must have. Less finds heavier
edits, and has more unrelated pairs judged. One edit takes a larger share of a short text."""

_LEAST_SHARED_WITH_AN_END = 0.6
"""Texts that begin alike may be one article above two footers."""

_LEAST_SHARED_BY_MEASURE = 0.45

_LEAST_SHARED_BLANKS, _ALL_BUT_SAME = 0.65, 0.9
_MANY_SHINGLES, _MORE = 24, 1.12
"""See `_are_close_blanks`."""

_CROWDED = 0.2
"""The Jaccard similarity to a large bucket's first two members from which a record is one of a crowd."""

_ABOVE_CROWD, _ABOVE_CROWD_WITH_OTHER_FIGURES, _ABOVE_SMALL_CROWD = 0.25, 0.55, 0.1
_SMALL_CROWD = 100
"""A pair does not wait if it is so much more similar than its later record is to the crowd. Headlines on one
subject make many small crowds, which cost little to judge."""

_FROM_SKETCH = ("number", "signature", "size", "figures")
BAND_ROW = np.dtype([("key", np.uint64), *((name, SKETCH[name]) for name in _FROM_SKETCH)])
PAIR = np.dtype(
    [
        ("later", np.int64),
        ("earlier", np.int64),
        ("jaccard", np.float32),
        ("has_same_figures", np.bool_),
        ("waits", np.bool_),
    ]
)
HOLDERS = np.dtype(
    [
        ("number", np.int64),
        ("place", np.uint8),  # what the record shares: its OPENING, its ENDING, or as one of a CROWD, much
        ("count", np.int64),  # how many records share it
        ("first", np.int64, WITNESSES),  # the first of those, padded with the last
        ("jaccard", np.float32),  # the record's similarity to them
        ("is_paired", np.bool_),  # whether it is among the first PAIRED
    ]
)
CROWD = 0


class CandidatePairs(NamedTuple):
    pairs: Table
    holders: Table


def band_rows(sketches: Table, bands: range) -> Table:
    """A BAND_ROW for each sketch in each of these bands: `all_bands`, at once or in parts."""
    rows = np.empty((len(bands), len(sketches)), BAND_ROW)
    rows["key"] = band_keys(sketches, bands).T
    for name in _FROM_SKETCH:
        rows[name] = sketches[name]
    return rows.ravel()


def band_keys(sketches: Table, bands: range) -> NDArray[np.uint64]:
    return np.asarray(np.array(bands, np.uint64) << 32 | sketches["keys"][:, bands.start : bands.stop])


def all_bands(*, of_blanks: bool = False) -> range:
    return range((FIGURES if of_blanks else ENDING) + 1)


def bucket(rows: Table, policy: Policy, *, of_blanks: bool = False) -> CandidatePairs:
    """Takes all the BAND_ROWs of some keys, in any order. The work is linear in their number."""
    rows = _in_buckets(rows)
    starts, counts = stretches(rows["key"])
    starts, counts = starts.repeat(counts), counts.repeat(counts)
    places = np.arange(len(rows)) - starts
    partners = np.where(places < PAIRED, places, 0)
    later, earlier = np.arange(len(rows)).repeat(partners), ranges(starts, partners)
    similarity = jaccard(rows["signature"][later], rows["signature"][earlier])
    is_alike = similarity >= _LEAST_JACCARD
    later, earlier, similarity = later[is_alike], earlier[is_alike], similarity[is_alike]
    ours, theirs = rows["size"][later], rows["size"][earlier]
    shared = similarity / (1 + similarity) * (ours + theirs) / np.minimum(ours, theirs)
    has_same_figures = rows["figures"][later] == rows["figures"][earlier]
    if of_blanks:
        is_close = _are_close_blanks(shared, ours, theirs, has_same_figures)
    elif policy.measure:
        is_close = shared >= _LEAST_SHARED_BY_MEASURE
    else:
        least = np.interp(np.minimum(ours, theirs), *_LEAST_SHARED)
        is_at_an_end = rows["key"][later] >> 32 >= OPENING
        is_close = shared >= np.where(is_at_an_end, np.minimum(least, _LEAST_SHARED_WITH_AN_END), least)
    pairs = make_pairs(rows["number"][later], rows["number"][earlier], similarity)
    pairs["has_same_figures"] = has_same_figures
    pairs["waits"] = not of_blanks  # `shortlist` lets most of these go ahead
    return CandidatePairs(distinct(pairs.compress(is_close)), best_holders(_holders(rows, starts, counts)))


def shortlist(pairs: Table, holders: Table, policy: Policy) -> CandidatePairs:
    """Takes all that `bucket` gave for some records: pairs by `later`, and holders by `number`."""
    if not (len(pairs) or len(holders)):
        return CandidatePairs(pairs, holders)
    pairs, holders = distinct(pairs), best_holders(holders)
    unpaired = holders.compress((holders["place"] == CROWD) & ~holders["is_paired"])
    is_like_crowd = np.zeros(len(pairs), np.bool_)
    if len(unpaired):
        crowd = unpaired["number"].searchsorted(pairs["later"]).clip(max=len(unpaired) - 1)
        is_unpaired = unpaired["number"][crowd] == pairs["later"]
        margin = np.where(pairs["has_same_figures"], _ABOVE_CROWD, _ABOVE_CROWD_WITH_OTHER_FIGURES)
        margin[unpaired["count"][crowd] <= _SMALL_CROWD] = _ABOVE_SMALL_CROWD
        is_like_crowd = is_unpaired & (pairs["jaccard"] < unpaired["jaccard"][crowd] + margin)
    pairs["waits"] &= is_like_crowd
    by_closeness = np.lexsort((-pairs["jaccard"], pairs["later"]))
    starts, counts = stretches(pairs["later"])
    places = np.arange(len(pairs)) - starts.repeat(counts)
    is_listed = places < _EARLIEST
    is_listed[by_closeness[places < _CLOSEST]] = True
    with_witnesses = make_pairs(
        unpaired["number"].repeat(WITNESSES), unpaired["first"].ravel(), unpaired["jaccard"].repeat(WITNESSES)
    )
    with_witnesses["waits"] = True
    pairs = np.concatenate([pairs.compress(is_listed), with_witnesses])
    # By a plain measure, records on one template are duplicates, so there is nothing to wait for.
    pairs["waits"] &= not policy.measure
    return CandidatePairs(pairs, holders)


def crowded(holders: Table) -> Table:
    """Of what `shortlist` gave, the rows for `sketch_blanks`."""
    return holders.compress(holders["place"] == CROWD)


def make_pairs(later: Places, earlier: Places, similarity: NDArray[np.float32] | float = 0.0) -> Table:
    pairs = np.zeros(len(later), PAIR)
    pairs["later"], pairs["earlier"], pairs["jaccard"] = later, earlier, similarity
    return pairs


def best_holders(holders: Table) -> Table:
    """For each record and place, its largest bucket, in order of number. May be applied to any part first."""
    if not len(holders):
        return holders
    holders = holders.compress(_is_largest(holders))
    ties = (-holders["jaccard"], holders["is_paired"], *holders["first"].T)
    order = np.lexsort((*ties, holders["place"], holders["number"]))
    return holders.take(order[is_new(holders["number"][order]) | is_new(holders["place"][order])])


def _are_close_blanks(shared: Table, ours: Places, theirs: Places, has_same_figures: Table) -> Table:
    """Records on one template often have some blanks in common. A copy has all of them, and may add a frame.

    Where there is much beside the template, other figures may be a question's number or a counter.
    """
    is_much = np.minimum(ours, theirs) >= _MANY_SHINGLES
    has_more = np.maximum(ours, theirs) >= _MORE * np.minimum(ours, theirs)
    least = np.where(has_same_figures & (is_much | has_more), _LEAST_SHARED_BLANKS, _ALL_BUT_SAME)
    return np.asarray((has_same_figures | is_much) & (shared >= least))


def _is_largest(holders: Table) -> NDArray[np.bool_]:
    """Whether no row of the same record and place has a higher count."""
    _, owners = np.unique(holders["number"], return_inverse=True)
    slots = owners * (ENDING + 1) + holders["place"]
    largest = np.zeros(slots.max(initial=0) + 1, np.int64)
    np.maximum.at(largest, slots, holders["count"])
    return np.asarray(holders["count"] == largest[slots])


def _in_buckets(rows: Table) -> Table:
    """The rows whose key is not theirs alone, in order of key and number."""
    keys = np.ascontiguousarray(rows["key"])
    order = keys.argsort()
    _, counts = stretches(keys[order])
    order = order[(counts > 1).repeat(counts)]
    _, ranks = np.unique(rows["number"][order], return_inverse=True)
    order = order[(is_new(keys[order]).cumsum() << 32 | ranks).argsort()]
    return np.asarray(rows.take(order))


def _holders(rows: Table, starts: Places, counts: Places) -> Table:
    bands = rows["key"] >> 32
    large = (counts > PAIRED).nonzero()[0]
    signatures = rows["signature"]
    similarity = sum(jaccard(signatures[large], signatures[starts[large] + head]) for head in (0, 1)) / 2
    is_crowded = np.asarray(similarity >= _CROWDED)
    at_ends = ((counts >= COMMON) & (bands >= OPENING)).nonzero()[0]
    members = np.concatenate([large[is_crowded], at_ends])
    holders = np.zeros(len(members), HOLDERS)
    holders["number"], holders["count"] = rows["number"][members], counts[members]
    holders["place"][len(members) - len(at_ends) :] = bands[at_ends]
    holders["jaccard"][: len(members) - len(at_ends)] = np.asarray(similarity)[is_crowded]
    holders["is_paired"] = members - starts[members] < PAIRED
    first = starts[members, None] + np.minimum(np.arange(WITNESSES), counts[members, None] - 1)
    holders["first"] = rows["number"][first]
    return holders


def distinct(pairs: Table) -> Table:
    """Each pair once, at its closest, in order of its later and its earlier record."""
    pairs = pairs.compress(pairs["later"] != pairs["earlier"])
    pairs = pairs.take(np.lexsort((-pairs["jaccard"], pairs["earlier"], pairs["later"])))
    return pairs.compress(is_new(pairs["later"]) | is_new(pairs["earlier"]))
