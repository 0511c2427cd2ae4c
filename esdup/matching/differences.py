"""What changed between two texts, word by word."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from esdup.results import Span
from esdup.text.characters import HAN_RANGE, fold, to_text
from esdup.text.normalise import SIGN

_PIECE = 8000
"""How many tokens are compared at once, which keeps the time linear."""

_SYLLABLE = f"{HAN_RANGE}\u3040-\u30ff\uac00-\ud7af"
_CLAUSE = re.compile(r"(?s).(?:[^,.!?;]++|[,.](?= *\d))*+[,.!?;]?")
_TOKEN = re.compile(
    rf"[零〇一二三四五六七八九十百千]+|[{_SYLLABLE}]|\d+(?:[.,:]\d+)*|[^\W\d_{_SYLLABLE}]+(?:'t\b)?"
    rf"|(?ax:{SIGN.pattern})"
)


class Change(NamedTuple):
    """Spans of two folded texts that stand in each other's place. One may be empty."""

    query: Span
    source: Span


class _Side:
    """A stretch of one text as tokens: a Chinese character, a word, a number or a sign."""

    def __init__(self, folded: str, start: int, end: int) -> None:
        self.start = start
        self.found = list(_TOKEN.finditer(folded, start, end))
        self.tokens = " ".join(map(re.Match.group, self.found)).replace(",", "").split()

    def span(self, first: int, last: int) -> Span:
        if first < last:
            return self.found[first].start(), self.found[last - 1].end()
        place = self.found[first - 1].end() if first else self.start
        return place, place


def changes(query: str, source: str) -> list[Change]:
    """The places where two folded texts differ by more than spacing and punctuation."""
    (our_clauses, our_edges), (their_clauses, their_edges) = _clauses(query), _clauses(source)
    found = []
    for start, end, source_start, source_end in _unequal(our_clauses, their_clauses):
        ours = _Side(query, our_edges[start], our_edges[end])
        theirs = _Side(source, their_edges[source_start], their_edges[source_end])
        found += [
            Change(ours.span(a, b), theirs.span(c, d))
            for a, b, c, d in _unequal(ours.tokens, theirs.tokens)
            if "".join(ours.tokens[a:b]) != "".join(theirs.tokens[c:d])
        ]
    return found


def _clauses(folded: str) -> tuple[list[str], list[int]]:
    """Clauses without their spaces, and where they meet. Equal ones need no comparing by word."""
    clauses = _CLAUSE.findall(folded)
    return "\n".join(clauses).replace(" ", "").split("\n")[: len(clauses)], [
        0,
        *accumulate(map(len, clauses)),
    ]


def changed_spans(a: str, b: str) -> tuple[list[Span], list[Span]]:
    """The changed words in each of two plain strings."""
    found = changes(to_text(fold(a)[0]), to_text(fold(b)[0]))
    return [s for s, _ in found if s[0] < s[1]], [s for _, s in found if s[0] < s[1]]


def _unequal(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """The stretches between the blocks of a longest common subsequence, found piece by piece."""
    a = c = at_ours = at_theirs = 0
    while at_ours < len(ours) and at_theirs < len(theirs):
        common = LCSseq.editops(ours[at_ours : at_ours + _PIECE], theirs[at_theirs : at_theirs + _PIECE])
        is_last = max(len(ours) - at_ours, len(theirs) - at_theirs) <= _PIECE
        for block in common.as_matching_blocks()[:-1]:
            if not is_last and min(block.a, block.b) > _PIECE // 2:
                break
            if (a, c) != (at_ours + block.a, at_theirs + block.b):
                yield a, at_ours + block.a, c, at_theirs + block.b
            a, c = at_ours + block.a + block.size, at_theirs + block.b + block.size
        if is_last:
            break
        at_ours, at_theirs = (a, c) if a > at_ours else (at_ours + _PIECE // 2, at_theirs + _PIECE // 2)
    if (a, c) != (len(ours), len(theirs)):
        yield a, len(ours), c, len(theirs)
