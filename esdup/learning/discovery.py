"""Find the Chinese words that a segmenter lacks: segments that it cuts apart, but that keep together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from esdup.documents import batches
from esdup.learning.clauses import FOREIGN
from esdup.learning.repeats import EDGE, Segments, repeats
from esdup.text.stopwords import STOP_WORDS

if TYPE_CHECKING:
    import rjieba

MIN_COUNT = 5
"""The distinct clauses that must hold a new word. Fewer finds rarer names, and more accidents."""

_MOST_SEGMENTS, _MOST_CHARACTERS = 5, 6
"""Enough for a foreign name. What is longer is nearly always a phrase."""

_LEAST_VARIETY = 1.2
"""The entropy of a word's neighbours: a little more than that of three equally frequent ones. Lower lets
in parts of longer words, whose neighbours are always the same."""

# The cohesion that a word needs. Lower finds more words, and more phrases. jieba cuts a word that it
# lacks into single characters, so those need the least; known words side by side need the most.
_LOOSE_CHARACTERS, _WORD_AND_AFFIX, _COMPOUND = 0.4, 0.6, 0.8
_AFFIXED_CHARACTERS = 4
_GRAMMAR_SURCHARGE = 0.22
"""Added for a segment that is more often grammar (很难, 范围内) than part of a name (李在明)."""

_GRAMMAR = STOP_WORDS | frozenset("一二两三四五六七八九十百千万第较同愿据各")
_POSTPOSITIONS = frozenset("上下里内前后")
_NEVER_IN_A_WORD = frozenset([*"的了着这哪吗呢", FOREIGN, *(word for word in STOP_WORDS if len(word) > 1)])

_CUT_CHARACTERS = 300_000
"""How much text jieba is given at once."""


def discover(clauses: Iterable[str], segmenter: "rjieba.Jieba", min_count: int = MIN_COUNT) -> dict[str, int]:
    """Each new word, with how often these distinct clauses hold it."""
    numbered, spellings = _cut(clauses, segmenter)
    found = {}
    for ngrams in repeats(numbered, _MOST_SEGMENTS, min_count):
        is_likely = (ngrams.variety >= _LEAST_VARIETY) & (ngrams.cohesion >= _LOOSE_CHARACTERS)
        for number in np.flatnonzero(is_likely):
            segments = [spellings[each] for each in ngrams.segments[number]]
            if _is_word(segments, ngrams.cohesion[number]):
                found["".join(segments)] = int(ngrams.counts[number])
    return {word: times for word, times in found.items() if not segmenter.has_word(word)}


def _is_word(segments: Sequence[str], cohesion: float) -> bool:
    lengths = [len(segment) for segment in segments]
    if sum(lengths) > _MOST_CHARACTERS or not _NEVER_IN_A_WORD.isdisjoint(segments):
        return False
    if max(lengths) == 1:
        needed = _LOOSE_CHARACTERS
    elif min(lengths) == 1 and sum(lengths) <= _AFFIXED_CHARACTERS:
        needed = _WORD_AND_AFFIX
    else:
        needed = _COMPOUND
    has_grammar = not _GRAMMAR.isdisjoint(segments) or (lengths[-2] > 1 and segments[-1] in _POSTPOSITIONS)
    return cohesion >= needed + has_grammar * _GRAMMAR_SURCHARGE


def _cut(clauses: Iterable[str], segmenter: "rjieba.Jieba") -> tuple[Segments, list[str]]:
    """The segments of all the clauses as numbers, and what each number spells."""
    numbers = defaultdict(count(EDGE + 1).__next__, {"\n": EDGE})
    parts = [np.array([EDGE], np.int32)]
    for batch in batches(clauses, len, _CUT_CHARACTERS):
        segments = segmenter.cut("\n".join([*batch, ""]), False)
        parts.append(np.fromiter(map(numbers.__getitem__, segments), np.int32, len(segments)))
    return np.concatenate(parts), list(numbers)
