"""Classify an edit inside a sentence. It is a fact unless it is shown to be something milder."""

import re
from collections.abc import Callable, Container
from functools import cache
from itertools import pairwise

from esdup.differences import figures, lexicon, lists, signs
from esdup.differences.attachments import without_tracking
from esdup.differences.difference import Kind
from esdup.differences.edits import Edit
from esdup.differences.genres import Genre
from esdup.differences.lexicon import Word, words_over
from esdup.differences.slips import is_slip
from esdup.differences.tokens import LINK, Stretch
from esdup.text.stopwords import EVERYDAY_WORDS, STOP_WORDS

_LINK = re.compile(LINK)
_IN_FORMULA = re.compile(r"[^\w\s]|[\d.]+$|[a-zα-ω]$")
_NEGATIVE_PREFIX = re.compile("un|in|im|il|ir|non|dis|de|anti|mis")


def classify(edit: Edit, genre: Genre) -> tuple[Kind | None, Edit]:
    """Its kind, or None if only spacing, punctuation or capitals differ, and the edit in whole words."""
    (ours, our_marks), (theirs, their_marks) = map(_without_punctuation, edit)
    our_operators, their_operators = our_marks & signs.OPERATORS, their_marks & signs.OPERATORS
    if our_operators and their_operators and our_operators != their_operators and ours == theirs:
        return Kind.FACT, _in_whole_formulae(edit)
    if len(ours) == len(theirs) == 1 and _LINK.fullmatch(ours[0]) and _LINK.fullmatch(theirs[0]):
        links = {without_tracking(side.spelling.cased[slice(*side.span)]) for side in edit}
        return Kind.FORM if len(links) == 1 else Kind.FACT, edit
    if "".join(ours) == "".join(theirs) and _in_digits(ours) == _in_digits(theirs):
        return Kind.FACT if ours and signs.capitals_matter(*map(_trimmed, edit)) else None, edit
    if figures.are_one_date(*edit):
        return Kind.FORM, edit

    edit = Edit(*map(_trimmed, edit))
    figure = _in_whole_figures(edit)
    if figure.ours and figure.theirs and figures.are_one_figure(*figure):
        return Kind.FORM, figure
    whole = _in_whole_words(edit)
    our_words, their_words = (
        [word for word in words_over(side) if word.text not in marks] if side else []
        for side, marks in zip(whole, (our_marks, their_marks), strict=True)
    )
    if is_slip(edit, whole, our_words, their_words):
        return Kind.SLIP, whole
    is_news_edit = genre is Genre.NEWS and (
        _is_same_day(whole) or _adds_detail(whole, our_words, their_words)
    )
    if is_news_edit or _is_wording(whole, our_words, their_words, genre):
        return Kind.WORDING, whole
    has_sign = any(not key[-1].isalnum() for key in ours + theirs)
    return Kind.FACT, _in_whole_formulae(whole) if has_sign else _in_whole_figures(whole)


def are_synonyms(one: str, other: str) -> bool:
    return one != other and any(one in group and other in group for group in _synonyms())


def _without_punctuation(stretch: Stretch) -> tuple[list[str], set[str]]:
    """The tokens that mean something, and the signs that do not."""
    kept, marks = [], set()
    for key, number in zip(stretch.keys, stretch.numbers, strict=True):
        if _is_mark(stretch, number):
            marks.add(key)
        else:
            kept.append(key)
    return kept, marks - set(kept)


def _is_mark(stretch: Stretch, number: int) -> bool:
    key = stretch.tokens.keys[number]
    return (
        len(key) == 1
        and (not key.isalnum() or key == "丨")
        and signs.is_punctuation(stretch.spelling, *stretch.tokens.spans[number])
    )


def _trimmed(stretch: Stretch) -> Stretch:
    first, last = stretch.first, stretch.last
    while first < last and _is_mark(stretch, first):
        first += 1
    while first < last and _is_mark(stretch, last - 1):
        last -= 1
    return stretch if last - first == len(stretch.keys) else Stretch(stretch.tokens, first, last)


def _in_digits(keys: list[str]) -> list[str]:
    return [key for key in keys if key[-1].isdigit()]


def _in_whole_words(edit: Edit) -> Edit:
    """Both sides widen alike, so that 冠 for 文 reads as 欧冠 for 欧文."""
    left = right = 0
    for side in edit:
        if words := words_over(side):
            left, right = max(left, side.first - words[0].first), max(right, words[-1].last - side.last)
    return edit.widened(left, right) if left or right else edit


def _in_whole_figures(edit: Edit) -> Edit:
    """A Chinese number is several tokens."""
    if not any(key in figures.NUMERALS for side in edit for key in side.keys):
        return edit
    return Edit(*(_widened_over(side, figures.NUMERALS.__contains__, ("", " ", "\n")) for side in edit))


def _in_whole_formulae(edit: Edit) -> Edit:
    return Edit(*(_widened_over(side, _IN_FORMULA.match, ("", " ", "  ", ",")) for side in edit))


def _widened_over(stretch: Stretch, belongs: Callable[[str], object], gaps: Container[str]) -> Stretch:
    """Take in the neighbouring tokens that belong, as far as only one of these gaps lies between them."""
    tokens, first, last = stretch.tokens, stretch.first, stretch.last
    while first > 0 and belongs(tokens.keys[first - 1]) and tokens.gap_before(first) in gaps:
        first -= 1
    while last < len(tokens.keys) and belongs(tokens.keys[last]) and tokens.gap_before(last) in gaps:
        last += 1
    return Stretch(tokens, first, last)


def _is_wording(edit: Edit, our_words: list[Word], their_words: list[Word], genre: Genre) -> bool:
    """Whether ordinary words were changed, added or dropped, with nothing to show that the sense changed."""
    ours, theirs = [word.text for word in our_words], [word.text for word in their_words]
    if are_synonyms("".join(ours), "".join(theirs)):
        return not _is_beside_figure(edit.ours, True) or "".join(ours) not in ("to", "with")
    if sorted(ours) == sorted(theirs) and not all(
        lexicon.is_ordinary(w, edit.ours.tokens) for w in our_words
    ):
        return False
    our_own = [word for word in our_words if word.text not in theirs]
    their_own = [word for word in their_words if word.text not in ours]
    telling = [
        [w.text for w in words if not lexicon.is_ordinary(w, side.tokens)]
        for side, words in ((edit.ours, our_words), (edit.theirs, their_words))
    ]
    if telling[0] != telling[1]:
        # A name that the other text has elsewhere may be said once more.
        is_added = not (our_own and their_own)
        added, other = (our_own, edit.theirs) if our_own else (their_own, edit.ours)
        side = edit.ours if our_own else edit.theirs
        return (
            is_added
            and bool(added)
            and all(lexicon.is_ordinary(word, side.tokens) or _is_name_in(word, other) for word in added)
        )
    if any(_is_beside_figure(side, all(edit)) or _is_in_a_name(side) for side in edit if side):
        return False
    return not (our_own and their_own and _say_other_things(edit, our_own, their_own, genre))


def _is_same_day(edit: Edit) -> bool:
    """Whether one side says "today" or "yesterday", and the other the same, a date, or nothing."""
    days = lists.words("relative_days")
    one, other = sorted((side.joined for side in edit), key=days.__contains__)
    return other in days and (one in days or re.fullmatch(r"|(?:\d+月)?\d+日", one) is not None)


def _adds_detail(edit: Edit, our_words: list[Word], their_words: list[Word]) -> bool:
    """Whether one side only adds words, among which may be names but no figure, sign or unknown word."""
    side, words = (
        (edit.ours, our_words) if len(edit.ours.keys) > len(edit.theirs.keys) else (edit.theirs, their_words)
    )
    shorter = min(edit, key=lambda each: len(each.keys))
    if shorter.joined not in side.joined or (shorter and len(shorter.keys) < 2):
        return False
    return all(
        word.text.isalpha()
        and not (lexicon.is_decisive(word) or figures.is_numeral(word.text[0]))
        and bool(
            word.tag or lexicon.is_ordinary(word, side.tokens) or side.tokens.cased(word.first)[0].isupper()
        )
        for word in words
    )


def _is_name_in(word: Word, other: Stretch) -> bool:
    if (
        lexicon.is_decisive(word)
        or figures.is_numeral(word.text)
        or word.tag.startswith(("m", "q", "t", "f"))
    ):
        return False
    return len(word.text) > 1 and word.text.isalpha() and word.text in other.spelling.folded


def _is_beside_figure(stretch: Stretch, is_replaced: bool) -> bool:
    """A word right after a figure is its unit, and one right before it says what kind of bound it is."""
    tokens = stretch.tokens
    follows = (
        stretch.first > 0
        and figures.is_numeral(tokens.keys[stretch.first - 1])
        and tokens.keys[stretch.first - 1] != "一"
        and not tokens.gap_before(stretch.first).strip()
    )
    is_short = len(stretch.keys) == 1 and len(stretch.joined) <= 2
    precedes = is_short and stretch.last < len(tokens.keys) and tokens.keys[stretch.last][-1].isdigit()
    return (follows and is_replaced) or precedes


def _is_in_a_name(stretch: Stretch) -> bool:
    """Whether it lies in the title of a work, or comes after a surname."""
    before = stretch.spelling.folded[max(0, stretch.span[0] - 30) : stretch.span[0]]
    if before.rfind("《") > before.rfind("》"):
        return True
    if not stretch.first or stretch.tokens.gap_before(stretch.first):
        return False
    previous = words_over(Stretch(stretch.tokens, stretch.first - 1, stretch.first))
    return any(word.tag == "nr" and len(word.text) == 1 for word in previous)


def _say_other_things(edit: Edit, ours: list[Word], theirs: list[Word], genre: Genre) -> bool:
    """Whether one word stands for its opposite, for another noun, or for another of the text's own terms."""
    for one in ours:
        for other in theirs:
            if _are_opposites(one.text, other.text):
                return True
    our_nouns, their_nouns = (
        "".join(word.text for word in words if word.tag.startswith("n")) for words in (ours, theirs)
    )
    if our_nouns and their_nouns and set(our_nouns).isdisjoint(their_nouns):
        return True
    return _has_term(ours, edit.theirs, genre) and _has_term(theirs, edit.ours, genre)


def _has_term(words: list[Word], other: Stretch, genre: Genre) -> bool:
    """Whether the other text uses one of these words elsewhere. In rules even a verb is a term."""
    return any(
        word.text not in STOP_WORDS
        and word.text not in EVERYDAY_WORDS
        and (word.tag[:1] in ("", "n") or genre is Genre.RULES)
        and len(word.text) > 1
        and (word.text if word.tag else f" {word.text}") in other.spelling.folded
        for word in words
    )


def _are_opposites(one: str, other: str) -> bool:
    if one.isascii():
        shorter, longer = sorted((lexicon.stem(one), lexicon.stem(other)), key=len)
        if longer.endswith(shorter) and _NEGATIVE_PREFIX.fullmatch(longer.removesuffix(shorter)):
            return True
    ours, theirs = (
        {lexicon.stem(word)} if word.isascii() else _parts(word) - _parts(rest)
        for word, rest in ((one, other), (other, one))
    )
    if (ours ^ theirs) & (figures.NUMERALS - {"一"}):
        return True
    return any(not _opposites().get(each, frozenset()).isdisjoint(theirs) for each in ours)


def _parts(word: str) -> set[str]:
    """Its characters, and each two in a row."""
    return {*word, *map("".join, pairwise(word))}


@cache
def _synonyms() -> list[set[str]]:
    return [set(line.split()) for line in lists.lines("synonyms")]


@cache
def _opposites() -> dict[str, set[str]]:
    opposed: dict[str, set[str]] = {}
    for line in lists.lines("opposites"):
        one, other = ({lexicon.stem(word) for word in side.split(",")} for side in line.split("/"))
        for words, opposites in ((one, other), (other, one)):
            for word in words:
                opposed.setdefault(word, set()).update(opposites)
    return opposed
