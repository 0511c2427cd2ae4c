"""The three ways to judge a query's candidates: by what it reuses, by its topic, or by one plain measure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from esdup.matching import plain_measures
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.profiles import Profile
from esdup.matching.query import Query
from esdup.matching.rewrites import PossibleSource, Unexplained
from esdup.matching.topics import LEAST_SCORE, StopWords, Topic
from esdup.matching.verdict import judge
from esdup.results import Relation, Span
from esdup.searching.candidates import Candidate


class Matched(NamedTuple):
    """A candidate that matches."""

    candidate: Candidate
    verdict: Verdict
    profile: Profile | None = None
    """The candidate's, if judging needed one."""
    terms: Sequence[str] = ()
    measures: Mapping[str, float] | None = None


def by_wording(query: Query, candidates: Sequence[Candidate]) -> list[Matched]:
    found = (Matched(each, judge(query, each.text, in_library=True)) for each in candidates)
    return [each for each in found if each.verdict is not UNRELATED]


def with_rewrites(
    found: Sequence[Matched], unexplained: Unexplained, suggested: Mapping[Candidate, Sequence[Span]]
) -> list[Matched]:
    """`suggested` has the spans of the query for which each candidate was fetched.

    A source with a reworded passage is tried beside that too, since the rewording may go on.
    """
    if not unexplained.weight:
        return list(found)
    verdicts, spans = {each.candidate: each.verdict for each in found}, dict(suggested)
    for candidate, verdict in verdicts.items():
        if reworded := [passage[:2] for passage in verdict.passages if passage.reworded]:
            spans[candidate] = [*reworded, *suggested.get(candidate, ())]
    Candidate.texts(list(spans))
    sources = [PossibleSource(each.text, spans[each], verdicts.get(each, UNRELATED)) for each in spans]
    verdicts.update(zip(spans, unexplained.with_rewrites(sources), strict=True))
    return [
        Matched(candidate, verdict) for candidate, verdict in verdicts.items() if verdict is not UNRELATED
    ]


def with_topics(
    found: Sequence[Matched],
    ours: Topic,
    candidates: Mapping[Candidate, Profile],
    stop_words: StopWords,
    top: int,
) -> list[Matched]:
    """Each candidate keeps the higher of its two scores. Those that will be listed get their shared terms."""
    matched = {each.candidate: each for each in found}
    topics = dict(zip(candidates, Topic.of_each(list(candidates.values()), stop_words), strict=True))
    for each, theirs in topics.items():
        verdict = matched[each].verdict if each in matched else UNRELATED
        if (score := min(BEST_INEXACT, ours.score(theirs))) >= max(LEAST_SCORE, verdict.score):
            verdict = _scored(verdict, score)
        matched[each] = Matched(each, verdict, candidates[each])
    best = ranked(list(matched.values()), 0)
    return [
        *(each._replace(terms=ours.shared_terms(topics[each.candidate])) for each in best[:top]),
        *best[top:],
    ]


def by_measure(
    query: Query, ours: Profile, candidates: Mapping[Candidate, Profile], measure: str, least_score: float
) -> list[Matched]:
    """The measure alone decides. A match that shares no passage is reported as a topic."""
    found = []
    for each, theirs in candidates.items():
        score, figures = plain_measures.MEASURES[measure](ours, theirs)
        if score >= least_score:
            found.append(Matched(each, _scored(judge(query, each.text), score), theirs, measures=figures))
    return found


def ranked(found: Sequence[Matched], least_score: float) -> list[Matched]:
    """Best first. Of equals, a duplicate goes first, and then the source of which the query has most."""

    def rank(each: Matched) -> tuple[float, bool, float, str]:
        verdict = each.verdict
        return (
            -verdict.score,
            not verdict.relation.is_duplicate,
            -verdict.source_coverage,
            each.candidate.document.id,
        )

    passing = (each for each in found if each.verdict is not UNRELATED and each.verdict.score >= least_score)
    return sorted(passing, key=rank)


def _scored(verdict: Verdict, score: float) -> Verdict:
    return Verdict(Relation.TOPIC, score) if verdict is UNRELATED else replace(verdict, score=score)
