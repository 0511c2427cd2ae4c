"""Cut texts into words and weigh them. Words are hashes here; no Python object is made for each."""

import importlib.util
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.errors import InputError
from esdup.text.characters import DIGIT, HAN, SPACE, Codes, fold, to_codes, to_text
from esdup.text.hashing import LOW_BYTES, ODD, Hashes, Places, is_new, mix, starts_of
from esdup.text.normalise import Text, normalise
from esdup.text.stopwords import EVERYDAY_WORDS, STOP_WORDS

if TYPE_CHECKING:
    import rjieba

DICTIONARY_SCALE = 1_000_000
"""A dictionary gives each word the number of documents, out of this many, that hold it."""

WEIGHT_UNIT = 8
"""Weights are whole numbers: the IDF times this."""

# The IDF of a word that no table has. A longer Latin word is, as a rule, a rarer one.
_UNKNOWN_HAN, _UNKNOWN_NUMBER = 11 * WEIGHT_UNIT, 5 * WEIGHT_UNIT
_UNKNOWN_BY_LENGTH = np.array([0, 2, 3, 5, 6, 7, 8, 8, 9], np.uint8) * WEIGHT_UNIT
_EVERYDAY_IDF = 2.5
_SLOT_BITS = 21
_LOW_CHARACTERS = LOW_BYTES[::2].copy()


@dataclass(frozen=True)
class Bag:
    """The distinct words of a text in order of hash, with TF-IDF weights scaled to length one."""

    hashes: Hashes
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, hashes: Hashes, weights: NDArray[np.integer]) -> "Bag":
        """From each occurrence of a word and its IDF."""
        order = hashes.argsort()
        hashes = hashes[order]
        firsts = is_new(hashes).nonzero()[0]
        counts = np.append(firsts[1:], len(hashes)) - firsts
        scaled = (1 + np.log(counts)) * weights[order[firsts]]
        return cls(hashes[firsts], scaled / (math.sqrt((scaled * scaled).sum()) or 1))

    def shared(self, other: "Bag") -> tuple[Places, Places]:
        """Where the words that both bags hold stand in each."""
        if not len(other.hashes):
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        theirs = other.hashes.searchsorted(self.hashes)
        ours = (other.hashes.take(theirs, mode="clip") == self.hashes).nonzero()[0]
        return ours, theirs[ours]

    def cosine(self, other: "Bag") -> float:
        ours, theirs = self.shared(other)
        return min(1.0, float((self.weights[ours] * other.weights[theirs]).sum()))


class Words(NamedTuple):
    """The words of several texts in order. Those of text `n` run from `bounds[n]` to `bounds[n + 1]`."""

    hashes: Hashes
    weights: NDArray[np.uint8]
    starts: Places
    """Where each word starts in the folded texts, joined with one character between them."""
    ends: Places
    bounds: Places
    firsts: Places
    """Where each text starts in that same string."""

    def of(self, number: int) -> "Words":
        """The words of one text, with positions in its own folded form."""
        part, first = slice(self.bounds[number], self.bounds[number + 1]), self.firsts[number]
        hashes, starts, ends = self.hashes[part], self.starts[part] - first, self.ends[part] - first
        return Words(hashes, self.weights[part], starts, ends, starts_of([len(hashes)]), self.firsts[:1])

    def bag(self, number: int) -> Bag:
        part = slice(self.bounds[number], self.bounds[number + 1])
        return Bag.of(self.hashes[part], self.weights[part])


class Vocabulary:
    """jieba's words and IDF weights, extended by the text of a user's dictionary. Loads on first use."""

    def __init__(self, dictionary: str = "") -> None:
        self._learned = _parse(dictionary)

    def words(self, texts: Sequence[Text]) -> Words:
        codes, kinds = fold("\0".join([*(text.folded for text in texts), ""]))
        firsts = starts_of([len(text.folded) + 1 for text in texts])
        kinds[firsts[1:] - 1] = SPACE + 1
        # Spaces go first, so that a line break inside a Chinese word does not split it.
        places = (kinds != SPACE).nonzero()[0]
        codes, kinds = codes[places], kinds[places]
        is_han = kinds == HAN
        is_break = is_new(np.minimum(kinds, DIGIT) + is_han)
        is_break[1:] |= (places[1:] - places[:-1] > 1) & ~is_han[1:]
        if is_han.any():
            is_break[self._han_breaks(codes, is_han)] = True
        breaks = is_break.nonzero()[0]
        numbers = (kinds[breaks] >= DIGIT).nonzero()[0]
        starts, ends = breaks[numbers], breaks[numbers + 1]

        hashes = hash_words(codes, starts, ends - starts)
        first_kinds = kinds[starts]
        unknown = _UNKNOWN_BY_LENGTH.take(ends - starts, mode="clip")
        unknown[first_kinds == DIGIT] = _UNKNOWN_NUMBER
        entries = self._table.take((hashes >> (64 - _SLOT_BITS)).view(np.intp)) ^ (
            hashes.astype(np.uint32) << 8
        )
        weights = np.where(entries < 256, entries, np.where(first_kinds == HAN, _UNKNOWN_HAN, unknown))
        starts = places[starts]
        return Words(
            hashes,
            weights.astype(np.uint8),
            starts,
            places[ends - 1] + 1,
            starts.searchsorted(firsts),
            firsts,
        )

    @cached_property
    def segmenter(self) -> "rjieba.Jieba":
        import rjieba

        if not self._learned:
            return rjieba._DEFAULT_JIEBA
        segmenter = rjieba.Jieba()
        for word, count in self._learned.items():
            if len(word) > 1 and not word.isascii() and not segmenter.has_word(word):
                # The suggestion is just enough for the word alone; a neighbour would still take part of it.
                segmenter.add_word(word, max(count, segmenter.suggest_freq(word)), None)
        return segmenter

    def _han_breaks(self, codes: Codes, is_han: NDArray[np.bool_]) -> Places:
        """Where jieba starts a word. It sees only the runs of Chinese, each on a line."""
        is_seen = is_han.copy()
        is_seen[1:] |= is_han[:-1]
        places = is_seen.nonzero()[0]
        pieces = self.segmenter.cut(to_text(np.where(is_han, codes, 10)[places]), False)
        return places[starts_of(np.fromiter(map(len, pieces), np.intp, len(pieces)))[:-1]]

    @cached_property
    def _table(self) -> NDArray[np.uint32]:
        """A slot holds 24 bits of a word's hash above its weight. The commoner word wins a shared slot."""
        table = np.zeros(2**_SLOT_BITS, np.uint32)
        learned = np.log(DICTIONARY_SCALE / np.array(list(self._learned.values()), np.float64))
        for words, idfs in (
            _jieba_idf(),
            (sorted(EVERYDAY_WORDS), np.full(len(EVERYDAY_WORDS), _EVERYDAY_IDF)),
            (list(self._learned), learned),
            (sorted(STOP_WORDS), np.zeros(len(STOP_WORDS))),
        ):
            weights = (idfs * WEIGHT_UNIT).round().clip(1, 255).astype(np.uint8)
            hashes = hash_strings(words)
            order = weights.argsort(kind="stable")[::-1]
            slots = (hashes >> (64 - _SLOT_BITS)).view(np.intp)
            table[slots[order]] = (hashes.astype(np.uint32) << 8 | weights)[order]
        return table


@lru_cache(maxsize=4)
def vocabulary(dictionary: str = "", /) -> Vocabulary:
    """The shared Vocabulary for this dictionary text."""
    return Vocabulary(dictionary)


def hash_words(codes: Codes, starts: Places, lengths: Places) -> Hashes:
    """Hash each word by its length and its first 32 characters, four at a time."""
    fours = np.ndarray(
        len(codes), "<u8", np.concatenate([codes, [0] * 4], dtype="<u2", casting="unsafe"), strides=(2,)
    )
    hashes = mix((fours[starts] & _LOW_CHARACTERS.take(lengths, mode="clip")) + lengths.view(np.uint64) * ODD)
    long = (lengths > 4).nonzero()[0]
    for offset in range(4, 32, 4):
        if not len(long):
            break
        left = lengths[long] - offset
        hashes[long] = mix(
            hashes[long] + (fours[starts[long] + offset] & _LOW_CHARACTERS.take(left, mode="clip"))
        )
        long = long[left > 4]
    return hashes


def hash_strings(words: Sequence[str]) -> Hashes:
    """The hashes that `Vocabulary.words` gives to these folded words."""
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    return hash_words(to_codes("".join(words)), starts_of(lengths)[:-1], lengths)


def jieba_file(name: str) -> Path:
    """One of jieba's data files, found without importing it, which is slow."""
    spec = importlib.util.find_spec("jieba")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / name


def _jieba_idf() -> tuple[list[str], NDArray[np.float64]]:
    fields = jieba_file("analyse/idf.txt").read_text(encoding="utf-8").split()
    return fields[::2], np.fromiter(map(float, fields[1::2]), np.float64)


def _parse(dictionary: str) -> dict[str, int]:
    """Read jieba's `word [count] [tag]` lines. A word with no count is taken to be rare."""
    words, counts = [], []
    for number, line in enumerate(dictionary.splitlines(), 1):
        word, *rest = line.split() or [""]
        count = rest.pop(0) if rest and rest[0].isdecimal() else "10"
        if len(rest) > 1 or (rest and not rest[0].isalpha()):
            raise InputError(f"line {number} of the dictionary is not `word [count] [tag]`: {line[:60]!r}")
        words.append(word)
        counts.append(max(1, int(count)))
    return {text.letters: count for text, count in zip(normalise(words), counts, strict=True) if text.letters}
