"""How far two texts are on one subject, from their words and the phrases between stop words."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.fingerprints.grams import SHORT
from esdup.matching.profiles import Profile, profiles
from esdup.results import Span
from esdup.text.characters import STOP, SYMBOL
from esdup.text.distances import lcs_ratio
from esdup.text.hashing import ODD, Hashes, Places, is_among, mix, ranges, starts_of, stretches
from esdup.text.normalise import Text, normalise
from esdup.text.stopwords import STOP_WORDS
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
    """The user's, or else the usual ones."""

    def __init__(self, words: Iterable[str] | None = None) -> None:
        self._are_usual = words is None
        self._hashes = (
            _usual_hashes() if words is None else _hashes(text.letters for text in normalise(list(words)))
        )

    def among(self, words: Words) -> NDArray[np.bool_]:
        if not self._are_usual:
            return is_among(words.hashes, self._hashes)
        is_stop_word = words.have_lowest_idf
        places = is_stop_word.nonzero()[0]
        is_stop_word[places] = is_among(words.hashes.take(places), self._hashes)
        return is_stop_word


def _hashes(folded: Iterable[str]) -> Hashes:
    return np.sort(hash_strings([" ", *folded]))


@cache
def _usual_hashes() -> Hashes:
    return _hashes(STOP_WORDS)


class _Terms(NamedTuple):
    """Words or phrases in reading order, and their spans in the folded text."""

    hashes: Hashes
    idfs: NDArray[np.integer]
    starts: Places
    ends: Places

    def pick(self, which: Places | slice) -> "_Terms":
        return _Terms(self.hashes[which], self.idfs[which], self.starts[which], self.ends[which])

    def split(self, edges: Places) -> list["_OwnTerms"]:
        """The terms that start between each two of these positions."""
        bounds = self.starts.searchsorted(edges)
        parts = (self.pick(slice(*part)) for part in pairwise(bounds.tolist()))
        return list(map(_OwnTerms, parts, Bag.each(self.hashes, self.idfs, bounds), edges.tolist()))


class _OwnTerms(NamedTuple):
    """The words or the phrases of one text."""

    terms: _Terms
    bag: Bag
    first: int
    """Where the text starts, among the positions of the terms."""

    def spelled(self, text: Text, which: Places | slice) -> list[str]:
        starts, ends = (
            (edges[which] - self.first).tolist() for edges in (self.terms.starts, self.terms.ends)
        )
        return [" ".join(text.folded[start:end].split()) for start, end in zip(starts, ends, strict=True)]

    def best_shared(self, other: Bag, most: int) -> Places:
        """Where the terms with the highest TF-IDF that the other has too first occur."""
        shared = self.bag.shared(other)[0]
        best = self.bag.hashes[shared[(-self.bag.tf_idfs[shared]).argsort(kind="stable")[:most]]]
        return (self.terms.hashes == best[:, None]).argmax(axis=1) if len(best) else shared


class Topic:
    """A text's words other than stop words, and its phrases: runs of those words, each as one key."""

    def __init__(self, text: Text, words: _OwnTerms, phrases: _OwnTerms) -> None:
        self._text, self._words, self._phrases = text, words, phrases

    @classmethod
    def of(cls, profile: Profile, stop_words: StopWords, masked: Sequence[Span] = ()) -> "Topic":
        text, words = profile.text, profile.words
        is_kept = ~stop_words.among(words)
        if masked:
            is_kept &= np.ravel(masked).searchsorted(text.weights[words.starts], "right") % 2 == 0
        return _topics([text], words, is_kept)[0]

    @classmethod
    def of_each(cls, together: Sequence[Profile], stop_words: StopWords) -> list["Topic"]:
        """Of all that one call of `profiles` made, in one pass."""
        if not together:
            return []
        batch = together[0].batch
        return _topics(batch.texts, batch.words, ~stop_words.among(batch.words))

    @property
    def phrases(self) -> list[str]:
        return self._phrases.spelled(self._text, slice(None))

    def most_telling(self) -> Hashes:
        """The words to fetch candidates by. A document that has a phrase has its words too."""
        words = self._words.bag
        return words.hashes[(-words.tf_idfs).argsort(kind="stable")[:_ASKED_WORDS]]

    def score(self, other: "Topic") -> float:
        words, phrases = (
            self._words.bag.cosine(other._words.bag),
            self._phrases.bag.cosine(other._phrases.bag),
        )
        if words >= LEAST_SCORE and max(self._text.weight, other._text.weight) <= SHORT:
            # Titles have few whole phrases in common, so the order of their characters counts as well.
            in_order = lcs_ratio(self._text.letters, other._text.letters)
            words = (words + in_order) / 2
            return (1 - _PHRASE_SHARE_IN_TITLES) * words + _PHRASE_SHARE_IN_TITLES * phrases
        return (1 - _PHRASE_SHARE) * words + _PHRASE_SHARE * phrases

    def shared_terms(self, other: "Topic") -> list[str]:
        """The phrases in common by their TF-IDF, then the words in common that are not part of those."""
        found: list[str] = []
        for ours, theirs, most in (
            (self._phrases, other._phrases, _SHOWN_TERMS // 2),
            (self._words, other._words, _SHOWN_TERMS),
        ):
            terms = ours.spelled(self._text, ours.best_shared(theirs.bag, most))
            found += [term for term in terms if not any(term in each for each in found)]
        return found[:_SHOWN_TERMS]


def _topics(texts: Sequence[Text], words: Words, is_kept: NDArray[np.bool_]) -> list[Topic]:
    numbers = is_kept.nonzero()[0]
    kept = _Terms(words.hashes, words.idfs, words.starts, words.ends).pick(numbers)
    kinds = np.concatenate([text.kinds for text in texts])
    is_mark = ((kinds == SYMBOL) | (kinds == STOP)) & (words.codes != ord("'")) & (words.codes != ord("-"))
    is_mark[words.firsts[1:] - 1] = True
    marks_before = is_mark.nonzero()[0].searchsorted(kept.starts)
    joined = _as_phrases(kept, numbers - np.arange(len(numbers)) + marks_before)
    return list(map(Topic, texts, kept.split(words.firsts), joined.split(words.firsts)))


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
