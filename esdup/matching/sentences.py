"""A text as a row of sentences, each a vector of terms, for comparing what they say.

A term is a Chinese character, two of them in a row, or the first letters of a word. That needs neither a
segmenter nor a stemmer, and it survives changes of inflection and of word order.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from esdup.lazy import lazy
from esdup.matching.query import covered
from esdup.text.characters import DIGIT, LETTER, STOP, to_codes
from esdup.text.hashing import ODD, Floats, Hashes, Places, hash_words, is_new, ranges, starts_of
from esdup.text.normalise import Text, normalise
from esdup.text.stopwords import EVERYDAY_WORDS, STOP_WORDS

_STEM = 5
"""How many letters of a word count. Fewer join unrelated words, and more part `decide` from `decided`."""

_WORD, _CHARACTER_PAIR = 1.4, 0.6
"""How much these count in a vector, where one Chinese character counts 1."""

_STOP_WORD, _EVERYDAY_WORD = 0.15, 0.6
"""How much such a term counts, beside another of its kind."""

_NEARBY = 6
"""A term counts less if it recurs within this many sentences, as the terms of a subject do."""

_SHORTEST, _CUT_AT_COMMA, _LONGEST = 25, 100, 250
"""Three weights. A sentence under _SHORTEST joins the next, from _CUT_AT_COMMA a comma ends it, and one over
_LONGEST is cut into equal parts."""

_NUMBER_BITS = 24
_NUMBER = np.array(2**_NUMBER_BITS - 1, np.uint64)
_SLOT_BITS = 18


def sentence_edges(text: Text, start: int, end: int) -> Places:
    """Where each sentence in this span of the stream starts, and last, where they end."""
    first, last = text.folded_span(start, end)
    kinds, is_comma = text.kinds[first : last + 1], to_codes(text.folded[first:last]) == ord(",")
    pauses = ((is_comma | (kinds[:-1] == STOP)) & (kinds[1:] != DIGIT)).nonzero()[0]
    places = text.weights.take(pauses + first)
    least = np.where(is_comma.take(pauses), _CUT_AT_COMMA, _SHORTEST)
    edges = [start]
    for place, shortest in zip([*places.tolist(), end], [*least.tolist(), _SHORTEST], strict=True):
        length = place - edges[-1]
        if length > _LONGEST:
            begin, count = edges[-1], length // _LONGEST + 1
            edges += (begin + length * part // count for part in range(1, count + 1))
        elif length >= shortest:
            edges.append(place)
    return np.array([start, *edges[1:-1], end])


class Sentences:
    """Sentence `n` runs from `edges[n]` to `edges[n + 1]` of the stream."""

    def __init__(self, text: Text, only: tuple[Places, Places] | None = None) -> None:
        """`only` has the starts and ends of some spans. Just the sentences mostly in those are `wanted`."""
        self.edges = sentence_edges(text, 0, text.weight)
        self.count = len(self.edges) - 1
        hashes, starts, values = _terms(text)
        numbers = self.edges[1:-1].searchsorted(text.weights.take(starts), "right")
        self.wanted = np.arange(self.count)
        """The numbers of the sentences that have a vector."""
        if only:
            is_wanted = 2 * covered(*only, self.edges) > np.diff(self.edges)
            is_needed = np.convolve(is_wanted, np.ones(2 * _NEARBY + 1, np.bool_))[_NEARBY:]
            self.wanted, needed = is_wanted.nonzero()[0], is_needed.take(numbers).nonzero()[0]
            hashes, numbers, values = hashes.take(needed), numbers.take(needed), values.take(needed)
        values *= _commonness().take((hashes >> (64 - _SLOT_BITS)).view(np.intp))
        # A posting is a term above the number of a sentence that has it.
        postings = hashes & ~_NUMBER | numbers.view(np.uint64)
        order = postings.argsort()
        order = order[is_new(postings.take(order))]
        self._postings, self._numbers = postings.take(order), numbers.take(order)
        nearby = self._postings.searchsorted(self._postings + _NEARBY, "right")
        nearby -= self._postings.searchsorted(self._postings - _NEARBY)
        self._values = values.take(order) / np.sqrt(nearby)
        self.squares: Floats = np.bincount(self._numbers, self._values**2, self.count)  # type: ignore[assignment]
        """The squared length of each sentence's vector."""

    def products(self, numbers: Places, other: "Sentences") -> Floats:
        """The dot products of these sentences, a row each, with each of the other's."""
        order, bounds = self._by_sentence
        sizes = bounds[numbers + 1] - bounds[numbers]
        ours, rows = order.take(ranges(bounds[numbers], sizes)), np.arange(len(numbers)).repeat(sizes)
        terms = self._postings.take(ours) & ~_NUMBER
        starts = other._postings.searchsorted(terms)
        counts = other._postings.searchsorted(terms | _NUMBER) - starts
        ours, theirs = ours.repeat(counts), ranges(starts, counts)
        cells = rows.repeat(counts) * other.count + other._numbers.take(theirs)
        parts = self._values.take(ours) * other._values.take(theirs)
        products = np.bincount(cells, parts, len(numbers) * other.count)
        return products.astype(np.float64, copy=False).reshape(len(numbers), other.count)

    @lazy
    def _by_sentence(self) -> tuple[Places, Places]:
        """The postings' places in order of sentence, and where each sentence's begin among those."""
        sizes = np.bincount(self._numbers, minlength=self.count)
        return self._numbers.argsort(kind="stable"), starts_of(sizes)


def _terms(text: Text) -> tuple[Hashes, Places, Floats]:
    """Each term's hash, its place in the folded text, and how much its kind counts."""
    codes, kinds = to_codes(text.folded), text.kinds
    is_letter = np.zeros(len(kinds) + 1, np.bool_)
    is_letter[1:] = kinds - np.uint8(DIGIT) <= LETTER - DIGIT
    starts, ends = (is_letter[1:] != is_letter[:-1]).nonzero()[0].reshape(-1, 2).T
    words = hash_words(codes, starts, np.minimum(ends - starts, _STEM))
    places = (kinds > LETTER).nonzero()[0]
    characters = codes.take(places) * ODD
    pairs = (characters[:-1] * ODD + characters[1:]) * ODD
    values = np.array([_WORD, 1, _CHARACTER_PAIR]).repeat([len(words), len(characters), len(pairs)])
    return np.concatenate([words, characters, pairs]), np.concatenate([starts, places, places[:-1]]), values


@cache
def _commonness() -> NDArray[np.float32]:
    """What to multiply a term's value by, under the top bits of its hash."""
    table = np.ones(2**_SLOT_BITS, np.float32)
    for words, factor in ((EVERYDAY_WORDS, _EVERYDAY_WORD), (STOP_WORDS, _STOP_WORD)):
        [text] = normalise([" ".join(word for word in words if word.isascii() or len(word) == 1)])
        hashes, _, kinds = _terms(text)
        table[hashes[kinds != _CHARACTER_PAIR] >> (64 - _SLOT_BITS)] = factor
    return table
