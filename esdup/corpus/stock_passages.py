"""The passages of a test set that texts share without any leak: prompts, footers and set phrases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from esdup.corpus.windows import WORD, HashSet, TokenizedTexts, Windows, tokenized
from esdup.text.hashing import Places, is_new, starts_of, stretches

PASSAGE = 13 * WORD
"""The shortest passage. Shorter ones are shared by texts that never met, such as names and titles."""

SAMPLE = 20_000
"""How many records of the corpus are searched. More would show rarer phrases, and excuse more leaks."""

_PROMPT_HOLDERS, _FOOTER_HOLDERS, _HOLDER_SHARE = 10, 20, 0.01
"""So many different test records hold a prompt, and so many sampled records a footer: at least this share."""

_PHRASE_HOLDERS, _PHRASE_VARIANTS = 10, 10
"""So many sampled records hold a set phrase, and so many others hold some half of it. People vary a phrase
that they all use, whereas a leaked passage is the same wherever it was pasted. With lower numbers, a
leak that contains a common phrase is excused too often."""

_LONGEST = 100 * WORD
"""A longer passage is the text that many questions ask about, which is as secret as they are."""


class StockPassages:
    """Counts the holders of each of the test set's passages, there and in a sample of the corpus."""

    def __init__(self, tests: Sequence[str], sample: Iterable[str]) -> None:
        self.found: Counter[str] = Counter()
        """What `covers` has met so far, each with how many test records hold it."""
        self._known = HashSet(
            [each.hashes for _, tokens in tokenized(tests) for each in _both_lengths(tokens)]
        )
        in_tests, test_count = self._count_holders(tests)
        self._in_sample, sample_count = self._count_holders(sample)
        is_prompt = in_tests >= max(_PROMPT_HOLDERS, _HOLDER_SHARE * test_count)
        is_widespread = self._in_sample >= max(_FOOTER_HOLDERS, _HOLDER_SHARE * sample_count)
        self._is_template = np.zeros(len(self._known), np.bool_)
        """Whether a window is part of a prompt or a footer. One test record that shows so is enough."""
        for _, tokens in tokenized(tests):
            windows = tokens.windows(PASSAGE)
            rows = self._known.rows(windows.hashes)
            for part, first, end in _short_stretches(tokens, windows, is_prompt[rows] | is_widespread[rows]):
                if is_prompt[rows[part]].any() or _is_minor(tokens, first, end):
                    self._is_template[rows[part]] = True

    def covers(self, tokens: TokenizedTexts, windows: Windows) -> NDArray[np.bool_]:
        """For each window of a passage's length in some test records, whether it is no evidence of a leak."""
        rows = self._known.rows(windows.hashes)
        in_template = np.zeros(len(tokens.owners), np.intp)
        for _, first, end in _short_stretches(tokens, windows, self._is_template[rows]):
            in_template[first:end] = 1
            self.found[tokens.shown(first, end)] += 1
        # The few words beside a prompt or a footer are often the same by chance.
        before = starts_of(in_template * np.diff(tokens.lengths))
        is_covered: NDArray[np.bool_] = before[windows.ends] - before[windows.firsts] > PASSAGE // 2

        is_phrase = self._is_phrase(tokens, windows, self._in_sample[rows]) & ~is_covered
        for part, first, end in _short_stretches(tokens, windows, is_phrase):
            if _is_minor(tokens, first, end):
                is_covered[part] = True
                self.found[tokens.shown(first, end)] += 1
        return is_covered

    def _is_phrase(self, tokens: TokenizedTexts, windows: Windows, holders: Places) -> NDArray[np.bool_]:
        is_phrase = holders >= _PHRASE_HOLDERS
        if is_phrase.any():
            halves = tokens.windows(PASSAGE // 2)
            half_holders = np.append(self._in_sample[self._known.rows(halves.hashes)], 0)
            starts = halves.firsts.searchsorted(windows.firsts[is_phrase])
            ends = halves.ends.searchsorted(windows.ends[is_phrase], "right")
            most = np.maximum.reduceat(half_holders, np.column_stack([starts, ends]).ravel())[::2]
            is_phrase[is_phrase.copy()] = most - holders[is_phrase] >= _PHRASE_VARIANTS
        return is_phrase

    def _count_holders(self, texts: Iterable[str]) -> tuple[Places, int]:
        """For each known window, how many different texts hold it; and how many there are in all."""
        counts, total = np.zeros(len(self._known), np.intp), 0
        for numbers, tokens in tokenized(texts):
            total += len(numbers)
            found = [np.zeros(0, np.intp)]
            for windows in _both_lengths(tokens):
                places, rows = self._known.find(windows.hashes)
                found.append(rows << 32 | tokens.owners[windows.firsts[places]])
            with_holders = np.sort(np.concatenate(found))
            np.add.at(counts, with_holders[is_new(with_holders)] >> 32, 1)
        return counts, total


def _both_lengths(tokens: TokenizedTexts) -> tuple[Windows, Windows]:
    return tokens.windows(PASSAGE), tokens.windows(PASSAGE // 2)


def _short_stretches(
    tokens: TokenizedTexts, windows: Windows, is_chosen: NDArray[np.bool_]
) -> Iterator[tuple[slice, int, int]]:
    """Each unbroken row of chosen windows that is not too long, with its first token and its end."""
    places = is_chosen.nonzero()[0]
    starts, counts = stretches(windows.firsts[places] - np.arange(len(places)))
    for start, count in zip(places[starts].tolist(), counts.tolist(), strict=True):
        first, end = windows.firsts.item(start), windows.ends.item(start + count - 1)
        if tokens.lengths[end] - tokens.lengths[first] <= _LONGEST:
            yield slice(start, start + count), first, end


def _is_minor(tokens: TokenizedTexts, first: int, end: int) -> bool:
    """If most of a test record is all over the corpus, it has leaked widely, and must not be excused."""
    return bool(2 * (tokens.lengths[end] - tokens.lengths[first]) < tokens.text_lengths[tokens.owners[first]])
