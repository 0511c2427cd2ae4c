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
    if are_synonyms(edit.ours.joined, edit.theirs.joined):
        return not _comes_before_figure(edit.ours)
    if genre is Genre.NEWS and _is_same_day(edit):
        return True
    our_own, their_own = ours.without(theirs), theirs.without(ours)
    if not (our_own.words and their_own.words):
        added, other = (our_own, theirs) if our_own.words else (their_own, ours)
        # The same words in another order may have changed places as doer and done to.
        return bool(added.words) and _may_be_added(added, other.stretch, genre)
    if ours.telling_words != theirs.telling_words or any(map(_is_part_of_fact, edit)):
        return False
    return not _say_other_things(our_own, their_own, genre)


def are_synonyms(one: str, other: str) -> bool:
    return one != other and any(one in group and other in group for group in _synonyms())


def _is_same_day(edit: Edit) -> bool:
    """Whether one side says "today" or "yesterday", and the other the same, a date, or nothing."""
    days = lists.words("relative_days")
    one, other = sorted((side.joined for side in edit), key=days.__contains__)
    return other in days and (one in days or re.fullmatch(r"|(?:\d+月)?\d+日", one) is not None)


def _may_be_added(added: Phrase, other: Stretch, genre: Genre) -> bool:
    """Ordinary words may, and a name that the other text has elsewhere. News may add any name."""
    tokens = added.stretch.tokens

    def may_be_added(word: Word) -> bool:
        if lexicon.is_ordinary(word, tokens):
            return True
        if not word.text.isalpha() or lexicon.is_decisive(word) or figures.is_numeral(word.text[0]):
            return False
        if genre is Genre.NEWS and (word.tag or tokens.cased(word.first)[0].isupper()):
            return True
        is_name = len(word.text) > 1 and not word.tag.startswith(("m", "q", "t", "f"))
        return is_name and word.text in other.spelling.folded

    is_inside_fact = _comes_before_figure(added.stretch) or _is_in_a_name(added.stretch)
    return all(map(may_be_added, added.words)) and (genre is Genre.NEWS or not is_inside_fact)


def _is_part_of_fact(stretch: Stretch) -> bool:
    """A word right after a figure is its unit."""
    tokens, before = stretch.tokens, stretch.tokens.keys[stretch.first - 1] if stretch.first else "一"
    is_figure = (before != "一" and figures.is_numeral(before)) or before in (
        "million",
        "billion",
        "mln",
        "bln",
    )
    is_unit = is_figure and not tokens.gaps[stretch.first].strip()
    return is_unit or _comes_before_figure(stretch) or _is_in_a_name(stretch)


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
