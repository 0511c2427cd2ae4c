"""Fetch the documents that may share passages with a query, and no more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from esdup.engines.base import MAX_HITS, Engine, Entry, Lookup, Scope
from esdup.fingerprints.fields import PASSAGE_KEYS
from esdup.fingerprints.passages import passage_keys
from esdup.fingerprints.tokens import spell_each
from esdup.text.normalise import Text

_WINDOW, _WINDOW_STEP = 500, 490
"""A long query is asked in overlapping windows of this many keys, which leaves clauses for the filters."""

_WINDOWS_AT_ONCE = 8
_ROUNDS = 4
_SPARE_HITS = 2
_FEWEST_HITS = 8
"""Enough to show that a stretch is common, even where few matches are wanted."""

_HEAVY = 50_000
"""A document of more characters than this is fetched only once, however many windows it would answer."""

_ONE_KEY_UP_TO = 400
"""Up to this weight one shared key makes a candidate. A longer query needs two."""


class Hunt:
    """One query's search. Hits rank by how many keys they hold, so a footer's holders can fill a list.

    Whenever a list comes back full, the window is asked again without the keys that filled it.
    """

    def __init__(self, text: Text, places: dict[str, int], bands: str, scope: Scope, top: int) -> None:
        self.text, self.places, self.scope = text, places, scope
        self.least = 1 if text.weight <= _ONE_KEY_UP_TO else 2
        self.entries: dict[str, Entry] = {}
        self.keys: dict[str, list[str]] = {}
        """Each candidate's passage keys."""
        self.held: dict[str, set[str]] = {}
        """Those that the query has too."""
        self.suggested: set[str] = set()
        """The ids of candidates that came by other means than passage keys."""
        self._bands = bands
        self._size = min(MAX_HITS, max(_FEWEST_HITS, top + _SPARE_HITS))
        keys = list(places)
        starts = range(0, max(1, len(keys) - _WINDOW + _WINDOW_STEP), _WINDOW_STEP) if keys else ()
        self._waiting = [(keys[start : start + _WINDOW], 1) for start in starts]
        self._asked: list[tuple[list[str], int]] = []
        self._others: list[Lookup] = []

    def also(self, field: str, tokens: str, size: int) -> None:
        """Take the best holders of these tokens as candidates too."""
        if tokens:
            self._others.append(Lookup(field, tokens, min(size, MAX_HITS), self.scope))

    def lookups(self) -> list[Lookup]:
        """What to ask next; nothing when the search is over."""
        self._asked, self._waiting = self._waiting[:_WINDOWS_AT_ONCE], self._waiting[_WINDOWS_AT_ONCE:]
        lookups, self._others = self._others, []
        if self._asked:
            heavy = tuple(name for name, entry in self.entries.items() if len(entry.document.text) > _HEAVY)
            scope = replace(self.scope, exclude=self.scope.exclude + heavy) if heavy else self.scope
            bands = "" if self.entries else self._bands
            lookups[:0] = [
                Lookup("keys", bands + " ".join(k), self._size, scope, self.least) for k, _ in self._asked
            ]
        return lookups

    def take(self, answers: Sequence[Sequence[Entry]]) -> None:
        for hits in answers[len(self._asked) :]:
            self.suggest(hits)
        for (keys, turn), hits in zip(self._asked, answers, strict=False):
            self._add(hits)
            if len(hits) == self._size and turn < _ROUNDS:
                asked = set(keys)
                counts = Counter(chain.from_iterable(self.held[hit.document.id] & asked for hit in hits))
                crowded = {key for key, count in counts.items() if count > 1} or counts.keys()
                rest = [key for key in keys if key not in crowded]
                if self.least <= len(rest) < len(keys):
                    self._waiting.append((rest, turn + 1))

    def suggest(self, entries: Sequence[Entry]) -> None:
        self._add(entries)
        self.suggested.update(entry.document.id for entry in entries)

    def _add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            name = entry.document.id
            if name not in self.entries:
                self.entries[name] = entry
                self.keys[name] = entry.fields.get("keys", "")[PASSAGE_KEYS].split()
                self.held[name] = self.places.keys() & self.keys[name]


def hunt(engine: Engine, hunts: Sequence[Hunt]) -> None:
    """Run several searches together, so that each round is one request."""
    while any(asked := [each.lookups() for each in hunts]):
        answers = iter(engine.search(list(chain.from_iterable(asked))))
        for each, lookups in zip(hunts, asked, strict=True):
            each.take([next(answers) for _ in lookups])


def key_places(texts: Sequence[Text]) -> list[dict[str, int]]:
    """For each query, its passage keys in reading order, with where each first begins in the stream."""
    keys = passage_keys(texts, for_query=True)
    places, bounds = keys.places.tolist(), keys.bounds.tolist()
    found: list[dict[str, int]] = [{} for _ in texts]
    for number, tokens in enumerate(spell_each(keys.hashes, keys.bounds)):
        if texts[number].weight:
            for token, place in zip(tokens.split(), places[bounds[number] : bounds[number + 1]], strict=True):
                found[number].setdefault(token, place)
    return found
