"""Refuse most pairs that are no duplicates without aligning them, as a large collection needs."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from esdup.differences import lists, patterns, slips
from esdup.differences.attachments import has_attachments
from esdup.differences.comparison import Comparison
from esdup.differences.figures import NUMERALS
from esdup.differences.genres import SHORTEST_ARTICLE, SHORTEST_NEWS
from esdup.differences.spelling import EITHER_SCRIPT, has_notation
from esdup.differences.tokenising import HAN
from esdup.lazy import lazy
from esdup.results import Span
from esdup.text.hashing import ODD, Hashes, eights, is_among
from esdup.text.normalise import Text

_LONGEST_QUESTION = 1500
"""Past this weight a text is no single question or notice, and nearly always has what could be a frame."""

_FRAMED, _LABELS = 4, 72
"""Frames may make a text this many times as long as its duplicate, and labels add this weight."""

_ENDING = 36
"""Two texts whose streams end in this much of the same have no footers that differ."""

_LEAST_LCS = 0.5
"""The LCS of two short duplicates has this share of the shorter one's letters."""

_PROBE = 12
"""The shorter of two articles is cut into probes of this weight, which are looked for in the other."""

_FEW_PROBES = 8
"""A message is another one if at most one of this many probes of it is found."""

_LEAST_FOUND = 0.4
"""The share of the probes that a duplicate has."""

_LONGEST_FRAMES, _UNSHARED = 900, 0.3
"""What the shorter of two duplicates has of its own is at most this weight, or else this share of it."""

_FREE_PLACES, _WEIGHT_PER_PLACE = 10, 150
"""Duplicates differ in at most this many places, and one more for each this much weight."""

_SIMILAR_WORD = 60
"""A word and its slip are at least this alike, of 100."""

_FRAME_LISTS = ("labels", "notice_openings", patterns.SITE_NOTICES)
_FRAME_LISTS_OF_ARTICLES = ("news_marks", "credits", "captions", *_FRAME_LISTS)

_DIGITS, _THOUSANDS_COMMA, _WORD = re.compile(r"\d+"), re.compile(r",(?=\d{3}\b)"), re.compile("[a-z]+")
_BRACKETED_WORD, _BREAK_IN_FIGURE = re.compile(r"[(<][a-z.]{1,9}[)>]"), re.compile(r"\d\s*\n\d")


def may_be_duplicates(comparison: Comparison) -> bool:
    """False for most pairs that are no duplicates. The others must be aligned."""
    (ours, theirs), ignored = comparison.texts, comparison.ignored
    our_ignored = their_ignored = 0
    if any(ignored):
        our_ignored, their_ignored = (sum(end - start for start, end in spans) for spans in ignored)
    shorter, longer = sorted((ours.weight - our_ignored, theirs.weight - their_ignored))
    if longer > _FRAMED * shorter + _LABELS:
        return False
    if (
        comparison.common[0]
        and not any(ignored)
        and _shares_only_common_text(ours, comparison.common[0], theirs)
    ):
        return False
    if not _share_enough(comparison, shorter / min(ours.weight, theirs.weight)):
        return False
    has_common_footer = any(comparison.common) and ours.stream[-_ENDING:] != theirs.stream[-_ENDING:]
    return has_common_footer or any(ignored) or not plainly_differ(ours, theirs)


def _shares_only_common_text(ours: Text, common: Sequence[Span], theirs: Text) -> bool:
    """Whether all that stands above our common footer is a message that the other text lacks."""
    start, end = common[0]
    if end < ours.weight or not _LABELS < start <= _LONGEST_QUESTION:
        return False
    places = range(0, start - _PROBE, start // _FEW_PROBES)
    if sum(ours.stream[place : place + _PROBE] in theirs.stream for place in places) > 1:
        return False
    message = ours.folded_between(0, start)
    return not any(patterns.has(name, message) for name in _FRAME_LISTS)


def _share_enough(comparison: Comparison, counted: float) -> bool:
    """`counted` is the share of the shorter text that the user does not ignore."""
    shorter, longer = comparison.texts
    if shorter.weight > longer.weight:
        shorter, longer = longer, shorter
    if shorter.weight >= SHORTEST_ARTICLE and not _is_much_edited(shorter, longer, counted):
        return True
    # Two spellings of a question's formulae differ in many places, and are one all the same.
    if shorter.weight >= SHORTEST_ARTICLE and not (
        shorter.weight <= _LONGEST_QUESTION
        and (has_notation(shorter.article) or has_notation(longer.article))
    ):
        return False
    if comparison.lcs_length >= _LEAST_LCS * counted * min(len(shorter.letters), len(longer.letters)):
        return True
    return longer.weight <= _LABELS and has_notation(shorter.raw + longer.raw)


def _is_much_edited(shorter: Text, longer: Text, counted: float) -> bool:
    """Whether two articles differ by more, or in more places, than an article and its repost do."""
    weight = shorter.weight
    probes, other = _probes(shorter.stream, _PROBE), _probes(longer.stream, 1)
    other.sort()
    found = is_among(probes, other)
    share = np.count_nonzero(found) / len(found)
    unshared = (counted - share) * weight
    if share < _LEAST_FOUND * counted or unshared > max(_LONGEST_FRAMES, _UNSHARED * weight):
        return True
    places = int(np.count_nonzero(found[:-1] > found[1:]))
    return places > _FREE_PLACES + weight // _WEIGHT_PER_PLACE


def _probes(stream: bytes, step: int) -> Hashes:
    """A hash of the _PROBE bytes that start at every `step`th place."""
    halves = eights(stream)
    return halves[:-_PROBE:step] * ODD ^ halves[_PROBE - 8 : -8 : step]


def plainly_differ(ours: Text, theirs: Text) -> bool:
    """True only for texts that `Comparison` would not call duplicates either.

    A text with nothing in it that could be a frame can lose a figure or a word only as a fact or a slip.
    So it is enough that it has one which the other text lacks altogether, and which is no slip of any there.
    """
    if max(ours.weight, theirs.weight) > _LONGEST_QUESTION:
        return False
    one, other = _contents(ours), _contents(theirs)
    if one.figures - other.figures and other.figures - one.figures:
        differ = NUMERALS.isdisjoint((one.characters ^ other.characters) - {"一"})
    else:
        is_short = min(ours.weight, theirs.weight) < SHORTEST_ARTICLE
        differ = is_short and (one.has_more_than(other) or other.has_more_than(one))
    return differ and one.is_plain and other.is_plain


class _Contents:
    """The figures, characters and words of a text."""

    def __init__(self, text: Text) -> None:
        self._text, self.characters = text, set(text.folded)
        self.figures = {each.lstrip("0") for each in _DIGITS.findall(_THOUSANDS_COMMA.sub("", text.folded))}

    def has_more_than(self, other: "_Contents") -> bool:
        """Whether it has a character or a word that the other lacks, even as a slip."""
        for character in self.characters - other.characters - _excusable():
            if HAN.match(character) and not slips.may_be_mistaken(character, other._likenesses):
                return True
        return any(
            len(word) > 3
            and word not in other._text.letters
            and not process.extractOne(word, other._words, scorer=fuzz.ratio, score_cutoff=_SIMILAR_WORD)
            for word in self._words - other._words - _excusable()
        )

    @lazy
    def is_plain(self) -> bool:
        """Whether it has no notation, no link and nothing that could be a frame."""
        raw, folded = self._text.article, self._text.folded
        if has_notation(raw) or has_attachments(raw) or "://" in folded or "www." in folded:
            return False
        if _BRACKETED_WORD.search(folded) or ("\n" in raw and _BREAK_IN_FIGURE.search(raw)):
            return False
        if patterns.pattern("leading_labels", folded).match(folded.lstrip()):
            return False
        names = _FRAME_LISTS if self._text.weight < SHORTEST_NEWS else _FRAME_LISTS_OF_ARTICLES
        return not any(patterns.has(name, folded) for name in names)

    @lazy
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._text.folded))

    @lazy
    def _likenesses(self) -> set[str]:
        return set().union(*map(slips.likenesses, self.characters))


_contents = lru_cache(maxsize=256)(_Contents)
"""A record is compared with many of its neighbours, at about the same time."""


@cache
def _excusable() -> frozenset[str]:
    """The words and the Chinese characters that a harmless difference can add or drop."""
    words = {
        word for name in ("particles", "fillers", "same_words", "number_words") for word in lists.words(name)
    }
    characters = HAN.findall("".join([*words, *NUMERALS, *map("".join, EITHER_SCRIPT), "地得年月日号"]))
    return frozenset([*words, *characters])
