"""How far two texts are on one subject, from their weighted words and the phrases between stop words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from esdup.fingerprints.grams import SHORT
from esdup.lazy import lazy
from esdup.matching.evidence import Profile, profiles
from esdup.results import Span
from esdup.text.characters import STOP, SYMBOL, to_codes
from esdup.text.distances import lcs_ratio
from esdup.text.hashing import ODD, Hashes, Places, is_among, mix, ranges, starts_of, stretches
from esdup.text.normalise import normalise
from esdup.text.stopwords import STOP_WORDS
from esdup.text.words import Bag, hash_strings, vocabulary

SAME_TOPIC = 0.25
"""The cosine from which `compare` calls two texts that share no passage one topic."""

LEAST_SCORE = 0.05
"""A topic search leaves out what scores less."""

_ASKED_WORDS = 40
_PHRASE_WEIGHT, _PHRASE_WEIGHT_IN_TITLES = 0.35, 0.1
_SHOWN_TERMS = 10


class StopWords:
    def __init__(self, words: Iterable[str] | None = None) -> None:
        folded = STOP_WORDS if words is None else {text.letters for text in normalise(list(words))}
        self.hashes = np.sort(hash_strings([" ", *folded]))


class _Terms(NamedTuple):
    """Words or phrases in reading order, and their spans in the folded text."""

    hashes: Hashes
    weights: Places
    starts: Places
    ends: Places

    def pick(self, which: Places) -> "_Terms":
        return _Terms(self.hashes[which], self.weights[which], self.starts[which], self.ends[which])


class Topic:
    """A text's words other than stop words, and its phrases: runs of those words, each as one key."""

    def __init__(self, profile: Profile, stop_words: StopWords, masked: Sequence[Span] = ()) -> None:
        self._text, words = profile.text, profile.words
        is_kept = ~is_among(words.hashes, stop_words.hashes)
        if masked:
            is_kept &= np.ravel(masked).searchsorted(self._text.weights[words.starts], "right") % 2 == 0
        kept = is_kept.nonzero()[0]
        self._words = _Terms(words.hashes, words.weights.astype(np.intp), words.starts, words.ends).pick(kept)
        hashes, weights, starts, ends = self._words
        codes, kinds = to_codes(self._text.folded), self._text.kinds[:-1]
        marks = (((kinds == SYMBOL) | (kinds == STOP)) & (codes != ord("'")) & (codes != ord("-"))).nonzero()[
            0
        ]
        firsts, counts = stretches(kept - np.arange(len(kept)) + marks.searchsorted(starts))
        turns = ranges(np.zeros_like(counts), counts).astype(np.uint64)
        sums = np.append(np.uint64(0), np.where(turns > 0, mix(hashes + turns * ODD), hashes).cumsum())
        totals, lasts = starts_of(weights), firsts + counts
        self._phrases = _Terms(
            sums[lasts] - sums[firsts], totals[lasts] - totals[firsts], starts[firsts], ends[lasts - 1]
        )

    @lazy
    def bags(self) -> tuple[Bag, Bag]:
        return Bag.of(*self._words[:2]), Bag.of(*self._phrases[:2])

    @property
    def phrases(self) -> list[str]:
        return self._spelled(self._phrases)

    def weightiest(self) -> Hashes:
        """The words to fetch candidates by. A document that has a phrase has its words too."""
        words = self.bags[0]
        return words.hashes[(-words.weights).argsort(kind="stable")[:_ASKED_WORDS]]

    def score(self, other: "Topic") -> float:
        words, phrases = (ours.cosine(theirs) for ours, theirs in zip(self.bags, other.bags, strict=True))
        if words >= LEAST_SCORE and max(self._text.weight, other._text.weight) <= SHORT:
            # Titles have few whole phrases in common, so the order of their characters counts as well.
            in_order = lcs_ratio(self._text.letters, other._text.letters)
            return (1 - _PHRASE_WEIGHT_IN_TITLES) * (
                words + in_order
            ) / 2 + _PHRASE_WEIGHT_IN_TITLES * phrases
        return (1 - _PHRASE_WEIGHT) * words + _PHRASE_WEIGHT * phrases

    def shared_terms(self, other: "Topic") -> list[str]:
        """The weightiest phrases in common, then the words in common that are not part of those."""
        found: list[str] = []
        for kind, terms in ((1, self._phrases), (0, self._words)):
            bag = self.bags[kind]
            shared = bag.shared(other.bags[kind])[0]
            best = bag.hashes[
                shared[(-bag.weights[shared]).argsort(kind="stable")[: _SHOWN_TERMS // (1 + kind)]]
            ]
            places = np.array([(terms.hashes == key).argmax() for key in best], np.intp)
            found += [term for term in self._spelled(terms.pick(places)) if not any(term in f for f in found)]
        return found[:_SHOWN_TERMS]

    def _spelled(self, terms: _Terms) -> list[str]:
        spans = zip(terms.starts.tolist(), terms.ends.tolist(), strict=True)
        return [" ".join(self._text.folded[start:end].split()) for start, end in spans]


def phrases(text: str, *, stop_words: Iterable[str] | None = None) -> list[str]:
    """The phrases left between stop words and punctuation, as a topic search uses them."""
    return Topic(profiles(normalise([text]), vocabulary())[0], StopWords(stop_words)).phrases
