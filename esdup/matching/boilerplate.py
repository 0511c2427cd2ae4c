"""Find the stretches of a query that prove nothing: footers, instructions and stock phrases.

The evidence is the query's own candidates, so no corpus statistic is kept, and the answer is the same on
every engine. Being common is not enough, since a paragraph that a whole class has copied is common too. A
common stretch must also speak of the page that carries it, or be short.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple, Protocol

import numpy as np

from esdup.fingerprints.passages import GUARANTEE, SHINGLE, WINDOW
from esdup.fingerprints.tokens import key_numbers
from esdup.matching.query import union
from esdup.matching.reuse import WHOLE
from esdup.matching.runs import SEED, Runs, Seeds
from esdup.matching.sentences import sentence_edges
from esdup.results import Reason, SetAside, Span
from esdup.text.characters import STOP
from esdup.text.hashing import Hashes, is_among
from esdup.text.normalise import Text, normalise
from esdup.text.wordlists import wordlists

COMMON, _VERY_COMMON = 4, 8
"""How many different documents make a stretch common. Fewer are simply its sources."""

_STOCK_PHRASE = 87
"""A common stretch that weighs less, about 18 words or 29 Chinese characters, is a turn of phrase. It could
not make a match by itself, so setting it aside only keeps several such phrases from adding up to one."""

_STOCK_CLAUSE = 120
"""So is one up to this weight that neither begins nor ends a sentence, like the fixed part of a daily
bulletin."""

_SIGN_OFF = 240
"""A very common stretch that opens or ends its documents is a header or footer up to this weight, whatever it
says."""

_QUESTION = 80
"""From this weight, a common stretch that asks something is a reused question."""

_NOTICE_REACH = 250
"""A notice has wording from the list `notices` at least this often, and may run on for half of it."""

_OWN_KEYS = 3
"""So many keys of its own show that a document has other content there, and not just an edit."""


class Holder(Hashable, Protocol):
    """A candidate as its keys show it."""

    @property
    def keys(self) -> Hashes:
        """All of its passage keys as numbers, in reading order."""

    @property
    def sorted_keys(self) -> Hashes: ...

    @property
    def held(self) -> set[str]:
        """The tokens of those that the query has too."""

    @property
    def text(self) -> Text: ...


class Boilerplate(NamedTuple):
    """What the candidates show about one query, in positions of its stream."""

    set_aside: Sequence[SetAside] = ()
    stock: Sequence[Span] = ()
    """Common phrases too short to make a match by themselves, which are not worth setting aside."""
    keys: frozenset[str] = frozenset()
    """The common keys in either."""


class _CommonStretch(NamedTuple):
    """Common keys that follow each other in the query, and the candidates that hold most of them."""

    keys: list[str]
    holders: list[Holder]
    different: list[Holder]
    """Some of them, no two of which are copies."""


def find_boilerplate(
    text: Text, seeds: Seeds, places: dict[str, int], holders: Sequence[Holder], *, sign_offs: bool
) -> Boilerplate:
    """`places` maps the query's keys, in reading order, to where they begin.

    With `sign_offs`, a short stretch that opens or ends many documents is boilerplate whatever it says.
    """
    stretches = list(_common_stretches(places, holders)) if len(holders) >= COMMON else []
    common = {key for stretch in stretches for key in stretch.keys}
    shared_with = cache(lambda holder: _long_spans(seeds.runs(holder.text.stream)))
    set_aside, stock, keys = [], [], set[str]()
    for stretch in stretches:
        start, end = places[stretch.keys[0]], min(places[stretch.keys[-1]] + SHINGLE, text.weight)
        if end - start < GUARANTEE and end - start + 2 * SHINGLE < WHOLE * text.weight:
            stock.append((start, end))
            keys.update(stretch.keys)
            continue
        # Keys only sample a stretch, so it gets its ends from a document that shares little else.
        witness = min(stretch.holders, key=lambda holder: (len(holder.held - common), len(holder.keys)))
        touching = [(first, last) for first, last in shared_with(witness) if first < end and last > start]
        [(first, last)] = union([(start, end), *touching])
        for part in _harmless(
            text, max(first, start - GUARANTEE), min(last, end + GUARANTEE), stretch, sign_offs
        ):
            set_aside.append(part)
            keys.update(key for key in stretch.keys if part.start <= places[key] < part.end)
    return Boilerplate(set_aside, stock, frozenset(keys))


def _common_stretches(places: dict[str, int], holders: Sequence[Holder]) -> Iterator[_CommonStretch]:
    holders_of = defaultdict(list)
    for holder in holders:
        for key in holder.held:
            holders_of[key].append(holder)
    stretches: list[list[str]] = []
    for key in (key for key in places if len(holders_of.get(key, ())) >= COMMON):
        if not stretches or places[key] - places[stretches[-1][-1]] > WINDOW:
            stretches.append([])
        stretches[-1].append(key)
    differs = cache(_differs)
    for keys in stretches:
        counts = Counter(chain.from_iterable(holders_of[key] for key in keys))
        most = [holder for holder, count in counts.items() if 2 * count >= len(keys)]
        if len(different := _different(most, differs)) == COMMON:
            yield _CommonStretch(keys, most, different)


def _harmless(text: Text, start: int, end: int, stretch: _CommonStretch, sign_offs: bool) -> list[SetAside]:
    """The parts of a common stretch to set aside. The rest is content that many have reused."""
    if notices := list(_notices(text, start, end)):
        return [SetAside(*span, Reason.BOILERPLATE) for span in notices]
    weight = end - start
    is_question = weight >= _QUESTION and wordlists.pattern("questions").search(
        text.folded_between(start, end)
    )
    if weight > _SIGN_OFF or is_question or weight >= WHOLE * text.weight:
        return []
    if sign_offs and len(stretch.holders) >= _VERY_COMMON and _opens_or_ends(stretch):
        return [SetAside(start, end, Reason.BOILERPLATE)]
    is_stock = weight < _STOCK_PHRASE or (weight < _STOCK_CLAUSE and _is_inside_a_sentence(text, start, end))
    return [SetAside(start, end, Reason.STOCK_PHRASE)] if is_stock else []


def _is_inside_a_sentence(text: Text, start: int, end: int) -> bool:
    """A shared stretch may run a little past a full stop by chance, so any near its ends counts."""
    first, last = text.folded_span(max(0, start - SEED), min(end + SEED, text.weight))
    return start > 0 and end < text.weight and STOP not in text.kinds[first:last]


def _notices(text: Text, start: int, end: int) -> Iterator[Span]:
    """Only the sentences that speak of the site or the exam, since a copied paragraph may adjoin them."""
    found = wordlists.pattern("notices").finditer(text.folded, *text.folded_span(start, end))
    cues = [int(text.weights[each.start()]) for each in found]
    edges = sentence_edges(text, start, end).tolist() if cues else []
    for first, last in union([(cue, cue + _NOTICE_REACH) for cue in cues]):
        last -= _NOTICE_REACH
        is_alone = first == last
        first, last = edges[bisect(edges, first) - 1], edges[bisect(edges, last)]
        first = start if first - start <= _NOTICE_REACH // 2 else first
        last = end if end - last <= _NOTICE_REACH // 2 else last
        if not is_alone or (first, last) == (start, end):
            yield first, last


def _opens_or_ends(stretch: _CommonStretch) -> bool:
    """Whether its documents all have nothing of their own before it, or all have nothing after it."""
    holders, opens, ends = stretch.different, True, True
    keys = np.sort(key_numbers([" ".join(stretch.keys)])[0])
    for holder, other in pairwise([holders[-1], *holders]):
        found = is_among(holder.keys, keys).nonzero()[0]
        # The query may have only a part of what the documents have in common.
        is_own = ~is_among(holder.keys, other.sorted_keys)
        opens &= int(np.count_nonzero(is_own[: found[0] + 1])) < _OWN_KEYS
        ends &= int(np.count_nonzero(is_own[found[-1] + 1 :])) < _OWN_KEYS
    return opens or ends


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
    if more - fewer > max(_OWN_KEYS, more // 4):
        return True
    is_shared = is_among(one.keys, other.sorted_keys)
    shared = int(np.count_nonzero(is_shared))
    own = len(one.keys) - shared
    if own > 3 * shared:
        return True
    longest = max(map(len, is_shared.tobytes().split(b"\1")))
    return longest >= _OWN_KEYS and 5 * longest >= 2 * own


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
