"""The journal's entries, searched in memory, so that a query need not wait for them to be committed."""

import copy
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from esdup.engines.base import KEY_FIELDS, Entry, Lookup, Scope
from esdup.engines.embedded.segments import Segments, returned_fields

_BM25_K1, _BM25_B = 1.2, 0.75


class _Field:
    """Which entries hold each token of one field. Entries are known by their positions in the journal."""

    def __init__(self) -> None:
        self.holders: defaultdict[str, list[int]] = defaultdict(list)
        self.lengths: list[int] = []

    def add(self, tokens: str) -> None:
        distinct, position, holders = set(tokens.split()), len(self.lengths), self.holders
        for token in distinct:
            holders[token].append(position)
        self.lengths.append(len(distinct))

    def counts(self, tokens: str) -> Counter[int]:
        """How many of these tokens each entry holds."""
        return Counter(chain.from_iterable(map(self.holders.__getitem__, self.known(tokens))))

    def known(self, tokens: str) -> set[str]:
        return self.holders.keys() & tokens.split()


class Pending:
    """The journal as it was at one moment. Of two entries with one id, the later counts."""

    def __init__(self) -> None:
        self._latest: dict[str, int] = {}
        self._length = 0
        self._replaced: tuple[object, int, tuple[str, ...]] = None, 0, ()
        # These three are shared with the objects that `extended` makes, and only ever grow.
        self._entries: list[Entry] = []
        self._fields: defaultdict[str, _Field] = defaultdict(_Field)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._length

    def extended(self, entries: Sequence[Entry]) -> "Pending":
        """The journal with these entries too. Only the latest object may be extended."""
        later = copy.copy(self)
        later._latest = self._latest | {each.document.id: n for n, each in enumerate(entries, self._length)}
        later._length += len(entries)
        self._entries += entries
        return later

    def replacing(self, committed: Segments) -> tuple[str, ...]:
        """The ids that may also be among the committed documents. Each is looked up only once."""
        known_for, length, ids = self._replaced
        if known_for is not committed:
            length, ids = 0, ()
        if length < self._length:
            later = (entry.document.id for entry in self._entries[length : self._length])
            ids += tuple(name for name in later if committed.holders("id", name))
            self._replaced = committed, self._length, ids
        return ids

    def get(self, id: str) -> Entry | None:
        return self._entries[self._latest[id]] if id in self._latest else None

    def count(self, scope: Scope) -> int:
        return len(self._latest) if scope == Scope() else len(self.entries(scope))

    def entries(self, scope: Scope | None = None) -> list[Entry]:
        """Oldest first, with all of their fields."""
        found = map(self._entries.__getitem__, sorted(self._latest.values()))
        return [entry for entry in found if scope is None or _is_within(entry, scope)]

    def search(self, lookup: Lookup, committed: Segments) -> list[tuple[float, Entry]]:
        """The best hits with their scores. BM25 counts the `committed` documents too."""
        with self._lock:
            field = self._indexed(lookup.field)
            hits = {
                place: count for place, count in field.counts(lookup.tokens).items() if count >= lookup.least
            }
            for tokens in lookup.required:
                holders = field.counts(tokens)
                hits = {place: count for place, count in hits.items() if place in holders}
            forbidden = field.counts(lookup.forbidden) if hits and lookup.forbidden else ()
            scores: dict[int, float] = {
                place: count
                for place, count in hits.items()
                if place not in forbidden
                and self._latest.get(self._entries[place].document.id) == place
                and _is_within(self._entries[place], lookup.scope)
            }
            if scores and lookup.field not in KEY_FIELDS:
                scores = _bm25(field, lookup, list(scores), committed)
            best = sorted(scores, key=lambda place: (-scores[place], place))[: lookup.size]
            return [(scores[place], as_found(self._entries[place])) for place in best]

    def _indexed(self, name: str) -> _Field:
        """A field is indexed only once it is searched."""
        field = self._fields[name]
        for entry in self._entries[len(field.lengths) :]:
            field.add(entry.tokens(name))
        return field


def as_found(entry: Entry) -> Entry:
    """The entry as it will be returned once it is committed."""
    return Entry(entry.document, returned_fields(entry))


def _is_within(entry: Entry, scope: Scope) -> bool:
    fields = entry.fields
    return (
        entry.document.id not in scope.exclude
        and not any(set(tokens.split()).isdisjoint(fields.get("tags", "").split()) for tokens in scope.tags)
        and all(any(low <= date <= high for date in fields.get("dates", ())) for low, high in scope.ranges)
    )


def _bm25(field: _Field, lookup: Lookup, places: list[int], committed: Segments) -> dict[int, float]:
    total, sums = committed.documents + len(field.lengths), dict.fromkeys(places, 0.0)
    for token in sorted(field.known(lookup.tokens)):
        holders = field.holders[token]
        if scored := sums.keys() & holders:
            frequency = min(total, len(holders) + committed.holders(lookup.field, token))
            idf = math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))
            for place in scored:
                sums[place] += idf
    mean = sum(field.lengths) / len(field.lengths)
    return {
        place: idfs * (_BM25_K1 + 1) / (1 + _BM25_K1 * (1 - _BM25_B + _BM25_B * field.lengths[place] / mean))
        for place, idfs in sums.items()
    }
