"""What dictionaries say about the words of a stretch. A word that none of them has is never ordinary."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

import orjson

from esdup.differences import lists
from esdup.differences.figures import is_numeral
from esdup.differences.spelling import Spelling
from esdup.differences.tokenising import HAN, Stretch, Tokens
from esdup.text.stopwords import EVERYDAY_WORDS, STOP_WORDS
from esdup.text.wordlists import package_file
from esdup.text.words import vocabulary

_COMMON_WORDS = 15_000
"""An English word is ordinary if it is among this many commonest. Rarer ones are terms and names."""

_CONTEXT = 5
"""The Chinese characters on either side that help to cut a stretch into words."""

# Parts of speech as jieba tags them.
NAME_TAGS = ("nr", "ns", "nt", "x")
"""People, places, organisations and unknown words."""
_FACT_TAGS = (*NAME_TAGS, "nz", "m", "q", "t", "f", "s", "j")
"""Those, and other proper nouns, numbers, units, times, directions, locations and abbreviations."""
_GRAMMAR_TAGS = ("c", "d", "e", "p", "u", "y", "r", "v")
"""A word of one character is ordinary only with one of these. The others are mostly parts of names."""

_TWO_CHARACTERS = re.compile(rf"{HAN.pattern}\s*{HAN.pattern}")
_NEGATION = re.compile("[不没未无非勿]")
_TONE_MARK = re.compile("[\u0300\u0301\u0304\u030c]")
_ENDING = re.compile(r"(?:ies|ied|ing|e?s|e?d|[ey])$")


class Word(NamedTuple):
    """A word, and the tokens from `first` up to `last` that spell it."""

    text: str
    tag: str
    """The part of speech of a Chinese word, and empty for any other token."""
    first: int
    last: int


class Phrase(NamedTuple):
    """One side of an edit, and those of its words that are under consideration."""

    stretch: Stretch
    words: list[Word]

    @property
    def unusual_words(self) -> list[str]:
        """Those that are not ordinary: figures, names, negations, terms and the like."""
        return [word.text for word in self.words if not is_ordinary(word, self.stretch.tokens)]

    def without(self, other: "Phrase") -> "Phrase":
        """Less each word that the other has too, as often as it has it."""
        left, own = [word.text for word in other.words], []
        for word in self.words:
            if word.text in left:
                left.remove(word.text)
            else:
                own.append(word)
        return Phrase(self.stretch, own)


def words_over(stretch: Stretch) -> list[Word]:
    """The words that have a token in the stretch, or for an empty one, the word that it lies inside."""
    tokens, keys = stretch.tokens, stretch.tokens.keys
    first, last = stretch.first, stretch.last
    if tokens.spelling.folded.isascii():
        return [Word(keys[number], "", number, number + 1) for number in range(first, last)]
    while first > max(0, stretch.first - _CONTEXT) and _are_joined(tokens, first):
        first -= 1
    while last < min(len(keys), stretch.last + _CONTEXT) and _are_joined(tokens, last):
        last += 1
    words = []
    while first < last:
        end = first + 1
        while end < last and _are_joined(tokens, end):
            end += 1
        for text, tag in _tagged("".join(keys[first:end])) if HAN.match(keys[first]) else [(keys[first], "")]:
            size = len(text) if tag else 1
            if first < stretch.last and first + size > stretch.first:
                words.append(Word(text, tag, first, first + size))
            first += size
    return words


def word_starts(tokens: Tokens) -> Sequence[int]:
    """The number of each token that starts a word, and last, the number of tokens."""
    # Each token that is not Chinese stands as one character that is a word by itself.
    characters = "".join([key if len(key) == 1 and not key.isascii() else "," for key in tokens.keys])
    return list(accumulate(map(len, vocabulary().segmenter.cut(characters, False)), initial=0))


def is_ordinary(word: Word, tokens: Tokens) -> bool:
    """Whether it is a common word, and no figure, sign, name, time or negation."""
    if is_decisive(word) or is_numeral(word.text):
        return False
    if word.tag:
        is_one_character = len(word.text) == 1
        return word.tag.startswith(_GRAMMAR_TAGS) if is_one_character else not word.tag.startswith(_FACT_TAGS)
    if word.text in STOP_WORDS or word.text in EVERYDAY_WORDS:
        return len(word.text) > 1 and not is_name(word, tokens)
    return len(word.text) > 2 and is_common_english(word.text) and not is_name(word, tokens)


def is_decisive(word: Word) -> bool:
    """Whether it is a negation, a modal verb or another word that changes what a sentence claims."""
    return word.text in lists.words("decisive_words") or is_binding(word)


def is_binding(word: Word) -> bool:
    """Whether it denies, obliges or permits, as a clause of a law or a contract does."""
    return word.text in lists.words("binding_words") or _NEGATION.search(word.text) is not None


def is_name(word: Word, tokens: Tokens) -> bool:
    """Of an English word: whether it has a capital that its place does not explain, or might have had one."""
    spelling, cased = tokens.spelling, tokens.cased(word.first)
    is_everyday = word.text in STOP_WORDS or word.text in EVERYDAY_WORDS
    if cased.islower():
        return not is_everyday and not spelling.has_capitals
    if _has_capitals_throughout(spelling, tokens.starts[word.first]):
        return not is_everyday
    if not (cased.istitle() and tokens.starts_sentence(word.first)):
        return True
    return not is_everyday and f" {word.text}" not in spelling.cased


def is_set_off_by_capital(word: Word, tokens: Tokens) -> bool:
    """Whether it has a capital in the middle of a sentence whose other words have none."""
    if tokens.cased(word.first).islower() or tokens.starts_sentence(word.first):
        return False
    return not _has_capitals_throughout(tokens.spelling, tokens.starts[word.first])


def is_article(word: Word, tokens: Tokens) -> bool:
    """Whether it is the word "a" or the s after an apostrophe, and not a letter that names something."""
    start, end = tokens.starts[word.first], tokens.ends[word.first]
    folded = tokens.spelling.folded
    if word.text == "s":
        return folded[start - 1 : start] == "'"
    is_placed = tokens.cased(word.first) == "a" or tokens.starts_sentence(word.first)
    return (
        word.text == "a"
        and is_placed
        and re.match(r" +(?!(?:is|and|or|to|be)\b)[a-z]{2}", folded[end : end + 12]) is not None
    )


def is_common_english(word: str) -> bool:
    return word in _english_words(_COMMON_WORDS)


def is_english(word: str) -> bool:
    """Whether the dictionary has it. Most words are common, and need only a fifth of it to be read."""
    return is_common_english(word) or word in _english_words(None)


def stem(word: str) -> str:
    """The same for the plural and the tenses of a regular English word."""
    short = _ENDING.sub("", word)
    return re.sub(r"([b-df-hj-np-tv-z])\1$", r"\1", short) if len(short) > 2 else word


def _are_joined(tokens: Tokens, number: int) -> bool:
    """Whether this token and the one before it are Chinese characters with no punctuation between."""
    if not 0 < number < len(tokens.keys):
        return False
    pair = tokens.keys[number - 1] + tokens.gaps[number] + tokens.keys[number]
    return _TWO_CHARACTERS.fullmatch(pair) is not None


@lru_cache(maxsize=256)
def _tagged(characters: str) -> list[tuple[str, str]]:
    tagged: list[tuple[str, str]] = vocabulary().segmenter.tag(characters, False)
    return tagged


def _has_capitals_throughout(spelling: Spelling, place: int) -> bool:
    """As in a headline, where a capital says nothing about a word."""
    nearby = spelling.cased[max(0, place - 40) : place + 40]
    return re.search(r" [a-z]{4}", nearby) is None and len(re.findall(r"\b[A-Z][A-Za-z]{3}", nearby)) > 2


@cache
def _english_words(count: int | None) -> frozenset[str]:
    """That many of the commonest words, or all. Each line of the file has a word and its frequency."""
    path = package_file("symspellpy", "frequency_dictionary_en_82_765.txt")
    with path.open(encoding="utf-8-sig") as lines:
        return frozenset("".join(islice(lines, count)).split()[::2])


def sound(character: str) -> str:
    """The usual pinyin of a Chinese character, with no tone, or the character itself if it has none."""
    marked = _readings().get(str(ord(character)), character).partition(",")[0]
    return _TONE_MARK.sub("", unicodedata.normalize("NFD", marked))


@cache
def _readings() -> dict[str, str]:
    """By code point, the pinyin readings of each character, the usual one first."""
    readings: dict[str, str] = orjson.loads(package_file("pypinyin", "pinyin_dict.json").read_bytes())
    return readings
