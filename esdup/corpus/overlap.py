"""Find the passages that texts share with a test set: 13 words or 20 Chinese characters in a row.

Every window of that length is hashed, in the test set and in the corpus alike, so none is missed by sampling.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from esdup.corpus.stock_passages import PASSAGE, StockPassages
from esdup.corpus.windows import WORD, HashSet, TokenizedTexts, tokenized
from esdup.text.hashing import Hashes, stretches
from esdup.text.normalise import Text

_SHORTEST_RECORD = 10 * WORD
"""A test record that is shorter than a passage is looked for whole, if it has this much."""


class Overlap(NamedTuple):
    number: int
    """The test record's place, from 0."""
    passage: str
    """As it reads in the corpus."""


class _ShortRecord(NamedTuple):
    token_count: int
    hash: int
    number: int


class Passages:
    """The passages of a test set. It takes about 30 bytes for each of its words or Chinese characters."""

    def __init__(self, texts: Sequence[str], sample: Iterable[str] = ()) -> None:
        """`sample` has texts of the corpus, which show its footers and set phrases."""
        stock = StockPassages(texts, sample)
        hashes: list[Hashes] = []
        holders = []
        by_opening: dict[int, list[_ShortRecord]] = defaultdict(list)
        for numbers, tokens in tokenized(texts):
            windows = tokens.windows(PASSAGE)
            is_own = ~stock.covers(tokens, windows)
            hashes.append(windows.hashes[is_own])
            holders.append(numbers[tokens.owners[windows.firsts[is_own]]].astype(np.int32))
            for opening, record in _short_records(tokens, numbers.tolist()):
                by_opening[opening].append(record)
        self.templates = dict(stock.found)
        """The stock passages, which are not looked for, each with how many test records hold it."""
        self._passages = HashSet(hashes)
        self._first_holders = np.full(len(self._passages), len(texts), np.int32)
        for some, numbers_of_some in zip(hashes, holders, strict=True):
            np.minimum.at(self._first_holders, self._passages.rows(some), numbers_of_some)
        self._openings = HashSet([np.array(list(by_opening), np.uint64)])
        self._short_records = [by_opening[opening] for opening in sorted(by_opening)]
        """For each row of `_openings`, the short records that begin so."""

    def overlaps(self, texts: Sequence[Text]) -> dict[int, Overlap]:
        """For the place of each text that shares a passage, the longest one."""
        if not texts:
            return {}
        tokens = TokenizedTexts(texts)
        longest: dict[int, tuple[int, int, int]] = {}
        for first, end, number in chain(self._shared(tokens), self._held_whole(tokens)):
            owner = int(tokens.owners[first])
            if owner not in longest or end - first > longest[owner][1] - longest[owner][0]:
                longest[owner] = first, end, number
        return {
            owner: Overlap(number, tokens.shown(first, end))
            for owner, (first, end, number) in longest.items()
        }

    def _shared(self, tokens: TokenizedTexts) -> Iterator[tuple[int, int, int]]:
        """The first token, the end and the test record of each row of windows from one test record."""
        windows = tokens.windows(PASSAGE)
        places, rows = self._passages.find(windows.hashes)
        firsts, ends, numbers = windows.firsts[places], windows.ends[places], self._first_holders[rows]
        starts, counts = stretches((firsts - np.arange(len(firsts))) << 32 | numbers)
        return zip(
            firsts[starts].tolist(), ends[starts + counts - 1].tolist(), numbers[starts].tolist(), strict=True
        )

    def _held_whole(self, tokens: TokenizedTexts) -> Iterator[tuple[int, int, int]]:
        """The same for each short test record that the texts hold."""
        if not self._short_records:
            return
        windows = tokens.windows(_SHORTEST_RECORD)
        places, rows = self._openings.find(windows.hashes)
        for first, row in zip(windows.firsts[places].tolist(), rows.tolist(), strict=True):
            counts, hashes, numbers = zip(*self._short_records[row], strict=True)
            ends = np.minimum(first + np.array(counts), tokens.bounds[tokens.owners[first] + 1])
            is_held = tokens.hash(np.full(len(ends), first), ends) == np.array(hashes, np.uint64)
            for place in is_held.nonzero()[0].tolist():
                yield first, int(ends[place]), numbers[place]


def _short_records(tokens: TokenizedTexts, numbers: list[int]) -> Iterator[tuple[int, _ShortRecord]]:
    """Each text that is looked for whole, after the hash of its opening."""
    owners = ((tokens.text_lengths >= _SHORTEST_RECORD) & (tokens.text_lengths < PASSAGE)).nonzero()[0]
    firsts, ends = tokens.bounds[owners], tokens.bounds[owners + 1]
    openings = tokens.hash(firsts, tokens.lengths.searchsorted(tokens.lengths[firsts] + _SHORTEST_RECORD))
    fields = (
        (ends - firsts).tolist(),
        tokens.hash(firsts, ends).tolist(),
        [numbers[owner] for owner in owners],
    )
    return zip(openings.tolist(), map(_ShortRecord, *fields), strict=True)
