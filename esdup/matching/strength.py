"""Tell a passage that was taken from a source from one that only reports the same matter in the same words.

Among thousands of documents, some always share names, terms and turns of phrase with a query. A copy,
however edited, keeps its runs in step with the source and keeps the source's figures.
"""

import re

import numpy as np

from esdup.matching.align import CHANCE, Block
from esdup.matching.runs import SEED, Runs
from esdup.results import Span
from esdup.text.hashing import eights, is_new
from esdup.text.normalise import Text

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

_FIGURE = re.compile(r"[0-9][0-9]*(?:[.,][0-9]+)*")
_COST_OF_FIGURE = 12.0
_BEYOND_DOUBT = 1000.0
"""A block with this much evidence is strong in whatever order its runs come."""


def is_strong(block: Block, query: Text, source: Text, needed: float) -> bool:
    if block.evidence >= _BEYOND_DOUBT:
        return True
    found = _in_step(block.runs)
    if found < needed:
        return False
    seeds = np.sort(eights(query.stream[block.query_start : block.query_end]))
    found *= min(1.0, 2 * np.count_nonzero(is_new(seeds)) / len(seeds))  # a row of one word proves little
    return found - _COST_OF_FIGURE * other_figures(query, block[:2], source, block[2:4]) >= needed


def _in_step(runs: Runs) -> float:
    """The most that a sequence of runs gains, after paying for what lies between them."""
    best = total = 0.0
    end = diagonal = 0
    for start, source_start, length in zip(*(each.tolist() for each in runs), strict=True):
        shift, between = abs(source_start - start - diagonal), max(start - end, 0)
        is_slip = total and shift <= _SLIP and between <= 2 * SEED
        cost = -CHANCE if is_slip else min(_COST_OF_SHIFT * shift + _COST_OF_GAP * between, _HIGHEST_COST)
        total = max(total - cost, 0) + length - CHANCE + max(length - _LONG_RUN, 0)
        best, end, diagonal = max(best, total), start + length, source_start - start
    return best


def other_figures(query: Text, span: Span, source: Text, source_span: Span) -> int:
    """How many figures each of these two spans has that the other lacks."""
    ours = _figures(query, span)
    theirs = _figures(source, source_span) if ours else ours
    return min(len(ours - theirs), len(theirs - ours))


def _figures(text: Text, span: Span) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text.folded, *text.folded_span(*span))}
