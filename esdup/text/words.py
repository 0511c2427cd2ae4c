"""Cut texts into words, and give each its IDF: the rarer the word, the higher.

A word is a hash in an array here, since a Python object for each would cost more than the cutting.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise, repeat
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from esdup.errors import InputError
from esdup.text.characters import DIGIT, HAN, SPACE, Codes, to_codes, to_text
from esdup.text.hashing import Hashes, Places, hash_words, is_new, owners_of, starts_of, stretches
from esdup.text.idf import jieba_idf
from esdup.text.normalise import Text, normalise
from esdup.text.stopwords import EVERYDAY_WORDS, STOP_WORDS

if TYPE_CHECKING:
    import rjieba

DICTIONARY_SCALE = 1_000_000
"""A dictionary gives each word the number of documents, out of this many, that hold it."""

IDF_UNIT = 8
"""An IDF is kept as a whole number: its value times this."""

# The IDF of a word that no table has, by length and kind. A longer Latin word is, as a rule, a rarer one.
_UNKNOWN = np.array([0, 2, 3, 5, 6, 7, 8, 8, 9], np.uint8).repeat(8).reshape(-1, 8) * IDF_UNIT
_UNKNOWN[:, HAN], _UNKNOWN[:, DIGIT] = 11 * IDF_UNIT, 5 * IDF_UNIT
_EVERYDAY_IDF = 2.5
_SLOT_BITS = 21

_FEW_LINES = re.compile(r"(?s:.{1,1000}).*\n?")
"""jieba is a quarter faster on such parts than on a whole batch, which outgrows the processor's cache."""


class Bag(NamedTuple):
    """The distinct words of a text in order of hash, with their TF-IDF values as a vector of length one."""

    hashes: Hashes
    tf_idfs: NDArray[np.float64]

    @classmethod
    def each(cls, hashes: Hashes, idfs: NDArray[np.integer], bounds: Places) -> list["Bag"]:
        """From each occurrence of a word and its IDF. A bag's words run from one bound to the next."""
        # A hash gives up its last bits to the number of its bag, so that one sort orders both.
        bits, owners = len(bounds).bit_length(), owners_of(bounds)
        keys = owners.view(np.uint64) << 64 - bits | hashes >> bits
        order = keys.argsort()
        firsts, counts = stretches(keys.take(order))
        order, owners = order.take(firsts), owners.take(firsts)
        hashes, scaled = hashes.take(order), np.log(counts * math.e) * idfs.take(order)
        scaled /= np.sqrt(np.bincount(owners, scaled * scaled)).take(owners)
        parts = pairwise(firsts.searchsorted(bounds).tolist())
        return [cls(hashes[start:end], scaled[start:end]) for start, end in parts]

    def shared(self, other: "Bag") -> tuple[Places, Places]:
        """Where the words that both bags hold stand in each."""
        if not len(other.hashes):
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        theirs = other.hashes.searchsorted(self.hashes)
        ours = (other.hashes.take(theirs, mode="clip") == self.hashes).nonzero()[0]
        return ours, theirs[ours]

    def cosine(self, other: "Bag") -> float:
        ours, theirs = self.shared(other)
        return min(1.0, float(np.add.reduce(self.tf_idfs[ours] * other.tf_idfs[theirs])))


class Words(NamedTuple):
    """The words of several texts in order. Those of text `n` run from `bounds[n]` to `bounds[n + 1]`."""

    hashes: Hashes
    idfs: NDArray[np.uint8]
    starts: Places
    """Where each word starts in the folded texts, joined with one character between them."""
    ends: Places
    bounds: Places
    firsts: Places
    """Where each text starts in that same string, and last, where they end."""
    kinds: NDArray[np.uint8]
    """Of each word's first character."""
    codes: Codes
    """The code points of that string."""

    @property
    def have_lowest_idf(self) -> NDArray[np.bool_]:
        """These are the stop words, and the words that a dictionary finds in nearly every document."""
        return self.idfs <= 1

    def of(self, number: int) -> "Words":
        """The words of one text, with positions in its own folded form."""
        part, first = slice(self.bounds[number], self.bounds[number + 1]), self.firsts[number]
        return self._replace(
            hashes=self.hashes[part],
            idfs=self.idfs[part],
            starts=self.starts[part] - first,
            ends=self.ends[part] - first,
            bounds=starts_of([part.stop - part.start]),
            firsts=self.firsts[number : number + 2] - first,
            kinds=self.kinds[part],
            codes=self.codes[first : self.firsts[number + 1]],
        )


class Vocabulary:
    """jieba's words and IDFs, extended by the text of a user's dictionary. Loads on first use."""

    def __init__(self, dictionary: str = "") -> None:
        self._learned = _parse(dictionary)

    def words(self, texts: Sequence[Text]) -> Words:
        spaced = to_codes("\0".join([*(text.folded for text in texts), ""]))
        kinds = np.concatenate([np.zeros(0, np.uint8), *(text.kinds for text in texts)])
        firsts = starts_of([len(text.folded) + 1 for text in texts])
        kinds[firsts[1:] - 1] = SPACE + 1
        # Spaces go first, so that a line break inside a Chinese word does not split it.
        places = (kinds != SPACE).nonzero()[0]
        codes, kinds = spaced.take(places), kinds.take(places)
        is_han = kinds == HAN
        is_break = is_new(np.minimum(kinds, DIGIT) + is_han)
        is_break[1:] |= (places[1:] - places[:-1] > 1) & ~is_han[1:]
        if np.count_nonzero(is_han):
            is_break[self._han_breaks(codes, is_han)] = True
        breaks = is_break.nonzero()[0]
        kinds = kinds.take(breaks)
        numbers = (kinds >= DIGIT).nonzero()[0]
        starts, ends, kinds = breaks.take(numbers), breaks[1:].take(numbers), kinds.take(numbers)

        lengths = ends - starts
        hashes = hash_words(codes, starts, lengths)
        entries = self._entries(hashes)[1]
        idfs = np.where(entries < 256, entries, _UNKNOWN.take(np.minimum(lengths, 8) << 3 | kinds))
        starts, ends = places.take(starts), places.take(ends - 1) + 1
        return Words(
            hashes, idfs.astype(np.uint8), starts, ends, starts.searchsorted(firsts), firsts, kinds, spaced
        )

    def ranks(self, hashes: Hashes) -> Places:
        """Each word's place in the IDF table, the commonest first, or -1."""
        slots, entries = self._entries(hashes)
        return np.where(entries < 256, self._ranks.take(slots), np.intp(-1))

    @cached_property
    def segmenter(self) -> "rjieba.Jieba":
        import rjieba

        if not self._learned:
            # The module's functions share the segmenter that it has loaded.
            return cast("rjieba.Jieba", rjieba)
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
        parts = _FEW_LINES.findall(to_text(np.where(is_han, codes, 10)[places]))
        cut = chain.from_iterable(map(self.segmenter.cut, parts, repeat(False)))
        return places[starts_of(np.fromiter(map(len, cut), np.intp))[:-1]]

    def _entries(self, hashes: Hashes) -> tuple[Places, NDArray[np.uint32]]:
        """Each word's slot, and its IDF there, which is 256 or more if the table lacks the word."""
        slots, checks = _slotted(hashes)
        return slots, self._table.take(slots) ^ checks

    @cached_property
    def _table(self) -> NDArray[np.uint32]:
        """A slot holds 24 bits of a word's hash above its IDF. The commoner word wins a shared slot."""
        table = np.zeros(2**_SLOT_BITS, np.uint32)
        learned = np.log(DICTIONARY_SCALE / np.array(list(self._learned.values()), np.float64))
        for hashes, idfs in (
            jieba_idf(),
            (hash_strings(sorted(EVERYDAY_WORDS)), np.full(len(EVERYDAY_WORDS), _EVERYDAY_IDF)),
            (hash_strings(list(self._learned)), learned),
            (hash_strings(sorted(STOP_WORDS)), np.zeros(len(STOP_WORDS))),
        ):
            rounded = (idfs * IDF_UNIT).round().clip(1, 255).astype(np.uint8)
            order = rounded.argsort(kind="stable")[::-1]
            slots, checks = _slotted(hashes)
            table[slots[order]] = (checks | rounded)[order]
        return table

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        slots, ranks = (self._table != 0).nonzero()[0], np.full(len(self._table), -1, np.int32)
        ranks[slots[self._table[slots].astype(np.uint8).argsort(kind="stable")]] = np.arange(len(slots))
        return ranks


@lru_cache(maxsize=4)
def vocabulary(dictionary: str = "", /) -> Vocabulary:
    """The shared Vocabulary for this dictionary text."""
    return Vocabulary(dictionary)


def hash_strings(words: Sequence[str]) -> Hashes:
    """The hashes that `Vocabulary.words` gives to these folded words."""
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    return hash_words(to_codes("".join(words)), starts_of(lengths)[:-1], lengths)


def _slotted(hashes: Hashes) -> tuple[Places, NDArray[np.uint32]]:
    """Each word's slot in the table, and the bits of its hash that the slot must hold."""
    checks = np.left_shift(hashes.astype(np.uint32), 8, dtype=np.uint32)
    return (hashes >> (64 - _SLOT_BITS)).view(np.intp), checks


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
