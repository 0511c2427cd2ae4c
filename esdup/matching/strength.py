"""Tell a passage that was taken from a source from one that only reports the same matter in the same words.

Among thousands of documents, some always share names, terms and turns of phrase with a query. A copy,
however edited, keeps its runs in step with the source and keeps the source's figures.
"""

import numpy as np

from esdup.matching.align import CHANCE, Block
from esdup.matching.runs import SEED
from esdup.text.hashing import eights, is_new
from esdup.text.normalise import FIGURE, Text

IN_LIBRARY = 128.0
"""The strength that a match needs in an index: about 30 Chinese characters or 18 words verbatim.

Lower finds shorter borrowings, and reports follow-up stories and form letters as reuse.
"""

_LONG_RUN = 40
"""What a run has beyond this weight counts double."""

_COST_OF_SHIFT, _COST_OF_GAP, _HIGHEST_COST = 0.2, 0.1, 15.0
"""For each unit of weight between two runs. The cap lets sentences change places."""

_SLIP = 1
"""Runs this closely in step, with little between them, are one run with misread letters."""

_OUT_OF_STEP = 0.4
"""What evidence is worth in whatever order it comes."""

_COST_OF_FIGURE = 12.0
_BEYOND_DOUBT = 1000.0


def strength(block: Block, query: Text, source: Text) -> float:
    if block.evidence >= _BEYOND_DOUBT:
        return block.evidence
    starts, source_starts, lengths = block.runs
    gains = lengths - CHANCE + np.maximum(lengths - _LONG_RUN, 0)
    shifts, between = (
        np.abs(np.diff(source_starts - starts)),
        np.maximum(starts[1:] - (starts + lengths)[:-1], 0),
    )
    costs = np.minimum(_COST_OF_SHIFT * shifts + _COST_OF_GAP * between, _HIGHEST_COST)
    costs[(shifts <= _SLIP) & (between <= 2 * SEED)] = -CHANCE
    totals = (gains - np.append(0, costs)).cumsum()
    in_step = float((totals - np.minimum.accumulate(totals - gains)).max())
    pieces = np.sort(eights(query.stream[block.query_start : block.query_end]))
    variety = min(1.0, 2 * float(is_new(pieces).mean()))  # a row of one word or symbol proves little
    found = max(in_step, _OUT_OF_STEP * block.evidence) * variety
    return found - _COST_OF_FIGURE * _other_figures(block, query, source)


def _other_figures(block: Block, query: Text, source: Text) -> int:
    """How many figures each side has that the other lacks."""
    ours = set(FIGURE.findall(query.folded, *query.folded_span(block.query_start, block.query_end)))
    if not ours:
        return 0
    theirs = set(FIGURE.findall(source.folded, *source.folded_span(block.source_start, block.source_end)))
    return min(len(ours - theirs), len(theirs - ours))
