"""Find what queries copy: gather candidates, judge them, and rank."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from esdup.documents import Document
from esdup.engines.base import MAX_HITS, Engine, Scope
from esdup.errors import UsageError
from esdup.fingerprints.fields import band_keys, exact_keys, opening_keys, word_tokens
from esdup.fingerprints.tokens import spell
from esdup.matching import rules
from esdup.matching.boilerplate import Ignored
from esdup.matching.evidence import Profile, profiles, raw_spans, rounded, to_match, together
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query
from esdup.matching.topics import LEAST_SCORE, StopWords, Topic
from esdup.matching.verdict import judge
from esdup.results import Reason, Relation, Result, SetAside
from esdup.searching import candidates
from esdup.searching.candidates import Candidate, Hunt, asked_part, prepared
from esdup.searching.screening import screen
from esdup.settings import Settings
from esdup.text.normalise import normalise

_SPARE_SHORT, _SPARE_TOPICS, _SPARE_MEASURED = 6, 30, 300
"""How many candidates are fetched beyond those to list, since an engine's order is only a first guess."""


class QueryOptions(TypedDict, total=False):
    """See `Index.query`."""

    top: int
    threshold: float | None
    measure: str | None
    topic: bool
    field: Literal["text", "title"]
    ignore: Iterable[str]
    stop_words: Iterable[str] | None
    count_all: bool


class PlainText(Document):
    """A query that came as a bare string. Its id is only a label, and names no stored document."""

    __slots__ = ()

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return PlainText, (self.id, self.text)


class Fetched(NamedTuple):
    """Queries whose candidates are in hand."""

    documents: list[Document]
    profiles: list[Profile]
    hunts: list[Hunt]


class Finder:
    def __init__(self, engine: Engine, settings: Settings, options: QueryOptions) -> None:
        if unknown := options.keys() - QueryOptions.__optional_keys__:
            raise UsageError(f"a query has no option {min(unknown)!r}")
        self._engine, self._vocabulary = engine, settings.fingerprinter.vocabulary
        self._lean = settings.lean
        self._top, self._measure = options.get("top", 10), options.get("measure")
        self._cut = rules.cut(self._measure, options.get("threshold"))
        self._topic, self._by_title = options.get("topic", False), options.get("field") == "title"
        self._ignored = Ignored(options.get("ignore", ()))
        self._by_words = self._topic or (self._measure in ("cosine", "words") and not settings.lean)
        if not 1 <= self._top <= MAX_HITS:
            raise UsageError(f"top must lie between 1 and {MAX_HITS}")
        if options.get("field", "text") not in ("text", "title"):
            raise UsageError('field must be "text" or "title"')
        if self._topic and self._measure:
            raise UsageError("a measure ranks alone, so it cannot be combined with a topic search")
        if self._by_words:
            settings.require_words("topic search")
            self._stop_words = StopWords(options.get("stop_words"))

    def fetch(self, documents: Sequence[Document], scopes: Sequence[Scope]) -> Fetched:
        documents = [asked_part(document, self._by_title, document.text) for document in documents]
        ours = profiles(normalise([document.text for document in documents]), self._vocabulary)
        hunts = candidates.plan(
            [each.text for each in ours],
            [partial(self._wholes, each) for each in ours],
            scopes,
            top=self._top,
            short_hits=self._top + (_SPARE_MEASURED if self._measure else _SPARE_SHORT),
            by_title=self._by_title,
        )
        for hunt, key in zip(hunts, exact_keys([each.text for each in ours]), strict=True):
            if not self._by_title:
                hunt.also("wholes", key, self._top)
            if self._measure == "simhash" and hunt.text.weight and not self._by_title:
                hunt.also("wholes", hunt.wholes(), self._top + _SPARE_MEASURED)
        candidates.run(self._engine, hunts)
        return Fetched(documents, ours, hunts)

    def results(self, fetched: Fetched) -> list[Result]:
        documents, ours, hunts = fetched
        queries = [Query(hunt.text) if self._measure else screen(hunt, self._ignored) for hunt in hunts]

        if self._by_words:
            topics = [
                Topic(each, self._stop_words, query.masked) for each, query in zip(ours, queries, strict=True)
            ]
            for topic, hunt in zip(topics, hunts, strict=True):
                hunt.also(
                    "words",
                    spell(word_tokens(topic.weightiest(), self._vocabulary)),
                    self._top + _SPARE_TOPICS,
                )
            candidates.run(self._engine, hunts)
        for number, hunt in enumerate(hunts):
            if self._measure:
                self._score_by_measure(ours[number], queries[number], hunt)
            elif self._topic:
                self._score_by_topic(topics[number], hunt)

        ranked = [self._ranked(hunt) for hunt in hunts]
        self._profile(
            (each for found in ranked for each in found[: self._top]),
            (query for query, found in zip(ours, ranked, strict=True) if any(map(_is_inexact, found))),
        )
        return list(map(self._result, documents, ours, queries, ranked))

    def _wholes(self, query: Profile) -> str:
        return (
            opening_keys([query.text]) if self._lean else band_keys(np.array([query.simhash], np.uint64))
        )[0]

    def _score_by_measure(self, ours: Profile, query: Query, hunt: Hunt) -> None:
        """The measure alone decides. A match that shares no passage is reported as a topic."""
        measure = rules.MEASURES[str(self._measure)]
        self._profile(prepared(hunt.candidates.values()))
        for each in hunt.candidates.values():
            score, each.measures = measure(ours, each.profile)
            if score >= self._cut:
                each.verdict = replace(_at_least_topic(judge(query, each.text)), score=score)

    def _score_by_topic(self, topic: Topic, hunt: Hunt) -> None:
        self._profile(prepared(hunt.candidates.values()))
        topics = {each: Topic(each.profile, self._stop_words) for each in hunt.candidates.values()}
        for each, theirs in topics.items():
            if (score := min(BEST_INEXACT, topic.score(theirs))) >= max(LEAST_SCORE, each.verdict.score):
                each.verdict = replace(_at_least_topic(each.verdict), score=score)
        for each in self._ranked(hunt)[: self._top]:
            each.terms = topic.shared_terms(topics[each])

    def _ranked(self, hunt: Hunt) -> list[Candidate]:
        found = (each for each in hunt.candidates.values() if each.verdict is not UNRELATED)
        return sorted((each for each in found if each.verdict.score >= self._cut), key=lambda each: each.rank)

    def _profile(self, found: Iterable[Candidate], queries: Iterable[Profile] = ()) -> None:
        """Have sources and their queries cut into words together. Exact copies seldom need any."""
        lacking = [each for each in found if "profile" not in vars(each)]
        for each in lacking:
            each.profile = Profile(each.text, self._vocabulary)
            if not self._by_title and (stored := each.entry.fields.get("simhash")):
                each.profile.simhash = int(stored, 16)
        together([*queries, *(each.profile for each in lacking if _is_inexact(each))])

    def _result(self, document: Document, ours: Profile, query: Query, found: Sequence[Candidate]) -> Result:
        matches = [
            to_match(ours, each.profile, each.document, each.verdict, each.terms, each.measures)
            for each in found[: self._top]
        ]
        if query.weight * 10 < query.text.weight and any(each.verdict.query_coverage == 1 for each in found):
            query = Query(query.text)  # a copy of nothing but boilerplate is still a copy
        reused = query.share([passage[:2] for each in found for passage in each.verdict.passages])
        aside = [SetAside(*span, Reason.BOILERPLATE) for span in raw_spans(query.text, query.masked)]
        return Result(document, rounded(reused), matches, aside)


def _is_inexact(candidate: Candidate) -> bool:
    return candidate.verdict.relation is not Relation.EXACT


def _at_least_topic(verdict: Verdict) -> Verdict:
    return Verdict(Relation.TOPIC) if verdict is UNRELATED else verdict
