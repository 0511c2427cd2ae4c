"""Count the documents that hold each word, and turn the counts into a dictionary's."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from esdup.text.hashing import mix, owners_of
from esdup.text.normalise import Text, normalise
from esdup.text.words import DICTIONARY_SCALE, IDF_UNIT, Vocabulary, vocabulary

_TRACKED_WORDS = 1_000_000
"""Past this many distinct words, the rarer half is forgotten. It bounds the memory."""

_PRIOR_DOCUMENTS = 10
"""A word held by this many documents gets an IDF halfway between the corpus's and the built-in one.

Fewer follows the corpus more closely, but takes the name that one subject repeats for a common word.
"""

_LONGEST_WORD = 30
"""What is longer is a hash or encoded data."""


class Frequencies:
    """How many documents hold each word. Numbers are left out, since there is no end to them."""

    def __init__(self, new_words: Mapping[str, int]) -> None:
        self._new_words = new_words
        self._vocabulary = Vocabulary(lines(new_words))
        self._holders: Counter[str] = Counter()

    def add(self, texts: Sequence[Text]) -> None:
        words = self._vocabulary.words(texts)
        in_document = mix(owners_of(words.bounds).astype(np.uint64)) + words.hashes
        once_each = np.unique(in_document, return_index=True)[1]
        _, firsts, counts = np.unique(words.hashes[once_each], return_index=True, return_counts=True)
        places, folded = once_each[firsts], "\0".join(text.folded for text in texts)
        for start, end, holders in zip(
            words.starts[places].tolist(), words.ends[places].tolist(), counts.tolist(), strict=True
        ):
            word = folded[start:end].replace(" ", "")
            if len(word) <= _LONGEST_WORD and not word.isdecimal():
                self._holders[word] += holders
        if len(self._holders) > _TRACKED_WORDS:
            self._holders = Counter(self.commonest(_TRACKED_WORDS // 2))

    def commonest(self, limit: int) -> dict[str, int]:
        """New words have the first claim on the places, since a word left out would be cut apart."""
        new = most_frequent({word: n for word, n in self._holders.items() if word in self._new_words}, limit)
        known = {word: n for word, n in self._holders.items() if word not in self._new_words}
        return most_frequent(new | most_frequent(known, limit - len(new)), limit)


def lines(counts: Mapping[str, int]) -> str:
    """The text of a dictionary."""
    return "".join(f"{word} {count}\n" for word, count in counts.items())


def most_frequent(counts: Mapping[str, int], limit: int) -> dict[str, int]:
    """The highest counts first. Equal ones go in order of spelling, so that the result never varies."""
    return dict(heapq.nsmallest(limit, counts.items(), key=lambda item: (-item[1], item[0])))


def per_million(holders: Mapping[str, int], documents: int) -> dict[str, int]:
    """Smoothed counts out of DICTIONARY_SCALE documents.

    Each IDF is drawn towards the one that the word would have if unlisted. So a rare word, or any word
    of a tiny corpus, stays in scale with the words that the dictionary leaves out.
    """
    seen = np.array(list(holders.values()), np.float64)
    pieces, unlisted = vocabulary().words(normalise(list(holders))), np.zeros(len(holders))
    np.maximum.at(unlisted, owners_of(pieces.bounds), pieces.idfs / IDF_UNIT)
    idfs = (seen * np.log(documents / seen) + _PRIOR_DOCUMENTS * unlisted) / (seen + _PRIOR_DOCUMENTS)
    return dict(zip(holders, np.ceil(DICTIONARY_SCALE * np.exp(-idfs)).astype(int).tolist(), strict=True))
