"""Find what surrounds a text's content and changes from one posting of it to the next."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from esdup.differences import patterns
from esdup.differences.edits import Edit
from esdup.differences.genres import Genre
from esdup.differences.spelling import Spelling
from esdup.differences.tokenising import TOKEN, Stretch, weight
from esdup.results import Span

_REACH = 100
"""No credit or label is longer than this many characters."""

_WEIGHT_PER_CUE = 150
"""A notice has at least two different phrases about the site, and one for each this much of it."""

_OUTLET = re.compile(r"(?:[\w·]{1,10}[报网社台闻])?(?:记者)?")
_SPACES, _SPACES_AND_DASHES = re.compile(r"\s+"), re.compile(r"[\s:-]+")
_ABBREVIATION = re.compile(r"[(<]([A-Z]{2,6}|(?<=<)[A-Z])(?:\.[A-Z]{1,2})?[)>]")


def content_start(spelling: Spelling) -> int:
    """Where the text starts after its leading labels, such as a question's number."""
    folded, start = spelling.folded, 0
    labels = patterns.pattern("leading_labels", folded)
    while label := labels.match(folded, _after(_SPACES, folded, start)):
        # A figure before a comma or a full stop that Chinese prose uses is the subject, as in 110，我要报警.
        if spelling.shown[label.end() - 1] in "，,。" or not TOKEN.search(folded, label.end()):
            break
        # After "(corrected)" a dash is punctuation, and after "3." it may be a minus.
        is_english = re.search("[a-z]", label[0])
        start = _after(_SPACES_AND_DASHES if is_english else _SPACES, folded, label.end())
    return start


def _after(skipped: re.Pattern[str], folded: str, place: int) -> int:
    found = skipped.match(folded, place)
    return found.end() if found else place


def without_frames(edit: Edit, genre: Genre) -> Edit:
    """The edit less the credits, counters and labels at either end of each side."""
    # Two dates in two datelines may be all that tells the reports of two days apart.
    with_datelines = not edit.has_two_figures
    is_outlet = genre is Genre.NEWS and all(_names_an_outlet(side) for side in edit if side)
    if is_outlet or (not all(edit) and _is_abbreviation(edit.ours or edit.theirs)):
        return Edit(*(side.emptied() for side in edit))
    return Edit(
        *(without_spans(side, frame_spans(side, genre, with_datelines=with_datelines)) for side in edit)
    )


def frame_spans(stretch: Stretch, genre: Genre, *, with_datelines: bool = True) -> list[Span]:
    """The labels, credits and datelines around the stretch."""
    if not stretch:
        return []
    folded, (start, end) = stretch.spelling.folded, stretch.span
    names = ["labels"] if genre is Genre.SHORT else ["labels", "credits"]
    if with_datelines and genre >= Genre.ARTICLE:
        names.append("datelines")
    limit = min(len(folded), end + _REACH)
    return [
        found.span()
        for name in names
        for found in patterns.pattern(name, folded).finditer(folded, max(0, start - _REACH), limit)
        # A match that reaches the limit may have taken it for the end of the text.
        if found.end() < limit or limit == len(folded)
    ]


def without_spans(stretch: Stretch, spans: Sequence[Span]) -> Stretch:
    """The stretch less the tokens at its ends that lie in these spans, and the brackets among those."""
    if not spans:
        return stretch
    tokens = stretch.tokens
    inside = {
        number
        for start, end in spans
        for number in range(
            bisect_left(tokens.starts, start, stretch.first, stretch.last),
            bisect_right(tokens.ends, end, stretch.first, stretch.last),
        )
    }
    if not inside:
        return stretch
    rest = [
        number for number in stretch.numbers if number not in inside and tokens.keys[number] not in "()[]"
    ]
    if not rest:
        return stretch.emptied()
    first = rest[0] if min(inside) < rest[0] else stretch.first
    return Stretch(tokens, first, rest[-1] + 1 if max(inside) > rest[-1] else stretch.last)


def is_notice(folded: str) -> bool:
    """Whether it speaks of the site, as a disclaimer or a menu does."""
    cues = patterns.pattern(patterns.SITE_NOTICES, folded).findall(folded)
    return len(set(cues)) > 1 and len(cues) * _WEIGHT_PER_CUE >= weight(folded)


def _names_an_outlet(stretch: Stretch) -> bool:
    """Whether it says whose reporter it was, as 本报 does before 记者."""
    start, end = stretch.span
    folded = stretch.spelling.folded
    return "记者" in folded[end - 2 : end + 2] and _OUTLET.fullmatch(folded, start, end) is not None


def _is_abbreviation(added: Stretch) -> bool:
    """Whether it only shortens the name before it, as in "World Health Organization (WHO)" or "Ford <F>"."""
    start, end = added.span
    found = _ABBREVIATION.fullmatch(added.spelling.cased, start, end)
    if not found:
        return False
    letters, before = found[1].lower(), added.spelling.folded[max(0, start - 80) : start]
    name = re.search(rf"\b{letters[0]}.*", before, re.S)
    if len(letters) > 3 and re.search(r"[A-Z][a-z]+\s*$", added.spelling.cased[max(0, start - 30) : start]):
        return True  # the initials may be those of the name in another language
    return name is not None and (found[0][0] == "<" or LCSseq.similarity(letters, name[0]) == len(letters))
