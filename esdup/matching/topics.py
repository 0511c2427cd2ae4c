"""How far two texts are on one subject, from their words and the phrases between stop words."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.fingerprints.grams import SHORT
from esdup.lazy import lazy
from esdup.matching.profiles import Profile, profiles
from esdup.results import Span
from esdup.text.characters import STOP, SYMBOL
from esdup.text.distances import lcs_ratio
from esdup.text.hashing import ODD, Hashes, Places, is_among, mix, ranges, starts_of, stretches
from esdup.text.normalise import Text, normalise
from esdup.text.words import Bag, Words, hash_strings, vocabulary

SAME_TOPIC = 0.25
"""The cosine from which `compare` calls two texts that share no passage one topic."""

LEAST_SCORE = 0.05
"""A topic search leaves out what scores less."""

_ASKED_WORDS = 40
_PHRASE_SHARE, _PHRASE_SHARE_IN_TITLES = 0.35, 0.1
"""How much of a score comes from whole phrases. The rest comes from single words."""

_SHOWN_TERMS = 10


class StopWords:
    """The user's, or else those of the vocabulary."""

    def __init__(self, words: Iterable[str] | None = None) -> None:
        self._hashes: Hashes | None = None
        if words is not None:
            self._hashes = np.sort(hash_strings([" ", *(text.letters for text in normalise(list(words)))]))

    def among(self, words: Words) -> NDArray[np.bool_]:
        return words.are_stop_words if self._hashes is None else is_among(words.hashes, self._hashes)


class _Terms(NamedTuple):
    """Words or phrases in reading order, and their spans in the folded text."""

    hashes: Hashes
    idfs: NDArray[np.integer]
    starts: Places
    ends: Places

    def pick(self, which: Places | slice) -> "_Terms":
        return _Terms(self.hashes[which], self.idfs[which], self.starts[which], self.ends[which])

    def split(self, edges: Places) -> list["_Terms"]:
        """The terms that start between each two of these positions."""
        return [self.pick(slice(*part)) for part in pairwise(self.starts.searchsorted(edges).tolist())]


class Topic:
    """A text's words other than stop words, and its phrases: runs of those words, each as one key."""

    def __init__(self, text: Text, words: _Terms, phrases: _Terms, first: int = 0) -> None:
        """The terms' positions count from `first`."""
        self._text, self._words, self._phrases, self._first = text, words, phrases, first

    @classmethod
    def of(cls, profile: Profile, stop_words: StopWords, masked: Sequence[Span] = ()) -> "Topic":
        text, words = profile.text, profile.words
        is_kept = ~stop_words.among(words)
        if masked:
            is_kept &= np.ravel(masked).searchsorted(text.weights[words.starts], "right") % 2 == 0
        return cls(text, *_words_and_phrases(words, is_kept, [text]))

    @classmethod
    def of_each(cls, together: Sequence[Profile], stop_words: StopWords) -> list["Topic"]:
        """Of all that one call of `profiles` made, in one pass."""
        if not together:
            return []
        texts, words = together[0].batch.texts, together[0].batch.words
        both = _words_and_phrases(words, ~stop_words.among(words), texts)
        words_of, phrases_of = (terms.split(words.firsts) for terms in both)
        return list(map(cls, texts, words_of, phrases_of, words.firsts.tolist()))

    @lazy
    def bags(self) -> tuple[Bag, Bag]:
        return Bag.of(*self._words[:2]), Bag.of(*self._phrases[:2])

    @property
    def phrases(self) -> list[str]:
        return self._spelled(self._phrases)

    def most_telling(self) -> Hashes:
        """The words to fetch candidates by. A document that has a phrase has its words too."""
        words = self.bags[0]
        return words.hashes[(-words.tf_idfs).argsort(kind="stable")[:_ASKED_WORDS]]

    def score(self, other: "Topic") -> float:
        words, phrases = (ours.cosine(theirs) for ours, theirs in zip(self.bags, other.bags, strict=True))
        if words >= LEAST_SCORE and max(self._text.weight, other._text.weight) <= SHORT:
            # Titles have few whole phrases in common, so the order of their characters counts as well.
            in_order = lcs_ratio(self._text.letters, other._text.letters)
            words = (words + in_order) / 2
            return (1 - _PHRASE_SHARE_IN_TITLES) * words + _PHRASE_SHARE_IN_TITLES * phrases
        return (1 - _PHRASE_SHARE) * words + _PHRASE_SHARE * phrases

    def shared_terms(self, other: "Topic") -> list[str]:
        """The phrases in common by their TF-IDF, then the words in common that are not part of those."""
        found: list[str] = []
        for terms, bag, theirs, most in (
            (self._phrases, self.bags[1], other.bags[1], _SHOWN_TERMS // 2),
            (self._words, self.bags[0], other.bags[0], _SHOWN_TERMS),
        ):
            shared = bag.shared(theirs)[0]
            best = bag.hashes[shared[(-bag.tf_idfs[shared]).argsort(kind="stable")[:most]]]
            places = (terms.hashes == best[:, None]).argmax(axis=1) if len(best) else shared
            found += [term for term in self._spelled(terms.pick(places)) if not any(term in f for f in found)]
        return found[:_SHOWN_TERMS]

    def _spelled(self, terms: _Terms) -> list[str]:
        spans = zip((terms.starts - self._first).tolist(), (terms.ends - self._first).tolist(), strict=True)
        return [" ".join(self._text.folded[start:end].split()) for start, end in spans]


def _words_and_phrases(
    words: Words, is_kept: NDArray[np.bool_], texts: Sequence[Text]
) -> tuple[_Terms, _Terms]:
    numbers = is_kept.nonzero()[0]
    kept = _Terms(words.hashes, words.idfs, words.starts, words.ends).pick(numbers)
    kinds = np.concatenate([text.kinds for text in texts])
    is_mark = ((kinds == SYMBOL) | (kinds == STOP)) & (words.codes != ord("'")) & (words.codes != ord("-"))
    is_mark[words.firsts[1:] - 1] = True
    marks_before = np.bincount(
        kept.starts.searchsorted(is_mark.nonzero()[0]), minlength=len(numbers)
    ).cumsum()
    return kept, _as_phrases(kept, numbers - np.arange(len(numbers)) + marks_before[: len(numbers)])


def _as_phrases(words: _Terms, breaks_before: Places) -> _Terms:
    """Join the words that have no stop word and no punctuation between them."""
    firsts, counts = stretches(breaks_before)
    ends = firsts + counts
    # A phrase's hash is the sum of its words', each but the first mixed with its position.
    positions = ranges(np.zeros_like(counts), counts).astype(np.uint64)
    parts = np.where(positions > 0, mix(words.hashes + positions * ODD), words.hashes)
    hashes, idfs = np.append(np.uint64(0), parts.cumsum()), starts_of(words.idfs.astype(np.intp))
    return _Terms(
        hashes[ends] - hashes[firsts], idfs[ends] - idfs[firsts], words.starts[firsts], words.ends[ends - 1]
    )


def phrases(text: str, *, stop_words: Iterable[str] | None = None) -> list[str]:
    """The phrases left between stop words and punctuation, as a topic search uses them."""
    return Topic.of(profiles(normalise([text]), vocabulary())[0], StopWords(stop_words)).phrases
