"""Tell short texts, legal texts, articles and news apart. Each may differ from its copy in its own ways."""

from enum import IntEnum

from esdup.differences import patterns
from esdup.differences.spelling import Spelling

SHORTEST_ARTICLE, SHORTEST_NEWS = 350, 220
"""The least weight that two articles share (about 120 Chinese characters or 70 words), and the least that
two news stories do (about 75 characters or 45 words)."""

_END = 1000
"""A dateline or a credit lies within this many characters of either end."""

_WEIGHT_PER_RULE = 600
"""A text lays down rules if it has one "shall" or numbered article for every this much of its weight."""


class Genre(IntEnum):
    """From the one whose copies may differ least to the one whose copies may differ most."""

    SHORT = 0
    """A title, a message or a question. Every word counts."""
    LEGAL = 1
    """A law, a contract or a list of terms. An editor may touch a word, but every sentence counts."""
    ARTICLE = 2
    NEWS = 3
    """Sites that repost news give it their own lead, ending and captions, and say "yesterday" for "today"."""


def genre(ours: Spelling, theirs: Spelling, shared: int) -> Genre:
    """`shared` is the weight of what the two texts have in common."""
    if shared < SHORTEST_NEWS:
        return Genre.SHORT
    rules = len(patterns.pattern("rules", ours.folded).findall(ours.folded))
    if rules > 2 and rules * _WEIGHT_PER_RULE >= ours.original.weight:
        return Genre.LEGAL if shared >= SHORTEST_ARTICLE else Genre.SHORT
    # Both must show it, or adding a credit to one would excuse its other differences.
    if _is_news(ours) and _is_news(theirs):
        return Genre.NEWS
    return Genre.ARTICLE if shared >= SHORTEST_ARTICLE else Genre.SHORT


def _is_news(spelling: Spelling) -> bool:
    folded = spelling.folded
    ends = [folded] if len(folded) <= 2 * _END else [folded[:_END], folded[-_END:]]
    return any(patterns.has("news_marks", end) for end in ends)
