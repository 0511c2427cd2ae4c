"""What changed between two texts, word by word, and whether that makes it another subject."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq

from esdup.results import Span
from esdup.text.characters import fold, to_text
from esdup.text.normalise import SIGN, Text
from esdup.text.stopwords import STOP_WORDS
from esdup.text.words import Vocabulary

TITLE = 150
"""Up to this weight, every word bears on the subject. Past it only names, figures, signs and negations do."""

_NOTICE = 450
"""Up to this weight, one noun in place of another counts as a name."""

_WEIGHT_PER_CHANGE = 1000
"""A longer text needs a changed name or figure for each this much, or it is a corrected copy."""

_CELLS = 4 * 10**8
"""The largest product of two word counts that is compared in one piece."""

_SYLLABLE = "\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"[{_SYLLABLE}]|\d+(?:[.,:]\d+)*|[^\W\d_{_SYLLABLE}]+(?:'t\b)?|[^\w\s,!?;\"']")
_FIGURE = re.compile(
    r"\d|^[零〇一二两三四五六七八九十百千万亿半甲乙丙丁]+$|^(?:zero|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
    r"|first|second|third|fourth|fifth|[ivx]{1,4})$"
)
_NEGATION = re.compile(r"[不没未无非别勿否莫]|\b(?:no|not|non|never|none|cannot|without|\w+n't)\b")
_NOT_NEGATIONS = re.compile(
    r"(\w)[不没]\1|[是能与]否|非常|无论|不[仅但过管少断久]|未来|[特分区级类性识个告差]别|别[人的]"
)
_OPPOSITES = [
    frozenset(pair.split("/"))
    for pair in "before/after above/below over/under up/down on/off in/out more/few to/from for/against"
    " he/she his/her him/her and/or 之前/之后 和/或".split()
]


class Change(NamedTuple):
    """Spans of two folded texts that stand in each other's place. One may be empty."""

    query: Span
    source: Span


class _Side:
    """One text as tokens: a Chinese character, a word, a number or a sign."""

    def __init__(self, folded: str) -> None:
        signs = {sign.start() for sign in SIGN.finditer(folded)}
        self.found = [t for t in _TOKEN.finditer(folded) if t[0][0].isalnum() or t.start() in signs]
        self.tokens = [token[0].replace(",", "") for token in self.found]

    def span(self, first: int, last: int) -> Span:
        if first < last:
            return self.found[first].start(), self.found[last - 1].end()
        place = self.found[first - 1].end() if first else 0
        return place, place


def changes(query: str, source: str) -> list[Change]:
    """The places where two folded texts differ by more than spacing and punctuation."""
    ours, theirs = _Side(query), _Side(source)
    return [
        Change(ours.span(a, b), theirs.span(c, d))
        for a, b, c, d in _unequal(ours.tokens, theirs.tokens)
        if "".join(ours.tokens[a:b]) != "".join(theirs.tokens[c:d])
    ]


def changed_spans(a: str, b: str) -> tuple[list[Span], list[Span]]:
    """The changed words in each of two plain strings."""
    found = changes(to_text(fold(a)[0]), to_text(fold(b)[0]))
    return [s for s, _ in found if s[0] < s[1]], [s for _, s in found if s[0] < s[1]]


def _unequal(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """The stretches between the blocks of a longest common subsequence, found piece by piece."""
    step = int(_CELLS**0.5)
    a = c = at_ours = at_theirs = 0
    while at_ours < len(ours) and at_theirs < len(theirs):
        common = LCSseq.editops(ours[at_ours : at_ours + step], theirs[at_theirs : at_theirs + step])
        is_last = max(len(ours) - at_ours, len(theirs) - at_theirs) <= step
        for block in common.as_matching_blocks()[:-1]:
            if not is_last and min(block.a, block.b) > step // 2:
                break
            if (a, c) != (at_ours + block.a, at_theirs + block.b):
                yield a, at_ours + block.a, c, at_theirs + block.b
            a, c = at_ours + block.a + block.size, at_theirs + block.b + block.size
        if is_last:
            break
        at_ours, at_theirs = (a, c) if a > at_ours else (at_ours + step // 2, at_theirs + step // 2)
    if (a, c) != (len(ours), len(theirs)):
        yield a, len(ours), c, len(theirs)
