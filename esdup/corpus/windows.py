"""Cut texts into tokens, and hash every window of them that has a given length.

A token is a word or one Chinese character. Case, width, script, markup, spacing and punctuation do not count.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from esdup.documents import batches
from esdup.text.characters import DIGIT, SYLLABLE, to_codes
from esdup.text.hashing import ODD, Hashes, Places, hash_words, is_new, mix, owners_of, starts_of
from esdup.text.normalise import Text, normalise

WORD, CHARACTER = 20, 13
"""The length of a token. 13 words are as long as 20 Chinese characters, so mixed text needs no other rule."""

_BATCH_CHARACTERS = 300_000
_INVERSE = np.uint64(pow(int(ODD), -1, 2**64))


class Windows(NamedTuple):
    """Stretches of tokens, each from `firsts` up to but not including `ends`."""

    hashes: Hashes
    firsts: Places
    ends: Places


class TokenizedTexts:
    """The tokens of several texts, numbered straight through."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._texts = texts
        codes = to_codes("".join(f"{text.folded} " for text in texts))
        kinds = np.concatenate([text.kinds for text in texts])
        self._offsets = starts_of([len(text.kinds) for text in texts])
        is_character = kinds >= SYLLABLE
        in_word = (kinds >= DIGIT) & ~is_character
        # "don't" and "1,200.5" are one word each.
        is_joint = (codes[1:-1] == ord("'")) & in_word[:-2] & in_word[2:]
        is_point = (codes[1:-1] == ord(".")) | (codes[1:-1] == ord(","))
        is_joint |= is_point & (kinds[:-2] == DIGIT) & (kinds[2:] == DIGIT)
        in_word[1:-1] |= is_joint
        self._starts = (is_character | (in_word & ~np.roll(in_word, 1))).nonzero()[0]
        self._ends = (is_character | (in_word & ~np.roll(in_word, -1))).nonzero()[0] + 1

        self.bounds = self._starts.searchsorted(self._offsets)
        self.owners = owners_of(self.bounds)
        self.lengths = starts_of(np.where(is_character[self._starts], CHARACTER, WORD))
        """For each token, the length of all before it."""
        self.text_lengths = np.diff(self.lengths[self.bounds])
        # A polynomial hash: any window's is the difference of two sums, moved back to the first power.
        count = len(self._starts)
        hashes = hash_words(codes, self._starts, self._ends - self._starts)
        self._sums = np.zeros(count + 1, np.uint64)
        np.cumsum(hashes * np.full(count, ODD).cumprod(), out=self._sums[1:])
        self._inverses = np.full(count, _INVERSE).cumprod()

    def windows(self, length: int) -> Windows:
        """From each token, the shortest window of at least this length, where its text has one."""
        ends = self.lengths.searchsorted(self.lengths[:-1] + length)
        firsts = (ends <= self.bounds[1:][self.owners]).nonzero()[0]
        ends = ends[firsts]
        return Windows(self.hash(firsts, ends), firsts, ends)

    def hash(self, firsts: Places, ends: Places) -> Hashes:
        return mix((self._sums[ends] - self._sums[firsts]) * self._inverses[firsts])

    def shown(self, first: int, end: int) -> str:
        owner = int(self.owners[first])
        offset = self._offsets[owner]
        return self._texts[owner].shown[self._starts[first] - offset : self._ends[end - 1] - offset]


def tokenized(texts: Iterable[str]) -> Iterator[tuple[Places, TokenizedTexts]]:
    """In batches, the numbers and the tokens of the texts that are not the very same as an earlier one."""
    first_numbers: dict[int, int] = {}
    distinct = (
        each for each in enumerate(texts) if first_numbers.setdefault(hash(each[1]), each[0]) == each[0]
    )
    for batch in batches(distinct, lambda each: len(each[1]) + 1, _BATCH_CHARACTERS):
        numbers, some = zip(*batch, strict=True)
        yield np.array(numbers), TokenizedTexts(normalise(some))


class HashSet:
    """Distinct hashes in order. A hash's place in that order is its row."""

    def __init__(self, parts: Sequence[Hashes]) -> None:
        hashes = np.sort(np.concatenate([np.zeros(0, np.uint64), *parts]))
        self._hashes = hashes[is_new(hashes)]
        # Nearly every look-up fails, and this says so far sooner than a search.
        self._is_present = np.zeros(8 << len(self).bit_length(), np.bool_)
        self._is_present[self._slots(self._hashes)] = True

    def __len__(self) -> int:
        return len(self._hashes)

    def rows(self, hashes: Hashes) -> Places:
        """For hashes that are known to be here."""
        return self._hashes.searchsorted(hashes)

    def find(self, hashes: Hashes) -> tuple[Places, Places]:
        """The places of the hashes that are here, and their rows."""
        likely = self._is_present[self._slots(hashes)].nonzero()[0]
        rows = self.rows(hashes[likely])
        is_found = self._hashes.take(rows, mode="clip") == hashes[likely]
        return likely[is_found], rows[is_found]

    def _slots(self, hashes: Hashes) -> Places:
        return (hashes & np.uint64(len(self._is_present) - 1)).view(np.intp)
