"""Find what queries copy, in four steps: retrieve candidates, screen them, judge them, and rank.

Every step takes a batch of queries, so that each round of lookups is one request.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from esdup.documents import Document
from esdup.engines.base import MAX_HITS, Engine, Lookup, Scope
from esdup.fingerprints.fields import COPY_KEYS, band_keys, exact_keys, opening_keys, word_tokens
from esdup.fingerprints.grams import SHORT, gram_tokens
from esdup.fingerprints.tokens import spell
from esdup.matching.apparatus import apparatus
from esdup.matching.boilerplate import Boilerplate, find_boilerplate
from esdup.matching.matches import raw_span, to_match
from esdup.matching.profiles import Profile, profiles
from esdup.matching.query import Query, union
from esdup.matching.rewrites import Unexplained
from esdup.matching.runs import Seeds
from esdup.matching.shares import disjoint, to_result
from esdup.matching.topics import Topic
from esdup.results import Reason, Relation, Result, SetAside, Span, UnlistedSource
from esdup.searching import judging, retrieval
from esdup.searching.candidates import Candidate, Candidates, PlainText
from esdup.searching.judging import Matched
from esdup.searching.options import Options, QueryOptions
from esdup.searching.retrieval import Copies, QueryKeys, Retrieved, Search
from esdup.searching.screening import screen
from esdup.settings import Settings
from esdup.text.normalise import Text, normalise

__all__ = ["Fetched", "Finder", "PlainText", "QueryOptions"]

_SPARE_SHORT, _SPARE_TOPICS, _SPARE_TITLES, _SPARE_MEASURED = 6, 8, 30, 300
"""How many candidates are fetched beyond those to list, since an engine's order is only a first guess."""

_LONGEST_BY_GRAMS, _LONGEST_TITLE = SHORT * 4 // 3, 2 * SHORT
_GRAMS_PER_SHARED = 6
"""A short text must share one in this many of the query's grams."""


class _Asked(NamedTuple):
    """A query, and what it shows by itself."""

    document: Document
    profile: Profile
    set_aside: list[SetAside]
    keys: QueryKeys
    """The passage keys outside that."""
    candidates: Candidates


Fetched = list[tuple[_Asked, Retrieved]]


class _Judged(NamedTuple):
    query: Query
    set_aside: list[SetAside]
    """All that the query masks, with the reasons."""
    found: list[Matched]


class Finder:
    """`fetch` mostly waits for the engine and `results` mostly computes, so a caller may overlap the two."""

    def __init__(self, engine: Engine, settings: Settings, options: QueryOptions) -> None:
        self._engine, self._options = engine, Options.checked(options, settings)
        self._vocabulary, self._lean = settings.fingerprinter.vocabulary, settings.lean

    def fetch(self, documents: Sequence[Document], scopes: Sequence[Scope]) -> Fetched:
        by_title = self._options.by_title
        parts = [replace(each, text=each.title or each.text) if by_title else each for each in documents]
        texts = normalise([part.text for part in parts])
        all_keys = [QueryKeys({}, 0) for _ in texts] if by_title else retrieval.query_keys(texts)
        batch = []
        for document, part, text, keys, scope in zip(documents, parts, texts, all_keys, scopes, strict=True):
            set_aside = self._set_aside(text)
            keys = _outside(keys, set_aside)
            # Each query has a profile of its own, since few of them ever need their words.
            [profile] = profiles([text], self._vocabulary)
            batch.append(
                _Asked(part, profile, set_aside, keys, Candidates(document, keys.places, scope, by_title))
            )
        longest = _LONGEST_TITLE if by_title else _LONGEST_BY_GRAMS
        short = [text for text in texts if text.weight <= longest]
        grams = dict(zip(short, gram_tokens(short), strict=True))
        searches = [self._retrieve(each, grams.get(each.profile.text, "")) for each in batch]
        return list(zip(batch, retrieval.run(self._engine, searches), strict=True))

    def results(self, fetched: Fetched) -> list[Result]:
        judge = self._by_measure if self._options.measure else self._by_reuse
        judged = retrieval.run(self._engine, [judge(*each) for each in fetched])
        return [self._result(asked, each) for (asked, _), each in zip(fetched, judged, strict=True)]

    def _set_aside(self, text: Text) -> list[SetAside]:
        if self._options.measure:
            return []
        ignored = [SetAside(*span, Reason.IGNORED) for span in self._options.ignored.spans(text)]
        return ignored if self._options.count_all else [*ignored, *apparatus(text)]

    def _retrieve(self, asked: _Asked, grams: str) -> Search[Retrieved]:
        options, text, scope = self._options, asked.profile.text, asked.candidates.scope
        size = min(MAX_HITS, options.top + (_SPARE_MEASURED if options.measure else _SPARE_SHORT))
        copy_keys, others = partial(self._copy_keys, asked.profile), []
        if grams:
            least = max(1, grams.count(" ") // _GRAMS_PER_SHARED)
            others.append(Lookup("title_grams" if options.by_title else "grams", grams, size, scope, least))
        if options.measure == "simhash" and (tokens := copy_keys(Copies.EDITED)):
            others.append(Lookup(COPY_KEYS, tokens, size, scope))
        return retrieval.by_keys(
            asked.candidates, asked.keys, text, top=options.top, others=others, copy_keys=copy_keys
        )

    def _copy_keys(self, query: Profile, copies: Copies) -> str:
        """An identical text holds them all, so it ranks first."""
        [exact] = [""] if self._options.by_title else exact_keys([query.text])
        if not exact or copies is Copies.IDENTICAL:
            return exact
        [alike] = (
            opening_keys([query.text]) if self._lean else band_keys(np.array([query.simhash], np.uint64))
        )
        return exact + alike

    def _by_reuse(self, asked: _Asked, retrieved: Retrieved) -> Search[_Judged]:
        options, text = self._options, asked.profile.text
        seeds = Seeds(text.stream)
        common = (
            Boilerplate()
            if options.count_all
            else find_boilerplate(
                text, seeds, asked.keys.places, retrieved.holders, sign_offs=not options.count_common
            )
        )
        set_aside = disjoint(text, [*asked.set_aside, *common.set_aside])
        ignored = [part[:2] for part in set_aside if part.reason is Reason.IGNORED]
        query = Query(text, [part[:2] for part in set_aside], seeds, stock=common.stock, ignored=ignored)

        found = judging.by_wording(query, screen(query, asked.keys.places, retrieved, common.keys))
        if not (self._lean or options.by_title):
            unexplained = Unexplained(query, _spans(found), in_library=True)
            by_window = yield from retrieval.by_words(
                asked.candidates, asked.profile, unexplained, self._vocabulary, options.top
            )
            found = judging.with_rewrites(found, unexplained, by_window)
        if options.stop_words:
            topic = Topic.of(asked.profile, options.stop_words, query.masked)
            suggested = yield from self._by_telling_words(asked, topic)
            others = [*retrieved.suggested, *suggested, *(retrieved.holders if text.weight <= SHORT else ())]
            candidates = self._profiled([*(each.candidate for each in found), *others])
            found = judging.with_topics(found, topic, candidates, options.stop_words, options.top)
        return _Judged(query, set_aside, found)

    def _by_measure(self, asked: _Asked, retrieved: Retrieved) -> Search[_Judged]:
        options, query = self._options, Query(asked.profile.text)
        candidates = [each for some in retrieved for each in some]
        if options.stop_words:
            candidates += yield from self._by_telling_words(
                asked, Topic.of(asked.profile, options.stop_words)
            )
        profiled = self._profiled(candidates)
        return _Judged(
            query,
            [],
            judging.by_measure(query, asked.profile, profiled, str(options.measure), options.least_score),
        )

    def _by_telling_words(self, asked: _Asked, topic: Topic) -> Search[list[Candidate]]:
        # Long candidates are dear to cut into words, and the engine ranks them better than it does titles.
        spare = _SPARE_TOPICS if self._options.topic and asked.profile.text.weight > SHORT else _SPARE_TITLES
        tokens = spell(word_tokens(topic.most_telling(), self._vocabulary))
        lookup = Lookup("words", tokens, min(MAX_HITS, self._options.top + spare), asked.candidates.scope)
        return retrieval.at_once(asked.candidates, [lookup] if tokens else [])

    def _profiled(self, candidates: Sequence[Candidate]) -> dict[Candidate, Profile]:
        """Their words will be cut in one pass, if any is read."""
        distinct = list(dict.fromkeys(candidates))
        profiled = dict(zip(distinct, profiles(Candidate.texts(distinct), self._vocabulary), strict=True))
        for each, profile in profiled.items():
            if not self._options.by_title and (stored := each.entry.fields.get("simhash")):
                profile.simhash = int(stored, 16)
        return profiled

    def _result(self, asked: _Asked, judged: _Judged) -> Result:
        (query, set_aside, found), top, text = judged, self._options.top, asked.profile.text
        found = judging.ranked(found, self._options.least_score)
        if query.weight * 10 < text.weight and any(each.verdict.query_coverage == 1 for each in found):
            query, set_aside = Query(text), []  # a copy of nothing but boilerplate is still a copy
        listed = [each.candidate for each in found[:top] if not each.profile]
        # An exact copy's words are never read, so it must not have them cut beside the others'.
        exact = {each.candidate for each in found[:top] if each.verdict.relation is Relation.EXACT}
        profiled = self._profiled([each for each in listed if each not in exact]) | self._profiled(
            list(exact)
        )
        matches = [
            to_match(
                asked.profile,
                profile or profiled[candidate],
                candidate.document,
                verdict,
                terms=terms,
                measures=measures,
                origin=candidate.origin,
            )
            for candidate, verdict, profile, terms, measures in found[:top]
        ]
        unlisted = [
            UnlistedSource(
                each.candidate.document.id,
                each.candidate.document.title,
                [raw_span(text, *span) for span in spans],
            )
            for each in found[top:]
            if (spans := _spans([each]))
        ]
        return to_result(
            asked.document,
            query,
            set_aside,
            _spans(found),
            matches,
            unlisted=unlisted,
            already_indexed=asked.candidates.has_met_itself,
            not_searched=("rewrites",) if self._lean else (),
        )


def _outside(keys: QueryKeys, set_aside: Sequence[SetAside]) -> QueryKeys:
    """The keys that do not begin in what is set aside, whose holders would only crowd out the sources."""
    if not set_aside:
        return keys
    edges = [edge for span in union([part[:2] for part in set_aside]) for edge in span]
    places = {key: place for key, place in keys.places.items() if bisect(edges, place) % 2 == 0}
    # What is left cannot be relied on to find a copy of the whole, so all of it counts as spare.
    return QueryKeys(places, len(places))


def _spans(found: Sequence[Matched]) -> list[Span]:
    return [passage[:2] for each in found for passage in each.verdict.passages]
