"""Fetch the documents that may share passages with a query, and no more."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from esdup.documents import Document
from esdup.engines.base import MAX_HITS, Engine, Entry, Lookup, Scope
from esdup.fingerprints.grams import SHORT, gram_tokens
from esdup.fingerprints.passages import KEY_WEIGHT, passage_keys
from esdup.fingerprints.tokens import spell_keys
from esdup.lazy import lazy
from esdup.matching.evidence import Profile
from esdup.matching.findings import UNRELATED, Verdict
from esdup.text.normalise import Text, normalise

SURE_KEYS = 3
"""A passage that is strong enough to report has, as a rule, at least this many keys."""

_WINDOW, _WINDOW_STEP = 500, 490
"""A long query is asked in overlapping windows of this many keys, which leaves clauses for the filters."""

_WINDOWS_AT_ONCE = 8
_ROUNDS = 4
_FEWEST_HITS = 10
"""Enough to show that a stretch is common, even where few matches are wanted."""

_HEAVY = 50_000
"""A document of more characters than this is fetched only once, however many windows it would answer."""

_ONE_KEY_UP_TO = 400
"""Up to this weight one shared key makes a candidate. A longer query needs two."""

_TITLE = 100
_LONGEST_BY_GRAMS = SHORT * 4 // 3
_GRAMS_PER_SHARED = 6
"""A short text must share one in this many of the query's grams."""


class Candidate:
    """A fetched document, and what has been found out about it."""

    verdict: Verdict = UNRELATED
    profile: Profile
    terms: Sequence[str] = ()
    measures: dict[str, float] | None = None
    is_suggested = False
    """Whether it came by other means than passage keys."""

    def __init__(self, entry: Entry, asked: set[str], by_title: bool) -> None:
        self.entry, self.document = entry, asked_part(entry.document, by_title)
        self.keys: list[str] = entry.fields.get("keys", "").split()
        self.held = asked.intersection(self.keys)

    @lazy
    def text(self) -> Text:
        return normalise([self.document.text])[0]

    @lazy
    def key_set(self) -> set[str]:
        return set(self.keys)

    @property
    def rank(self) -> tuple[float, bool, float, str]:
        verdict = self.verdict
        return -verdict.score, not verdict.relation.is_duplicate, -verdict.source_coverage, self.document.id


def asked_part(document: Document, by_title: bool, otherwise: str = "") -> Document:
    return replace(document, text=document.title or otherwise) if by_title else document


def prepared(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The candidates, their texts normalised in one pass."""
    candidates = list(candidates)
    lacking = [each for each in candidates if "text" not in vars(each)]
    for each, text in zip(lacking, normalise([each.document.text for each in lacking]), strict=True):
        each.text = text
    return candidates


class Hunt:
    """One query's search. Hits rank by how many keys they hold, so a footer's holders can fill a list.

    When a list comes back full, the window is asked again without the keys that filled it. If those were much
    of the query, its `wholes` are asked too, which find its copies among documents that only contain it.
    """

    def __init__(
        self,
        text: Text,
        places: dict[str, int],
        wholes: Callable[[], str],
        scope: Scope,
        top: int,
        by_title: bool,
    ) -> None:
        self.text, self.places, self.wholes = text, places, wholes
        self.least = 1 if text.weight <= _ONE_KEY_UP_TO else 2
        self.candidates: dict[str, Candidate] = {}
        self._scope, self._by_title, self._keys = scope, by_title, set(places)
        self._size = min(MAX_HITS, max(_FEWEST_HITS, top))
        keys = list(places)
        starts = range(0, max(1, len(keys) - _WINDOW + _WINDOW_STEP), _WINDOW_STEP) if keys else ()
        self._waiting = [(keys[start : start + _WINDOW], 1) for start in starts]
        self._asked: list[tuple[list[str], int]] = []
        self._others: list[Lookup] = []
        self._has_asked_wholes = False

    def also(self, field: str, tokens: str, size: int, least: int = 1) -> None:
        """Take the best holders of these tokens as candidates too."""
        if tokens:
            self._others.append(Lookup(field, tokens, min(size, MAX_HITS), self._scope, least))

    def suggest(self, entries: Sequence[Entry]) -> None:
        for candidate in self._add(entries):
            candidate.is_suggested = True

    def lookups(self) -> list[Lookup]:
        """What to ask next; nothing when the search is over."""
        self._asked, self._waiting = self._waiting[:_WINDOWS_AT_ONCE], self._waiting[_WINDOWS_AT_ONCE:]
        lookups, self._others = self._others, []
        if self._asked:
            heavy = tuple(name for name, each in self.candidates.items() if len(each.document.text) > _HEAVY)
            scope = replace(self._scope, exclude=self._scope.exclude + heavy) if heavy else self._scope
            lookups[:0] = [
                Lookup("keys", " ".join(keys), self._size, scope, self.least) for keys, _ in self._asked
            ]
        return lookups

    def take(self, answers: Sequence[Sequence[Entry]]) -> None:
        for hits in answers[len(self._asked) :]:
            self.suggest(hits)
        for (keys, turn), hits in zip(self._asked, answers, strict=False):
            candidates = self._add(hits)
            if len(hits) == self._size and turn < _ROUNDS:
                self._ask_again(keys, turn, candidates)

    def _ask_again(self, keys: list[str], turn: int, candidates: list[Candidate]) -> None:
        asked = set(keys)
        held = [each.held & asked for each in candidates]
        # What was cut off holds no more keys than the last hit does.
        if len(held[-1]) < SURE_KEYS and (self.least > 1 or len(held[0]) > SURE_KEYS):
            return
        counts = Counter(chain.from_iterable(held))
        crowded = {key for key, count in counts.items() if count > 1} or counts.keys()
        rest = [key for key in keys if key not in crowded]
        if 2 * len(held[-1]) >= min(len(keys), self.text.weight // KEY_WEIGHT) and not self._has_asked_wholes:
            self._has_asked_wholes = True
            self.also("wholes", self.wholes(), self._size)
        if self.least <= len(rest) and crowded:
            self._waiting.append((rest, turn + 1))

    def _add(self, entries: Sequence[Entry]) -> list[Candidate]:
        for entry in entries:
            if entry.document.id not in self.candidates:
                self.candidates[entry.document.id] = Candidate(entry, self._keys, self._by_title)
        return [self.candidates[entry.document.id] for entry in entries]


def plan(
    texts: Sequence[Text],
    wholes: Sequence[Callable[[], str]],
    scopes: Sequence[Scope],
    *,
    top: int,
    short_hits: int,
    by_title: bool = False,
    only_wholes: bool = False,
) -> list[Hunt]:
    """A search for each text: by passage keys, and if it is short, for `short_hits` more by its grams."""
    # The duplicates of a title are short too, so its grams find them all.
    is_by_grams = by_title or (only_wholes and all(text.weight < _TITLE for text in texts))
    places = [{} for _ in texts] if is_by_grams else _key_places(texts)
    hunts = [Hunt(*each, top, by_title) for each in zip(texts, places, wholes, scopes, strict=True)]
    field, longest = ("title_grams", 2 * SHORT) if by_title else ("grams", _LONGEST_BY_GRAMS)
    if short := [each for each in hunts if each.text.weight <= longest]:
        for each, tokens in zip(short, gram_tokens([each.text for each in short]), strict=True):
            each.also(field, tokens, short_hits, max(1, tokens.count(" ") // _GRAMS_PER_SHARED))
    return hunts


def run(engine: Engine, hunts: Sequence[Hunt]) -> None:
    """Run several searches together, so that each round is one request."""
    while any(asked := [each.lookups() for each in hunts]):
        answers = iter(engine.search(list(chain.from_iterable(asked))))
        for each, lookups in zip(hunts, asked, strict=True):
            each.take([next(answers) for _ in lookups])


def _key_places(texts: Sequence[Text]) -> list[dict[str, int]]:
    """For each query, its passage keys in reading order, with where each first begins in the stream."""
    keys = passage_keys(texts, for_query=True)
    places, bounds = keys.places.tolist(), keys.bounds.tolist()
    found: list[dict[str, int]] = [{} for _ in texts]
    for number, tokens in enumerate(spell_keys(keys.hashes, keys.bounds)):
        if texts[number].weight:
            for token, place in zip(tokens.split(), places[bounds[number] : bounds[number + 1]], strict=True):
                found[number].setdefault(token, place)
    return found
