"""Align two spellings, and give the places where their tokens differ."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from esdup.differences.signs import capitals_matter
from esdup.differences.spelling import Spelling
from esdup.differences.tokenising import Stretch, Tokens, weight
from esdup.results import Span

_AT_ONCE = 8000
"""How many clauses or tokens are aligned at once, which keeps the time linear."""

_CHANCE = 9
"""Shared tokens up to this weight, between much longer changes, agree by chance and join them into one."""

# A mark inside a figure or a link ends no clause.
_CLAUSE = re.compile(r"(?s)(?:[^,.?;]++|(?<![^\0-\x7f])[,.?;](?=[!-~]))*+[,.?;]*+")
_DIGIT = re.compile(r"\d")

Ranges = tuple[int, int, int, int]
"""A range of our sequence and a range of theirs. The code calls them `a` to `b`, and `c` to `d`."""


class Edit(NamedTuple):
    """Tokens of the two texts that stand in each other's place. One side may be empty."""

    ours: Stretch
    theirs: Stretch

    @property
    def has_two_figures(self) -> bool:
        """Whether each side has a figure in digits."""
        return bool(_DIGIT.search(self.ours.joined) and _DIGIT.search(self.theirs.joined))

    def widened(self, left: int, right: int) -> "Edit":
        return Edit(self.ours.widened(left, right), self.theirs.widened(left, right))


def edits(ours: Spelling, our_span: Span, theirs: Spelling, their_span: Span) -> Iterator[Edit]:
    """In order. A token that differs only in its capitals is an edit too, where they matter."""
    our_clauses, our_edges = _clauses(ours, our_span)
    their_clauses, their_edges = _clauses(theirs, their_span)
    unequal = _unequal(our_clauses, their_clauses)
    for a, b, c, d in _with_context(unequal, len(our_clauses), len(their_clauses)):
        yield from _token_edits(
            Tokens(ours, our_edges[a], our_edges[b]), Tokens(theirs, their_edges[c], their_edges[d])
        )


def _clauses(spelling: Spelling, span: Span) -> tuple[list[str], list[int]]:
    """The clauses, and where they meet. Those that are equal need no comparing token by token."""
    clauses = _CLAUSE.findall(spelling.cased, *span)
    edges = list(accumulate(map(len, clauses), initial=span[0]))
    return list(map(" ".join, map(str.split, clauses))), edges


def _token_edits(ours: Tokens, theirs: Tokens) -> Iterator[Edit]:
    found = _without_chance(_unequal(ours.keys, theirs.keys), ours.keys, theirs.keys)
    has_capitals = ours.spelling.has_capitals or theirs.spelling.has_capitals
    next_starts = [*(ranges[0] for ranges in found[1:]), len(ours.keys)]
    done_ours = done_theirs = 0
    for (a, b, c, d), next_start in zip(found, next_starts, strict=False):
        if a == b or c == d:
            added = (ours, a, b) if a < b else (theirs, c, d)
            shift = _best_shift(*added, a - done_ours, next_start - b)
            a, b, c, d = a + shift, b + shift, c + shift, d + shift
        if has_capitals:
            yield from _recased(ours, theirs, (done_ours, a, done_theirs, c))
        yield Edit(Stretch(ours, a, b), Stretch(theirs, c, d))
        done_ours, done_theirs = b, d
    if has_capitals:
        yield from _recased(ours, theirs, (done_ours, len(ours.keys), done_theirs, len(theirs.keys)))


def _recased(ours: Tokens, theirs: Tokens, equal: Ranges) -> list[Edit]:
    """Among equal tokens, those whose capitals differ and matter."""
    a, b, c, d = equal
    if a == b or (
        ours.spelling.cased[ours.starts[a] : ours.ends[b - 1]]
        == theirs.spelling.cased[theirs.starts[c] : theirs.ends[d - 1]]
    ):
        return []
    found = (
        Edit(Stretch(ours, one, one + 1), Stretch(theirs, other, other + 1))
        for one, other in zip(range(a, b), range(c, d), strict=True)
        if ours.cased(one) != theirs.cased(other)
    )
    return [edit for edit in found if capitals_matter(*edit)]


def _unequal(ours: Sequence[str], theirs: Sequence[str]) -> list[Ranges]:
    """What lies between the blocks of a longest common subsequence.

    Long sequences are aligned a window at a time, and only the first half of each window's result is kept.
    """
    found = []
    a = c = at_ours = at_theirs = 0
    while at_ours < len(ours) and at_theirs < len(theirs):
        common = LCSseq.editops(ours[at_ours : at_ours + _AT_ONCE], theirs[at_theirs : at_theirs + _AT_ONCE])
        is_last = max(len(ours) - at_ours, len(theirs) - at_theirs) <= _AT_ONCE
        for block in common.as_matching_blocks()[:-1]:
            if not is_last and min(block.a, block.b) > _AT_ONCE // 2:
                break
            b, d = at_ours + block.a, at_theirs + block.b
            if a != b or c != d:
                found.append((a, b, c, d))
            a, c = b + block.size, d + block.size
        if is_last:
            break
        at_ours, at_theirs = (a, c) if a > at_ours else (at_ours + _AT_ONCE // 2, at_theirs + _AT_ONCE // 2)
    if (a, c) != (len(ours), len(theirs)):
        found.append((a, len(ours), c, len(theirs)))
    return found


def _with_context(found: Sequence[Ranges], our_count: int, their_count: int) -> list[Ranges]:
    """Add the clause on either side, so that an insertion can move to where its sentence starts."""
    joined: list[Ranges] = []
    for a, b, c, d in found:
        before, after = min(a, c, 1), min(our_count - b, their_count - d, 1)
        a, c = a - before, c - before
        if joined and a < joined[-1][1]:
            a, _, c, _ = joined.pop()
        joined.append((a, b + after, c, d + after))
    return joined


def _without_chance(found: Sequence[Ranges], ours: list[str], theirs: list[str]) -> list[Ranges]:
    """Join two changes if what agrees between them is shorter than both, or under a sixth of either."""
    joined: list[Ranges] = []
    sizes: list[int] = []
    for a, b, c, d in found:
        size = max(weight("".join(ours[a:b])), weight("".join(theirs[c:d])))
        while joined and a - joined[-1][1] <= _CHANCE:
            between, earlier = weight("".join(ours[joined[-1][1] : a])), sizes[-1]
            if between > _CHANCE or (between >= min(earlier, size) and 6 * between > max(earlier, size)):
                break
            a, _, c, _ = joined.pop()
            size += sizes.pop() + between
        joined.append((a, b, c, d))
        sizes.append(size)
    trimmed = (_trimmed(ranges, ours, theirs) for ranges in joined)
    return [(a, b, c, d) for a, b, c, d in trimmed if a < b or c < d]


def _trimmed(ranges: Ranges, ours: list[str], theirs: list[str]) -> Ranges:
    """A joined change less the tokens that its two sides begin and end with."""
    a, b, c, d = ranges
    while a < b and c < d and ours[a] == theirs[c]:
        a, c = a + 1, c + 1
    while a < b and c < d and ours[b - 1] == theirs[d - 1]:
        b, d = b - 1, d - 1
    return a, b, c, d


def _best_shift(tokens: Tokens, first: int, last: int, room_before: int, room_after: int) -> int:
    """An insertion that begins as the text after it does could lie in several places. Punctuation tells."""
    keys, earliest, latest = tokens.keys, 0, 0
    while earliest < room_before and keys[first - earliest - 1] == keys[last - earliest - 1]:
        earliest += 1
    while latest < room_after and keys[first + latest] == keys[last + latest]:
        latest += 1
    if not (earliest or latest):
        return 0

    def fit(shift: int) -> tuple[int, int]:
        edges = first + shift, last + shift
        marks = sum(2 * tokens.starts_sentence(edge) + bool(tokens.gaps[edge]) for edge in edges)
        return marks, -abs(shift)

    return max(range(-earliest, latest + 1), key=fit)
