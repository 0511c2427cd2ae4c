"""Gather exact runs into blocks: one for each stretch that was copied, reworded or reordered.

Runs that longer ones explain, or that lie alone, are dropped. The others are split into clusters at long
gaps, and neighbouring clusters are joined. A block's evidence is how far its runs exceed what chance gives.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from esdup.matching.runs import Runs
from esdup.text.hashing import Floats, Places

# An array's own methods go through Python first, which takes longer than summing a few runs does.
_total, _most, _least = np.add.reduce, np.maximum.reduce, np.minimum.reduce

CHANCE = 5.0
"""This much of every run is put down to chance, and the rest is evidence."""

_SURE = 40
"""A run this long counts wherever it lies, even if the text repeats it."""

_DISCOUNT = 0.8
"""A shorter run's evidence is divided by its number of copies to this power. Texts on one subject share
its terms many times over, which would otherwise pass for rewording."""

_NEIGHBOURS = np.arange(1, 13)[:, None]
_FAR = np.full(len(_NEIGHBOURS), 1 << 40)
_REACH, _SUPPORT = 150.0, 7.0
"""A run stays if its evidence, and that of the runs within reach in both texts, comes to _SUPPORT."""

_GAP, _GAP_WHEN_VERBATIM = 130, 60
"""A cluster of runs ends at a gap this long in either text. The shorter the runs beside it, the nearer to
_GAP."""

_TRIM = 0.25
"""The ends of a cluster are trimmed where their runs are this much sparser than the whole."""

_LEAST_IN_CLUSTER = 20.0
"""The least evidence in a cluster. Less follows heavier rewording, and takes in more chance runs."""

_JOIN_GAP, _JOIN_SPREAD, _VERBATIM = 220, 5000, 0.8
"""Clusters this near in the query, and in the source, make one block unless one run is most of each."""


class Block(NamedTuple):
    """Spans of the two streams, and the runs in them in query order."""

    query_start: int
    query_end: int
    source_start: int
    source_end: int
    evidence: float
    runs: Runs


def align(runs: Runs, least: float) -> list[Block]:
    """The blocks with at least this much evidence, in query order."""
    if len(runs.length) == 1:
        query, source, length = (each.item() for each in runs)
        whole = Block(query, query + length, source, source + length, length - CHANCE, runs)
        return [whole] if whole.evidence >= least else []
    if _total(runs.length) - CHANCE * len(runs.length) < least:
        return []
    runs, evidence = _distinctive(runs)
    if _total(evidence) < least:
        return []
    runs, evidence = _supported(runs, evidence)
    if _total(evidence) < least:
        return []
    clustered = []
    for members in _clusters(runs, evidence, np.arange(len(evidence)), min(least, _LEAST_IN_CLUSTER)):
        members = _trimmed(runs.source, runs.length, _trimmed(runs.query, runs.length, members))
        members.sort()
        clustered.append(_block(runs.pick(members), float(_total(evidence[members]))))
    return [block for block in _joined(_without_overlaps(clustered)) if block.evidence >= least]


def gaps(starts: Places, lengths: Places) -> Places:
    """Between runs sorted by start, how far each begins after all those before it have ended."""
    return starts[1:] - np.maximum.accumulate(starts + lengths)[:-1]


def matched(runs: Runs, side: int) -> int:
    """How much the runs cover together of the query (side 0) or of the source (side 1)."""
    if len(runs.length) < 2:
        return sum(runs.length.tolist())
    # Sorted apart, the nth start and the nth end still bound the same union.
    starts, ends = np.sort(runs[side]), runs[side] + runs.length
    ends.sort()
    np.maximum(starts[1:], ends[:-1], out=starts[1:])
    return int(_total(ends - starts))


def _block(runs: Runs, evidence: float) -> Block:
    """Of runs in query order."""
    query_end, source_end = int(_most(runs.query + runs.length)), int(_most(runs.source + runs.length))
    return Block(runs.query.item(0), query_end, int(_least(runs.source)), source_end, evidence, runs)


def _distinctive(runs: Runs) -> tuple[Runs, Floats]:
    """In query order, the runs that no longer run explains, with less evidence for a recurring term."""
    depths, are_whole = np.empty((2, len(runs.length)), np.intp), np.empty((2, len(runs.length)), np.bool_)
    for side in (1, 0):
        order = ((runs[side] << 32) - runs.length).argsort(kind="stable")
        starts = runs[side].take(order)
        ends = starts + runs.length.take(order)
        reach = np.maximum.accumulate(ends)
        are_whole[side, order] = (ends == reach) & (starts == starts.take(reach.searchsorted(ends)))
        # A term is shared by other runs at both of its ends; a phrase around it is not.
        probes = np.array([starts, ends - 1])
        ends.sort()
        depth = starts.searchsorted(probes, "right") - ends.searchsorted(probes, "right")
        depths[side, order] = np.minimum(depth[0], depth[1])
    copies = np.maximum(depths[0], depths[1])
    is_sure = runs.length >= _SURE
    copies[is_sure] = 1
    kept = order[(is_sure | (are_whole[0] & are_whole[1])).take(order)]
    runs = runs.pick(kept)
    return runs, (runs.length - CHANCE) / copies.take(kept) ** _DISCOUNT


def _supported(runs: Runs, evidence: Floats) -> tuple[Runs, Floats]:
    """Chance runs lie scattered, while those of a reused stretch are near each other in both texts."""
    others = np.arange(len(evidence)) + _NEIGHBOURS
    query = np.concatenate([runs.query, _FAR]).take(others)
    source, length = runs.source.take(others, mode="clip"), runs.length.take(others, mode="clip")
    apart = np.maximum(source - (runs.source + runs.length), runs.source - (source + length))
    nearness = np.maximum(
        0, 1 - np.maximum(np.maximum(apart, query - (runs.query + runs.length)), 0) / _REACH
    )
    support = evidence + _total(nearness * evidence.take(others, mode="clip"))
    support += np.bincount(others.ravel(), (nearness * evidence).ravel(), len(evidence))[: len(evidence)]
    is_kept = support >= min(_SUPPORT, _total(evidence))
    return runs.pick(is_kept), evidence[is_kept]


def _clusters(runs: Runs, evidence: Floats, members: Places, least: float) -> Iterator[Places]:
    """Split at long gaps, in one text and then the other, until no part has any."""
    waiting = [members] if len(members) else []
    while waiting:
        members = waiting.pop()
        for starts in (runs.query, runs.source):
            members = members[starts[members].argsort(kind="stable")]
            lengths = runs.length[members]
            between = gaps(starts[members], lengths)
            # Between two long runs, a modest gap is new text and not rewording.
            flanks = np.minimum(lengths[1:], lengths[:-1])
            cuts = (between > np.maximum(_GAP - flanks, _GAP_WHEN_VERBATIM)).nonzero()[0] + 1
            if len(cuts):
                edges = [0, *cuts.tolist(), len(members)]
                strong = (np.add.reduceat(evidence[members], edges[:-1]) >= least).nonzero()[0]
                waiting += [members[edges[part] : edges[part + 1]] for part in strong.tolist()]
                break
        else:
            yield members


def _trimmed(starts: Places, lengths: Places, members: Places) -> Places:
    """The stretch of runs that gains the most when gaps cost in proportion to the block's density."""
    if len(members) == 1:
        return members
    members = members[starts[members].argsort(kind="stable")]
    lengths = lengths[members]
    between, gains = np.maximum(gaps(starts[members], lengths), 0), lengths - CHANCE
    gain = float(_total(gains))
    after = gains.copy()
    after[1:] -= _TRIM * gain / (gain + int(_total(between))) * between
    after = np.add.accumulate(after)
    before = after - gains
    last = int((after - np.minimum.accumulate(before)).argmax())
    return members[int(before[: last + 1].argmin()) : last + 1]


def _without_overlaps(blocks: list[Block]) -> list[Block]:
    """In query order. Of blocks that explain the same stretch of the query, the strongest stays."""
    kept: list[Block] = []
    for block in sorted(blocks, key=lambda block: block[:4]):
        while kept and _overlap(kept[-1], block) and kept[-1].evidence < block.evidence:
            kept.pop()
        if not kept or not _overlap(kept[-1], block):
            kept.append(block)
    return kept


def _overlap(first: Block, second: Block) -> bool:
    shared = min(first.query_end, second.query_end) - second.query_start
    return 2 * shared > min(first.query_end - first.query_start, second.query_end - second.query_start)


def _joined(blocks: list[Block]) -> Iterator[Block]:
    """Join neighbours in the query that condense one part of the source, as a summary does."""
    chain: list[Block] = []
    for block in blocks:
        if chain and not _continues(chain[-1], block):
            yield _merged(chain)
            chain = []
        chain.append(block)
    if chain:
        yield _merged(chain)


def _continues(first: Block, second: Block) -> bool:
    apart = max(second.source_start - first.source_end, first.source_start - second.source_end)
    is_loose = any(b.runs.length.max() < _VERBATIM * (b.query_end - b.query_start) for b in (first, second))
    return is_loose and second.query_start - first.query_end <= _JOIN_GAP and apart <= _JOIN_SPREAD


def _merged(chain: list[Block]) -> Block:
    if len(chain) == 1:
        return chain[0]
    runs = Runs(*np.concatenate([block.runs for block in chain], axis=1))
    return _block(runs.pick(runs.query.argsort(kind="stable")), sum(block.evidence for block in chain))
