"""Show that an edit is mere wording: ordinary words, with nothing to say that the sense has changed."""

import re
from functools import cache
from itertools import pairwise, product

from esdup.differences import figures, lexicon, lists
from esdup.differences.edits import Edit
from esdup.differences.genres import Genre
from esdup.differences.lexicon import Phrase, Word, words_over
from esdup.differences.tokenising import Stretch
from esdup.text.stopwords import EVERYDAY_WORDS, STOP_WORDS

_NEGATIVE_PREFIX = re.compile("un|in|im|il|ir|non|dis|de|anti|mis")


def is_wording(ours: Phrase, theirs: Phrase, genre: Genre) -> bool:
    edit = Edit(ours.stretch, theirs.stretch)
    if genre is Genre.NEWS and _is_same_day(edit):
        return True
    our_own, their_own = ours.without(theirs), theirs.without(ours)
    if not (our_own.words and their_own.words):
        added = our_own if our_own.words else their_own
        # The same words in another order may have changed places as doer and done to.
        return bool(added.words) and _may_be_added(added, genre)
    if ours.unusual_words != theirs.unusual_words or any(map(_is_part_of_fact, edit)):
        return False
    return not _say_other_things(our_own, their_own, genre)


def _is_same_day(edit: Edit) -> bool:
    """Whether one side says "today" or "yesterday", and the other the same, a date, or nothing."""
    days = lists.words("relative_days")
    one, other = sorted((side.joined for side in edit), key=days.__contains__)
    return other in days and (one in days or re.fullmatch(r"|(?:\d+月)?\d+日", one) is not None)


def _may_be_added(added: Phrase, genre: Genre) -> bool:
    """Ordinary words may, unless they become part of a name or of a figure. News may add a name too."""
    tokens = added.stretch.tokens
    unusual = [word for word in added.words if not lexicon.is_ordinary(word, tokens)]
    if genre is not Genre.NEWS:
        return not (unusual or _comes_before_figure(added.stretch) or _is_in_a_name(added.stretch))
    return all(
        (word.tag or tokens.cased(word.first)[0].isupper())
        and not (lexicon.is_decisive(word) or figures.is_numeral(word.text[0]))
        for word in unusual
    )


def _is_part_of_fact(stretch: Stretch) -> bool:
    return _is_unit(stretch) or _comes_before_figure(stretch) or _is_in_a_name(stretch)


def _is_unit(stretch: Stretch) -> bool:
    """Whether it comes right after a figure. 一 is more often an article than a figure."""
    if not stretch.first or stretch.gap_before.strip():
        return False
    before = stretch.tokens.keys[stretch.first - 1]
    return (before != "一" and figures.is_numeral(before)) or before in ("million", "billion", "mln", "bln")


def _comes_before_figure(stretch: Stretch) -> bool:
    """A small word there says what kind of figure it is, as in "rose by 5" and "rose to 5"."""
    following = stretch.spelling.folded[stretch.span[1] : stretch.span[1] + 3]
    return len(stretch.keys) == 1 and len(stretch.joined) <= 2 and following.lstrip(" $£€¥")[:1].isdigit()


def _is_in_a_name(stretch: Stretch) -> bool:
    """Whether it lies in the title of a work, or comes after a surname."""
    before = stretch.spelling.folded[max(0, stretch.span[0] - 30) : stretch.span[0]]
    if before.rfind("《") > before.rfind("》"):
        return True
    if not stretch.first or stretch.gap_before:
        return False
    previous = words_over(Stretch(stretch.tokens, stretch.first - 1, stretch.first))
    return any(word.tag == "nr" and len(word.text) == 1 for word in previous)


def _say_other_things(ours: Phrase, theirs: Phrase, genre: Genre) -> bool:
    """Whether one word stands for its opposite, for another noun, or for another of the text's own terms."""
    if any(_are_opposites(one.text, other.text) for one, other in product(ours.words, theirs.words)):
        return True
    our_nouns, their_nouns = (
        {character for word in phrase.words if word.tag.startswith("n") for character in word.text}
        for phrase in (ours, theirs)
    )
    if our_nouns and their_nouns and our_nouns.isdisjoint(their_nouns):
        return True
    return _has_term(ours.words, theirs.stretch, genre) and _has_term(theirs.words, ours.stretch, genre)


def _has_term(words: list[Word], other: Stretch, genre: Genre) -> bool:
    """Whether the other text uses one of these words elsewhere. In rules even a verb is a term."""
    return any(
        word.text not in STOP_WORDS
        and word.text not in EVERYDAY_WORDS
        and (word.tag[:1] in ("", "n") or genre is Genre.LEGAL)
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
def _opposites() -> dict[str, set[str]]:
    opposed: dict[str, set[str]] = {}
    for line in lists.lines("opposites"):
        one, other = ({lexicon.stem(word) for word in side.split(",")} for side in line.split("/"))
        for words, opposites in ((one, other), (other, one)):
            for word in words:
                opposed.setdefault(word, set()).update(opposites)
    return opposed
