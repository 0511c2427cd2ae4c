"""Prove that two stretches differ only by particles, inflections, or errors that make a non-word."""

from collections.abc import Set
from functools import cache

from rapidfuzz.distance import OSA

from esdup.differences import lexicon, lists
from esdup.differences.edits import Edit
from esdup.differences.figures import is_numeral
from esdup.differences.lexicon import Phrase, Word
from esdup.differences.tokenising import HAN, Stretch

_SHORTEST_TYPO, _SHORTEST_SUBSTITUTION = 5, 7
"""In letters. A shorter non-word, or one with a letter in another's place, is too often a name."""

_OCR_CONFUSIONS = (
    ("rn", "m"),
    ("cl", "d"),
    ("vv", "w"),
    ("1", "l"),
    ("i", "l"),
    ("0", "o"),
    ("c", "e"),
    ("5", "s"),
)
_RARE = "rare"
_SIGNS_READ_AS_LETTERS = ({"∪", "u"}, {"∨", "v"}, {"|", "i"}, {"|", "l"})


def is_slip(edit: Edit, our_phrase: Phrase, their_phrase: Phrase) -> bool:
    """The phrases are the two sides of the edit, widened to whole words."""
    whole, our_words, their_words = (
        Edit(our_phrase.stretch, their_phrase.stretch),
        our_phrase.words,
        their_phrase.words,
    )
    ours, theirs = _telling(whole.ours, our_words), _telling(whole.theirs, their_words)
    our_rest, their_rest = _without_fillers(whole.ours, ours), _without_fillers(whole.theirs, theirs)
    if any(
        _spelled(one) == _spelled(other)
        for one, other in ((ours, theirs), (our_rest, theirs), (ours, their_rest))
    ):
        # Figures that run together are equal as letters too.
        return not any(word.text[-1].isdigit() for word in ours + theirs)
    if _without_particle(edit, our_words, their_words):
        return True
    if not (edit.ours and edit.theirs):
        return False
    pair = {edit.ours.joined, edit.theirs.joined}
    if pair in _SIGNS_READ_AS_LETTERS or (pair <= set("的地得") and not _is_in_noun(our_words + their_words)):
        return True
    if HAN.match(edit.ours.joined) and HAN.match(edit.theirs.joined):
        return _is_wrong_character(edit.ours, our_words, edit.theirs, their_words) or _is_wrong_character(
            edit.theirs, their_words, edit.ours, our_words
        )
    if len(ours) == len(theirs):
        return all(
            _is_one_word(one, whole.ours, other, whole.theirs)
            for one, other in zip(ours, theirs, strict=True)
        )
    return _is_misread(whole.ours, whole.theirs) or _is_misread(whole.theirs, whole.ours)


def _telling(stretch: Stretch, words: list[Word]) -> list[Word]:
    """The words less the particles."""
    tokens = stretch.tokens

    def is_particle(word: Word) -> bool:
        if word.text not in lists.words("particles"):
            return False
        if word.tag:
            return not (word.first and is_numeral(tokens.keys[word.first - 1]) and word.text == "个")
        return lexicon.is_article(word, tokens) if len(word.text) == 1 else not _is_acronym(word, stretch)

    return [word for word in words if not is_particle(word)]


def _without_fillers(stretch: Stretch, words: list[Word]) -> list[Word]:
    def is_filler(word: Word) -> bool:
        # "Rose 5%" and "rose to 5%" are two facts.
        is_bound = word.text == "to" and any(map(is_numeral, stretch.tokens.keys[word.last : word.last + 2]))
        return word.text in lists.words("fillers") and not is_bound and not _is_acronym(word, stretch)

    return [word for word in words if not is_filler(word)]


def _is_acronym(word: Word, stretch: Stretch) -> bool:
    return stretch.tokens.cased(word.first).isupper() and lexicon.is_name(word, stretch.tokens)


def _spelled(words: list[Word]) -> str:
    return "".join(_usual_form(word.text) for word in words)


def _without_particle(edit: Edit, our_words: list[Word], their_words: list[Word]) -> bool:
    """Whether one side only adds a 的 that the dictionary takes as the end of a word, as in 我的."""
    added, words = (edit.ours, our_words) if edit.ours else (edit.theirs, their_words)
    if (edit.ours and edit.theirs) or added.joined not in ("的", "啊", "呀", "呢"):
        return False
    holding = [word for word in words if word.first <= added.first < word.last]
    return all(word.last == added.last for word in holding) and not _is_in_noun(holding)


def _is_in_noun(words: list[Word]) -> bool:
    return any(len(word.text) > 1 and word.tag.startswith("n") for word in words)


def _usual_form(word: str) -> str:
    return _usual_forms().get(word, word)


@cache
def _usual_forms() -> dict[str, str]:
    return {form: line.split()[0] for line in lists.lines("same_words") for form in line.split()}


def _is_one_word(one: Word, ours: Stretch, other: Word, theirs: Stretch) -> bool:
    """Whether two English words are one, inflected or mistyped."""
    if _usual_form(one.text) == _usual_form(other.text):
        return True
    if not (one.text + other.text).isalpha() or one.tag or other.tag:
        return False
    if lexicon.is_set_off_by_capital(one, ours.tokens) or lexicon.is_set_off_by_capital(other, theirs.tokens):
        return False
    right, wrong = (one.text, other.text) if lexicon.is_english(one.text) else (other.text, one.text)
    if lexicon.is_english(wrong):
        return lexicon.stem(right) == lexicon.stem(wrong) and not _ends_in_e_only(right, wrong)
    if not lexicon.is_english(right) or (right[0] != wrong[0] and not _looks_like(wrong, right)):
        return False
    is_substitution = len(right) == len(wrong) and sorted(right) != sorted(wrong)
    shortest = _SHORTEST_SUBSTITUTION if is_substitution else _SHORTEST_TYPO
    is_plain = all(side.tokens.cased(word.first).islower() for word, side in ((one, ours), (other, theirs)))
    if is_plain and not lexicon.is_name(one, ours.tokens):
        shortest = 3
    return (len(right) >= shortest and OSA.distance(right, wrong) == 1) or _looks_like(wrong, right)


def _ends_in_e_only(one: str, other: str) -> bool:
    """Plan and plane, or part and party, have one stem and are two words."""
    return not any(word.endswith(("s", "d", "ing")) for word in (one, other))


def _is_misread(right: Stretch, wrong: Stretch) -> bool:
    """Whether a word was read with a digit for a letter, as "he1lo"."""
    is_word = len(right.keys) == 1 and lexicon.is_common_english(right.joined)
    return is_word and " " not in wrong.folded and _looks_like(wrong.joined, right.joined)


def _looks_like(one: str, other: str) -> bool:
    for misread, meant in _OCR_CONFUSIONS:
        one, other = one.replace(misread, meant), other.replace(misread, meant)
    return len(one) > 2 and one == other


def _is_wrong_character(
    right: Stretch, right_words: list[Word], wrong: Stretch, wrong_words: list[Word]
) -> bool:
    """Whether one side has a word, and the other a character that sounds or looks alike and makes none."""
    if len(right.keys) != 1 or len(wrong.keys) != 1 or any(map(is_numeral, (right.joined, wrong.joined))):
        return False
    meant, written = (
        next(word for word in words if word.first <= side.first < word.last)
        for side, words in ((right, right_words), (wrong, wrong_words))
    )
    if len(written.text) > 1 or meant.tag.startswith(("nr", "ns", "nt", "x")):
        return False
    if _is_rare(wrong.joined) and not _is_rare(right.joined):
        return len(meant.text) > 1 or meant.text in lists.words("particles")
    if len(meant.text) == 1 or lexicon.is_decisive(written) or (written.tag == "nr" and len(meant.text) < 3):
        return False
    return not (likenesses(right.joined) - {_RARE}).isdisjoint(likenesses(wrong.joined))


def may_be_mistaken(character: str, others: Set[str]) -> bool:
    """Whether a Chinese character could be a slip for one with these `likenesses`, or the reverse."""
    return _RARE in others or _is_rare(character) or not likenesses(character).isdisjoint(others)


@cache
def _is_rare(character: str) -> bool:
    """Chinese prose is written with the 6,763 characters of GB 2312. OCR brings in the others."""
    return not character.encode("gb2312", "ignore")


@cache
def likenesses(character: str) -> frozenset[str]:
    """Of a Chinese character: its sound, the groups of those that look like it, and whether it is rare."""
    if not HAN.match(character):
        return frozenset()
    shapes = (group for group in lists.words("lookalike_characters") if character in group)
    return frozenset([lexicon.sound(character), *shapes, *[_RARE] * _is_rare(character)])
