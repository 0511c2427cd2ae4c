"""Prove that two stretches differ only by particles, inflections, or errors that make a non-word."""

from collections.abc import Set
from functools import cache

from rapidfuzz.distance import OSA

from esdup.differences import lexicon, lists
from esdup.differences.edits import Edit
from esdup.differences.figures import is_numeral
from esdup.differences.lexicon import Phrase, Word
from esdup.differences.tokenising import HAN, Stretch, Tokens

_SHORTEST_TYPO, _SHORTEST_IN_DOUBT = 3, 7
"""In letters: the shortest word that may be mistyped, and the shortest if the non-word could be a name."""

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
_MISTAKEN_FOR_EACH_OTHER = ({"的", "地", "得"}, {"∪", "u"}, {"∨", "v"}, {"|", "i"}, {"|", "l"})
_INFLECTIONS = ("s", "d", "ing")


def is_slip(edit: Edit, our_phrase: Phrase, their_phrase: Phrase) -> bool:
    """The phrases are the two sides of the edit, widened to whole words."""
    ours, theirs = _without_particles(our_phrase), _without_particles(their_phrase)
    our_words, their_words = _spelled(ours.words), _spelled(theirs.words)
    if our_words in (their_words, _spelled(_without_fillers(theirs))) or their_words == _spelled(
        _without_fillers(ours)
    ):
        # The figures 1 and 2 have the same letters as 12.
        return not any(word.text[-1].isdigit() for word in ours.words + theirs.words)
    if not (edit.ours and edit.theirs):
        return False
    if any({edit.ours.joined, edit.theirs.joined} <= group for group in _MISTAKEN_FOR_EACH_OTHER):
        return True
    if HAN.match(edit.ours.joined) and HAN.match(edit.theirs.joined):
        one, other = Phrase(edit.ours, our_phrase.words), Phrase(edit.theirs, their_phrase.words)
        return _is_wrong_character(one, other) or _is_wrong_character(other, one)
    if _is_misread(ours.stretch, theirs.stretch) or _is_misread(theirs.stretch, ours.stretch):
        return True
    return len(ours.words) == len(theirs.words) and all(
        _is_one_word(one, ours.stretch.tokens, other, theirs.stretch.tokens)
        for one, other in zip(ours.words, theirs.words, strict=True)
    )


def _without_particles(phrase: Phrase) -> Phrase:
    tokens = phrase.stretch.tokens

    def is_particle(word: Word) -> bool:
        if word.text not in lists.words("particles"):
            return False
        if word.text == "个":  # after a number it is a unit
            return not (word.first and is_numeral(tokens.keys[word.first - 1]))
        if word.tag:
            return True
        return lexicon.is_article(word, tokens) if len(word.text) == 1 else not _is_acronym(word, tokens)

    return Phrase(phrase.stretch, [word for word in phrase.words if not is_particle(word)])


def _without_fillers(phrase: Phrase) -> list[Word]:
    tokens = phrase.stretch.tokens

    def is_filler(word: Word) -> bool:
        # "Rose 5%" and "rose to 5%" are two facts.
        if word.text == "to" and any(map(is_numeral, tokens.keys[word.last : word.last + 2])):
            return False
        return word.text in lists.words("fillers") and not _is_acronym(word, tokens)

    return [word for word in phrase.words if not is_filler(word)]


def _is_acronym(word: Word, tokens: Tokens) -> bool:
    return tokens.cased(word.first).isupper() and lexicon.is_name(word, tokens)


def _spelled(words: list[Word]) -> str:
    """The words run together, each in its usual form."""
    return "".join([_usual_form(word.text) for word in words])


def _usual_form(word: str) -> str:
    return _usual_forms().get(word, word)


@cache
def _usual_forms() -> dict[str, str]:
    return {form: line.split()[0] for line in lists.lines("same_words") for form in line.split()}


def _is_one_word(one: Word, ours: Tokens, other: Word, theirs: Tokens) -> bool:
    """Whether two English words are one, inflected or mistyped."""
    if _usual_form(one.text) == _usual_form(other.text):
        return True
    if not (one.text + other.text).isalpha():
        return False
    if lexicon.is_set_off_by_capital(one, ours) or lexicon.is_set_off_by_capital(other, theirs):
        return False
    right, wrong = (one.text, other.text) if lexicon.is_english(one.text) else (other.text, one.text)
    if lexicon.is_english(wrong):
        # Plan and plane, or part and party, have one stem and are two words.
        is_inflected = right.endswith(_INFLECTIONS) or wrong.endswith(_INFLECTIONS)
        return is_inflected and lexicon.stem(right) == lexicon.stem(wrong)
    is_in_doubt = not (ours.cased(one.first) + theirs.cased(other.first)).islower() or lexicon.is_name(
        one, ours
    )
    return (
        lexicon.is_english(right)
        and len(right) >= (_SHORTEST_IN_DOUBT if is_in_doubt else _SHORTEST_TYPO)
        and right[0] == wrong[0]
        and OSA.distance(right, wrong) == 1
    )


def _is_misread(right: Stretch, wrong: Stretch) -> bool:
    """Whether OCR has turned a common word into a non-word that looks like it, such as "he1lo" or "rnany"."""
    meant, read = right.joined, wrong.folded
    if (
        len(meant) < _SHORTEST_TYPO
        or not lexicon.is_common_english(meant)
        or not wrong.tokens.cased(wrong.first).islower()
    ):
        return False
    return _shape(meant) == _shape(read) and not lexicon.is_english(read)


def _shape(word: str) -> str:
    for one, other in _OCR_CONFUSIONS:
        word = word.replace(one, other)
    return word


def _is_wrong_character(right: Phrase, wrong: Phrase) -> bool:
    """Whether one side has a word, and the other a character that sounds or looks alike and makes none."""
    one, other = right.stretch.joined, wrong.stretch.joined
    if len(one) != 1 or len(other) != 1 or is_numeral(one) or is_numeral(other):
        return False
    meant, written = (
        next(word for word in side.words if word.first <= side.stretch.first < word.last)
        for side in (right, wrong)
    )
    if len(written.text) > 1 or meant.tag.startswith(lexicon.NAME_TAGS):
        return False
    if _is_rare(other) and not _is_rare(one):
        return len(meant.text) > 1 or meant.text in lists.words("particles")
    # A surname in place of a word's first character may start a name of two.
    if len(meant.text) == 1 or lexicon.is_decisive(written) or (written.tag == "nr" and len(meant.text) < 3):
        return False
    return bool(likenesses(one) & likenesses(other) - {_RARE})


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
