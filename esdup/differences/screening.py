"""Refuse most pairs that are no duplicates without aligning them, as a large collection needs."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from esdup.differences import lists, slips
from esdup.differences.attachments import has_attachments
from esdup.differences.comparison import SpanPair
from esdup.differences.figures import NUMERALS
from esdup.differences.genres import SHORTEST_ARTICLE, SHORTEST_NEWS
from esdup.differences.spelling import EITHER_SCRIPT, has_notation
from esdup.differences.tokens import HAN
from esdup.text.distances import EXACT_UP_TO, lcs_length
from esdup.text.normalise import Text

_LONGEST = 1500
"""Past this weight a text is no single question or notice, and nearly always has what could be a frame."""

_FRAMES = ("labels", "notice_openings", "notice_words")
_FRAMES_OF_ARTICLES = ("credits", "captions", "news_marks")

_IN_COMMON, _FRAMED, _LABELS = 0.5, 4, 72
"""Duplicates have this share of the shorter one's letters in common. Frames may make a text this many times
as long, and labels add this weight."""

_UNFRAMED, _CREDITS, _NOTICE = 1.3, 360, 500
"""A text is at most this many times as long as its duplicate, plus this weight, unless it has common text
or speaks of its site within this many characters of either end."""

_FREE_PLACES, _WEIGHT_PER_PLACE, _AGREEING = 10, 120, 9
"""Duplicates differ in at most this many places, and one more for each this much weight. Two places are
apart if this weight agrees between them."""

_LONGEST_FRAMES, _UNSHARED = 900, 0.3
"""What the shorter of two duplicates has of its own is at most this weight, or else this share of it."""

_SIMILAR_WORD = 60
"""A word and its slip are at least this alike, of 100."""


class _Content(NamedTuple):
    figures: frozenset[str]
    characters: frozenset[str]
    """The Chinese ones."""
    words: frozenset[str]


def may_be_duplicates(ours: Text, theirs: Text, ignored: SpanPair, *, has_common: bool) -> bool:
    """Whether they are alike enough, as wholes, to be worth listing their differences."""
    our_ignored, their_ignored = (sum(end - start for start, end in spans) for spans in ignored)
    shorter, longer = sorted((ours.weight - our_ignored, theirs.weight - their_ignored))
    if longer > _FRAMED * shorter + _LABELS:
        return False
    if longer > _UNFRAMED * shorter + _CREDITS and not (
        has_common or _has_notice(ours) or _has_notice(theirs)
    ):
        return False
    share = shorter / min(ours.weight, theirs.weight)
    if lcs_length(ours.letters, theirs.letters) < _IN_COMMON * share * min(
        len(ours.letters), len(theirs.letters)
    ):
        return longer <= _LABELS and has_notation(ours.raw + theirs.raw)
    return not _is_much_edited(ours, theirs, min(our_ignored, their_ignored))


def _has_notice(text: Text) -> bool:
    ends = f"{text.folded[:_NOTICE]} {text.folded[-_NOTICE:]}"
    return any(lists.pattern(name).search(ends) for name in ("notice_words", "notice_openings"))


def _is_much_edited(ours: Text, theirs: Text, ignored: int) -> bool:
    """Whether two long texts differ by more, or in more places, than an article and its repost do."""
    one, other, shorter = ours.letters, theirs.letters, min(ours.weight, theirs.weight)
    if shorter < SHORTEST_ARTICLE or len(one) * len(other) > EXACT_UP_TO // 10:
        return False
    # A gap counts only between two stretches that agree, so that a header or a footer is one place at most.
    agreeing = _AGREEING * len(one) / ours.weight
    blocks = [each for each in LCSseq.editops(one, other).as_matching_blocks() if each.size >= agreeing]
    unshared = shorter * (1 - sum(each.size for each in blocks) / min(len(one), len(other))) - ignored
    is_broken_up = len(blocks) > _FREE_PLACES + shorter // _WEIGHT_PER_PLACE
    if not (is_broken_up or unshared > max(_LONGEST_FRAMES, _UNSHARED * shorter)):
        return False
    # Two spellings of a question's formulae differ in many places, and are one all the same.
    return shorter > _LONGEST or not (has_notation(ours.article) or has_notation(theirs.article))


def plainly_differ(ours: Text, theirs: Text) -> bool:
    """True only for texts that `Comparison` would not call duplicates either.

    A text with nothing in it that could be a frame can lose a figure or a word only as a fact or a slip.
    So one that the other text lacks altogether, and that is no slip of any there, settles the matter.
    """
    if max(ours.weight, theirs.weight) > _LONGEST:
        return False
    one, other = (
        _content(ours.article, ours.folded, ours.weight),
        _content(theirs.article, theirs.folded, theirs.weight),
    )
    if one is None or other is None:
        return False
    if one.figures - other.figures and other.figures - one.figures:
        return NUMERALS.isdisjoint((one.characters ^ other.characters) - {"一"})
    if min(ours.weight, theirs.weight) >= SHORTEST_ARTICLE:
        return False
    return _has_its_own(one, other, theirs) or _has_its_own(other, one, ours)


@lru_cache(maxsize=256)
def _content(raw: str, folded: str, weight: int) -> _Content | None:
    """None for a text that has notation, a link, or something that could be a frame."""
    names = _FRAMES if weight < SHORTEST_NEWS else _FRAMES + _FRAMES_OF_ARTICLES
    if has_notation(raw) or has_attachments(raw) or re.search(r"://|www\.|[(<][a-z.]{1,9}[)>]", folded):
        return None
    if re.search(r"\d\s*\n\d", raw):  # a line may break inside a figure
        return None
    if lists.pattern("leading_labels").match(folded.lstrip()) or any(
        lists.pattern(n).search(folded) for n in names
    ):
        return None
    figures = frozenset(
        figure.lstrip("0") for figure in re.findall(r"\d+", re.sub(r",(?=\d{3}\b)", "", folded))
    )
    return _Content(figures, frozenset(HAN.findall(folded)), frozenset(re.findall("[a-z]+", folded)))


def _has_its_own(one: _Content, other: _Content, other_text: Text) -> bool:
    for character in one.characters - other.characters - _excusable():
        if not any(slips.may_be_mistaken(character, each) for each in other.characters):
            return True
    return any(
        len(word) > 3
        and word not in other_text.letters
        and not process.extractOne(word, other.words, scorer=fuzz.ratio, score_cutoff=_SIMILAR_WORD)
        for word in one.words - other.words - _excusable()
    )


@cache
def _excusable() -> frozenset[str]:
    """The words and the Chinese characters that a harmless difference can add or drop."""
    words = {
        word for name in ("particles", "fillers", "same_words", "number_words") for word in lists.words(name)
    }
    characters = HAN.findall("".join([*words, *NUMERALS, *map("".join, EITHER_SCRIPT), "地得年月日号丨"]))
    return frozenset([*words, *characters])
