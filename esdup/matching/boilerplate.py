"""Find the stretches of a query that prove nothing: footers, instructions and stock phrases.

The evidence is the query's own candidates, so no list or corpus statistic is kept, and the answer is the
same on every engine. A stretch that several otherwise different documents hold is boilerplate, unless
its wording, size and place show it to be content that has been reused a lot.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Protocol

from esdup.fingerprints.passages import GUARANTEE, KEY_WEIGHT, SHINGLE, WINDOW
from esdup.matching.reuse import WHOLE
from esdup.matching.runs import Runs, Seeds
from esdup.results import Span
from esdup.text import wordlists
from esdup.text.normalise import Text, normalise

COMMON = 4
"""How many different documents make a stretch common. Fewer are simply its sources."""

LONGEST_BOILERPLATE, LONGEST_NOTICE = 1500, 6000
"""Shared text heavier than the first, about 500 Chinese characters or 300 words, is no mere template,
unless it speaks of the page as a long disclaimer does."""

_WEIGHT_PER_CUE = 150

_QUESTION = 80
"""From this weight, a common stretch that asks something is a reused question."""

_PARAGRAPH = 240
"""From this weight, a common stretch in the middle of its documents is a reused paragraph."""

_ARTICLE = 360
"""From this weight, a common stretch that makes up most of its documents, and does not end them, is one."""

_EDGE_KEYS = 3


class Holder(Hashable, Protocol):
    """A candidate as its keys show it."""

    keys: list[str]
    """All of its passage keys, in reading order."""
    held: set[str]
    """Those that the query has too."""

    @property
    def key_set(self) -> set[str]: ...

    @property
    def text(self) -> Text: ...


class Boilerplate:
    """What the candidates show about one query, whose keys map to their places in reading order."""

    def __init__(self, text: Text, places: dict[str, int], holders: Sequence[Holder]) -> None:
        self._text, self._places, self._holders = text, places, holders
        self._stretches = list(self._find()) if len(holders) >= COMMON else []
        self.keys = {key for stretch, _ in self._stretches for key in stretch}

    def spans(self, seeds: Seeds) -> Iterator[Span]:
        """Keys only sample a stretch, so a long one gets its ends from a document that shares little else."""
        witnessed: dict[Holder, list[Span]] = {}
        for stretch, holders in self._stretches:
            start, end = self._places[stretch[0]], min(self._places[stretch[-1]] + SHINGLE, self._text.weight)
            if end - start >= GUARANTEE:
                witness = min(
                    holders, key=lambda h: (len(h.held - self.keys), h not in witnessed, len(h.keys))
                )
                if witness not in witnessed:
                    witnessed[witness] = _long_spans(seeds.runs(witness.text.stream))
                for first, last in witnessed[witness]:
                    if first < end and last > start:
                        yield max(first, start - GUARANTEE), min(last, end + GUARANTEE)
            yield start, end

    def _find(self) -> Iterator[tuple[list[str], list[Holder]]]:
        holders_of = defaultdict(list)
        for holder in self._holders:
            for key in holder.held:
                holders_of[key].append(holder)
        common = [key for key in self._places if len(holders_of.get(key, ())) >= COMMON]
        stretches: list[list[str]] = []
        for key in common:
            if not stretches or self._places[key] - self._places[stretches[-1][-1]] > WINDOW:
                stretches.append([])
            stretches[-1].append(key)
        differs = cache(_differs)
        for stretch in stretches:
            counts = Counter(chain.from_iterable(holders_of[key] for key in stretch))
            holders = [holder for holder, count in counts.items() if 2 * count >= len(stretch)]
            different = _different(holders, differs)
            if len(different) == COMMON and not self._is_content(stretch, different):
                yield stretch, holders

    def _is_content(self, stretch: list[str], holders: list[Holder]) -> bool:
        start, end = self._places[stretch[0]], min(self._places[stretch[-1]] + SHINGLE, self._text.weight)
        weight = end - start + SHINGLE
        is_whole_query = weight + SHINGLE >= WHOLE * self._text.weight
        if weight > LONGEST_NOTICE or (weight < _QUESTION and not is_whole_query):
            return weight > LONGEST_NOTICE
        words = self._text.folded_between(max(0, start - SHINGLE), min(end + SHINGLE, self._text.weight))
        if is_about_the_page(words, weight):
            return False
        if is_whole_query or weight > LONGEST_BOILERPLATE or wordlists.pattern("questions").search(words):
            return True
        return weight >= _PARAGRAPH and self._lies_as_content(stretch, weight, holders)

    def _lies_as_content(self, stretch: list[str], weight: int, holders: list[Holder]) -> bool:
        keys, votes = set(stretch), 0
        for holder, other in pairwise([holders[-1], *holders]):
            found = [number for number, key in enumerate(holder.keys) if key in keys]
            # The query may have only a piece of what the documents have in common.
            own = [number for number, key in enumerate(holder.keys) if key not in other.key_set]
            begins = bisect(own, found[0]) < _EDGE_KEYS
            ends = len(own) - bisect(own, found[-1]) < _EDGE_KEYS
            if begins and ends:
                ends = len(own) - bisect(own, found[-1]) <= bisect(own, found[0])
            is_most = weight >= _ARTICLE and 2 * len(found) >= len(holder.keys)
            votes += not ends and (is_most or not begins)
        return 2 * votes > len(holders)


def is_about_the_page(folded: str, weight: int) -> bool:
    """Whether it speaks of the site or the exam, as footers, menus and instructions do."""
    return len(wordlists.pattern("notices").findall(folded)) * _WEIGHT_PER_CUE >= max(weight, 1)


def _different(holders: list[Holder], differs: Callable[[Holder, Holder], bool]) -> list[Holder]:
    """Up to COMMON of them, no two of which are copies, so that an article stored many times counts once."""
    chosen: list[Holder] = []
    for holder in reversed(holders):
        if len(chosen) < COMMON and all(differs(holder, other) for other in chosen):
            chosen.append(holder)
    return chosen


def _differs(one: Holder, other: Holder) -> bool:
    """Edits change keys here and there, while other content changes many in a row."""
    fewer, more = sorted((len(one.keys), len(other.keys)))
    if more - fewer > max(_EDGE_KEYS, more // 4):
        return True
    own = len(one.key_set - other.key_set)
    shared = len(one.key_set) - own
    if own > 3 * shared:
        return True
    longest = max(map(len, bytes(map(other.key_set.__contains__, one.keys)).split(b"\1")))
    is_small = shared * KEY_WEIGHT <= LONGEST_NOTICE
    return longest >= (3 if is_small else len(one.keys) // 4) and 5 * longest >= 2 * own


class Ignored:
    """Text that the user has named as boilerplate."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        if isinstance(texts, str):
            texts = [texts]
        lines = normalise([line for text in texts for line in text.splitlines()])
        self._stream = b"".join(line.stream for line in lines)
        self._short_lines = [line.stream for line in lines if 6 <= line.weight < SHINGLE]

    def __bool__(self) -> bool:
        return bool(self._stream)

    def spans(self, text: Text) -> list[Span]:
        """Where the text's stream has a shingle of it, or the whole of a shorter line."""
        if not self:
            return []
        spans = _long_spans(Seeds(text.stream).runs(self._stream))
        for line in self._short_lines:
            spans += (found.span() for found in re.finditer(re.escape(line), text.stream))
        return spans


def _long_spans(runs: Runs) -> list[Span]:
    runs = runs.pick(runs.length >= SHINGLE)
    return list(zip(runs.query.tolist(), (runs.query + runs.length).tolist(), strict=True))
