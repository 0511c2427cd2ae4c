"""Tell one text from two texts in one template, with no library to show what is boilerplate.

Two short posts under one long footer are not copies, however alike they are as wholes. Where two texts
alone cannot settle it, they are taken to differ: a copy that is kept does less harm than a post that is lost.
"""

import re

import numpy as np

from esdup.matching import cues
from esdup.matching.align import gaps, matched
from esdup.matching.runs import Runs
from esdup.text.distances import lcs_ratio
from esdup.text.normalise import Text

LONGEST_BOILERPLATE, LONGEST_NOTICE = 1500, 6000
"""Shared text heavier than the first, about 500 Chinese characters or 300 words, is no mere template,
unless it speaks of the page as a long disclaimer does."""

_ARTICLE = 450
"""Two texts that share this much, and differ only after it, are one article with two footers."""

_WORD, _SENTENCE, _SENTENCE_IN_ARTICLE, _LONG_CLAUSE = 4, 18, 40, 75
"""The least weight of own text that ends a sentence, and of own text that does not."""

_SURE_RUN, _SHARED_ENDING = 12, 12
"""Runs shorter than this may be chance, and so may a few characters before a full stop."""

_REWORDED = 0.6
"""From this LCS ratio, the two stretches are one sentence in other words."""

SHORTEST_ARTICLE = 100

_ADDED_SHARE, _ADDED = 0.15, 40
"""Where only one of the two has own text, it must be this share of it and this heavy."""


def has_own_text(text: Text, source: Text, runs: Runs) -> bool:
    """Whether what the texts share could be a template, and what they do not could be all that they say."""
    runs = runs.pick(runs.length >= _SURE_RUN)
    shared = matched(runs, 0)
    if not 0 < shared <= LONGEST_NOTICE:
        return False
    longest = int(runs.length.argmax())
    start, length = int(runs.query[longest]), int(runs.length[longest])
    is_template = 2 * length > shared and cues.is_about_the_page(
        text.folded_between(start, start + length), length
    )
    if shared > LONGEST_BOILERPLATE and not is_template:
        return False
    ours, theirs = (
        _own_text(each, runs, side, 0 if is_template else shared) for side, each in enumerate((text, source))
    )
    if (ours[0] or theirs[0]) if is_template else (ours[0] and theirs[0]):
        return lcs_ratio(ours[1], theirs[1]) < _REWORDED
    return max(ours[0], theirs[0]) >= max(_ADDED, _ADDED_SHARE * max(text.weight, source.weight))


def without_frame(text: Text, start: int, end: int) -> Text | None:
    """The text less what lies before or after this span, where that is a menu or a footer.

    None if the span is itself one, or is too short to be an article.
    """

    def is_frame(first: int, last: int) -> bool:
        if not _SENTENCE <= last - first <= LONGEST_BOILERPLATE:
            return False
        # Twice the usual density of cues, since a sentence of content may lie there too.
        return cues.is_about_the_page(text.folded_between(first, last), 2 * (last - first))

    if end - start < SHORTEST_ARTICLE:
        return None
    first, last = start if is_frame(0, start) else 0, end if is_frame(end, text.weight) else text.weight
    if (first, last) == (0, text.weight):
        return text
    if cues.is_about_the_page(text.folded_between(start, end), end - start):
        return None
    return text.part(first, last)


def _own_text(text: Text, runs: Runs, side: int, shared: int) -> tuple[int, str]:
    """The weight and the words of the longest gap between runs, if it is more than one edit among many.

    With `shared` 0, what the runs cover is known to be a template, so that any word outside it counts.
    """
    order = runs[side].argsort()
    starts = np.concatenate([[0], runs[side][order], [text.weight]])
    between = np.maximum(gaps(starts, np.concatenate([[0], runs.length[order], [0]])), 0)
    if shared >= _ARTICLE:
        between[-1] = 0
    longest = int(between.argmax())
    size, end = int(between[longest]), int(starts[longest + 1])
    least = _WORD if not shared else _SENTENCE if shared < _ARTICLE else _SENTENCE_IN_ARTICLE
    if size < least or 3 * size < between.sum():
        return 0, ""
    first, last = text.folded_span(end - size, end)
    is_whole = (
        not shared
        or size >= _LONG_CLAUSE
        or end == text.weight
        or re.search(r"[.!?](?!\d)", text.folded[first : last + _SHARED_ENDING])
    )
    return (size, text.folded[first:last]) if is_whole else (0, "")
