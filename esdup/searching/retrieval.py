"""Fetch the documents that may be a query's sources, and no more.

A search is a generator: it yields the lookups that it wants answered, is sent their hits, and returns what it
found. So `run` can put one round of many searches into one request.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from esdup.engines.base import COUNTED_UP_TO, MAX_HITS, Engine, Entry, Lookup
from esdup.fingerprints.fields import COPY_KEYS, word_tokens
from esdup.fingerprints.passages import KEY_WEIGHT, passage_keys
from esdup.fingerprints.tokens import spell, spell_keys
from esdup.matching.profiles import Profile
from esdup.matching.rewrites import Unexplained
from esdup.results import Span
from esdup.searching.candidates import Candidate, Candidates
from esdup.text.hashing import Hashes
from esdup.text.normalise import Text
from esdup.text.words import Vocabulary

Returned = TypeVar("Returned")
Search = Generator[list[Lookup], list[list[Entry]], Returned]

SURE_KEYS = 3
"""A passage that is strong enough to report has, as a rule, at least this many keys."""

ONE_KEY_UP_TO = 400
"""Up to this weight one shared key makes a candidate. A longer query needs two."""

_REPETITIVE = 2 * KEY_WEIGHT
"""A text with less than one distinct key for this much weight repeats itself, so one key will do there
too."""

_WINDOW, _WINDOW_STEP = 500, 490
"""A long query is asked in overlapping windows of this many keys, which leaves clauses for the filters."""

_WINDOWS_AT_ONCE = 8

_FEWEST_HITS = 10
"""Enough to show that a stretch is common, even where few matches are wanted."""

_GROWTH, _ROUNDS = 4, 8
"""A list that is full of sources is asked for again, this many times as long. The rounds only bound odd
cases."""

_SHORTEST_REWRITE = 120
"""Less unexplained text than this, about 25 words or 40 Chinese characters, could not show a rewrite."""

_REWRITE_WINDOW, _REWRITE_WORDS, _REWRITE_HITS = 600, 32, 3
"""Unexplained text is cut into windows of this weight. Each asks for this many hits by so many of its rarest
words. Wider windows are quicker, but lose a short rewrite among the words around it."""


def run(engine: Engine, searches: Sequence[Search[Returned]]) -> list[Returned]:
    """What each search returns."""
    found: dict[int, Returned] = {}
    answers: dict[int, list[list[Entry]] | None] = dict.fromkeys(range(len(searches)))
    while answers:
        asked = {}
        for number, hits in answers.items():
            try:
                asked[number] = next(searches[number]) if hits is None else searches[number].send(hits)
            except StopIteration as end:
                found[number] = end.value
        lookups = list(chain.from_iterable(asked.values()))
        lists = iter(engine.search(lookups) if lookups else ())
        answers = {number: [next(lists) for _ in wanted] for number, wanted in asked.items()}
    return [found[number] for number in range(len(searches))]


class QueryKeys(NamedTuple):
    places: dict[str, int]
    """A query's passage keys in reading order, with where each first begins in its stream."""
    spares: int
    """A stored copy of the query would lack at most this many of them."""


def query_keys(texts: Sequence[Text]) -> list[QueryKeys]:
    keys = passage_keys(texts, for_query=True)
    places, bounds = keys.places.tolist(), keys.bounds.tolist()
    found = [QueryKeys({}, spares) for spares in keys.spares.tolist()]
    for number, tokens in enumerate(spell_keys(keys.hashes, keys.bounds)):
        if texts[number].weight:
            for token, place in zip(tokens.split(), places[bounds[number] : bounds[number + 1]], strict=True):
                found[number].places.setdefault(token, place)
    return found


class Retrieved(NamedTuple):
    holders: list[Candidate]
    """Those that hold some of the query's passage keys, the ones with the most first."""
    suggested: list[Candidate]
    """Those that came by other tokens."""


class _Window(NamedTuple):
    keys: list[str]
    size: int
    round: int = 1


class Copies(IntEnum):
    """Which whole copies of a query must be looked up by their own keys. Each includes the one before."""

    NONE = 0
    IDENTICAL = 1
    EDITED = 2


def by_keys(
    candidates: Candidates,
    keys: QueryKeys,
    text: Text,
    *,
    top: int,
    others: Sequence[Lookup],
    copy_keys: Callable[[Copies], str],
) -> Search[Retrieved]:
    """The holders of the query's passage keys, and the hits of the `others`.

    Hits rank by how many keys they hold, so the holders of a footer, or the sources of a patchwork, can fill
    a list. It is then asked for again until nothing that could be a source is cut off. Where even a copy of
    the query could have been missed, the query's `copy_keys` are asked for too.
    """
    tokens = list(keys.places)
    least = 1 if text.weight <= ONE_KEY_UP_TO or len(tokens) * _REPETITIVE < text.weight else 2
    wanted = min(MAX_HITS, max(_FEWEST_HITS, top) + candidates.may_be_stored)
    starts = range(0, max(1, len(tokens) - _WINDOW + _WINDOW_STEP), _WINDOW_STEP) if tokens else ()
    waiting = [_Window(tokens[start : start + _WINDOW], wanted) for start in starts]
    holders: list[Candidate] = []
    suggested: list[Candidate] = []
    asked, needed = Copies.NONE, Copies.IDENTICAL if len(tokens) - keys.spares < least else Copies.NONE
    while waiting or others or needed > asked:
        windows, waiting, scope = waiting[:_WINDOWS_AT_ONCE], waiting[_WINDOWS_AT_ONCE:], candidates.scope
        if needed > asked and (wanted_keys := copy_keys(needed)):
            others = [*others, Lookup(COPY_KEYS, wanted_keys, wanted, scope)]
        lookups = [Lookup("keys", " ".join(window.keys), window.size, scope, least) for window in windows]
        lists = yield [*lookups, *others]
        suggested += candidates.add(chain.from_iterable(lists[len(windows) :]))
        asked, others = needed, []
        for window, entries in zip(windows, lists, strict=False):
            hits = candidates.add(entries)
            holders += hits
            if len(entries) < window.size:
                continue
            asked_keys = set(window.keys)
            held = [each.held & asked_keys for each in hits]
            if window.round == 1 and 2 * len(held[-1]) >= min(len(window.keys) - keys.spares, COUNTED_UP_TO):
                needed = max(needed, Copies.IDENTICAL)  # an identical text might rank no higher than the last
            if window.round < _ROUNDS and (following := _following(window, held, wanted, least)):
                if len(following.keys) >= least:
                    waiting.append(following)
                if 2 * len(held[-1]) >= min(len(window.keys), text.weight // KEY_WEIGHT):
                    needed = Copies.EDITED  # the list is full of documents that contain most of the query
    holders = [each for each in dict.fromkeys([*holders, *suggested]) if each.held]
    return Retrieved(sorted(holders, key=lambda each: -len(each.held)), list(dict.fromkeys(suggested)))


def _following(window: _Window, held: list[set[str]], wanted: int, least: int) -> _Window | None:
    """What to ask after a full list, given each hit's keys, or None if it has cut off no source.

    A document that was cut off holds no more keys than the last hit. The next lookup leaves out the keys that
    crowd the list, and asks for more hits if it would still be full.
    """
    counts = Counter(chain.from_iterable(held))
    sources = sum(len(keys) >= SURE_KEYS and all(counts[key] == 1 for key in keys) for keys in held)
    is_patchwork = 2 * sources >= len(held)
    if len(held[-1]) < SURE_KEYS and (least > 1 or len(held[0]) > SURE_KEYS) and not is_patchwork:
        return None
    crowded = {key for key, count in counts.items() if 2 * count >= wanted}
    rest = [key for key in window.keys if key not in crowded]
    would_return = sum(len(keys - crowded) >= SURE_KEYS for keys in held)
    is_longer = not crowded or 2 * would_return > window.size
    return _Window(rest, min(MAX_HITS, window.size * (_GROWTH if is_longer else 1)), window.round + 1)


def by_words(
    candidates: Candidates, query: Profile, unexplained: Unexplained, vocabulary: Vocabulary, top: int
) -> Search[dict[Candidate, list[Span]]]:
    """The documents with most of the words of a window of unexplained text, each with its windows' spans."""
    found: dict[Candidate, list[Span]] = {}
    windows = list(_word_windows(query, unexplained)) if unexplained.weight >= _SHORTEST_REWRITE else []
    size = max(_REWRITE_HITS, min(top, _REWRITE_WORDS) // _REWRITE_HITS) + candidates.has_met_itself
    for start in range(0, len(windows), 2 * _WINDOWS_AT_ONCE):
        some, scope = windows[start : start + 2 * _WINDOWS_AT_ONCE], candidates.scope
        lists = yield [
            Lookup("words", spell(word_tokens(words, vocabulary)), size, scope) for _, words in some
        ]
        for (span, _), entries in zip(some, lists, strict=True):
            for each in candidates.add(entries):
                # A heavy document is not fetched again, so the later windows cannot name it.
                found.setdefault(each, []).append((span[0], query.text.weight) if each.is_heavy else span)
    return found


def _word_windows(query: Profile, unexplained: Unexplained) -> Iterator[tuple[Span, Hashes]]:
    """Each window's span of the stream, and its rarest words."""
    words, edges = query.words, np.column_stack([unexplained.starts, unexplained.ends]).ravel()
    places = query.text.weights.take(words.starts)
    is_unexplained = edges.searchsorted(places, "right") % 2 == 1
    kept = (is_unexplained & ~words.have_lowest_idf).nonzero()[0]
    for window in np.array_split(kept, max(1, round(unexplained.weight / _REWRITE_WINDOW))):
        if len(window):
            hashes, firsts = np.unique(words.hashes.take(window), return_index=True)
            rarest = (~words.idfs.take(window.take(firsts))).argsort(kind="stable")[:_REWRITE_WORDS]
            yield (int(places[window[0]]), int(places[window[-1]])), hashes.take(rarest)


def at_once(candidates: Candidates, lookups: list[Lookup]) -> Search[list[Candidate]]:
    lists = yield lookups
    return candidates.add(chain.from_iterable(lists))
