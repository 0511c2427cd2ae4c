"""Widen an edit to the whole words, figures or formulae that it touches."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache

from esdup.differences import figures
from esdup.differences.edits import Edit
from esdup.differences.lexicon import word_starts, words_over
from esdup.differences.tokenising import Stretch

_IN_FORMULA = re.compile(r"[^\w\s]|[\d.]+$|[a-zα-ω]$")


def in_whole_words(edit: Edit) -> Edit:
    """Both sides widen alike, so that 冠 for 文 reads as 欧冠 for 欧文."""
    left = right = 0
    for side in edit:
        if words := words_over(side):
            left, right = max(left, side.first - words[0].first), max(right, words[-1].last - side.last)
    return edit.widened(left, right) if left or right else edit


def all_in_whole_words(edits: Sequence[Edit]) -> Iterator[Edit]:
    """As `in_whole_words` for each, but cutting each text into words only once."""
    starts = cache(word_starts)
    for edit in edits:
        left = right = 0
        for side in edit:
            if side.spelling.folded.isascii():  # its tokens are whole words already
                continue
            edges = starts(side.tokens)
            left = max(left, side.first - edges[bisect_right(edges, side.first) - 1])
            right = max(right, edges[bisect_left(edges, side.last)] - side.last)
        yield edit.widened(left, right) if left or right else edit


def in_whole_figures(edit: Edit) -> Edit:
    """A Chinese number is several tokens."""
    if not any(key in figures.NUMERALS for side in edit for key in side.keys):
        return edit
    return Edit(*(_widened_over(side, figures.NUMERALS.__contains__, ("", " ", "\n")) for side in edit))


def in_whole_formulae(edit: Edit) -> Edit:
    return Edit(*(_widened_over(side, _IN_FORMULA.match, ("", " ", "  ", ",")) for side in edit))


def _widened_over(stretch: Stretch, belongs: Callable[[str], object], gaps: Container[str]) -> Stretch:
    """Take in the neighbouring tokens that belong, as far as only one of these gaps lies between them."""
    tokens, first, last = stretch.tokens, stretch.first, stretch.last
    while first > 0 and belongs(tokens.keys[first - 1]) and tokens.gaps[first] in gaps:
        first -= 1
    while last < len(tokens.keys) and belongs(tokens.keys[last]) and tokens.gaps[last] in gaps:
        last += 1
    return Stretch(tokens, first, last)
