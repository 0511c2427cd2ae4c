"""Find what queries copy: gather candidates, set boilerplate aside, judge, and rank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypedDict

import numpy as np

from esdup.documents import Document
from esdup.engines.base import MAX_HITS, Engine, Entry, Scope
from esdup.errors import UsageError
from esdup.fingerprints.fields import band_tokens
from esdup.fingerprints.grams import SHORT, gram_tokens
from esdup.fingerprints.tokens import spell
from esdup.matching import rules
from esdup.matching.boilerplate import Boilerplate, Holder, Ignored
from esdup.matching.evidence import Profile, profiles, raw_spans, rounded, to_match
from esdup.matching.runs import Seeds
from esdup.matching.topics import LEAST_SCORE, StopWords, Topic
from esdup.matching.verdict import UNRELATED, Query, Verdict, judge, may_be_related
from esdup.results import Relation, Result
from esdup.searching.candidates import Hunt, hunt, key_places
from esdup.settings import Settings
from esdup.text.normalise import Text, normalise

_SHORT_CANDIDATES, _TOPIC_CANDIDATES, _MEASURE_CANDIDATES = 16, 30, 300
_LONGEST_BY_GRAMS = SHORT * 3 // 2


class QueryOptions(TypedDict, total=False):
    """See `Index.query`."""

    top: int
    threshold: float | None
    measure: str | None
    topic: bool
    field: Literal["text", "title"]
    ignore: Iterable[str]
    stop_words: Iterable[str] | None


@dataclass
class _Found:
    entry: Entry
    text: Text
    verdict: Verdict
    profile: Profile | None = None
    terms: Sequence[str] = ()
    measures: dict[str, float] = field(default_factory=dict)

    @property
    def rank(self) -> tuple[float, bool, float, str]:
        verdict = self.verdict
        return (
            -verdict.score,
            not verdict.relation.is_duplicate,
            -verdict.source_coverage,
            self.entry.document.id,
        )


class Finder:
    def __init__(self, engine: Engine, settings: Settings, options: QueryOptions) -> None:
        if unknown := options.keys() - QueryOptions.__optional_keys__:
            raise UsageError(f"a query has no option {min(unknown)!r}")
        self._engine, self._vocabulary = engine, settings.fingerprinter.vocabulary
        self._top, self._measure = options.get("top", 10), options.get("measure")
        self._cut = rules.cut(self._measure, options.get("threshold"))
        self._topic, self._by_title = options.get("topic", False), options.get("field") == "title"
        self._ignored = Ignored(options.get("ignore", ()))
        self._has_words = not settings.lean
        self._stop_words = options.get("stop_words")
        if not 1 <= self._top <= MAX_HITS:
            raise UsageError(f"top must lie between 1 and {MAX_HITS}")
        if options.get("field", "text") not in ("text", "title"):
            raise UsageError('field must be "text" or "title"')
        if self._topic and self._measure:
            raise UsageError("a measure ranks alone, so it cannot be combined with a topic search")
        if self._topic:
            settings.require_words("topic search")
        if self._topic or self._measure in ("cosine", "words"):
            self._stop = StopWords(self._stop_words)

    def find(self, documents: Sequence[Document], scopes: Sequence[Scope]) -> list[Result]:
        documents = [self._asked_part(document, document.text) for document in documents]
        queries = profiles(normalise([document.text for document in documents]), self._vocabulary)
        hunts = self._gather(queries, scopes)
        judged = [
            self._by_measure(*pair) if self._measure else self._judged(pair[1])
            for pair in zip(queries, hunts, strict=True)
        ]
        if self._topic:
            self._add_topics(queries, hunts, judged)
        for _, found in judged:
            found[:] = sorted(
                (each for each in found if each.verdict.score >= self._cut), key=lambda f: f.rank
            )
        self._profile([each for _, found in judged for each in found[: self._top]])
        return [
            self._result(document, query, *outcome)
            for document, query, outcome in zip(documents, queries, judged, strict=True)
        ]

    def duplicates(
        self,
        texts: Sequence[Text],
        bands: Sequence[str],
        scopes: Sequence[Scope],
        unseen: Sequence[Entry] = (),
    ) -> list[str | None]:
        """For each text, the id of its best duplicate in the index or among `unseen`, which supersede it."""
        hunts = self._hunts(texts, bands, scopes)
        for each in hunts:
            each.suggest(unseen)
        hunt(self._engine, hunts)
        found = [
            [f for f in self._judged(each, whole=True)[1] if f.verdict.relation.is_duplicate]
            for each in hunts
        ]
        return [min(some, key=lambda f: f.rank).entry.document.id if some else None for some in found]

    def _gather(self, queries: Sequence[Profile], scopes: Sequence[Scope]) -> list[Hunt]:
        bands = band_tokens(np.array([query.simhash for query in queries], np.uint64))
        hunts = self._hunts([query.text for query in queries], bands, scopes)
        for query, each, banded in zip(queries, hunts, bands, strict=True):
            if self._measure == "simhash" and query.text.weight and not self._by_title:
                each.also("keys", banded, max(self._top, _MEASURE_CANDIDATES))
            if self._measure in ("cosine", "words") and self._has_words:
                each.also(
                    "words", spell(Topic(query, self._stop).weightiest()), self._top + _TOPIC_CANDIDATES
                )
        hunt(self._engine, hunts)
        return hunts

    def _hunts(self, texts: Sequence[Text], bands: Sequence[str], scopes: Sequence[Scope]) -> list[Hunt]:
        places = [{} for _ in texts] if self._by_title else key_places(texts)
        hunts = [Hunt(*each, self._top) for each in zip(texts, places, bands, scopes, strict=True)]
        field, longest = ("title_grams", 2 * SHORT) if self._by_title else ("grams", _LONGEST_BY_GRAMS)
        size = self._top + _MEASURE_CANDIDATES if self._measure else max(_SHORT_CANDIDATES, self._top + 6)
        if short := [each for each in hunts if each.text.weight <= longest]:
            for each, tokens in zip(short, gram_tokens([each.text for each in short]), strict=True):
                each.also(field, tokens, size)
        return hunts

    def _judged(self, search: Hunt, *, whole: bool = False) -> tuple[Query, list[_Found]]:
        holders = {
            name: Holder(search.keys[name], search.held[name], partial(self._text, entry))
            for name, entry in search.entries.items()
        }
        boilerplate = Boilerplate(
            search.text, search.places, [each for each in holders.values() if each.held]
        )
        most = max(map(len, search.held.values()), default=0) if search.least == 1 else None
        worthy = [
            search.entries[name]
            for name, holder in holders.items()
            if name in search.suggested
            or 3 * len(holder.held) >= max(len(holder.keys), search.text.weight // 20)
            or (
                not whole
                and (len(holder.held - boilerplate.keys) >= search.least or len(holder.held) == most)
            )
        ]
        if not worthy and not self._topic:
            return Query(search.text, self._ignored.spans(search.text)), []
        seeds = Seeds(search.text.stream)
        query = Query(search.text, [*boilerplate.spans(seeds), *self._ignored.spans(search.text)], seeds)
        found = [
            _Found(entry, text, judge(query, text, in_library=True))
            for entry, text in zip(worthy, self._texts(worthy), strict=True)
            if search.held[entry.document.id] or may_be_related(search.text, text)
        ]
        return query, [each for each in found if each.verdict is not UNRELATED]

    def _by_measure(self, ours: Profile, search: Hunt) -> tuple[Query, list[_Found]]:
        measure, entries = rules.MEASURES[str(self._measure)], list(search.entries.values())
        candidates = [
            _Found(entry, text, UNRELATED) for entry, text in zip(entries, self._texts(entries), strict=True)
        ]
        self._profile(candidates)
        query, found = Query(ours.text), []
        for each in candidates:
            score, each.measures = measure(ours, each.profile or ours)
            if score >= self._cut:
                verdict = judge(query, each.text)
                relation = Relation.TOPIC if verdict is UNRELATED else verdict.relation
                each.verdict = replace(verdict, relation=relation, score=score)
                found.append(each)
        return query, found

    def _add_topics(
        self, queries: Sequence[Profile], hunts: Sequence[Hunt], judged: Sequence[tuple[Query, list[_Found]]]
    ) -> None:
        topics = [
            Topic(ours, self._stop, query.masked) for ours, (query, _) in zip(queries, judged, strict=True)
        ]
        for topic, search in zip(topics, hunts, strict=True):
            search.also("words", spell(topic.weightiest()), self._top + _TOPIC_CANDIDATES)
        hunt(self._engine, hunts)
        for topic, search, (_, found) in zip(topics, hunts, judged, strict=True):
            known = {each.entry.document.id for each in found}
            others = [entry for name, entry in search.entries.items() if name not in known]
            found += [
                _Found(entry, text, UNRELATED)
                for entry, text in zip(others, self._texts(others), strict=True)
            ]
            self._profile(found)
            rivals = []
            for each in found:
                theirs = Topic(each.profile, self._stop) if each.profile else topic
                score = min(0.99, topic.score(theirs))
                verdict = Verdict(Relation.TOPIC) if each.verdict is UNRELATED else each.verdict
                each.verdict = replace(verdict, score=max(score, verdict.score))
                rivals.append((each, theirs))
            for each, theirs in sorted(rivals, key=lambda rival: rival[0].rank)[: self._top]:
                each.terms = topic.shared_terms(theirs)
            found[:] = [each for each in found if each.verdict.passages or each.verdict.score >= LEAST_SCORE]

    def _profile(self, found: Sequence[_Found]) -> None:
        """Cut the sources into words together. An exact copy goes without, as it has the query's."""
        lacking = [each for each in found if not each.profile and each.verdict.relation is not Relation.EXACT]
        for each, profile in zip(
            lacking, profiles([each.text for each in lacking], self._vocabulary), strict=True
        ):
            each.profile = profile
            if not self._by_title and (stored := each.entry.fields.get("simhash")):
                profile.simhash = int(stored, 16)

    def _result(self, document: Document, ours: Profile, query: Query, found: Sequence[_Found]) -> Result:
        matches = [
            to_match(
                ours,
                each.profile or ours,
                self._asked_part(each.entry.document),
                each.verdict,
                each.terms,
                each.measures,
            )
            for each in found[: self._top]
        ]
        if query.weight * 10 < query.text.weight and any(each.verdict.query_coverage == 1 for each in found):
            query = Query(query.text)  # a copy of nothing but boilerplate is still a copy
        reused = query.share([passage[:2] for each in found for passage in each.verdict.passages])
        return Result(document, rounded(reused), matches, raw_spans(query.text, query.masked))

    def _asked_part(self, document: Document, otherwise: str = "") -> Document:
        return replace(document, text=document.title or otherwise) if self._by_title else document

    def _texts(self, entries: Sequence[Entry]) -> list[Text]:
        return normalise([self._asked_part(entry.document).text for entry in entries])

    def _text(self, entry: Entry) -> Text:
        return self._texts([entry])[0]
