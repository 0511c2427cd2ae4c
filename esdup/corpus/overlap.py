"""Find the passages that texts share with a test set: 13 words or 20 Chinese characters in a row.

A text is cut into tokens, each a word or one Chinese character. Case, width, script, markup, spacing and
punctuation do not count. Every run of tokens that is just long enough is hashed, in the test set and in the
corpus alike, so no shared passage is missed.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.documents import batches
from esdup.text.characters import DIGIT, SYLLABLE, to_codes
from esdup.text.hashing import ODD, Hashes, Places, hash_words, is_new, mix, owners_of, starts_of, stretches
from esdup.text.normalise import Text, normalise

WORDS, CHARACTERS = 13, 20
"""The shortest passage. Shorter ones are shared by texts that never met: set phrases, names and titles."""

# On this scale a word is CHARACTERS long and a character WORDS long, so mixed text needs no rule of its own.
_PASSAGE = WORDS * CHARACTERS
_WHOLE_RECORD = 10 * CHARACTERS
"""A test record that is shorter than a passage is looked for whole, if it has this much."""

_TEMPLATE_RECORDS, _TEMPLATE_SHARE = 10, 0.01
"""A passage that so many different records hold, and such a share of them, is a prompt or a footer."""

SAMPLE = 2000
"""How many records of the corpus are looked at for its own footers. One in a hundred is then 20 of them."""

_LONGEST_TEMPLATE = 100 * CHARACTERS
"""A longer one is the text that many questions ask about, which is as secret as they are."""

_BATCH_CHARACTERS = 300_000
_INVERSE = np.uint64(pow(int(ODD), -1, 2**64))


class Overlap(NamedTuple):
    number: int
    """The test record's place, from 0."""
    passage: str
    """As it reads in the corpus."""


class _Runs(NamedTuple):
    """Runs of tokens, each from `firsts` up to but not including `ends`."""

    hashes: Hashes
    firsts: Places
    ends: Places


class _Tokens:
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
        self.lengths = starts_of(np.where(is_character[self._starts], WORDS, CHARACTERS))
        """For each token, the length of all before it."""
        self.text_lengths = np.diff(self.lengths[self.bounds])
        # A polynomial hash: any run's is the difference of two sums, moved back to the first power.
        count = len(self._starts)
        hashes = hash_words(codes, self._starts, self._ends - self._starts)
        self._sums = np.zeros(count + 1, np.uint64)
        np.cumsum(hashes * np.full(count, ODD).cumprod(), out=self._sums[1:])
        self._inverses = np.full(count, _INVERSE).cumprod()

    def runs(self, length: int) -> _Runs:
        """From each token, the shortest run of at least this length, where its text has one."""
        ends = self.lengths.searchsorted(self.lengths[:-1] + length)
        firsts = (ends <= self.bounds[1:][self.owners]).nonzero()[0]
        ends = ends[firsts]
        return _Runs(self.hash(firsts, ends), firsts, ends)

    def hash(self, firsts: Places, ends: Places) -> Hashes:
        return mix((self._sums[ends] - self._sums[firsts]) * self._inverses[firsts])

    def shown(self, first: int, end: int) -> str:
        owner = int(self.owners[first])
        offset = self._offsets[owner]
        return self._texts[owner].shown[self._starts[first] - offset : self._ends[end - 1] - offset]


class _Table:
    """Hashes, each with the first test record that holds it."""

    def __init__(self, hashes: Sequence[Hashes], numbers: Sequence[Places]) -> None:
        joined = np.concatenate([np.zeros(0, np.uint64), *hashes])
        order = joined.argsort(kind="stable")
        order = order[is_new(joined[order])]
        self.hashes = joined[order]
        self.numbers = np.concatenate([np.zeros(0, np.int32), *numbers], dtype=np.int32)[order]
        # Nearly every look-up fails, and this says so far sooner than a search.
        self._is_present = np.zeros(8 << len(self.hashes).bit_length(), np.bool_)
        self._is_present[self._slots(self.hashes)] = True

    def find(self, hashes: Hashes) -> tuple[Places, NDArray[np.int32]]:
        """The places of the hashes that are here, and their test records."""
        likely = self._is_present[self._slots(hashes)].nonzero()[0]
        rows = self.hashes.searchsorted(hashes[likely])
        is_found = self.hashes.take(rows, mode="clip") == hashes[likely]
        return likely[is_found], self.numbers[rows[is_found]]

    def _slots(self, hashes: Hashes) -> Places:
        return (hashes & np.uint64(len(self._is_present) - 1)).view(np.intp)


class Passages:
    """The passages of a test set. It takes about 30 bytes for each of its words or Chinese characters."""

    def __init__(self, texts: Sequence[str], sample: Iterable[str] = ()) -> None:
        """`sample` has texts of the corpus, which may share a footer with only a few of the test records."""
        self.templates: dict[str, int] = {}
        """The prompts and footers that are not looked for, each with how many test records hold it."""
        self._in_tests = _common(texts, _TEMPLATE_RECORDS)
        self._in_corpus = _common(list(sample), _TEMPLATE_SHARE * SAMPLE)
        hashes, holders = [], []
        short: dict[int, list[tuple[int, int, int]]] = {}
        for numbers, tokens in _distinct(texts):
            runs = tokens.runs(_PASSAGE)
            is_own = self._outside_templates(tokens, runs)
            hashes.append(runs.hashes[is_own])
            holders.append(numbers[tokens.owners[runs.firsts[is_own]]])
            for opening, count, whole, owner in _short_records(tokens):
                short.setdefault(opening, []).append((count, whole, int(numbers[owner])))
        self._passages = _Table(hashes, holders)
        self._short = list(short.values())
        """For each opening, the short records that have it: their tokens, their hash and their number."""
        self._openings = _Table([np.array(list(short), np.uint64)], [np.arange(len(short))])

    def overlaps(self, texts: Sequence[Text]) -> dict[int, Overlap]:
        """For the place of each text that shares a passage, the longest one."""
        if not texts:
            return {}
        tokens = _Tokens(texts)
        longest: dict[int, tuple[int, int, int]] = {}
        for first, end, number in chain(self._shared(tokens), self._held_whole(tokens)):
            owner = int(tokens.owners[first])
            if owner not in longest or end - first > longest[owner][1] - longest[owner][0]:
                longest[owner] = first, end, number
        return {
            owner: Overlap(number, tokens.shown(first, end))
            for owner, (first, end, number) in longest.items()
        }

    def _shared(self, tokens: _Tokens) -> Iterator[tuple[int, int, int]]:
        """The first token, the end and the test record of each stretch of runs from one test record."""
        runs = tokens.runs(_PASSAGE)
        places, numbers = self._passages.find(runs.hashes)
        firsts, ends = runs.firsts[places], runs.ends[places]
        starts, counts = stretches((firsts - np.arange(len(firsts))) << 32 | numbers)
        return zip(
            firsts[starts].tolist(), ends[starts + counts - 1].tolist(), numbers[starts].tolist(), strict=True
        )

    def _held_whole(self, tokens: _Tokens) -> Iterator[tuple[int, int, int]]:
        if not self._short:
            return
        runs = tokens.runs(_WHOLE_RECORD)
        places, openings = self._openings.find(runs.hashes)
        for first, opening in zip(runs.firsts[places].tolist(), openings.tolist(), strict=True):
            counts, wholes, numbers = zip(*self._short[opening], strict=True)
            ends = np.minimum(first + np.array(counts), tokens.bounds[tokens.owners[first] + 1])
            is_held = tokens.hash(np.full(len(ends), first), ends) == np.array(wholes, np.uint64)
            for place in is_held.nonzero()[0].tolist():
                yield first, int(ends[place]), numbers[place]

    def _outside_templates(self, tokens: _Tokens, runs: _Runs) -> NDArray[np.bool_]:
        """Whether each run is clear of the templates, which are noted on the way."""
        in_tests = np.isin(runs.hashes, self._in_tests)
        places = (in_tests | np.isin(runs.hashes, self._in_corpus)).nonzero()[0]
        starts, counts = stretches(runs.firsts[places] - np.arange(len(places)))
        in_template = np.zeros(len(tokens.owners), np.intp)
        for first_run, last_run in zip(places[starts], places[starts + counts - 1], strict=True):
            first, end = runs.firsts[first_run], runs.ends[last_run]
            length = tokens.lengths[end] - tokens.lengths[first]
            # If most of a test record is all over the corpus, it has leaked widely, and is no footer.
            is_minor = 2 * length < tokens.text_lengths[tokens.owners[first]]
            if length <= _LONGEST_TEMPLATE and (is_minor or in_tests[first_run : last_run + 1].any()):
                in_template[first:end] = 1
                template = tokens.shown(first, end)
                self.templates[template] = self.templates.get(template, 0) + 1
        before = starts_of(in_template)
        is_outside: NDArray[np.bool_] = before[runs.ends] == before[runs.firsts]
        return is_outside


def _distinct(texts: Sequence[str]) -> Iterator[tuple[Places, _Tokens]]:
    """In batches, the numbers and the tokens of the texts that are not the very same as an earlier one."""
    first_numbers: dict[str, int] = {}
    for number, text in enumerate(texts):
        first_numbers.setdefault(text, number)
    for numbers in batches(first_numbers.values(), lambda number: len(texts[number]) + 1, _BATCH_CHARACTERS):
        yield np.array(numbers), _Tokens(normalise([texts[number] for number in numbers]))


def _common(texts: Sequence[str], least: float) -> Hashes:
    """The hashes of the runs that at least so many different texts hold, and a template's share of all."""
    held = [np.zeros(0, np.uint64)]
    for _, tokens in _distinct(texts):
        runs = tokens.runs(_PASSAGE)
        with_owners = runs.hashes + tokens.owners[runs.firsts].view(np.uint64)
        held.append(runs.hashes[np.unique(with_owners, return_index=True)[1]])
    hashes, counts = np.unique(np.concatenate(held), return_counts=True)
    return hashes[counts >= max(least, _TEMPLATE_SHARE * len(texts))]


def _short_records(tokens: _Tokens) -> Iterator[tuple[int, int, int, int]]:
    """For each text that is looked for whole: its opening's hash, its tokens, its hash and its place."""
    owners = ((tokens.text_lengths >= _WHOLE_RECORD) & (tokens.text_lengths < _PASSAGE)).nonzero()[0]
    firsts, ends = tokens.bounds[owners], tokens.bounds[owners + 1]
    openings = tokens.hash(firsts, tokens.lengths.searchsorted(tokens.lengths[firsts] + _WHOLE_RECORD))
    wholes = tokens.hash(firsts, ends)
    return zip(openings.tolist(), (ends - firsts).tolist(), wholes.tolist(), owners.tolist(), strict=True)
