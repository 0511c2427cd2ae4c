"""Find the passages that a query reuses from a source, and how much of each text they cover."""

import math

import numpy as np

from esdup.matching.align import Block, align, matched
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query, union
from esdup.matching.runs import Runs
from esdup.matching.strength import IN_LIBRARY, is_strong
from esdup.results import Passage, Relation
from esdup.text.normalise import Text

EVIDENCE = 55.0
"""What a passage needs: about 20 Chinese characters or 12 words verbatim, and more if reworded."""

_IF_INSIDE = np.array([20.0, 100, 1000]), np.array([10.0, 48, 255])
"""A text that lies inside the other needs less. These are weights of it, and what is needed at each."""

WHOLE = 0.75
"""A text of which passages cover this share lies inside the other."""


def find_reuse(query: Query, source: Text, *, in_library: bool = False) -> Verdict:
    """`excerpt`, `includes`, `overlap` or UNRELATED. A source picked out of a library needs more evidence."""
    verdict = _by_passages(query, source, in_library)
    # Stock phrases can make a new sentence, which is then copied whole.
    if verdict is UNRELATED and query.masked and query.weight > 0 and query.text.stream in source.stream:
        return _by_passages(Query(query.text, seeds=query.seeds), source, in_library)
    return verdict


def _by_passages(query: Query, source: Text, in_library: bool) -> Verdict:
    text, runs = query.text, query.seeds.runs(source.stream)
    source_weight = source.weight
    if query.masked and len(runs.length):
        before, runs = matched(runs, 1), runs.within(*query.free)
        source_weight -= min(before - matched(runs, 1), text.weight - query.weight)
    if_inside = float(np.interp(min(query.weight, source_weight), *_IF_INSIDE))
    blocks = align(runs, min(if_inside, EVIDENCE))
    if not blocks:
        return UNRELATED

    passages = [Passage(*block[:4]) for block in blocks]
    ours = query.share([passage[:2] for passage in passages])
    theirs = min(1.0, sum(b - a for a, b in union([p[2:] for p in passages])) / max(1, source_weight))
    runs = _runs_of(blocks)
    our_runs = matched(runs, 0) / query.weight
    relation = (
        Relation.EXCERPT if ours >= WHOLE else Relation.INCLUDES if theirs >= WHOLE else Relation.OVERLAP
    )
    needed = min(
        IN_LIBRARY if in_library else EVIDENCE, if_inside if max(ours, theirs) >= WHOLE else math.inf
    )
    strong = (is_strong(b, text, source, needed) if in_library else b.evidence >= needed for b in blocks)
    if not any(strong):
        return UNRELATED
    return Verdict(relation, min((ours + our_runs) / 2, BEST_INEXACT), ours, theirs, passages)


def _runs_of(blocks: list[Block]) -> Runs:
    return blocks[0].runs if len(blocks) == 1 else Runs(*np.concatenate([b.runs for b in blocks], axis=1))
